"""Baskets from plain Python objects."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa

from basketry import arrays
from basketry.engine.lists import Lists, starts_from
from basketry.errors import BasketryError
from basketry.io.columns import Baskets, encode, nulled

COMPILED_FROM = 20_000
"""Fewer labels than this are not worth loading a kernel for."""


def _is_missing(label: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return (
        label is None
        or (pandas is not None and label is pandas.NA)
        or label != label
        or label == ""
    )


def labels_from(objects: list[Any]) -> pa.Array:
    """Python values as an array of one type, with nulls for the missing ones."""
    objects = [
        label.item() if isinstance(label, np.number | np.bool_) else label for label in objects
    ]
    missing = np.array([_is_missing(label) for label in objects], np.bool_)
    present = [label for label, absent in zip(objects, missing, strict=True) if not absent]
    examples = {str if isinstance(label, str) else type(label): label for label in present}
    if len(examples) > 1 and set(examples) != {int, float}:
        shown = " and ".join(f"{label!r} ({kind.__name__})" for kind, label in examples.items())
        raise BasketryError(f"labels must share a type, but there are {shown}.")
    filled = (
        [present[0] if absent else label for label, absent in zip(objects, missing, strict=True)]
        if present
        else [""] * len(objects)
    )
    try:
        if set(examples) <= {str}:
            values = arrays.texts(filled)
        elif set(examples) == {int}:
            values = arrays.to_arrow(np.array(filled, np.int64))
        else:
            values = pa.array(filled)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError) as error:
        raise BasketryError(
            f"cannot use these labels ({error}): use text, numbers of up to 64 bits, or dates."
        ) from None
    if pa.types.is_nested(values.type):
        raise BasketryError(f"a label must be text, a number or a date, not {present[0]!r}.")
    return nulled(values, missing)


def _sized_baskets(data: Iterable[Any]) -> list[Any]:
    baskets = list(data)
    kinds = set(map(type, baskets))
    if kinds <= {list, tuple, set, frozenset}:
        return baskets
    for number, basket in enumerate(baskets):
        if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
            if isinstance(basket, str | bytes | Mapping) or not _is_missing(basket):
                raise BasketryError(
                    f"basket {number} is the {type(basket).__name__} {basket!r:.60}, but a basket "
                    f"is a list of items, such as ['tea', 'cake'] or ['tea']."
                )
            basket = []
        baskets[number] = basket.tolist() if isinstance(basket, np.ndarray) else list(basket)
    return baskets


def baskets_from_iterables(data: Iterable[Any]) -> Baskets:
    baskets = _sized_baskets(data)
    starts = starts_from(np.fromiter(map(len, baskets), np.int64, len(baskets)))
    n_entries = int(starts[-1])
    if n_entries >= COMPILED_FROM and type(next(chain.from_iterable(baskets))) is int:
        from basketry.kernels.python_lists import copy_integers

        values = np.empty(n_entries + 1, np.int32)
        if copy_integers(id(baskets), starts, len(baskets), id(list), id(int), values):
            codes, dictionary = encode(arrays.to_arrow(values[:-1]))
            return Baskets(Lists(starts, codes), dictionary.cast(pa.int64()))
    numbers: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(
            map(numbers.__getitem__, chain.from_iterable(baskets)), np.int32, n_entries
        )
    except TypeError as error:
        raise BasketryError(f"a label must be text, a number or a date ({error}).") from None
    return Baskets(Lists(starts, codes), labels_from(list(numbers)))
