"""Correcting p-values for every rule that the search could have found.

The support threshold selects on the very count that is tested, so correcting over the rules that
were found would pass pure noise. Following Webb (2007), the error rate is shared out by length, and
within a length among all possible rules. Length L gets 1 / (L (L - 1)) of it, which adds up to 1
with no need for a longest length. Rules that were not found count as having p = 1.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from basketry.rules.measures import Numbers, Table, log_p_value

CORRECTIONS = {"holm": "p_holm", "bh": "p_bh"}


@dataclass(frozen=True)
class Side:
    """What one side of a rule can be made of."""

    n_free: int
    n_required: int
    shortest: int
    longest: int
    max_negated: int = 0

    def ways(self, length: int) -> int:
        n_chosen = length - self.n_required
        if n_chosen < 0 or not self.shortest <= length <= self.longest:
            return 0
        signs = sum(math.comb(n_chosen, k) for k in range(min(n_chosen, self.max_negated) + 1))
        return math.comb(self.n_free, n_chosen) * signs


def log_shares(
    antecedent: Side, consequent: Side, max_alternatives: int, longest: int
) -> list[float]:
    """By length up to `longest`, the log of the share of the error rate that one rule gets."""
    following = {
        size: consequent.ways(size) for size in range(1, min(longest, consequent.longest + 1))
    }
    for size in range(2, min(longest, max_alternatives + 1)):
        following[size] = following.get(size, 0) + math.comb(consequent.n_free, size)
    preceding = [antecedent.ways(size) for size in range(longest)]
    shares = [0.0, 0.0]
    for length in range(2, longest + 1):
        n_rules = sum(
            ways * preceding[length - size] for size, ways in following.items() if size < length
        )
        shares.append(-math.log(max(1, n_rules) * length * (length - 1)))
    return shares


def even_shares(n_rules: int, longest: int) -> list[float]:
    """For rules that were fixed before the data was seen."""
    return [-math.log(max(1, n_rules))] * (longest + 1)


class Tested(Protocol):
    def contingency(self) -> Table: ...
    def lengths(self) -> Numbers: ...


class Corrections:
    """Weighted Holm and Benjamini-Hochberg adjustments within one mined result.

    Both are increasing functions of a rule's p-value over its share, so any slice of the result can
    look its own up.
    """

    def __init__(self, log_shares: Callable[[int], list[float]], whole: Tested) -> None:
        """`log_shares` gives each length's share of the error rate, up to a longest length."""
        self._log_shares, self._whole = log_shares, whole

    @cached_property
    def _shares(self) -> Numbers:
        return np.array(self._log_shares(int(self._whole.lengths().max(initial=0))))

    @cached_property
    def _ladder(self) -> dict[str, Numbers]:
        log_p, lengths = log_p_value(self._whole.contingency()), self._whole.lengths()
        keys = log_p - self._shares[lengths]
        order = np.argsort(keys)
        keys, shares = keys[order], np.exp(self._shares[lengths[order]])
        bonferroni, ranks = np.exp(np.minimum(keys, 700)), np.arange(1, len(keys) + 1)
        holm = np.maximum.accumulate(bonferroni * (1 - np.cumsum(shares) + shares))
        bh = np.minimum.accumulate((bonferroni / ranks)[::-1])[::-1]
        return {"keys": keys, "p_holm": np.minimum(holm, 1), "p_bh": np.minimum(bh, 1)}

    def adjust(self, column: str, log_p: Numbers, lengths: Numbers) -> Numbers:
        places = np.searchsorted(self._ladder["keys"], log_p - self._shares[lengths])
        return self._ladder[column][places]
