"""Opening a file by its kind."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from basketry.engine.lists import Lists
from basketry.errors import BasketryError, option
from basketry.io.arff import read_arff
from basketry.io.columns import Baskets, Coded, clean_text, encode, joined
from basketry.io.files import reporting
from basketry.io.fimi import looks_like_fimi, read_fimi
from basketry.io.grid import Grid
from basketry.io.item_columns import from_delimited
from basketry.io.objects import baskets_from_iterables
from basketry.io.options import Given, named_columns
from basketry.io.parquet import open_parquet
from basketry.io.sheet import Sheet, plain_name
from basketry.io.streams import Stream, kind_of
from basketry.io.text import Text

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
SAMPLED_LINES = 20
JSON_BLOCK_BYTES = 16 << 20
_JSON_OBJECT = re.compile(rb'\s*\{\s*"[^"]*"\s*:')
_BRACKETED = re.compile(rb"\s*(\[[^\]]*\]|\{[^}]*\}|\[['\"].*['\"]\])?\s*")
UNUSED_BYTE = "\x1f"
COLUMN_OPTIONS = ("basket", "item", "time", "ignore", "where", "header", "names")


@dataclass(frozen=True)
class Delimited:
    """Text that is not split yet, since the options may need only some of its columns."""

    text: Text
    separator: str


def open_file(
    path: str, given: Given, notes: list[str]
) -> tuple[Delimited | Grid | Sheet | Baskets, str]:
    """The file's contents, and their layout if its format settles that."""
    suffix = kind_of(path)
    if suffix == ".bkt":
        raise BasketryError(
            f"{path} is a summary, not baskets: query it, restore it or mine rules from it."
        )
    with reporting("read", path):
        if suffix in (".parquet", ".pq") or Path(path).is_dir():
            return open_parquet(path, given), ""
        if suffix in WORKBOOKS:
            return _open_workbook(path, given.get("sheet")), ""
        text = Text(Stream(path, given.get("encoding")))
        if suffix in (".jsonl", ".ndjson", ".json") or _JSON_OBJECT.match(text.sample()):
            return _open_json_lines(text)
    if suffix == ".arff":
        return read_arff(text), "table"
    return _open_text(text, suffix, given, notes)


def _open_text(
    text: Text, suffix: str, given: Given, notes: list[str]
) -> tuple[Delimited | Baskets, str]:
    stated = text.skip(rb"sep=[^\r\n](?:\r\n?|\n)")[4:5]  # Excel's way of naming the separator
    separator = given.get("separator") or stated
    separator = NAMED_SEPARATORS.get(separator, separator)
    if separator and (len(separator.encode()) != 1 or separator in '\r\n"'):
        raise BasketryError(
            f"{option('separator')} must be one character such as ';', or 'tab', not {separator!r}."
        )
    lines = text.sample().splitlines()[:SAMPLED_LINES]
    if not separator and any(lines) and all(map(_BRACKETED.fullmatch, lines)):
        cells = text.grid(UNUSED_BYTE).column(0)
        return from_delimited(cells, "column 1", None), "baskets"
    may_be_fimi = suffix not in (".csv", ".tsv") and given.get("layout") in (None, "baskets")
    if not separator and may_be_fimi and all(given.get(name) is None for name in COLUMN_OPTIONS):
        is_fimi = looks_like_fimi(text) or (
            suffix == ".dat" and set(text.separators_by_lines()) <= {"\t"}
        )
        if is_fimi:
            return read_fimi(text, given, notes), "baskets"
    if not separator:
        by_spaces = suffix == ".dat" or (suffix != ".csv" and looks_like_fimi(text))
        item_separator = given.get("item_separator")
        # The same mark may part both, where cells are quoted; alone, it parts only items.
        only_items = item_separator if not named_columns(given) and item_separator != "," else None
        separator = text.likeliest_separator(only_items) or (" " if by_spaces else ",")
    return Delimited(text, separator), ""


def _open_workbook(path: str, name: str | None) -> Grid:
    import fastexcel

    try:
        workbook = fastexcel.read_excel(Path(path).read_bytes())
        names = (
            workbook.sheet_names
            if name is None
            else [n for n in workbook.sheet_names if plain_name(n) == plain_name(name)]
        )
        tables = {
            n: workbook.load_sheet(n, header_row=None, dtypes="string", eager=True) for n in names
        }
    except fastexcel.FastExcelError as error:
        raise BasketryError(
            f"cannot read {path} as a workbook: {str(error).splitlines()[0]}"
        ) from error
    filled = [table for table in tables.values() if table.num_rows]
    if len(filled) > 1 or not names:
        raise BasketryError(
            f"{path} has the sheets {', '.join(map(repr, workbook.sheet_names))}: "
            f"choose one with {option('sheet')}."
        )
    columns = [encode(column) for column in filled[0].columns] if filled else []
    empty = Coded(np.zeros(0, np.int32), pa.nulls(1, pa.large_string()))
    codes, dictionary = joined(
        [empty, *(Coded(codes, clean_text(values)) for codes, values in columns)]
    )
    cells = codes.reshape(max(1, len(columns)), -1).T
    return Grid.of(Lists.of_lengths(np.full(len(cells), len(columns)), cells.ravel()), dictionary)


def _open_json_lines(text: Text) -> tuple[Sheet | Baskets, str]:
    """Lines that are objects are rows, and lines that are arrays are baskets."""
    import pyarrow.json

    data = text.contents()
    if not text.sample().lstrip().startswith(b"{"):
        try:
            return baskets_from_iterables(
                json.loads(line) for line in data.tobytes().splitlines() if line.strip()
            ), "baskets"
        except ValueError as error:
            raise BasketryError(f"{text.name} is not JSON Lines: {error}") from None

    def parse(schema: pa.Schema | None) -> pa.Table:
        return pyarrow.json.read_json(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.json.ReadOptions(block_size=JSON_BLOCK_BYTES),
            pyarrow.json.ParseOptions(explicit_schema=schema),
        )

    # Arrow takes text that looks like a date for a timestamp, but labels stay as typed.
    table = parse(None)
    as_text = {pa.timestamp("s"): pa.string(), pa.list_(pa.timestamp("s")): pa.list_(pa.string())}
    if any(field.type in as_text for field in table.schema):
        table = parse(pa.schema([(f.name, as_text.get(f.type, f.type)) for f in table.schema]))
    return Sheet.of_table(table), ""
