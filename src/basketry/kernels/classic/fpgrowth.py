"""FP-growth (Han, Pei and Yin, 2000).

An FP-tree holds the rows as paths, common items nearest the root, and links the nodes of each item.
The paths above an item's nodes are its *conditional pattern base*. Their frequent items make a
smaller tree, which is mined in the same way.
"""

from basketry.kernels.arena import Arena, allocate, int32s
from basketry.kernels.itemsets.reporter import (
    Reporter,
    can_grow,
    is_in_shard,
    push_optional,
    report,
)
from basketry.kernels.matrix import Matrix
from basketry.kernels.native.compiler import helper, inlined, kernel
from basketry.kernels.native.machine import WORD_BITS, bit_length, fill_bytes, shift_right
from basketry.kernels.native.types import Int32s, Struct, size_of
from basketry.kernels.output import check_stop, claim_task
from basketry.kernels.path import push

POSITION, PARENT, COUNT, NEXT = range(4)
NODE_FIELDS = 4
"""A node is four integers: its item's position, its parent, its count and the item's next node."""
ROOT = 0
MULTIPLIER = 0x5851F42D4C957F2D
DROPPED = -1


class FPTree(Struct):
    n_items: int
    items: Int32s
    counts: Int32s
    heads: Int32s
    """The header table: each position's first node, or `ROOT` for none."""
    base_sizes: Int32s
    """For each position, the entries of its pattern base, with two more for each path."""
    n_nodes: int
    nodes: Int32s
    children: Int32s
    """While the tree grows: its nodes, hashed by parent and position."""
    hash_bits: int


TREE_BYTES = size_of(FPTree)


@inlined
def _node(tree: FPTree, number: int) -> Int32s:
    return tree.nodes + NODE_FIELDS * number


@helper
def _plant(arena: Arena, tree: FPTree, most_nodes: int) -> None:
    tree.n_nodes, tree.hash_bits = 1, bit_length(most_nodes + most_nodes // 4)
    tree.nodes = int32s(arena, NODE_FIELDS * (most_nodes + 1))
    tree.heads, tree.base_sizes = int32s(arena, tree.n_items), int32s(arena, tree.n_items)
    tree.children = int32s(arena, 1 << tree.hash_bits)
    fill_bytes(tree.heads, 0, 4 * tree.n_items)
    fill_bytes(tree.base_sizes, 0, 4 * tree.n_items)
    fill_bytes(tree.children, 0, 4 << tree.hash_bits)


@inlined
def _descend(tree: FPTree, parent: int, depth: int, position: int, count: int) -> int:
    """Add `count` to the parent's child for a position, which is made if need be."""
    slot = shift_right((parent << 32 | position) * MULTIPLIER, WORD_BITS - tree.hash_bits)
    while tree.children[slot]:
        node = _node(tree, tree.children[slot])
        if (node[PARENT] == parent) & (node[POSITION] == position):
            node[COUNT] += count
            return tree.children[slot]
        slot = (slot + 1) & ((1 << tree.hash_bits) - 1)
    number = tree.children[slot] = tree.n_nodes
    node = _node(tree, number)
    node[POSITION] = position
    node[PARENT] = parent
    node[COUNT] = count
    node[NEXT] = tree.heads[position]
    tree.heads[position], tree.n_nodes = number, number + 1
    tree.base_sizes[position] += depth + 2
    return number


@kernel
def build_tree(arena: Arena, tree: FPTree, matrix: Matrix, min_count: int) -> None:
    _plant(arena, tree, matrix.item_starts[tree.n_items])
    for row in range(matrix.n_rows):
        node = depth = ROOT
        for entry in range(matrix.row_starts[row], matrix.row_starts[row + 1]):
            item = matrix.row_items[entry]
            if item < tree.n_items and tree.counts[item] >= min_count:
                node = _descend(tree, node, depth, item, 1)
                depth += 1


@helper
def pattern_base(tree: FPTree, position: int, base: Int32s, tallies: Int32s) -> None:
    """Write each path as its count, its length and its positions, and tally the positions."""
    number = tree.heads[position]
    while number != ROOT:
        count, above, length = _node(tree, number)[COUNT], _node(tree, number)[PARENT], 0
        while above != ROOT:
            node = _node(tree, above)
            base[2 + length], above = node[POSITION], node[PARENT]
            tallies[node[POSITION]] += count
            length += 1
        base[0], base[1] = count, length
        base, number = base + (2 + length), _node(tree, number)[NEXT]


@helper
def _fill_conditional(arena: Arena, tree: FPTree, base: Int32s, size: int, renamed: Int32s) -> None:
    _plant(arena, tree, min(size, 1 << min(tree.n_items, 31)))
    start = 0
    while start < size:
        count, length = base[start], base[start + 1]
        node = depth = ROOT
        for entry in range(start + 1 + length, start + 1, -1):
            if renamed[base[entry]] != DROPPED:
                node = _descend(tree, node, depth, renamed[base[entry]], count)
                depth += 1
        start += 2 + length


@inlined
def _new_tree(arena: Arena) -> FPTree:
    return allocate(arena, TREE_BYTES)


@helper
def _grow(reporter: Reporter, arena: Arena, tree: FPTree, min_count: int, depth: int) -> None:
    smaller, tallies = _new_tree(arena), int32s(arena, tree.n_items)
    smaller.items, smaller.counts = int32s(arena, tree.n_items), int32s(arena, tree.n_items)
    length, n_optional, slab, top = reporter.length, reporter.n_optional, arena.slab, arena.top
    for position in range(tree.n_items):
        check_stop(reporter.output)
        count = tree.counts[position]
        if count < min_count:
            continue
        if depth == 0:
            if not (is_in_shard(reporter, tree.items[position]) and claim_task(reporter.output)):
                continue
            reporter.output.progress = position
        reporter.length, reporter.n_optional, arena.slab, arena.top = length, n_optional, slab, top
        push(reporter, tree.items[position])
        base, n_kept = int32s(arena, tree.base_sizes[position]), 0
        fill_bytes(tallies, 0, 4 * position)
        pattern_base(tree, position, base, tallies)
        for other in range(position):  # from here on, `tallies` holds the new positions
            tally, tallies[other] = tallies[other], DROPPED
            if tally == count:  # on every path: it joins any set at the same count
                push_optional(reporter, tree.items[other])
            elif tally >= min_count:
                smaller.items[n_kept] = tree.items[other]
                smaller.counts[n_kept] = tally
                tallies[other] = n_kept
                n_kept += 1
        report(reporter, count)
        smaller.n_items = n_kept
        if n_kept and can_grow(reporter, 0, smaller.items, n_kept):
            _fill_conditional(arena, smaller, base, tree.base_sizes[position], tallies)
            _grow(reporter, arena, smaller, min_count, depth + 1)


@kernel
def fp_growth(reporter: Reporter, arena: Arena, tree: FPTree, n_rows: int, min_count: int) -> None:
    if claim_task(reporter.output) and reporter.reports_required:
        report(reporter, n_rows)
    _grow(reporter, arena, tree, min_count, 0)


@kernel
def write_pattern_base(tree: FPTree, position: int, base: Int32s, tallies: Int32s) -> int:
    """`pattern_base` for Python. Returns the base's size."""
    pattern_base(tree, position, base, tallies)
    return tree.base_sizes[position]
