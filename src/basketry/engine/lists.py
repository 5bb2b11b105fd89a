"""Lists of integer codes, stored flat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Flags = NDArray[np.bool_]

PADDING = 16
"""Kernels read and write whole vectors, up to this many elements past a list's end."""


def starts_from(lengths: NDArray[Any]) -> Int64s:
    starts = np.empty(len(lengths) + 1, np.int64)
    starts[0] = 0
    starts[1:] = lengths  # summing in place is several times faster than summing with a cast
    return np.cumsum(starts, out=starts)


def spans(starts: NDArray[Any], size: int) -> list[tuple[int, int]]:
    """Cut the lists that have these starts into ranges of about `size` entries."""
    cuts = np.searchsorted(starts, np.arange(starts[0] + size, starts[-1], size))
    edges = sorted({0, *cuts.tolist(), len(starts) - 1})
    return list(zip(edges, edges[1:], strict=False))


@dataclass(frozen=True)
class Lists:
    """List i is `codes[starts[i]:starts[i + 1]]`, and `starts[0]` is 0."""

    starts: Int64s
    codes: Int32s

    @staticmethod
    def of_lengths(lengths: NDArray[Any], codes: NDArray[Any]) -> "Lists":
        return Lists(starts_from(lengths), np.ascontiguousarray(codes, np.int32))

    @staticmethod
    def joined(parts: Sequence["Lists"]) -> "Lists":
        lengths = np.concatenate([part.lengths for part in parts])
        return Lists.of_lengths(lengths, np.concatenate([part.codes for part in parts]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.starts)

    def window(self, start: int, stop: int) -> "Lists":
        """A range of the lists that shares their codes."""
        starts = self.starts[start : stop + 1]
        return Lists(starts - starts[0], self.codes[starts[0] : starts[-1]])

    def take(self, indices: NDArray[Any]) -> "Lists":
        from basketry.kernels.lists import gather_lists

        indices = np.ascontiguousarray(indices, np.int64)
        starts = starts_from(self.starts[indices + 1] - self.starts[indices])
        codes = np.empty(starts[-1], np.int32)
        gather_lists(self.starts, self.codes, indices, len(indices), codes)
        return Lists(starts, codes)

    def count_of(self, wanted: Flags) -> Int64s:
        """For each list, how many of its codes are flagged."""
        from basketry.kernels.lists import count_flagged

        counts = np.empty(len(self), np.int64)
        count_flagged(self.starts, self.codes, len(self), wanted.view(np.uint8), counts)
        return counts

    def keeping(self, wanted: Flags) -> "Lists":
        """The same lists with only their flagged codes."""
        return Lists.of_lengths(self.count_of(wanted), self.codes[wanted[self.codes]])
