"""Judges rules in each unit of time. The rows of a matrix are grouped by unit."""

from basketry.kernels.matrix import Matrix, row_has, support
from basketry.kernels.native.compiler import helper, inlined, kernel
from basketry.kernels.native.machine import product_at_least
from basketry.kernels.native.types import Int32s, Int64s, Struct


class Units(Struct):
    data: Matrix
    n_units: int
    stops: Int64s
    """The row after each unit's last."""
    min_counts: Int64s
    confidence_numerator: int
    confidence_denominator: int
    most_missed: int


class Sides(Struct):
    starts: Int64s
    items: Int32s


@inlined
def _has_side(data: Matrix, row: int, sides: Sides, rule: int) -> bool:
    for entry in range(sides.starts[rule], sides.starts[rule + 1]):
        if not row_has(data, row, sides.items[entry]):
            return False
    return True


@helper
def _n_missed(units: Units, antecedents: Sides, consequents: Sides, rule: int) -> int:
    """Stops counting once it passes the allowance."""
    data, rarest = units.data, antecedents.items[antecedents.starts[rule]]
    for entry in range(antecedents.starts[rule], antecedents.starts[rule + 1]):
        item = antecedents.items[entry]
        rarest = item if support(data, item) < support(data, rarest) else rarest
    place, stop, n_missed = data.item_starts[rarest], data.item_starts[rarest + 1], 0
    for unit in range(units.n_units):
        fired = right = 0
        while place < stop and data.item_rows[place] < units.stops[unit]:
            if _has_side(data, data.item_rows[place], antecedents, rule):
                fired += 1
                right += _has_side(data, data.item_rows[place], consequents, rule)
            place += 1
        n_missed += right < units.min_counts[unit] or not product_at_least(
            right, units.confidence_denominator, fired, units.confidence_numerator
        )
        if n_missed > units.most_missed:
            break
    return n_missed


@kernel
def count_misses(
    units: Units, antecedents: Sides, consequents: Sides, start: int, stop: int, missed: Int32s
) -> None:
    for rule in range(start, stop):
        missed[rule] = _n_missed(units, antecedents, consequents, rule)
