"""Fisher's exact test, one-sided, for many 2x2 tables."""

import math

from basketry.kernels.native.compiler import inlined, kernel
from basketry.kernels.native.machine import log_gamma
from basketry.kernels.native.types import Floats, Int64s

NEGLIGIBLE = 1e-17


@inlined
def _log_binomial(n: int, k: int) -> float:
    return log_gamma(n + 1.0) - log_gamma(k + 1.0) - log_gamma(n - k + 1.0)


@inlined
def _log_tail(both: int, left: int, right: int, n: int) -> float:
    """The log of P(overlap >= both), for an overlap above the mean, where terms fall quickly."""
    if both > min(left, right):
        return -math.inf
    term = total = 1.0
    for overlap in range(both, min(left, right)):
        term *= (
            float(left - overlap)
            * (right - overlap)
            / (float(overlap + 1) * (n - left - right + overlap + 1))
        )
        total += term
        if term < NEGLIGIBLE * total:
            break
    first = (
        _log_binomial(left, both) + _log_binomial(n - left, right - both) - _log_binomial(n, right)
    )
    return first + math.log(total)


@kernel
def log_p_values(
    both: Int64s, left: Int64s, right: Int64s, n_tables: int, n: int, out: Floats
) -> None:
    """The log of the chance that sets of these sizes among `n` share at least `both`."""
    for index in range(n_tables):
        count, one, other = both[index], left[index], right[index]
        if count * n > one * other:
            out[index] = _log_tail(count, one, other, n)
        else:  # fewer in common with one set is more in common with its complement
            out[index] = math.log(1.0 - math.exp(_log_tail(one - count + 1, one, n - other, n)))
