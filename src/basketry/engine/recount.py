"""Counting given itemsets in a database."""

from functools import partial

import numpy as np

from basketry.engine.database import BLOCK_BITS, Database, aligned_words, set_first_bits, words_for
from basketry.engine.lists import Int32s, Lists, spans, used_codes
from basketry.engine.threads import run_all
from basketry.kernels.recount import Stack, Tile, count_in_tile, fill_tile

TILE_BITS = 8 * (64 << 20)
"""The columns of one tile, together."""
MOST_TILE_ROWS = 1 << 16
"""Keeps a stack of intersections in the nearest caches."""
ENTRIES_PER_STEP = 1 << 17


def count_all(database: Database, sets: Lists, items: Int32s) -> Int32s:
    """The rows with all of each set. `items` gives each code's item, or -1 if no row has it."""
    return _count(database, sets, items, complement=False)


def count_any(database: Database, sets: Lists, items: Int32s) -> Int32s:
    return np.int32(database.n_rows) - _count(database, sets, items, complement=True)


def _count(database: Database, sets: Lists, items: Int32s, complement: bool) -> Int32s:
    counts = np.zeros(len(sets), np.int32)
    if len(sets) == 0:
        return counts
    sets = Lists(sets.starts, sets.codes)  # widened once
    codes = np.flatnonzero(used_codes(sets.codes, len(items)))
    codes = codes[np.argsort(items[codes], kind="stable")]
    slots = np.zeros(len(items), np.int32)
    slots[codes] = np.arange(len(codes))
    longest = int(sets.lengths.max())
    tile_rows = min(MOST_TILE_ROWS, max(BLOCK_BITS, TILE_BITS // len(codes)), database.n_rows)
    words = words_for(tile_rows)
    columns, matrix = aligned_words(len(codes), words), database.matrix()

    def count_range(tile: Tile, start: int, stop: int) -> None:
        stack = Stack(
            slots=np.empty(longest, np.int32),
            sizes=np.empty(longest, np.int64),
            covers=aligned_words(longest, words),
            wanted_by=np.zeros(len(codes), np.int32),
        )
        count_in_tile(tile, stack, sets.starts[start:], sets.codes, stop - start, counts[start:])

    for first_row in range(0, database.n_rows, 64 * words):
        n_rows = min(64 * words, database.n_rows - first_row)
        every_row = set_first_bits(aligned_words(1, words)[0], n_rows)
        tile = Tile(words=words, columns=columns, slots=slots, every_row=every_row)
        fill_tile(tile, matrix, items[codes], len(codes), first_row)
        if complement:
            np.invert(columns, out=columns)
        run_all(
            [partial(count_range, tile, *span) for span in spans(sets.starts, ENTRIES_PER_STEP)]
        )
    return counts
