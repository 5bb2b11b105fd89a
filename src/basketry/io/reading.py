"""The one path from any input to an indexed database: open, lay out, clean, index."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry import arrays
from basketry.engine.database import Database
from basketry.engine.lists import Lists
from basketry.engine.thresholds import whole_number
from basketry.errors import BasketryError, check_choice, option, options, plural
from basketry.io import header, inference, layouts
from basketry.io.columns import Baskets, flags
from basketry.io.conditions import Condition
from basketry.io.frames import open_object
from basketry.io.grid import Grid
from basketry.io.options import LAYOUTS, LONGEST_LABEL, MOST_BASKETS, MOST_ITEMS, ReadOptions
from basketry.io.sheet import Sheet, find_column
from basketry.io.sources import Delimited, open_file
from basketry.labels import Labels, listed

EXAMPLES_SHOWN = 3
_FOR_ANY_INPUT = {"drop_items", "n_transactions", "layout"}
_FOR_FILES = {"encoding", "sheet", "separator", "skip_rows", "header"}


@dataclass(frozen=True)
class Reading:
    database: Database
    labels: Labels
    ids: pa.Array | None
    layout: str
    notes: list[str]
    source: str = ""
    """The name of the file, if it was one."""
    given: ReadOptions = field(default_factory=lambda: ReadOptions())


def read_baskets(data: Any, given: ReadOptions) -> Reading:
    try:
        name = Path(data).name if isinstance(data, str | os.PathLike) and data != "-" else ""
        return replace(_read(data, given), source=name, given=given)
    except pa.ArrowNotImplementedError as error:
        raise BasketryError(
            f"a column's type is not supported ({error}): convert it to text."
        ) from error


def _read(data: Any, given: ReadOptions) -> Reading:
    if given.get("layout") is not None:
        check_choice("layout", given["layout"], LAYOUTS)
    if given.get("skip_rows") is not None:
        whole_number("skip_rows", given["skip_rows"], least=0)
    notes: list[str] = []
    is_file = isinstance(data, str | os.PathLike)
    source, layout = (
        open_file(os.fspath(data), given, notes) if is_file else open_object(data, given)
    )
    if isinstance(source, Baskets):
        also = {"encoding", "skip_rows"} if is_file else {"names"} if layout == "one-hot" else set()
        _refuse_options(given, set(given) - _FOR_ANY_INPUT - also)
        if given.get("layout") not in (None, layout):
            _refuse_options(given, {"layout"})
        baskets = source
    elif isinstance(source, Sheet):
        _refuse_options(given, _FOR_FILES - ({"encoding"} if is_file else set()))
        baskets, layout = _read_sheet(
            source, given | {"layout": given.get("layout") or layout or None}, notes
        )
    else:
        baskets, layout = _read_grid(source, given, notes)
    return _index(baskets, layout, given, notes)


def _refuse_options(given: ReadOptions, names: set[str]) -> None:
    for name in sorted(names):
        if given.get(name) is not None:
            raise BasketryError(f"{option(name)} does not apply to this kind of input.")


def _read_sheet(sheet: Sheet, given: ReadOptions, notes: list[str]) -> tuple[Baskets, str]:
    roles = layouts.assign_roles(sheet, True, given, notes)
    if roles is None:
        raise inference.undecided(sheet, sheet.preview(), list(map(str, sheet.names)), True)
    sheet = layouts.filter_rows(sheet, given, notes)
    return layouts.read_layout(sheet, roles, given, notes), roles.layout


def _split(source: Delimited | Grid, given: ReadOptions) -> tuple[Grid, header.Top]:
    """Split text into cells. Given an item column by name, read only the columns in use."""
    skipped = given.get("skip_rows") or 0
    if isinstance(source, Grid):
        grid = source.window(skipped)
    else:
        text, separator = source.text, source.separator
        if given.get("item") is not None:
            top = header.top_by_names(text.grid(separator, head_only=True).window(skipped), given)
            if top is not None and top.header is not None:
                names = [
                    (name, key) for key in ("basket", "item") for name in listed(given.get(key))
                ]
                names += [(Condition(each).column, "where") for each in listed(given.get("where"))]
                wanted = {
                    0,
                    *(find_column(top.header, *name) for name in names),
                }  # totals are named in the first
                return text.grid(separator, wanted=wanted).window(skipped), top
        grid = text.grid(separator).window(skipped)
    return grid, header.top_by_names(grid, given) or header.find_top(grid, given)


def _read_grid(
    source: Delimited | Grid, given: ReadOptions, notes: list[str]
) -> tuple[Baskets, str]:
    grid, top = _split(source, given)
    if grid.n_blank_rows:
        notes.append(f"skipped {plural(grid.n_blank_rows, 'empty row')}")
    sheet = header.body_of(grid, top, given, notes)
    has_names = top.header is not None or given.get("names") is not None
    roles = layouts.assign_roles(sheet, has_names, given, notes)
    if roles is None:
        raise inference.undecided(
            sheet, grid.preview(), header.likely_names(grid, top, sheet), has_names or None
        )
    if not has_names:
        header.check_first_row(grid, given)
    elif roles.layout in ("baskets", "table") and given.get("item") is None and top.header:
        notes.append(f"took the row that starts {next(filter(None, top.header))!r} for a header")
    if roles.layout != "baskets" or given.get("item") is not None:
        header.check_widths(sheet, top)
    sheet = layouts.filter_rows(sheet, given, notes)
    return layouts.read_layout(sheet, roles, given, notes), roles.layout


def _index(baskets: Baskets, layout: str, given: ReadOptions, notes: list[str]) -> Reading:
    labels, codes = Labels.of(baskets.rows.codes, baskets.dictionary)
    baskets = baskets._replace(rows=Lists(baskets.rows.starts, codes))
    if listed(given.get("drop_items")):
        baskets, labels = _drop_items(baskets, labels, listed(given["drop_items"]), notes)
    rows = _with_empty_baskets(baskets.rows, given.get("n_transactions"))
    _check_limits(len(rows), labels)
    if layout == "baskets" and given.get("layout") is None:
        _check_not_marks(baskets.rows, labels)
    database = Database.build(rows, len(labels))
    if n_empty := int(np.count_nonzero(database.rows.lengths[: len(baskets.rows)] == 0)):
        notes.append(f"kept {plural(n_empty, 'basket')} with no items")
    notes += _case_twins(labels)
    if (
        arrays.is_text(labels.values.type)
        and (broken := flags(pc.match_substring(labels.values, "\n"))).any()
    ):
        example = labels.values[int(broken.argmax())].as_py()[:40]
        notes.append(f"a label spans several lines, perhaps from a stray quote: {example!r}")
    return Reading(database, labels, baskets.ids, layout, notes)


def _drop_items(
    baskets: Baskets, labels: Labels, unwanted: list[Any], notes: list[str]
) -> tuple[Baskets, Labels]:
    dropped = np.zeros(len(labels) + 1, np.bool_)  # the last code is for missing values
    for label in unwanted:
        code = labels.find(labels.parse(label) if isinstance(label, str) else label)
        if code is None:
            notes.append(f"found no item {label!r} to drop.{labels.near(label)}".removesuffix("."))
        else:
            dropped[code] = True
    others = ~dropped
    others[-1] = False
    n_dropped = baskets.rows.count_of(dropped)
    emptied = (n_dropped > 0) & (baskets.rows.count_of(others) == 0)
    if dropped.any():
        names = ", ".join(repr(labels.objects[code]) for code in np.flatnonzero(dropped))
        times, left = plural(int(n_dropped.sum()), "time"), plural(int(emptied.sum()), "basket")
        notes.append(f"dropped {names} {times}, and {left} left with nothing")
    baskets = baskets.keeping(~emptied)
    table = np.where(others, np.cumsum(others) - 1, others.sum())
    remaining = Labels(labels.values.filter(arrays.to_arrow(others[:-1])))
    return baskets._replace(rows=baskets.rows.through(table)), remaining


def _with_empty_baskets(rows: Lists, n_transactions: int | None) -> Lists:
    if n_transactions is None:
        return rows
    total = whole_number("n_transactions", n_transactions, least=0, most=MOST_BASKETS)
    if total < len(rows):
        raise BasketryError(
            f"{option('n_transactions', total)} is below the {len(rows):,} baskets that were read."
        )
    return Lists(np.pad(rows.starts, (0, total - len(rows)), "edge"), rows.codes)


def _check_not_marks(rows: Lists, labels: Labels) -> None:
    if (
        len(labels) == 2
        and labels.objects in ([0, 1], ["0", "1"])
        and rows.lengths.min() == rows.lengths.max() > 2
    ):
        raise BasketryError(
            f"every row is the same number of zeros and ones, as in a one-hot matrix. Give such "
            f"lists as a NumPy array, and a file with {options(layout='one-hot', header=False)}. "
            f"If 0 and 1 are the items, give {option('layout', 'baskets')}."
        )


def _check_limits(n_baskets: int, labels: Labels) -> None:
    for count, limit, noun in [
        (n_baskets, MOST_BASKETS, "baskets"),
        (len(labels), MOST_ITEMS, "distinct items"),
    ]:
        if count > limit:
            raise BasketryError(f"there are {count:,} {noun}, and the limit is {limit:,}.")
    if arrays.is_text(labels.values.type) and len(labels):
        sizes = arrays.to_numpy(pc.binary_length(labels.values))
        if sizes.max() > LONGEST_LABEL:
            start = labels.values[int(sizes.argmax())].as_py()[:40]
            raise BasketryError(
                f"the label {start!r}... has {sizes.max():,} bytes, and the limit is "
                f"{LONGEST_LABEL:,}. Check the separator and the quotes."
            )


def _case_twins(labels: Labels) -> list[str]:
    if not arrays.is_text(labels.values.type):
        return []
    folded = pc.utf8_lower(labels.values).dictionary_encode()
    groups = arrays.to_numpy(folded.indices)
    shared = np.flatnonzero(np.bincount(groups) > 1)
    if not len(shared):
        return []
    examples = [
        " and ".join(repr(labels.values[code].as_py()) for code in np.flatnonzero(groups == group))
        for group in shared[:EXAMPLES_SHOWN]
    ]
    more = f"; and {len(shared) - EXAMPLES_SHOWN:,} more" if len(shared) > EXAMPLES_SHOWN else ""
    return [f"kept apart labels that differ only by case: {'; '.join(examples)}{more}"]
