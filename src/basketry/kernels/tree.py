"""A family of itemsets that is closed under subsets, as a prefix tree in level order.

Node 0 is the empty set. A node adds one item to its parent's set, a smaller one than any there.
The children of a node are consecutive and ascend by item, so the children of consecutive nodes are
consecutive too, and `first_child` is all the structure there is.
"""

from basketry.kernels.matrix import first_at_least
from basketry.kernels.native.compiler import helper, inlined, kernel
from basketry.kernels.native.machine import copy_bytes
from basketry.kernels.native.types import Bytes, Int32s, Int64s, Struct
from basketry.kernels.native.vectors import N_LANES
from basketry.kernels.path import Path, push, write_sorted

MISSING = -1
DIFFERENCE, LARGEST = range(2)


class Tree(Struct):
    n_nodes: int
    items: Int32s
    first_child: Int32s
    """Has one more element, so that a node's children end where the next node's start."""


@inlined
def child_with(tree: Tree, node: int, item: int) -> int:
    stop = tree.first_child[node + 1]
    child = first_at_least(tree.items, tree.first_child[node], stop, item)
    return child if child < stop and tree.items[child] == item else MISSING


@inlined
def parent_of(tree: Tree, node: int) -> int:
    return first_at_least(tree.first_child, 0, node, node + 1) - 1


@kernel
def arrange_by_level(
    tree: Tree,
    tree_counts: Int32s,
    next_free: Int64s,
    lengths: Int32s,
    items: Int32s,
    counts: Int32s,
    n_sets: int,
) -> None:
    """Place sets that come in depth-first order. `next_free` says where each level goes on."""
    for index in range(n_sets):
        level = lengths[index]
        node = next_free[level]
        next_free[level] = node + 1
        tree.items[node], tree_counts[node] = items[index], counts[index]
        tree.first_child[node] = next_free[level + 1]


@helper
def _fold(tree: Tree, values: Int32s, how: int, upper: int, lower: int, n: int) -> None:
    """Update `n` nodes from `upper` on, and their subtrees, from the sets that lack one item.

    Those are the nodes from `lower` on. Each upper subtree is a part of its lower one, so where
    both have equally many children, the children pair off in order.
    """
    first_child, items = tree.first_child, tree.items
    while True:
        for step in range(n):
            own, other = values[upper + step], values[lower + step]
            values[upper + step] = other - own if how == DIFFERENCE else max(own, other)
        n_children = first_child[upper + n] - first_child[upper]
        if n_children == 0:
            return
        if n_children != first_child[lower + n] - first_child[lower]:
            break
        upper, lower, n = first_child[upper], first_child[lower], n_children
    for step in range(n):
        child, stop = first_child[upper + step], first_child[upper + step + 1]
        match, match_stop = first_child[lower + step], first_child[lower + step + 1]
        while child < stop:
            if match == match_stop or items[match] != items[child]:
                match = first_at_least(items, match, match_stop, items[child])
            run, longest = 0, min(stop - child, match_stop - match)
            while run < longest and items[child + run] == items[match + run]:
                run += 1
            if run == 0:
                raise LookupError("the family is not closed under subsets")
            _fold(tree, values, how, child, match, run)
            child += run
            match += run


@kernel
def fold_children(tree: Tree, values: Int32s, how: int, start: int, stop: int) -> None:
    """For each child of these nodes, update its subtree from the same sets without its item."""
    for parent in range(start, stop):
        for child in range(tree.first_child[parent], tree.first_child[parent + 1]):
            _fold(tree, values, how, child, parent, 1)


@kernel
def locate(part: Tree, whole: Tree, places: Int32s) -> None:
    """Find each node of one tree in a larger one."""
    places[0] = 0
    for node in range(part.n_nodes):
        for child in range(part.first_child[node], part.first_child[node + 1]):
            places[child] = child_with(whole, places[node], part.items[child])
            if places[child] == MISSING:
                raise LookupError("a set lies outside the larger family")


@kernel
def spell_out(
    tree: Tree,
    stack: Path,
    level: int,
    start: int,
    stop: int,
    line: Int32s,
    spare: Bytes,
    out: Bytes,
) -> None:
    """Write the sets of a range of nodes on one level. `line` will hold their ancestors."""
    line[level] = start
    for depth in range(level, 0, -1):
        line[depth - 1] = parent_of(tree, line[depth])
    stack.length = 0
    for node in range(start, stop):
        line[level] = node
        depth = level - 1
        while tree.first_child[line[depth] + 1] <= line[depth + 1]:
            while tree.first_child[line[depth] + 1] <= line[depth + 1]:
                line[depth] += 1
            depth -= 1
        stack.length = min(stack.length, depth)
        while stack.length < level:
            push(stack, tree.items[line[stack.length + 1]])
        target = out + (node - start) * level * stack.code_bytes
        if stop - node > N_LANES:
            write_sorted(stack, target)
        else:  # another thread may be writing just past this range
            write_sorted(stack, spare)
            copy_bytes(target, spare, level * stack.code_bytes)
