"""Small files that say something about each item, such as its price or its categories."""

import os
from typing import Any

from basketry.errors import BasketryError
from basketry.io.grid import Grid
from basketry.io.sheet import Sheet
from basketry.io.sources import Delimited, open_file
from basketry.labels import Labels


def rows_by_item(path: str | os.PathLike[str], labels: Labels) -> dict[Any, list[Any]]:
    """For each known item in a file's first column, the rest of its row. A header names no item."""
    source, _ = open_file(os.fspath(path), {"header": False}, [])
    if isinstance(source, Delimited):
        source = source.text.grid(source.separator)
    if isinstance(source, Grid):
        rows: list[Any] = [source.cells(row) for row in range(len(source))]
    elif isinstance(source, Sheet):
        columns = [source.column(index).values().to_pylist() for index in range(len(source.names))]
        rows = list(zip(*columns, strict=True))
    else:
        raise BasketryError(
            f"{os.fspath(path)} must have a column of items, and more columns after it."
        )
    by_spelling, table = {str(label): label for label in labels.objects}, {}
    for first, *rest in rows:
        label = by_spelling.get(str(first))
        if label is not None and table.setdefault(label, rest) != rest:
            raise BasketryError(
                f"{os.fspath(path)} lists {label!r} twice, as {table[label]} and {rest}."
            )
    return table
