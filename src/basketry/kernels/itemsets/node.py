"""The state of a search, and one node of its tree.

A node stands for an itemset and the rows that hold it. It lists the items that are frequent in
those rows, by *position*. The first ones are *candidates*, which its descendants may add. The rest
are *rivals*: they belong to other branches, and are kept only to tell whether a set here is closed
or maximal. The child at position p takes its candidates from the positions before p and its rivals
from those after, so each itemset is reached once and no branch depends on another's results.
"""

from basketry.kernels.arena import Arena
from basketry.kernels.itemsets.reporter import Reporter
from basketry.kernels.matrix import Matrix
from basketry.kernels.native.compiler import helper, inlined
from basketry.kernels.native.types import Bitsets, Int32s, Int64s, Struct
from basketry.kernels.output import Output

FREQUENT, CLOSED, MAXIMAL, ESSENTIAL, GENERATORS, DISJUNCTION_FREE, NON_DERIVABLE = range(7)
PREFIX_TREE = 7
"""The frequent sets again, but visited one by one in a fixed item order, like the last four."""

ROWS, COLUMNS, MASKS = range(3)


class Node(Struct):
    depth: int
    count: int
    n_candidates: int
    n_items: int
    items: Int32s
    counts: Int32s
    """Exact for candidates. For a rival of a closed set, only equality with `count` is exact."""
    sources: Int32s
    """Each item's position in the parent."""
    witnesses: Int64s

    layout: int
    n_rows: int
    matrix: Matrix
    words: int
    columns: Bitsets
    cover: Int64s
    masks: Int64s
    weights: Int32s

    n_entries: int
    """The (position, row) pairs of this node's rows, as gathered from a parent in `ROWS`."""
    entry_positions: Int32s
    entry_rows: Int32s


class Search(Struct):
    family: int
    min_count: int
    task_depth: int
    """Nodes at this depth are dealt out to workers, with all that is below them."""
    output: Output
    reporter: Reporter
    arena: Arena
    data: Matrix
    """All rows, for the families that are defined by cells."""
    flips: Int64s
    """Working space, one element for each item of the path."""
    by_position: Int32s
    """Working space, one element for each item of the root; all zero between uses."""
    recent_rows: Int32s
    """The hash table through which row masks merge."""


@inlined
def has_rivals(search: Search) -> bool:
    return (search.family == CLOSED) | (search.family == MAXIMAL)


@inlined
def keeps_item_order(search: Search) -> bool:
    return search.family >= ESSENTIAL


@helper
def sort_by(keys: Int32s, companions: Int32s, length: int, direction: int) -> None:
    """Shell sort, ascending for direction 1 and descending for -1."""
    gap = 1
    while gap < length // 8:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, length):
            key, companion = keys[index], companions[index]
            hole = index
            while hole >= gap and (keys[hole - gap] - key) * direction > 0:
                keys[hole], companions[hole] = keys[hole - gap], companions[hole - gap]
                hole -= gap
            keys[hole], companions[hole] = key, companion
        gap //= 3
