"""Which layout a sheet has, where it leaves no doubt, or else an error with the options to add."""

import re
from dataclasses import dataclass, replace

import numpy as np

from basketry.engine.lists import count_codes, used_codes
from basketry.errors import BasketryError, option, options
from basketry.io.columns import matches, parse_numbers
from basketry.io.grid import EMPTY, Grid
from basketry.io.header import SAMPLED_ROWS, is_header_word, numbered_from
from basketry.io.one_hot import PRESENT, QUANTITY, Marks
from basketry.io.sheet import Sheet, doubt, plain_name, position_named

ENOUGH_ROWS = 10
"""From this many rows on, shares and missing overlaps mean something."""
SAME_WIDTH_SHARE = 0.9
_KEY_NAME = r"order|invoice|transaction|basket|receipt|session|ticket|member|customer|^t?id$|id$"
_ITEM_NAME = r"^item|product|goods|sku|stock|article|description|code|name"


@dataclass(frozen=True)
class Roles:
    """What each column is for."""

    layout: str
    keys: list[int]
    items: list[int]
    ids: int | None = None
    """A column that names each row, where no key was given."""


def _is_unique(sheet: Sheet, index: int) -> bool:
    codes, dictionary = sheet.column(index)
    return np.count_nonzero(used_codes(codes, len(dictionary))) == sheet.n_rows


def _counts_items(sheet: Sheet, index: int, others: list[int]) -> bool:
    """Does the column give the number of items in each row?"""
    codes, dictionary = sheet.column(index).compact()
    stated = parse_numbers(dictionary)[codes]
    if not len(stated) or np.isnan(stated).any():
        return False
    if sheet.grid is not None:
        filled = sheet.grid.rows.count_of(np.arange(len(sheet.grid.dictionary)) != EMPTY)
        return bool((stated == filled - others[0]).all())
    return bool((stated == sum(~sheet.column(other).is_missing() for other in others)).all())


def _names_rows(sheet: Sheet, index: int, *, may_be_quantities: bool) -> bool:
    if sheet.holds_lists(index) or not _is_unique(sheet, index):
        return False
    name = str(sheet.names[index])
    if name in ("column 1", "Unnamed: 0", "index") or is_header_word(name):
        return True
    return Marks(sheet).read(index).max(initial=0) > (QUANTITY if may_be_quantities else PRESENT)


def as_one_hot(sheet: Sheet, roles: Roles, notes: list[str], *, stated: bool) -> Roles | None:
    """Leave out a first column that names the rows. Unless `stated`, the rest must be yes/no."""
    first, *rest = roles.items
    if (
        rest
        and not roles.keys
        and _names_rows(sheet, first, may_be_quantities=stated and sheet.n_rows < ENOUGH_ROWS)
    ):
        roles = replace(roles, items=rest, ids=first)
    # A key and one column of ones could as well be order lines.
    is_narrow = len(roles.items) < 2 and len(sheet.names) > 1
    if not stated and (
        is_narrow or not sheet.n_rows or not all(map(Marks(sheet).are_plain, roles.items))
    ):
        return None
    if roles.ids is not None:
        notes.append(f"took {_called(sheet, first)} for basket ids")
    return replace(roles, layout="one-hot")


def _called(sheet: Sheet, index: int) -> str:
    name = sheet.names[index]
    return name if position_named(name) == index else f"column {name!r}"


def as_padded(sheet: Sheet, roles: Roles, notes: list[str]) -> Roles | None:
    """Columns such as `Item 1, Item 2` hold baskets, perhaps after an id and a count."""
    names = [sheet.names[index] for index in roles.items]
    while (
        sheet.grid is not None
        and len(names) > 2
        and position_named(names[-1]) is not None
        and position_named(names[0]) is None
    ):
        names.pop()  # the longest baskets may run on past the header
    start = numbered_from(names)
    if start is None:
        return None
    items, ids, found = roles.items[start:], None, []
    for index in roles.items[:start]:
        if _counts_items(sheet, index, items):
            found.append(f"skipped {_called(sheet, index)}, which counts the items")
        elif ids is None and _is_unique(sheet, index):
            ids = index
            found.append(f"took {_called(sheet, index)} for basket ids")
        else:
            return None
    notes += found
    return Roles("baskets", roles.keys, items, ids)


def _is_table_like(grid: Grid, first_item: int) -> bool:
    """Rows of one width, or columns that each keep to values of their own."""
    sample = grid.window(0, SAMPLED_ROWS)
    commonest = np.bincount(grid.widths).max()
    if commonest == len(grid) or (
        len(grid) >= ENOUGH_ROWS
        and commonest >= SAME_WIDTH_SHARE * len(grid)
        and np.median(grid.widths) > 1
    ):
        return True
    if len(grid) < 2 * ENOUGH_ROWS or np.median(sample.widths) < first_item + 2:
        return False
    first, second = (set(sample.rows.nth(first_item + step).tolist()) - {EMPTY} for step in (0, 1))
    return not first & second and grid.widths.max() <= 2 * grid.widths.min()


def _starts_with_id(grid: Grid) -> bool:
    """A first column of numbers or codes that no other column has."""
    first = grid.rows.nth(0)
    own = count_codes(first, len(grid.dictionary))
    is_apart = (own == grid.frequencies)[first].all()
    is_unique = (own[first] == 1).all() and len(grid) >= ENOUGH_ROWS
    is_coded = matches(grid.dictionary, r"\d")[first].all()
    return bool(len(grid) > 2 and is_coded and (is_apart or is_unique))


def as_ragged(sheet: Sheet, roles: Roles, notes: list[str], *, stated: bool) -> Roles | None:
    """Text with no header, whose rows are baskets."""
    grid, items = sheet.grid, roles.items
    assert grid is not None
    if len(items) > 1 and len(grid) > 2 and items[0] == 0 and _counts_items(sheet, 0, items[1:]):
        notes.append("skipped the first column, which counts the items")
        return replace(roles, layout="baskets", items=items[1:])
    if not stated and len(grid) and _is_table_like(grid, items[0] if items else 0):
        return None
    if not stated and items[:1] == [0] and _starts_with_id(grid):
        raise doubt(
            "cannot tell whether the first column holds items: its values occur in no other.",
            grid.preview(),
            {
                "a basket id": options(layout="baskets", basket="column 1"),
                "items": option("layout", "baskets"),
            },
        )
    return replace(roles, layout="baskets")


def has_gaps(sheet: Sheet, columns: list[int]) -> bool:
    """Is a frame's last column padded? Numbered columns that are all full could be anything."""
    return bool(sheet.column(columns[-1]).is_missing().any())


def undecided(
    sheet: Sheet, preview: list[str], names: list[str], has_header: bool | None
) -> BasketryError:
    """`has_header` is None where the first row may or may not be one."""

    def likeliest(pattern: str, among: list[str], fallback: int) -> str:
        by_name = (
            n for word in pattern.split("|") for n in among if re.search(word, plain_name(n))
        )
        return next(by_name, among[fallback])

    header = {} if has_header is not None else {"header": False}
    readings = {}
    if len(names) > 1:
        key = likeliest(_KEY_NAME, names, 0)
        item = likeliest(_ITEM_NAME, [name for name in names if name != key] or names, -1)
        readings["order lines, an item a row"] = options(basket=key, item=item)
    if names and (len(names) <= 2):
        readings["several items in one cell"] = options(item=names[-1], item_separator=",")
    readings["a basket a row"] = options(layout="baskets", **header)
    if len(names) > 1:
        readings["a column for each item"] = option("layout", "one-hot")
        readings["attributes of each row"] = option("layout", "table")
    elif sheet.grid is not None:
        readings["columns with another separator"] = option("separator", " ")
    return doubt("cannot tell how this data is laid out.", preview, readings)
