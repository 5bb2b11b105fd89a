"""Conditions on rows, such as `Quantity > 0` or `InvoiceNo not starts with C`."""

import operator
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry import arrays
from basketry.engine.lists import Flags
from basketry.errors import BasketryError, option, plural
from basketry.io.attributes import NO_NUMBER
from basketry.io.columns import NUMBER, flags, matches, parse_numbers
from basketry.io.options import Given, named_columns
from basketry.io.sheet import Sheet, find_column
from basketry.labels import listed

_CONDITION = re.compile(
    r"\s*(?P<column>.+?)\s*"
    r"(?:(?P<sign><=|>=|!=|==|=|<|>)|\s(?P<negated>not\s+)?(?P<word>starts\s*with|ends\s*with|contains)\s)"
    r"\s*(?P<value>.*?)\s*",
    re.IGNORECASE | re.DOTALL,
)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WORDS = {"startswith": pc.starts_with, "endswith": pc.ends_with, "contains": pc.match_substring}
_ISO_DATE = r"^\d{4}-\d\d(-\d\d([ T][\d:.]+.*)?)?$"


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


class Condition:
    def __init__(self, text: str) -> None:
        found = _CONDITION.fullmatch(text) if isinstance(text, str) else None
        if found is None:
            raise BasketryError(
                f"{option('where')} takes a column, a comparison and a value, such as "
                f"'Quantity > 0', not {text!r}. The comparisons are =, !=, <, <=, >, >=, and "
                f"[not] starts with, ends with, contains."
            )
        self.text, self.column = text, _unquoted(found["column"])
        self._value = unicodedata.normalize("NFC", _unquoted(found["value"]))
        self._is_number = re.match(NUMBER, found["value"]) is not None
        self._test = found["sign"] or re.sub(r"\s", "", found["word"].lower())
        self._negated = bool(found["negated"]) or self._test == "!="

    def holds(self, sheet: Sheet) -> Flags:
        """A missing value equals only the empty text, and is neither above nor below anything."""
        codes, dictionary = sheet.column(find_column(sheet.names, self.column, "where")).compact()
        text = pc.coalesce(dictionary.cast(pa.large_string()), arrays.text(""))
        if self._test in _ORDERINGS:
            verdicts = self._compare(dictionary, text)
        elif self._test in _WORDS:
            verdicts = flags(_WORDS[self._test](text, self._value))
        elif dictionary.type == pa.bool_():
            verdicts = flags(pc.equal(text, arrays.text(self._value.lower())))
        else:
            verdicts = flags(pc.equal(text, arrays.text(self._value)))
            if self._is_number and not re.match(r"0\d", self._value):  # 007 is a code, not a seven
                verdicts = verdicts | (parse_numbers(dictionary) == float(self._value)) & ~matches(
                    text, r"^0\d"
                )
        return (verdicts != self._negated)[codes]

    def _compare(self, dictionary: pa.Array, text: pa.Array) -> Flags:
        present = ~matches(text, NO_NUMBER + "|^$")
        if self._is_number:
            numbers = parse_numbers(dictionary)
            readable, wanted = ~np.isnan(numbers), "a number like 1234.5"
            verdicts = _ORDERINGS[self._test](numbers, float(self._value))
        elif re.match(_ISO_DATE, self._value):
            readable, wanted = matches(text, _ISO_DATE), "a date like 2024-12-31"
            # Compared at the precision given, so that "<= a day" takes in all of that day.
            moments = pc.utf8_slice_codeunits(
                pc.replace_substring(text, "T", " "), 0, len(self._value)
            )
            verdicts = _ORDERINGS[self._test](
                np.array(moments.to_pylist(), str), self._value.replace("T", " ")
            )
        else:
            raise BasketryError(
                f"{self.text!r} must compare with a number like 1234.5 or a date like 2024-12-31."
            )
        if (present & ~readable).any():
            example = text[int((present & ~readable).argmax())].as_py()
            raise BasketryError(
                f"cannot test {self.text!r}: the column has {example!r}, which is not {wanted}."
            )
        return verdicts & present


def columns_in_use(names: list[Any], given: Given) -> list[int]:
    """Those of the keys, the time, the item and the conditions."""
    tested = [(Condition(each).column, "where") for each in listed(given.get("where"))]
    return sorted({find_column(names, *named) for named in named_columns(given, "item") + tested})


def filtered(batches: Iterable[Sheet], given: Given, notes: list[str]) -> Iterator[Sheet]:
    """The rows that meet every condition. The notes are made when all have been taken."""
    n_failing = dict.fromkeys(map(Condition, listed(given.get("where"))), 0)
    for sheet in batches:
        for condition in n_failing:
            holds = condition.holds(sheet)
            n_failing[condition] += sheet.n_rows - int(np.count_nonzero(holds))
            sheet = sheet if holds.all() else sheet.keeping(holds)
        yield sheet
    notes += [f"dropped {plural(n, 'row')} not meeting {c.text!r}" for c, n in n_failing.items()]


def filter_rows(sheet: Sheet, given: Given, notes: list[str]) -> Sheet:
    (kept,) = [sheet] if sheet.is_filtered else filtered([sheet], given, notes)
    return kept
