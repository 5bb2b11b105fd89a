"""FIMI and SPMF text: one basket a line, with spaces between its items."""

import re

import pyarrow as pa

from basketry import arrays
from basketry.engine.lists import used_codes
from basketry.errors import BasketryError, option, options, plural
from basketry.io.columns import Baskets, clean_text, matches, nulled
from basketry.io.options import ReadOptions
from basketry.io.sheet import doubt
from basketry.io.text import Text

_COMMENTS = rb"(?:[ \t]*(?:[@#%][^\r\n]*)?(?:\r\n?|\n))*"
SAMPLE_BYTES = 4096
_INTEGER = r"^-?\d{1,18}$"


def looks_like_fimi(text: Text) -> bool:
    """Numbers with spaces between them, under SPMF's header lines if any."""
    sample = text.sample()[:SAMPLE_BYTES]
    if sample.lstrip().startswith((b"@CONVERTED_FROM", b"@ITEM=")):
        return True
    body = re.sub(rb"(?m)^[ \t]*[@#%].*", b"", sample)
    return re.fullmatch(rb"[\d\s-]*", body) is not None and re.search(rb"\d +\d", body) is not None


def read_fimi(text: Text, given: ReadOptions, notes: list[str]) -> Baskets:
    skip_rows = given.get("skip_rows") or 0
    names = dict(
        re.findall(r"(?m)^@ITEM=(\d+)=([^\r\n]*)", text.skip(_COMMENTS).replace("\r", "\n"))
    )
    grid = text.grid(" ").window(skip_rows)
    if grid.n_blank_rows:
        notes.append(f"skipped {plural(grid.n_blank_rows, 'empty row')}")
    if (is_comment := matches(grid.dictionary, "^[@#%]")).any():
        comments = is_comment[grid.rows.nth(0)]
        notes.append(f"skipped {plural(int(comments.sum()), 'comment line')}")
        grid = grid.keeping(~comments)
    rows = grid.rows
    tokens = nulled(grid.dictionary, ~used_codes(rows.codes, len(grid.dictionary)))
    odd = ~matches(tokens, _INTEGER) & arrays.to_numpy(tokens.is_valid())
    if odd.any():
        row = int(rows.count_of(odd).astype(bool).argmax())
        raise BasketryError(
            f"{text.name} should hold whole numbers, but row {skip_rows + row + 1:,} is "
            f"{grid.line(row)!r}. Skip a title with {option('skip_rows')}; for other labels, give "
            f"{options(layout='baskets', separator=' ')}."
        )
    if given.get("layout") is None and len(grid) > 3 and (grid.widths == 2).all():
        readings = {
            "order lines": options(basket="column 1", item="column 2"),
            "baskets of two": option("layout", "baskets"),
        }
        raise doubt("cannot tell what these pairs of numbers are.", grid.preview(), readings)
    numbers = tokens.cast(pa.int64())
    if {-1, -2} <= set(numbers.filter(arrays.to_arrow(matches(tokens, "^-"))).to_pylist()):
        raise BasketryError(
            f"{text.name} has -1 and -2 as in SPMF's sequences, so it does not hold baskets."
        )
    if not names:
        return Baskets(rows, numbers)
    labels = [
        "" if number is None else names.get(str(number), str(number))
        for number in numbers.to_pylist()
    ]
    return Baskets(rows, clean_text(arrays.texts(labels)))
