"""Tables as text and as HTML, for `repr`, terminals and notebooks."""

import html
import re
import unicodedata
from typing import Any

SHARES = {"support", "confidence"}
WIDEST_CELL = 70


def printable(text: str) -> str:
    """Spell out control characters, so that a label cannot break lines or steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def percent(share: float) -> str:
    if 0.9995 <= share < 1:  # only certainty may read as 100%
        return "99.9%"
    return f"{100 * share:.3g}%" if share >= 1e-6 or share == 0 else f"{100 * share:.1e}%"


def cell(column: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        text = printable(", ".join(map(str, value)))
        return "{" + (text if len(text) <= WIDEST_CELL else text[: WIDEST_CELL - 3] + "...") + "}"
    if column in ("item", "basket"):
        return printable(str(value))
    if column in SHARES and value == value:
        return percent(value)
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"
    return f"{value:,}"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _is_numeric(column: tuple[str, ...]) -> bool:
    return all(re.fullmatch(r"[-+>\d.,%e? ]*|inf|nan", text) for text in column[1:])


def text_table(rows: list[list[str]]) -> str:
    """Align a header and its rows: numbers to the right, the rest to the left."""
    padded = []
    for column in zip(*rows, strict=True):
        widest, numeric = max(map(_width, column)), _is_numeric(column)
        gaps = [" " * (widest - _width(text)) for text in column]
        padded.append([g + t if numeric else t + g for t, g in zip(column, gaps, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def html_table(caption: str, rows: list[list[str]], footer: list[str]) -> str:
    sides = ["right" if _is_numeric(column) else "left" for column in zip(*rows, strict=True)]

    def line(tag: str, row: list[str]) -> str:
        cells = zip(sides, map(html.escape, row), strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{s}">{t}</{tag}>' for s, t in cells)
            + "</tr>"
        )

    body = "".join(line("td", row) for row in rows[1:])
    table = f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"
    before, *after = (f"<p>{html.escape(text)}</p>" for text in [caption, *footer])
    return f'<div class="tex2jax_ignore mathjax_ignore">{before}{table}{"".join(after)}</div>'
