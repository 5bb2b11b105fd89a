"""Delimited text as a grid of cells."""

import re
from collections.abc import Collection
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry import arrays
from basketry.engine.job import current_job
from basketry.engine.lists import Lists
from basketry.engine.threads import run_all
from basketry.errors import BasketryError, option
from basketry.io.columns import Coded, clean_text, joined
from basketry.io.grid import Grid
from basketry.kernels import tokenizer
from basketry.kernels.tokenizer import SKIPPED, SLACK, Dictionary, Scan

SEPARATORS = "\t;|,"
"""Rarer ones first: where two are on equally many lines, the commoner is part of the labels."""
SAMPLE_BYTES = 1 << 16
PART_BYTES = 1 << 17
"""A thread is worth starting for this much text."""
FIRST_CODES = 1 << 12
SKIPPED_TEXT = b"\0"
_LINE_BREAK = re.compile(rb"\r\n|\r|\n")
_QUOTED = re.compile(rb'(?:(?<=[\t;|, \r\n])|^)"(?:[^"]|"")*"')


class Text:
    """UTF-8 bytes, with the line break and the slack after them that the tokenizer needs."""

    def __init__(self, padded: bytearray | memoryview, size: int, name: str) -> None:
        self.name, self.size = name, size
        self._data = np.frombuffer(padded, np.uint8)
        self._data[size:] = ord("\n")
        self.start = 3 if bytes(padded[:3]) == "\ufeff".encode() else 0
        if b"\0" in self.sample():
            raise self._not_utf8()

    @staticmethod
    def of(data: bytes, name: str) -> "Text":
        return Text(bytearray(data) + bytes(1 + SLACK), len(data), name)

    def sample(self) -> bytes:
        return self._data[self.start : min(self.size, self.start + SAMPLE_BYTES)].tobytes()

    def contents(self) -> memoryview:
        return self._data[self.start : self.size].data

    def skip(self, pattern: bytes) -> str:
        """Move the start past a match, if there is one there, and return what was passed."""
        found = re.compile(pattern, re.IGNORECASE).match(self._data.data, self.start, self.size)
        if found is None:
            return ""
        self.start = found.end()
        try:
            return bytes(found[0]).decode()
        except UnicodeDecodeError:
            raise self._not_utf8() from None

    def likeliest_separator(self) -> str | None:
        lines = _QUOTED.sub(b"q", self.sample()).splitlines()
        n_lines = {
            mark: sum(mark.encode() in line.strip() for line in lines) for mark in SEPARATORS
        }
        best = max(n_lines, key=n_lines.__getitem__)
        return best if n_lines[best] else None

    def grid(
        self,
        separator: str,
        *,
        quote: str = '"',
        wanted: Collection[int] | None = None,
        head_only: bool = False,
    ) -> Grid:
        """Split the text, or only its first rows. Columns that are not `wanted` hold a stand-in."""
        flags = np.ones(1, np.uint8)
        if wanted is not None:
            flags = np.isin(np.arange(max(wanted) + 2), list(wanted)).astype(np.uint8)
        reader = partial(_Part, self._data, self.size, _roles(separator), flags, ord(quote))
        stop = min(self.size, self.start + SAMPLE_BYTES) if head_only else self.size
        edges = self._line_starts(stop)
        parts = [reader(*span) for span in pairwise(edges)]
        run_all([part.read for part in parts], stop - self.start)
        for index, part in enumerate(parts):
            # A cut that fell inside quotes shows: the part before it ran on.
            if index and parts[index - 1].scan.position != edges[index]:
                part = parts[index] = reader(parts[index - 1].scan.position, edges[index + 1])
                run_all([part.read])
            if part.status == tokenizer.OPEN_QUOTE:
                raise self._open_quote(part.scan.position)
        try:
            cells = joined([part.cells() for part in parts])
        except pa.ArrowInvalid:
            raise self._not_utf8() from None
        lengths = np.concatenate([part.row_lengths() for part in parts])
        n_blank = sum(part.scan.n_blank_rows for part in parts)
        return Grid.of(Lists.of_lengths(lengths, cells.codes), cells.dictionary, n_blank)

    def _line_starts(self, stop: int) -> list[int]:
        n_parts = max(1, min(current_job().threads, (stop - self.start) // PART_BYTES))
        cuts = np.linspace(self.start, stop, n_parts + 1).astype(int)[1:-1]
        breaks = (_LINE_BREAK.search(self._data.data, cut) for cut in cuts)
        return [self.start, *(min(stop, found.end()) for found in breaks if found), stop]

    def _not_utf8(self) -> BasketryError:
        return BasketryError(
            f"{self.name} is not UTF-8 text. If it is text, name its encoding, as in "
            f"{option('encoding', 'cp1252')} (Western Windows), {option('encoding', 'gbk')} "
            f"(Chinese) or {option('encoding', 'utf-16')}."
        )

    def _open_quote(self, position: int) -> BasketryError:
        line = 1 + len(_LINE_BREAK.findall(self._data.data, 0, position))
        start = self._data[position : position + 60].tobytes().splitlines()[0]
        return BasketryError(
            f"{self.name}, line {line:,}: a quote is opened and never properly closed, in "
            f"{start.decode(errors='replace')!r}."
        )


def _roles(separator: str) -> NDArray[np.uint8]:
    roles = np.full(256, tokenizer.ORDINARY, np.uint8)
    roles[list(b" \t")] = tokenizer.SEPARATOR if separator == " " else tokenizer.BLANK
    roles[list(separator.encode())] = tokenizer.SEPARATOR
    roles[list(b"\r\n")] = tokenizer.LINE_BREAK
    return roles


def _grown(array: NDArray[Any], used: int, length: int) -> NDArray[Any]:
    larger = np.empty(length, array.dtype)
    larger[:used] = array[:used]
    return larger


class _Part:
    """One thread's share of the text, and the buffers that it is read into."""

    def __init__(
        self,
        data: NDArray[np.uint8],
        size: int,
        roles: NDArray[np.uint8],
        wanted: NDArray[np.uint8],
        quote: int,
        start: int,
        stop: int,
    ) -> None:
        self.scan, self.status = Scan(quote=quote, end=size, position=start), tokenizer.DONE
        self._input = (data, roles, wanted, self.scan, stop)
        n_bytes = max(0, stop - start)
        self._cells = np.empty(n_bytes // 2 + 16, np.int32)  # untouched pages cost nothing
        self._lengths = np.empty(n_bytes // 4 + 16, np.int32)
        self._known = Dictionary(n_codes=SKIPPED + 1)
        self._offsets = np.array([0, 0, len(SKIPPED_TEXT)], np.int64)
        self._text = np.frombuffer(SKIPPED_TEXT, np.uint8)
        self._table = np.zeros(0, np.int64)

    def read(self) -> None:
        self._grow_dictionary()
        while True:
            buffers = (self._cells, self._lengths, self._known, self._table, self._offsets)
            self.status = tokenizer.tokenize(*self._input, *buffers, self._text)
            if self.status == tokenizer.ROWS_FULL:
                self._cells = _grown(self._cells, self.scan.n_cells, 2 * len(self._cells))
                self._lengths = _grown(self._lengths, self.scan.n_rows, 2 * len(self._lengths))
            elif self.status == tokenizer.DICTIONARY_FULL:
                self._grow_dictionary()
            else:
                return

    def _grow_dictionary(self) -> None:
        known = self._known
        if known.n_codes >= known.code_capacity:
            known.code_capacity = max(FIRST_CODES, 4 * known.code_capacity)
            self._offsets = _grown(self._offsets, known.n_codes + 1, known.code_capacity + 1)
            known.hash_mask = 2 * known.code_capacity - 1
            known.hash_shift = 64 - known.hash_mask.bit_length()
            old, self._table = self._table, np.zeros(4 * known.code_capacity, np.int64)
            tokenizer.rehash(old, self._table, known)
        known.text_capacity = max(2 * known.text_capacity, 32 * known.code_capacity)
        self._text = _grown(self._text, self._offsets[known.n_codes], known.text_capacity)

    def row_lengths(self) -> NDArray[np.int32]:
        return self._lengths[: self.scan.n_rows]

    def cells(self) -> Coded:
        dictionary = arrays.strings(self._offsets[: self._known.n_codes + 1], self._text)
        dictionary.validate(full=True)
        return Coded(self._cells[: self.scan.n_cells], clean_text(dictionary))
