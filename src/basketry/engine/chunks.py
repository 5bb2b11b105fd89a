"""Workers' buffers, and putting their contents back in ticket order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from basketry.engine.lists import Int32s, Int64s, Lists, starts_from
from basketry.engine.threads import run_all
from basketry.kernels.output import copy_segments


@dataclass(frozen=True)
class Found:
    """Patterns as a search wrote them."""

    lengths: Int32s
    counts: Int32s
    items: Int32s

    @staticmethod
    def empty() -> "Found":
        return Found(*np.empty((3, 0), np.int32))

    def lists(self) -> Lists:
        return Lists.of_lengths(self.lengths, self.items)


@dataclass(frozen=True)
class Chunk:
    """Segments of one worker's buffer. The two arrays of starts also hold the last one's end."""

    buffer: Found
    tickets: Int64s
    pattern_starts: Int64s
    item_starts: Int64s

    @property
    def n_bytes(self) -> int:
        return int(8 * np.ptp(self.pattern_starts) + 4 * np.ptp(self.item_starts))

    def segments(self, start: int, stop: int) -> "Chunk":
        return replace(
            self,
            tickets=self.tickets[start:stop],
            pattern_starts=self.pattern_starts[start : stop + 1],
            item_starts=self.item_starts[start : stop + 1],
        )


def merge(chunks: Sequence[Chunk]) -> Found:
    """Join chunks by ticket. Each worker's chunks must come in the order it made them."""
    if not chunks:
        return Found.empty()
    order = np.argsort(np.concatenate([chunk.tickets for chunk in chunks]), kind="stable")
    copies = []

    def plan(sources: list[Int32s], starts: list[Int64s]) -> Int32s:
        ordered = starts_from(np.concatenate([own[1:] - own[:-1] for own in starts])[order])
        target, places = np.empty(ordered[-1], np.int32), np.empty(len(order), np.int64)
        places[order] = ordered[:-1]
        for source, own in zip(sources, starts, strict=True):
            copies.append(partial(copy_segments, source, own, len(own) - 1, target, places))
            places = places[len(own) - 1 :]
        return target

    pattern_starts = [chunk.pattern_starts for chunk in chunks]
    found = Found(
        plan([chunk.buffer.lengths for chunk in chunks], pattern_starts),
        plan([chunk.buffer.counts for chunk in chunks], pattern_starts),
        plan([chunk.buffer.items for chunk in chunks], [chunk.item_starts for chunk in chunks]),
    )
    run_all(copies, len(found.items))
    return found
