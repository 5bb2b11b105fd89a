"""Workers' buffers, and putting their contents back in ticket order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.engine.lists import Int32s, Int64s, Lists, starts_from
from basketry.engine.threads import run_all
from basketry.kernels.output import (
    ColumnCopy,
    copy_column,
    copy_segments,
    measure_column,
    sum_segments,
)


@dataclass(frozen=True)
class Records:
    """Patterns as a search wrote them."""

    lengths: Int32s
    counts: Int32s
    items: NDArray[Any]


@dataclass(frozen=True)
class Found:
    """Patterns whose lengths are their numbers of items."""

    lists: Lists
    counts: Int32s


@dataclass(frozen=True)
class Chunk:
    """Segments of one worker's buffer. The two arrays of starts also hold the last one's end."""

    buffer: Records
    tickets: Int64s
    pattern_starts: Int64s
    item_starts: Int64s

    @property
    def n_bytes(self) -> int:
        return int(
            8 * np.ptp(self.pattern_starts) + self.buffer.items.itemsize * np.ptp(self.item_starts)
        )

    def segments(self, start: int, stop: int) -> "Chunk":
        return replace(
            self,
            tickets=self.tickets[start:stop],
            pattern_starts=self.pattern_starts[start : stop + 1],
            item_starts=self.item_starts[start : stop + 1],
        )


class _Merger:
    """Joins chunks by ticket. Each worker's chunks must come in the order it made them."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.chunks = chunks or [_NO_CHUNK]
        self.order = np.argsort(np.concatenate([c.tickets for c in self.chunks]), kind="stable")
        self.pattern_places, self.n_patterns = self._places([c.pattern_starts for c in self.chunks])
        self.item_places, self.n_items = self._places([c.item_starts for c in self.chunks])
        self.steps: list[Callable[[], None]] = []

    def _places(self, starts: list[Int64s]) -> tuple[list[Int64s], int]:
        """Where each chunk's segments go, and the size of them all."""
        ordered = starts_from(np.concatenate([own[1:] - own[:-1] for own in starts])[self.order])
        places = np.empty(len(self.order), np.int64)
        places[self.order] = ordered[:-1]
        edges = accumulate((len(own) - 1 for own in starts), initial=0)
        return [places[start:stop] for start, stop in pairwise(edges)], int(ordered[-1])

    def plan_copy(self, name: str) -> NDArray[Any]:
        is_items = name == "items"
        sources = [getattr(chunk.buffer, name) for chunk in self.chunks]
        target = np.empty(self.n_items if is_items else self.n_patterns, sources[0].dtype)
        all_places = self.item_places if is_items else self.pattern_places
        for chunk, source, places in zip(self.chunks, sources, all_places, strict=True):
            starts = chunk.item_starts if is_items else chunk.pattern_starts
            self.steps.append(
                partial(copy_segments, source, source.itemsize, starts, len(places), target, places)
            )
        return target

    def plan_starts(self) -> Int64s:
        starts = np.empty(self.n_patterns + 1, np.int64)
        starts[-1] = self.n_items
        for chunk, places, bases in zip(
            self.chunks, self.pattern_places, self.item_places, strict=True
        ):
            segments = (chunk.pattern_starts, len(places))
            self.steps.append(
                partial(sum_segments, chunk.buffer.lengths, *segments, starts, places, bases)
            )
        return starts

    def plan_column(self, step: int, column: int) -> Found:
        sizes = [np.empty(len(chunk.tickets), np.int64) for chunk in self.chunks]
        measures = [
            partial(
                measure_column,
                chunk.buffer.lengths,
                chunk.pattern_starts,
                len(own),
                step,
                column,
                own,
            )
            for chunk, own in zip(self.chunks, sizes, strict=True)
        ]
        run_all(measures, self.n_patterns // step)
        item_places, n_items = self._places(list(map(starts_from, sizes)))
        n_rows, item_type = self.n_patterns // step, self.chunks[0].buffer.items.dtype
        lists = Lists(np.empty(n_rows + 1, np.int64), np.empty(n_items, item_type))
        counts = np.empty(n_rows, np.int32)
        lists.starts[-1] = n_items
        for chunk, rows, items in zip(self.chunks, self.pattern_places, item_places, strict=True):
            copy = ColumnCopy(
                **vars(chunk.buffer),
                step=step,
                column=column,
                width=item_type.itemsize,
                n_segments=len(rows),
                pattern_starts=chunk.pattern_starts,
                item_starts=chunk.item_starts,
                row_places=rows // step,
                item_places=items,
            )
            self.steps.append(partial(copy_column, copy, lists.starts, counts, lists.packed))
        return Found(lists, counts)

    def run(self) -> None:
        run_all(self.steps, self.n_patterns + self.n_items // 4)


_NO_CHUNK = Chunk(
    Records(*np.empty((3, 0), np.int32)), np.zeros(0, np.int64), *np.zeros((2, 1), np.int64)
)


def merge_records(chunks: Sequence[Chunk]) -> Records:
    merger = _Merger(chunks)
    records = Records(*map(merger.plan_copy, ("lengths", "counts", "items")))
    merger.run()
    return records


def merge(chunks: Sequence[Chunk]) -> Found:
    merger = _Merger(chunks)
    found = Found(
        Lists(merger.plan_starts(), merger.plan_copy("items")), merger.plan_copy("counts")
    )
    merger.run()
    return found


def merge_columns(chunks: Sequence[Chunk], step: int) -> list[Found]:
    """Where every `step` patterns form a row, a result for each of its columns."""
    merger = _Merger(chunks)
    columns = [merger.plan_column(step, column) for column in range(step)]
    merger.run()
    return columns
