"""Checking users' numbers, and turning shares into counts without rounding error."""

import math
import numbers
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from basketry.errors import BasketryError

Share = float | str | Decimal | Fraction
"""A share such as 0.01, "0.01" or "1%"."""

LARGEST_EXPONENT = 400
"""Beyond any float. It keeps a number such as 1e-999999999 from being written out in full."""


def exact_number(value: object) -> Fraction | None:
    """The decimal that a user typed, or None if `value` is not a finite number."""
    if isinstance(value, Fraction):
        return value
    try:
        # A float's str is the shortest decimal that gives it back: the one that was typed.
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    if not number.is_finite() or abs(number.adjusted()) > LARGEST_EXPONENT:
        return None
    return Fraction(number)


def share(name: str, value: Share, *, allow_zero: bool = False) -> Fraction:
    text = value.strip() if isinstance(value, str) else ""
    number = exact_number(text[:-1] if text.endswith("%") else value)
    if number is not None and text.endswith("%"):
        number /= 100
    if number is None or not 0 <= number <= 1 or (number == 0 and not allow_zero):
        interval = "[0, 1]" if allow_zero else "(0, 1]"
        message = f"{name} must be a share in {interval}, such as 0.05 or '5%', not {value!r}."
        if name == "min_support" and number is not None and number > 1:
            message += " For a number of baskets, use min_count."
        raise BasketryError(message)
    return number


def whole_number(name: str, value: object, *, least: int, most: float = math.inf) -> int:
    number = exact_number(value) if isinstance(value, numbers.Real) else None
    if number is None or number.denominator != 1 or not least <= number <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise BasketryError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(number)


def real_number(name: str, value: object) -> float:
    number = exact_number(value)
    if number is None:
        raise BasketryError(f"{name} must be a finite number, not {value!r}.")
    return float(Decimal(number.numerator) / number.denominator)


def minimum_count(n_rows: int, min_support: Share | None, min_count: int | None) -> int:
    if min_support is not None and min_count is not None:
        raise BasketryError("give min_support or min_count, not both.")
    if min_count is not None:
        return whole_number("min_count", min_count, least=1, most=1 << 62)
    if min_support is None:
        raise BasketryError(
            "give a threshold: min_support (a share such as '1%') or min_count (a number of "
            "baskets). `basketry describe FILE` shows what a few thresholds would give."
        )
    return max(1, math.ceil(share("min_support", min_support) * n_rows))
