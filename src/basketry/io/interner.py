"""A growing dictionary of distinct values: the cells of a text, or those of an Arrow column."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry import arrays
from basketry.engine.lists import Int32s, Int64s
from basketry.kernels.interning import GROUP, SKIPPED, SLACK, Dictionary, intern, rehash

SKIPPED_TEXT = b"\0"
STRINGS_AT_ONCE = 1 << 15
LARGE_TABLE = 1 << 23


def with_room(array: NDArray[Any], used: int, needed: int) -> NDArray[Any]:
    """The array, or a longer one that starts with its used part. Untouched pages cost nothing."""
    if needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[:used] = array[:used]
    return larger


class Interner:
    def __init__(self) -> None:
        self._known = Dictionary(n_codes=SKIPPED + 1, hashes=np.empty(GROUP, np.int64))
        self._offsets = np.array([0, 0, len(SKIPPED_TEXT)], np.int64)
        self._text = np.frombuffer(SKIPPED_TEXT, np.uint8)
        self._table = np.zeros(0, np.int64)
        self._kind = pa.null()

    def add(self, addresses: Int64s, lengths: Int32s, codes: Int32s) -> None:
        """Write each string's code. The strings need `SLACK` readable bytes after them."""
        known, n_codes = self._known, self._known.n_codes
        n_bytes, most_codes = int(self._offsets[n_codes]), n_codes + len(lengths)
        most_bytes = n_bytes + int(lengths.sum()) + len(lengths) + SLACK
        self._offsets = with_room(self._offsets, n_codes + 1, most_codes + 1)
        self._text = with_room(self._text, n_bytes, most_bytes)
        known.update(offsets=self._offsets, text=self._text)
        n_slots = len(self._table) // 2
        # A small table stays half empty, but for one batch. A large one is worth filling further.
        headroom = n_codes if n_slots < LARGE_TABLE else n_codes // 4
        if n_slots <= most_codes + headroom:
            bits = (most_codes + 2 * headroom).bit_length()
            old, self._table = self._table, np.zeros(2 << bits, np.int64)
            known.update(table=self._table, hash_shift=64 - bits, last_slot=2**bits - 1)
            rehash(old, n_slots, known)
        intern(known, addresses, lengths, len(lengths), codes)

    def absorb(self, other: "Interner") -> Int32s:
        """Add another's strings, and return their codes here."""
        offsets = other._offsets[: other._known.n_codes + 1]
        addresses, lengths = offsets + other._text.ctypes.data, np.diff(offsets).astype(np.int32)
        codes = np.arange(len(lengths), dtype=np.int32)
        for start in range(SKIPPED + 1, len(lengths), STRINGS_AT_ONCE):
            self.add(addresses[start:], lengths[start : start + STRINGS_AT_ONCE], codes[start:])
        return codes

    def strings(self) -> pa.Array:
        """Not yet checked to be UTF-8."""
        return arrays.strings(self._offsets[: self._known.n_codes + 1], self._text)

    @staticmethod
    def takes(kind: pa.DataType) -> bool:
        """Whether `encode` takes such values as they are, with nothing missing but nulls."""
        return arrays.is_text(kind) or pa.types.is_integer(kind) or pa.types.is_temporal(kind)

    def encode(self, values: pa.Array | pa.ChunkedArray) -> Int32s:
        """Add a column's values by their bytes. Null and empty text get the code of no value."""
        codes = np.zeros(len(values), np.int32)
        if values.null_count == len(values):
            return codes
        self._kind = values.type
        for start in range(0, len(values), STRINGS_AT_ONCE):
            part = arrays.contiguous(values[start : start + STRINGS_AT_ONCE])
            offsets, data = _as_bytes(part)
            padded, lengths = np.empty(len(data) + SLACK, np.uint8), np.diff(offsets)
            padded[: len(data)] = data
            if part.null_count:
                lengths *= arrays.to_numpy(part.is_valid())
            self.add(offsets + padded.ctypes.data, lengths.astype(np.int32), codes[start:])
        return codes

    def values(self) -> pa.Array:
        """What `encode` has met, by code. Text is of type `large_string`."""
        n_codes, kind = self._known.n_codes, self._kind
        validity = np.full(n_codes // 8 + 1, 0xFF, np.uint8)
        validity[0] = 0xFF << SKIPPED + 1 & 0xFF
        stored = pa.uint8() if kind == pa.bool_() else kind
        if width := _width_of(stored):
            data = self._text[len(SKIPPED_TEXT) : self._offsets[n_codes]]
            buffers = [np.concatenate([np.zeros(width * (SKIPPED + 1), np.uint8), data])]
        else:
            is_text = kind == pa.null() or arrays.is_text(kind)
            kind, stored = (pa.large_string(),) * 2 if is_text else (kind, pa.large_binary())
            buffers = [self._offsets[: n_codes + 1], self._text]
        found = pa.Array.from_buffers(stored, n_codes, [*map(pa.py_buffer, [validity, *buffers])])
        return found if stored == kind else found.cast(kind)


def _width_of(kind: pa.DataType) -> int:
    """In bytes, or 0 where it varies."""
    try:
        return kind.byte_width
    except ValueError:
        return 0


def _as_bytes(values: pa.Array) -> tuple[Int64s, NDArray[np.uint8]]:
    """Where each value starts, from 0, and their bytes."""
    values = values.cast(pa.uint8()) if values.type == pa.bool_() else values
    if width := _width_of(values.type):
        offsets = width * np.arange(values.offset, values.offset + len(values) + 1)
    else:
        if values.type not in (pa.string(), pa.large_string()):
            values = values.cast(pa.large_binary())
        offsets = np.frombuffer(
            values.buffers()[1],
            np.int32 if values.type == pa.string() else np.int64,
            values.offset + len(values) + 1,
        )
        offsets = offsets[values.offset :].astype(np.int64)
    data = np.frombuffer(values.buffers()[-1] or b"", np.uint8)
    return offsets - offsets[0], data[offsets[0] : offsets[-1]]
