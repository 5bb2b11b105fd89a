"""Finds or counts the rows in a *cell*: the rows that have some given items and lack some others.

A cell is a list of items with a flip for each: `PRESENT` or `ABSENT`. A *witness* is the index
of a 64-row word and the cell's rows within it. A search stops at the first one, so a cell that is
not empty usually costs a few loads, however large the data.
"""

from basketry.kernels.matrix import Matrix, first_at_least, row_has, support
from basketry.kernels.native.compiler import helper, inlined
from basketry.kernels.native.machine import WORD_BITS, low_bits, lowest_bit
from basketry.kernels.native.types import Int32s, Int64s
from basketry.kernels.native.vectors import (
    BLOCK_WORDS,
    Block,
    block_of,
    load_block,
    nonzero_words,
    popcounts,
    sum_words,
)

PRESENT, ABSENT = 0, -1
"""Words to "xor" a column with."""


@helper
def _search_rows_for(matrix: Matrix, item: int, word: int, rows: int) -> int:
    holders = 0
    while rows:
        if row_has(matrix, word * WORD_BITS + lowest_bit(rows), item):
            holders |= rows & -rows
        rows &= rows - 1
    return holders


@inlined
def narrow(matrix: Matrix, item: int, flip: int, word: int, rows: int) -> int:
    """Those of a word's `rows` that have the item, or with `ABSENT` that lack it."""
    column = matrix.columns[item]
    return rows & ((column[word] if column else _search_rows_for(matrix, item, word, rows)) ^ flip)


@inlined
def _narrow_to_cell(
    matrix: Matrix, items: Int32s, flips: Int64s, length: int, word: int, rows: int
) -> int:
    for index in range(length - 1, -1, -1):
        rows = narrow(matrix, items[index], flips[index], word, rows)
        if rows == 0:
            break
    return rows


@inlined
def _block_of_cell(matrix: Matrix, items: Int32s, flips: Int64s, length: int, start: int) -> Block:
    """The cell's rows in a block, as far as the items with columns tell."""
    block = load_block(matrix.every_row + start)
    for index in range(length):
        column = matrix.columns[items[index]]
        if column:
            block &= load_block(column + start) ^ block_of(flips[index])
    return block


@inlined
def _rarest_without_column(matrix: Matrix, items: Int32s, flips: Int64s, length: int) -> int:
    """Of the present items, or -1. Its own rows are then the quickest to go through."""
    lead = -1
    for index in range(length):
        item = items[index]
        is_listed = flips[index] == PRESENT and not matrix.columns[item]
        if is_listed and (lead < 0 or support(matrix, item) < support(matrix, lead)):
            lead = item
    return lead


@helper
def count_cell(matrix: Matrix, items: Int32s, flips: Int64s, length: int) -> int:
    """May reorder the items with their flips."""
    lead, count = _rarest_without_column(matrix, items, flips, length), 0
    if lead >= 0:
        for entry in range(matrix.item_starts[lead], matrix.item_starts[lead + 1]):
            row = matrix.item_rows[entry]
            count += _narrow_to_cell(matrix, items, flips, length, row >> 6, 1 << (row & 63)) != 0
        return count
    for index in range(length):
        if not matrix.columns[items[index]]:  # absent and rare: take its few rows from the rest
            item, last = items[index], length - 1
            items[index] = items[last]
            flips[index] = flips[last]
            items[last] = item
            flips[last] = PRESENT
            count = count_cell(matrix, items, flips, last) - count_cell(
                matrix, items, flips, length
            )
            flips[last] = ABSENT
            return count
    total = block_of(0)
    for start in range(0, matrix.words, BLOCK_WORDS):
        total += popcounts(_block_of_cell(matrix, items, flips, length, start))
    return sum_words(total)


@helper
def find_witness(
    matrix: Matrix, items: Int32s, flips: Int64s, length: int, first_row: int
) -> tuple[int, int]:
    """The first witness from `first_row` on. It has no rows if the cell has none there."""
    lead = _rarest_without_column(matrix, items, flips, length)
    if lead >= 0:
        stop = matrix.item_starts[lead + 1]
        start = first_at_least(matrix.item_rows, matrix.item_starts[lead], stop, first_row)
        for entry in range(start, stop):
            row = matrix.item_rows[entry]
            rows = _narrow_to_cell(matrix, items, flips, length, row >> 6, 1 << (row & 63))
            if rows:
                return row >> 6, rows
        return 0, 0
    first_word = first_row >> 6
    for group in range(first_word >> 6, (matrix.words + WORD_BITS - 1) >> 6):
        first = group * WORD_BITS
        occupied = low_bits(matrix.words - first) & ~low_bits(max(0, first_word - first))
        for index in range(length):
            if flips[index] == PRESENT:
                occupied &= matrix.columns[items[index]][matrix.words + group]
        while occupied:
            offset = lowest_bit(occupied) & -BLOCK_WORDS
            hopeful = (
                nonzero_words(_block_of_cell(matrix, items, flips, length, first + offset))
                << offset
            )
            hopeful &= occupied
            occupied &= ~low_bits(offset + BLOCK_WORDS)
            while hopeful:
                word = first + lowest_bit(hopeful)
                rows = _narrow_to_cell(matrix, items, flips, length, word, matrix.every_row[word])
                if rows:
                    return word, rows
                hopeful &= hopeful - 1
    return 0, 0
