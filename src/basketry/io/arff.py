"""Weka's ARFF, dense or sparse, as a sheet."""

import re
from collections.abc import Callable

import numpy as np

from basketry import arrays
from basketry.errors import BasketryError
from basketry.io.columns import Coded, matches, nulled
from basketry.io.grid import Grid
from basketry.io.one_hot import MARKS, YES
from basketry.io.sheet import Sheet
from basketry.io.text import Text

_HEADER = rb"(?s).*?(?:^|[\r\n])[ \t]*@data[^\r\n]*"
_ATTRIBUTE = re.compile(
    r"""^\s*@attribute\s+('(?:[^'\\]|\\.)*'|"[^"]*"|[^\s{]+)\s*(?:\{(.*?)\}|(\w+))""",
    re.IGNORECASE | re.MULTILINE,
)
_VALUE = re.compile(r"""'(?:[^'\\]|\\.)*'|"[^"]*"|[^,\s][^,]*""")


def _unquoted(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(r"(['\"]).*\1", text) else text


def read_arff(text: Text) -> Sheet:
    attributes = _ATTRIBUTE.findall("\n".join(text.skip(_HEADER).splitlines()))
    if not attributes:
        raise BasketryError(f"{text.name} is not ARFF: it lacks @attribute lines or @data.")
    names = [_unquoted(name) for name, _, _ in attributes]
    choices = [
        [_unquoted(value) for value in _VALUE.findall(listed)] for _, listed, _ in attributes
    ]
    sample = re.sub(rb"(?m)^\s*%.*", b"", text.sample())
    grid = text.grid(",", quote='"' if b'"' in sample and b"'" not in sample else "'")
    grid = grid.keeping(~matches(grid.dictionary, "^%")[grid.rows.nth(0)])
    if len(grid) and grid.cells(0)[0].startswith("{"):
        values = _sparse_columns(
            grid, [own[0] if len(own) > 1 else "?" if own else "0" for own in choices], text.name
        )
    elif (grid.widths != len(names)).any():
        row = int((grid.widths != len(names)).argmax())
        raise BasketryError(
            f"{text.name}: data row {row + 1:,} does not have {len(names)} values: "
            f"{grid.line(row)!r}."
        )
    else:
        cells = [
            _unquoted(re.sub(r"\s+%[^']*$", "", cell or "")) for cell in grid.dictionary.to_pylist()
        ]
        texts = arrays.texts(cells)
        values = Grid(grid.rows, nulled(texts, matches(texts, r"^\??$"))).column
    lowered = [{value.lower() for value in own} for own in choices]
    return Sheet(
        names,
        len(grid),
        values,
        yes_or_no={
            at
            for at, own in enumerate(lowered)
            if own <= MARKS and len(own & YES) == 1 and len(own) <= 2
        },
        nominal={
            at
            for at, (_, listed, kind) in enumerate(attributes)
            if listed or kind.lower() == "string"
        },
    )


def _sparse_columns(grid: Grid, defaults: list[str], name: str) -> Callable[[int], Coded]:
    """Rows such as `{3 t, 7 t}` list the values that differ from each attribute's first.

    An attribute with a single value is a mark, so a row that leaves it out lacks it.
    """
    codes, cells = Coded(grid.rows.codes, grid.dictionary).compact()
    pairs = [(cell or "").strip("{} ").partition(" ") for cell in cells.to_pylist()]
    if any(
        index and not (index.isdecimal() and int(index) < len(defaults)) for index, _, _ in pairs
    ):
        raise BasketryError(f"{name}: a sparse row must list an attribute's number and its value.")
    owners = np.array([int(index or -1) for index, _, _ in pairs])[codes]
    texts = arrays.texts([*(_unquoted(value) for _, _, value in pairs), *defaults])
    dictionary = nulled(texts, matches(texts, r"^\??$"))
    order = np.argsort(owners, kind="stable")
    edges = np.searchsorted(owners[order], np.arange(len(defaults) + 1))
    rows = np.repeat(np.arange(len(grid)), grid.widths)

    def column(index: int) -> Coded:
        entries = order[edges[index] : edges[index + 1]]
        values = np.full(len(grid), len(pairs) + index, np.int32)
        values[rows[entries]] = codes[entries]
        return Coded(values, dictionary)

    return column
