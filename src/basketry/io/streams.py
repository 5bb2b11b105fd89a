"""A file's bytes as UTF-8, whatever its compression and encoding, a part at a time."""

import contextlib
import os
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from basketry.errors import BasketryError, option
from basketry.io.files import reporting

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2"}


def kind_of(path: str) -> str:
    """The file's extension, or the one before that of its compression."""
    suffix = Path(path).suffix.lower()
    return Path(Path(path).stem).suffix.lower() if suffix in COMPRESSIONS else suffix


class Stream:
    def __init__(self, path: str, encoding: str | None) -> None:
        self.name, self._encoding = "standard input" if path == "-" else path, encoding
        self.likely_size = 0
        self._source: Any = sys.stdin.buffer if path == "-" else None
        with self._reporting():
            if path != "-":
                self._source = open(path, "rb")  # noqa: SIM115
                weakref.finalize(self, self._source.close)
                self.likely_size = os.fstat(self._source.fileno()).st_size
            if compression := COMPRESSIONS.get(Path(path).suffix.lower()):
                self._source = pa.CompressedInputStream(self._source, compression)
            if encoding:
                "a".encode(encoding)  # refuses codecs that are not for text
                raw = self._source if compression else pa.PythonFile(self._source, "r")
                self._source = pa.transcoding_input_stream(raw, encoding, "utf-8")

    def read_into(self, room: memoryview) -> int:
        """The number of bytes read, which is 0 only at the end."""
        with self._reporting():
            return self._source.readinto(room)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            with reporting("read", self.name):
                yield
        except (LookupError, UnicodeError) as error:
            raise BasketryError(
                f"cannot read {self.name} with {option('encoding', self._encoding)}: {error}."
            ) from None
