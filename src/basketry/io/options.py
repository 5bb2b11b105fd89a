"""The options and limits of reading."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from basketry.labels import Selection

LAYOUTS = ("baskets", "long", "one-hot", "table")
TABLE_SUFFIXES = (".csv", ".parquet", ".jsonl", ".dat", ".txt")

MOST_BASKETS = 2_000_000_000
MOST_ITEMS = 50_000_000
LONGEST_LABEL = 10_000
"""In bytes of UTF-8."""

ColumnNames = str | int | Sequence[str | int] | None


class ReadOptions(TypedDict, total=False):
    layout: str | None
    """baskets, long, one-hot or table. By default it is inferred where there is no doubt."""
    basket: ColumnNames
    """The column or columns that identify a basket."""
    item: str | int | None
    """The column that holds an item, a list of items or delimited items."""
    item_separator: str | None
    ignore: ColumnNames
    """Columns that hold no items."""
    where: str | Sequence[str] | None
    """Keep the rows that meet these conditions, such as `"Quantity > 0"`."""
    drop_items: Selection
    """Placeholders to leave out, with any basket that has nothing else."""
    n_transactions: int | None
    """The number of baskets, including empty ones that the input does not list."""
    bins: int | None
    """In a table, the number of quantile intervals of a numeric column."""
    cuts: Mapping[str, Sequence[float]] | None
    """In a table, where to cut particular numeric columns instead."""
    categorical: ColumnNames
    """In a table, numeric columns whose values are to stay as they are."""
    header: bool | None
    names: Sequence[Any] | None
    """Names for the columns of a file with no header, or of a matrix."""
    skip_rows: int | None
    """Rows to skip at the top, not counting empty ones."""
    separator: str | None
    encoding: str | None
    sheet: str | None
