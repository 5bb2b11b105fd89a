"""The steps of level-wise mining, on a `Tree` that grows by one level at a time."""

from basketry.kernels.cells import PRESENT, find_witness
from basketry.kernels.itemsets.reporter import Reporter, can_grow, is_in_shard, report
from basketry.kernels.matrix import Matrix
from basketry.kernels.native.compiler import helper, kernel
from basketry.kernels.native.types import Bytes, Int32s, Int64s, Struct
from basketry.kernels.output import check_stop, claim_task
from basketry.kernels.path import push
from basketry.kernels.tree import MISSING, Tree, child_with


class Level(Struct):
    """Sets of one length, a row each in both arrays."""

    length: int
    members: Int32s
    """In descending order, as on the set's path in the tree."""
    subsets: Int32s
    """For each member, the node of the set without it. The last is the set's parent."""


@kernel
def join_and_prune(
    tree: Tree, first_node: int, level: Level, start: int, stop: int, out: Level
) -> int:
    """Join some sets of the last level with their siblings, if all other subsets are there too."""
    length, n_candidates = level.length, 0
    for row in range(start, stop):
        members, subsets = level.members + row * length, level.subsets + row * length
        for sibling in range(tree.first_child[subsets[length - 1]], first_node + row):
            item, found = tree.items[sibling], out.subsets + n_candidates * (length + 1)
            n_checked = 0
            while n_checked < length - 1:
                found[n_checked] = child_with(tree, subsets[n_checked], item)
                if found[n_checked] == MISSING:
                    break
                n_checked += 1
            if n_checked == length - 1:
                found[length - 1], found[length] = sibling, first_node + row
                joined = out.members + n_candidates * (length + 1)
                for member in range(length):
                    joined[member] = members[member]
                joined[length] = item
                n_candidates += 1
    return n_candidates


@kernel
def bound_by_subsets(level: Level, n_sets: int, counts: Int32s, bounds: Int32s) -> None:
    """The lowest count among each set's direct subsets, negated if any of theirs is."""
    for row in range(n_sets):
        subsets, lowest, signs = level.subsets + row * level.length, 1 << 31, 0
        for member in range(level.length):
            count = counts[subsets[member]]
            lowest, signs = min(lowest, abs(count)), signs | count
        bounds[row] = -lowest if signs < 0 else lowest


@kernel
def inside_border(
    border: Matrix, level: Level, start: int, stop: int, flips: Int64s, inside: Bytes
) -> None:
    for member in range(level.length):
        flips[member] = PRESENT
    for row in range(start, stop):
        members = level.members + row * level.length
        inside[row] = find_witness(border, members, flips, level.length, 0)[1] != 0


@helper
def _report_below(reporter: Reporter, tree: Tree, counts: Int32s, node: int) -> None:
    length, first = reporter.length, tree.first_child[node]
    for child in range(first, tree.first_child[node + 1]):
        check_stop(reporter.output)
        if node or (is_in_shard(reporter, tree.items[child]) and claim_task(reporter.output)):
            reporter.length = length
            push(reporter, tree.items[child])
            report(reporter, counts[child])
            if can_grow(reporter, 0, tree.items + first, child - first):
                _report_below(reporter, tree, counts, child)


@kernel
def report_tree(reporter: Reporter, tree: Tree, counts: Int32s) -> None:
    if claim_task(reporter.output) and reporter.reports_required:
        report(reporter, counts[0])
    _report_below(reporter, tree, counts, 0)
