"""From delimited text to the rows under its header, at once or a piece at a time."""

from collections.abc import Iterator
from itertools import chain

from basketry.io import header
from basketry.io.conditions import columns_in_use
from basketry.io.grid import Grid
from basketry.io.options import Given
from basketry.io.sheet import Sheet
from basketry.io.sources import Delimited


def _wanted_columns(source: Delimited, given: Given) -> tuple[set[int] | None, header.Top | None]:
    """Given an item column by name, only the columns in use are read."""
    if given.get("item") is not None:
        head = source.text.grid(source.separator, head_only=True)
        top = header.top_by_names(head.window(given.get("skip_rows") or 0), given)
        if top is not None and top.header is not None:
            return {0, *columns_in_use(top.header, given)}, top  # totals are named in the first
    return None, None


def _under_top(grid: Grid, top: header.Top | None, given: Given) -> tuple[Grid, header.Top]:
    grid = grid.window(given.get("skip_rows") or 0)
    return grid, top or header.top_by_names(grid, given) or header.find_top(grid, given)


def split_under_header(
    source: Delimited | Grid, given: Given, notes: list[str]
) -> tuple[Grid, header.Top, Sheet]:
    top = None
    if isinstance(source, Delimited):
        wanted, top = _wanted_columns(source, given)
        source = source.text.grid(source.separator, wanted=wanted)
    grid, top = _under_top(source, top, given)
    (sheet,) = header.bodies_of(iter([grid]), top, given, notes)
    return grid, top, sheet


def split_in_pieces(source: Delimited, given: Given, notes: list[str]) -> Iterator[Sheet]:
    wanted, known_top = _wanted_columns(source, given)
    pieces = source.text.pieces(source.separator, wanted)
    first, top = _under_top(next(pieces), known_top, given)
    if top.header is None and given.get("sequence") is None:
        header.check_first_row(first, given)
    sheets, n_rows = header.bodies_of(chain(iter([first]), pieces), top, given, notes), 0
    del first  # it is the largest
    for sheet in sheets:
        header.check_widths(sheet, top, n_rows)
        n_rows += sheet.n_rows
        yield sheet
