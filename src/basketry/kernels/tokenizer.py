"""Splits delimited text into rows of cells, and numbers the distinct cells as it goes.

Rows may have any length. Cells lose the blanks around them and their quotes. The text must end in a
line break and `SLACK` more bytes, so that scans need no test for its end.
"""

from basketry.kernels.native.compiler import helper, inlined, kernel
from basketry.kernels.native.machine import (
    address_of,
    copy_bytes,
    first_byte,
    load_word,
    low_bits,
    shift_right,
)
from basketry.kernels.native.types import ByteArray, Bytes, Int32Array, Int64Array, Struct

ORDINARY, BLANK, SEPARATOR, LINE_BREAK = range(4)
"""The roles of bytes."""
EMPTY, SKIPPED = 0, 1
"""The codes of an empty cell, and of any other cell in a column that is not wanted."""
DONE, ROWS_FULL, DICTIONARY_FULL, OPEN_QUOTE = range(4)
SLACK = 16
EXACT_BYTES = 8
"""Up to this length, equal hashes and lengths mean equal cells."""
MULTIPLIER = 0x5851F42D4C957F2D
NOT_QUOTED, NO_ROOM, NEVER_CLOSED = -1, -2, -3


class Dictionary(Struct):
    """Distinct cells back to back, as Arrow holds strings."""

    n_codes: int
    code_capacity: int
    text_capacity: int
    hash_shift: int
    hash_mask: int


class Scan(Struct):
    quote: int
    end: int
    """Where the text's last line break is."""
    position: int
    n_cells: int
    n_rows: int
    n_blank_rows: int


@inlined
def _hash(start: Bytes, length: int) -> int:
    value = length
    for offset in range(0, length, 8):
        word = load_word(start + offset) & low_bits(8 * (length - offset))
        value = (value ^ shift_right(value, 29) ^ word) * MULTIPLIER
    return value


@inlined
def _same(left: Bytes, right: Bytes, length: int) -> bool:
    differences = 0
    for offset in range(0, length, 8):
        differences |= (load_word(left + offset) ^ load_word(right + offset)) & low_bits(
            8 * (length - offset)
        )
    return differences == 0


@inlined
def _code_of(
    cell: Bytes, length: int, known: Dictionary, table: Int64Array, offsets: Int64Array, text: Bytes
) -> int:
    """Look a cell up in a table of (hash, code and length) pairs, and add it if it is new."""
    value = _hash(cell, length)
    slot = shift_right(value, known.hash_shift)
    while table[2 * slot + 1]:
        code = table[2 * slot + 1] & 0x7FFFFFFF
        if (
            table[2 * slot] == value
            and table[2 * slot + 1] >> 31 == length
            and (length <= EXACT_BYTES or _same(cell, text + offsets[code], length))
        ):
            return code
        slot = (slot + 1) & known.hash_mask
    code, used = known.n_codes, offsets[known.n_codes]
    if code == known.code_capacity or used + length + SLACK > known.text_capacity:
        return NO_ROOM
    if address_of(cell) != address_of(text + used):
        copy_bytes(text + used, cell, length)
    offsets[code + 1] = used + length
    table[2 * slot], table[2 * slot + 1] = value, length << 31 | code
    known.n_codes = code + 1
    return code


@kernel
def rehash(old: Int64Array, new: Int64Array, known: Dictionary) -> None:
    for entry in range(0, len(old), 2):
        if old[entry + 1]:
            slot = shift_right(old[entry], known.hash_shift)
            while new[2 * slot + 1]:
                slot = (slot + 1) & known.hash_mask
            new[2 * slot], new[2 * slot + 1] = old[entry], old[entry + 1]


@helper
def _unquote(
    data: ByteArray, roles: ByteArray, scan: Scan, at: int, text: ByteArray, used: int
) -> tuple[int, int]:
    """Copy the quoted cell at `at` to the free end of `text`. Returns its length and its end."""
    length, spans_lines = 0, False
    while True:
        at += 1
        if at > scan.end:
            return NEVER_CLOSED, 0
        if data[at] == scan.quote:
            at += 1
            if data[at] != scan.quote:
                break
        if used + length + SLACK >= len(text):
            return NO_ROOM, 0
        spans_lines |= roles[data[at]] == LINE_BREAK
        text[used + length] = data[at]
        length += 1
    while roles[data[at]] == BLANK:
        at += 1
    if roles[data[at]] == ORDINARY:  # as in `"Best" beans`: these quotes are part of the label
        return NEVER_CLOSED if spans_lines else NOT_QUOTED, 0
    return length, at


@kernel
def tokenize(
    data: ByteArray,
    roles: ByteArray,
    wanted: ByteArray,
    scan: Scan,
    stop: int,
    cells: Int32Array,
    row_lengths: Int32Array,
    known: Dictionary,
    table: Int64Array,
    offsets: Int64Array,
    text: ByteArray,
) -> int:
    """Read the rows that start before `stop`, or as many whole ones as there is room for.

    The last element of `wanted` holds for all further columns. Trailing empty cells are dropped.
    """
    source, stored = first_byte(data), first_byte(text)
    at, quote, last_wanted = scan.position, scan.quote, len(wanted) - 1
    while at < stop:
        if scan.n_rows == len(row_lengths):
            return ROWS_FULL
        first_cell, column, width = scan.n_cells, 0, 0
        while True:
            while roles[data[at]] == BLANK:
                at += 1
            cell, length = source + at, NOT_QUOTED
            if data[at] == quote:
                used = offsets[known.n_codes]
                length, after = _unquote(data, roles, scan, at, text, used)
                if length < NOT_QUOTED:
                    return DICTIONARY_FULL if length == NO_ROOM else OPEN_QUOTE
                if length != NOT_QUOTED:
                    cell, at = stored + used, after
            if length == NOT_QUOTED:
                start = at
                while roles[data[at]] <= BLANK:
                    at += 1
                length = at - start
                while length and roles[data[start + length - 1]] == BLANK:
                    length -= 1
            code = EMPTY
            if length:
                code, width = SKIPPED, column + 1
                if wanted[min(column, last_wanted)]:
                    code = _code_of(cell, length, known, table, offsets, stored)
            if code == NO_ROOM:
                return DICTIONARY_FULL
            if first_cell + column == len(cells):
                return ROWS_FULL
            cells[first_cell + column] = code
            column += 1
            at += 1
            if roles[data[at - 1]] == LINE_BREAK:
                break
        at += (data[at - 1] == ord("\r")) & (data[at] == ord("\n"))
        row_lengths[scan.n_rows] = width
        scan.n_cells, scan.position = first_cell + width, at
        scan.n_rows += width > 0
        scan.n_blank_rows += width == 0
    return DONE
