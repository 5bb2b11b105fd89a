"""Finds a row in a *cell*: the rows that have some given items and lack some others.

A cell is a list of items with a flip for each: `PRESENT` or `ABSENT`. The answer is a *witness*, the
index of a 64-row word and the cell's rows within it. The scan stops at the first one, so a cell that
is not empty usually costs a few loads, however large the data.
"""

from basketry.kernels.matrix import Matrix, first_at_least, support
from basketry.kernels.native.compiler import helper, inlined
from basketry.kernels.native.machine import WORD_BITS, low_bits, lowest_bit
from basketry.kernels.native.types import Int32s, Int64s
from basketry.kernels.native.vectors import BLOCK_WORDS, block_of, load_block, nonzero_words

PRESENT, ABSENT = 0, -1
"""Words to "xor" a column with."""


@helper
def _search_rows_for(matrix: Matrix, item: int, word: int, rows: int) -> int:
    holders = 0
    while rows:
        row = word * WORD_BITS + lowest_bit(rows)
        stop = matrix.row_starts[row + 1]
        place = first_at_least(matrix.row_items, matrix.row_starts[row], stop, item)
        if place < stop and matrix.row_items[place] == item:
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
def _words_in_cell(matrix: Matrix, items: Int32s, flips: Int64s, length: int, start: int) -> int:
    """Which words of a block have rows in the cell, as far as the items with columns tell."""
    block = load_block(matrix.every_row + start)
    for index in range(length):
        column = matrix.columns[items[index]]
        if column:
            block &= load_block(column + start) ^ block_of(flips[index])
    return nonzero_words(block)


@helper
def find_witness(
    matrix: Matrix, items: Int32s, flips: Int64s, length: int, first_row: int
) -> tuple[int, int]:
    """The first witness from `first_row` on. It has no rows if the cell has none there."""
    lead = -1  # the rarest present item that has no column
    for index in range(length):
        item = items[index]
        if (
            flips[index] == PRESENT
            and not matrix.columns[item]
            and (lead < 0 or support(matrix, item) < support(matrix, lead))
        ):
            lead = item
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
            hopeful = _words_in_cell(matrix, items, flips, length, first + offset) << offset
            hopeful &= occupied
            occupied &= ~low_bits(offset + BLOCK_WORDS)
            while hopeful:
                word = first + lowest_bit(hopeful)
                rows = _narrow_to_cell(matrix, items, flips, length, word, matrix.every_row[word])
                if rows:
                    return word, rows
                hopeful &= hopeful - 1
    return 0, 0
