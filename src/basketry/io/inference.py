"""Which layout a sheet has, where it leaves no doubt, or else an error with the options to add."""

import re
from dataclasses import dataclass, replace

import numpy as np

from basketry.engine.lists import count_codes, used_codes
from basketry.errors import BasketryError, option, options
from basketry.io.columns import matches, parse_numbers
from basketry.io.grid import EMPTY, Grid
from basketry.io.header import is_header_word, numbered_from
from basketry.io.one_hot import PRESENT, QUANTITY, Marks
from basketry.io.sheet import Sheet, doubt, plain_name, position_named

ENOUGH_ROWS = 10
"""From this many rows on, shares and missing overlaps mean something."""
SAME_WIDTH_SHARE = 0.9
_KEY_NAME = r"order|invoice|transaction|basket|receipt|session|ticket|member|customer|^t?id$|id$"
ITEM_NAME = r"^item|product|goods|sku|stock|article|description|code|name"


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
    if (
        sheet.holds_lists(index)
        or not _is_unique(sheet, index)
        or sheet.column(index).is_missing().any()
    ):
        return False
    name, furthest = str(sheet.names[index]), Marks(sheet).read(index).max(initial=0)
    if name in ("column 1", "Unnamed: 0", "index") or plain_name(name) == "id":
        return True
    return furthest > (QUANTITY if may_be_quantities and not is_header_word(name) else PRESENT)


def _check_quantities(sheet: Sheet, columns: list[int]) -> None:
    """Ids and totals are positive numbers too, and would become an item of every basket."""
    marks = Marks(sheet)
    for index in columns:
        name, read = str(sheet.names[index]), marks.read(index)
        if read.max(initial=0) != QUANTITY:
            continue
        is_named = re.fullmatch(r"(grand)?total|sum|all|.*id", plain_name(name))
        if (is_named and read.mean() > PRESENT) or (
            sheet.n_rows > 2 and read.all() and _is_unique(sheet, index)
        ):
            raise BasketryError(
                f"column {name!r} looks like an id or a total, not an item: give "
                f"{option('basket', name)} or {option('ignore', name)}."
            )


def as_one_hot(sheet: Sheet, roles: Roles, notes: list[str], *, stated: bool) -> Roles | None:
    """Leave out a column that names the rows. Unless `stated`, the rest must be yes/no."""
    # An id comes first, unless its name says otherwise.
    first = next((at for at in roles.items if plain_name(sheet.names[at]) == "id"), roles.items[0])
    rest = [index for index in roles.items if index != first]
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
    if stated:
        _check_quantities(sheet, roles.items)
    if roles.ids is not None:
        notes.append(f"took {_called(sheet, roles.ids)} for basket ids")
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
    commonest = np.bincount(grid.widths).max()
    if commonest == len(grid) or (
        len(grid) >= ENOUGH_ROWS
        and commonest >= SAME_WIDTH_SHARE * len(grid)
        and np.median(grid.widths) > 1
    ):
        return True
    is_long = len(grid) >= 2 * ENOUGH_ROWS and grid.widths.max() <= 2 * grid.widths.min()
    if not (grid.is_padded or is_long) or np.median(grid.widths) < first_item + 2:
        return False
    return _keeps_apart(grid, first_item) or _keeps_apart(grid, first_item + 1)


def _keeps_apart(grid: Grid, index: int) -> bool:
    """Whether a column's values occur in no other."""
    own = count_codes(grid.rows.nth(index), len(grid.dictionary))
    return bool((own == grid.frequencies)[1:][own[1:] > 0].all())


def _starts_with_id(grid: Grid) -> bool:
    """A first column of codes that no other has, or one in which many rows never repeat a value."""
    first = grid.rows.nth(0)
    is_coded = bool(matches(grid.dictionary, r"\d")[first].all())
    is_apart, is_unique = _keeps_apart(grid, 0), count_codes(first, len(grid.dictionary)).max() == 1
    if len(grid) >= ENOUGH_ROWS and is_unique:
        return is_coded or is_apart
    return (
        len(grid) > (1 if is_unique else 2)
        and is_coded
        and is_apart
        and not matches(grid.dictionary, r"\d")[1:].all()
    )


def as_ragged(sheet: Sheet, roles: Roles, notes: list[str], *, stated: bool) -> Roles | None:
    """Text with no header, whose rows are baskets."""
    grid, items = sheet.grid, roles.items
    assert grid is not None
    is_varied = len(grid) >= ENOUGH_ROWS and np.ptp(grid.widths) > 0
    if is_varied and len(items) > 1 and items[0] == 0 and _counts_items(sheet, 0, items[1:]):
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


def likeliest(pattern: str, among: list[str], fallback: int) -> str:
    """The name that matches the earliest of the pattern's alternatives."""
    by_name = (n for word in pattern.split("|") for n in among if re.search(word, plain_name(n)))
    return next(by_name, among[fallback])


def undecided(
    sheet: Sheet, preview: list[str], names: list[str], has_header: bool | None
) -> BasketryError:
    """`has_header` is None where the first row may or may not be one."""

    header = {} if has_header is not None else {"header": False}
    readings = {}
    if len(names) > 1:
        key = likeliest(_KEY_NAME, names, 0)
        item = likeliest(ITEM_NAME, [name for name in names if name != key] or names, 0)
        readings["order lines, an item a row"] = options(basket=key, item=item)
    if 0 < len(names) <= 2 and " " not in names[-1]:
        readings["several items in one cell"] = option("item", names[-1])
    readings["a basket a row"] = options(layout="baskets", **header)
    if len(names) > 1:
        readings["a column for each item"] = option("layout", "one-hot")
        readings["attributes of each row"] = option("layout", "table")
    elif sheet.grid is not None:
        readings["columns with another separator"] = option("separator", " ")
    return doubt("cannot tell how this data is laid out.", preview, readings)
