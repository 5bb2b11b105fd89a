"""Settles every subset of a `MASKS` node's first candidates at once, with no search.

Entry s of a table starts as the weight of the rows whose low bits are exactly s. Folding each entry
into its subsets turns that into the count of s. Folding the masks with "and" instead gives the
closure of s, and s is closed when that is s itself.
"""

from basketry.kernels.arena import int32s
from basketry.kernels.itemsets.masks import table_bits
from basketry.kernels.itemsets.node import CLOSED, Node, Search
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
def _erase_unclosed(search: Search, node: Node, counts: Int32s, size: int, low: int) -> None:
    closures, masks = int32s(search.arena, size), node.masks
    for shift in range(0, node.n_items, LANE_BITS):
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
    counts, masks, weights = int32s(search.arena, size), node.masks, node.weights
    fill_bytes(counts, 0, 4 * size)
    for row in range(node.n_rows):
        counts[masks[row] & low] += weights[row]
    _fold_into_subsets(counts, size, True)
    if search.family == CLOSED:
        _erase_unclosed(search, node, counts, size, low)
    counts[0] = 0  # the node itself is already reported
    if not only_counts_up_to(search.reporter, width):
        _report_entries(search, node, counts, size)
        return
    n_frequent = 0
    for start in range(0, size, N_LANES):
        frequent = lanes_below(lanes_of(search.min_count - 1), load_lanes(counts + start))
        n_frequent += popcount(frequent)
    tally(search.output, n_frequent << search.reporter.n_optional)
