"""The errors that basketry raises about a user's input, options or limits."""

import difflib
from collections.abc import Iterable


class BasketryError(Exception):
    """Something about the input or the options needs to change. The message says what."""


class NotDerivableError(BasketryError):
    """A summary does not determine a count. It lies within `bounds`, which is `(low, high)`."""

    def __init__(self, low: int, high: int) -> None:
        super().__init__(low, high)
        self.low, self.high, self.bounds = low, high, (low, high)

    def __str__(self) -> str:
        return (
            f"the summary does not determine this count, because the items are not frequent "
            f"together: it lies between {self.low:,} and {self.high:,}. For the exact number, "
            f"ask the data or summarize at a lower threshold."
        )


class TooManyPatternsError(BasketryError):
    """A result would pass `max_patterns`, or would not fit in memory."""


class TimeLimitError(BasketryError):
    """The work did not finish within `time_limit`."""


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """A sentence that offers near spellings, with a space before it; empty if there are none."""
    by_folded = {choice.casefold(): choice for choice in choices}
    folded = typed.casefold()
    near = difflib.get_close_matches(folded, by_folded, n=3, cutoff=0.7)
    near = near or [choice for choice in by_folded if folded and folded in choice][:3]
    return f" Did you mean {' or '.join(repr(by_folded[n]) for n in near)}?" if near else ""
