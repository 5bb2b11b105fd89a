"""Settles every subset of a `MASKS` node's first candidates at once, with no search.

Entry s of a table starts as the weight of the rows whose low bits are exactly s. Folding each entry
into its subsets turns that into the count of s. Folding the masks with "and" instead gives the
closure of s, and s is closed when that is s itself. For generators, see `near_misses`.
"""

from basketry.kernels.arena import int32s
from basketry.kernels.itemsets.masks import table_bits
from basketry.kernels.itemsets.node import CLOSED, GENERATORS, Node, Search
from basketry.kernels.itemsets.reporter import only_counts_up_to, report
from basketry.kernels.native.compiler import helper, inlined
from basketry.kernels.native.machine import bit_length, fill_bytes, low_bits, lowest_bit, popcount
from basketry.kernels.native.types import Int32s
from basketry.kernels.native.vectors import (
    N_LANES,
    Lanes,
    blend_lanes,
    lane_numbers,
    lanes_below,
    lanes_equal,
    lanes_of,
    load_lanes,
    partners_1,
    partners_2,
    partners_4,
    partners_8,
    store_lanes,
)
from basketry.kernels.output import tally
from basketry.kernels.path import push

LANE_BITS = 32


@inlined
def _combine(left: Lanes, right: Lanes, adding: bool) -> Lanes:
    return left + right if adding else left & right


@inlined
def _fold_into_subsets(table: Int32s, size: int, adding: bool) -> None:
    neutral = lanes_of(0 if adding else -1)
    for start in range(0, size, N_LANES):
        values = load_lanes(table + start)
        values = _combine(values, partners_1(values, neutral), adding)
        values = _combine(values, partners_2(values, neutral), adding)
        values = _combine(values, partners_4(values, neutral), adding)
        values = _combine(values, partners_8(values, neutral), adding)
        store_lanes(table + start, values)
    bit = N_LANES
    while bit < size:
        start = 0
        while start < size:
            lower, upper = load_lanes(table + start), load_lanes(table + start + bit)
            store_lanes(table + start, _combine(lower, upper, adding))
            start = (start + bit + N_LANES) & ~bit
        bit *= 2


@helper
def _erase_where_bits_stay(
    search: Search, node: Node, counts: Int32s, size: int, first: int, stop: int
) -> None:
    """Erase s if one of these bits, other than those of s, is in all rows that hold s."""
    closures, masks, low = int32s(search.arena, size), node.masks, low_bits(table_width(node))
    for shift in range(first, stop, LANE_BITS):
        fill_bytes(closures, -1, 4 * size)
        for row in range(node.n_rows):
            closures[masks[row] & low] &= masks[row] >> shift
        _fold_into_subsets(closures, size, False)
        for start in range(0, size, N_LANES):
            own = lanes_of(0) if shift else lane_numbers() + lanes_of(start)
            closed = lanes_equal(load_lanes(closures + start), own)
            store_lanes(
                counts + start, blend_lanes(closed, load_lanes(counts + start), lanes_of(0))
            )


@helper
def _erase_idle(search: Search, counts: Int32s, size: int) -> None:
    """Erase s if dropping one of its bits leaves the count. Subsets are read, so they go last."""
    for start in range(size - N_LANES, -1, -N_LANES):
        at, own = counts + start, load_lanes(counts + start)
        if lanes_below(lanes_of(search.min_count - 1), own):
            idle = lanes_equal(own, load_lanes(at + -1)) & 0xAAAA
            idle |= lanes_equal(own, load_lanes(at + -2)) & 0xCCCC
            idle |= lanes_equal(own, load_lanes(at + -4)) & 0xF0F0
            idle |= lanes_equal(own, load_lanes(at + -8)) & 0xFF00
            bits = start
            while bits:
                idle |= lanes_equal(own, load_lanes(at + -(bits & -bits)))
                bits &= bits - 1
            store_lanes(at, blend_lanes(idle, lanes_of(0), own))


@helper
def _report_entries(search: Search, node: Node, counts: Int32s, size: int) -> None:
    reporter, base, on_path = search.reporter, search.reporter.length, 0
    for start in range(0, size, N_LANES):
        frequent = lanes_below(lanes_of(search.min_count - 1), load_lanes(counts + start))
        while frequent:
            subset = start + lowest_bit(frequent)
            frequent &= frequent - 1
            # The path holds high positions first, so neighbours in the table share most of it.
            missing = subset & low_bits(bit_length(subset ^ on_path))
            reporter.length = base + popcount(subset ^ missing)
            while missing:
                position = bit_length(missing) - 1
                push(reporter, node.items[position])
                missing ^= 1 << position
            on_path = subset
            report(reporter, counts[subset])
    reporter.length = base


@inlined
def table_width(node: Node) -> int:
    return min(node.n_candidates, table_bits(node.n_rows))


@helper
def report_table(search: Search, node: Node) -> None:
    """Report what the children at the first `table_width(node)` positions would."""
    width = table_width(node)
    size, low = max(1 << width, N_LANES), low_bits(width)
    counts = int32s(search.arena, N_LANES + size) + N_LANES  # `_erase_idle` reads a little before
    masks, weights = node.masks, node.weights
    fill_bytes(counts, 0, 4 * size)
    for row in range(node.n_rows):
        counts[masks[row] & low] += weights[row]
    _fold_into_subsets(counts, size, True)
    if search.family == CLOSED:
        _erase_where_bits_stay(search, node, counts, size, 0, node.n_items)
    elif search.family == GENERATORS:
        counts[0] = node.count  # rows with no candidates may have been dropped
        _erase_idle(search, counts, size)
        stop = node.n_items + search.reporter.length
        _erase_where_bits_stay(search, node, counts, size, node.n_items, stop)
    counts[0] = 0  # the node itself is already reported
    if not only_counts_up_to(search.reporter, width):
        _report_entries(search, node, counts, size)
        return
    n_frequent = 0
    for start in range(0, size, N_LANES):
        frequent = lanes_below(lanes_of(search.min_count - 1), load_lanes(counts + start))
        n_frequent += popcount(frequent)
    tally(search.output, n_frequent << search.reporter.n_optional)
