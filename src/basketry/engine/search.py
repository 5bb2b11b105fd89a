"""Plans a search for itemsets, and counts, collects or streams its result."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from basketry.engine.chunks import Chunk, Found, Records, merge, merge_records
from basketry.engine.database import Database
from basketry.engine.job import current_job
from basketry.engine.lists import PADDING, Int32s, Int64s
from basketry.engine.memory import available_memory, out_of_memory
from basketry.engine.team import Team, too_many
from basketry.errors import TooManyPatternsError
from basketry.kernels import arena
from basketry.kernels.itemsets import node as nodes
from basketry.kernels.itemsets.families import find_lone_items
from basketry.kernels.itemsets.masks import HASH_BITS
from basketry.kernels.itemsets.node import Node, Search
from basketry.kernels.itemsets.reporter import COUNT, MANY, SETS, TREE, Reporter
from basketry.kernels.itemsets.search import search_itemsets
from basketry.kernels.lineage import Lineage
from basketry.kernels.matrix import Matrix
from basketry.kernels.native.compiler import prepare
from basketry.kernels.output import Output
from basketry.kernels.path import narrowest_type, path_fields

FAMILIES = {
    "frequent": nodes.FREQUENT,
    "closed": nodes.CLOSED,
    "maximal": nodes.MAXIMAL,
    "essential": nodes.ESSENTIAL,
    "generators": nodes.GENERATORS,
    "disjunction-free": nodes.DISJUNCTION_FREE,
    "non-derivable": nodes.NON_DERIVABLE,
}
DENSE_SHARE = 30
"""The root is laid out as columns when one cell in this many is set."""
FEW_ITEMS = 256
"""Up to this many items, single items make too few and too uneven tasks, so pairs are dealt."""
COUNT_AHEAD_AFTER = 16_000_000
"""With this many frequent sets stored, count the rest before any more memory goes into them."""
LEAST_BYTES_PER_SET = 24
ANY_LENGTH = 1 << 40


@dataclass(frozen=True)
class Constraints:
    """Conditions on the sets, in terms of items."""

    min_length: int = 1
    max_length: int = ANY_LENGTH
    required: list[int] = field(default_factory=list)
    excluded: list[int] = field(default_factory=list)
    budgets: list[tuple[Int64s, int]] = field(default_factory=list)
    """Each item's cost, and the most that a set's costs may add up to."""
    lineage: Int32s | None = None
    """For frequent sets: each item's categories, none of which may be in a set with it."""


def lineage_struct(ancestors: Int32s | None) -> Lineage:
    return (
        Lineage()
        if ancestors is None
        else Lineage(n_levels=ancestors.shape[1], ancestors=ancestors)
    )


@dataclass(frozen=True)
class Query:
    database: Database
    kind: str
    min_count: int
    constraints: Constraints = field(default_factory=Constraints)

    def at(self, min_count: int) -> "Query":
        return replace(self, min_count=min_count)

    def up_to_length(self, max_length: int) -> "Query":
        return replace(self, constraints=replace(self.constraints, max_length=max_length))


class _Plan:
    """What all workers of one search share."""

    def __init__(self, query: Query, mode: int) -> None:
        self.query, self.mode = query, mode
        whole, limits = query.database, query.constraints
        self.family = FAMILIES[query.kind]
        if (mode == TREE or limits.lineage is not None) and self.family == nodes.FREQUENT:
            self.family = nodes.PREFIX_TREE
        self.database = whole
        if limits.required or limits.excluded:
            self.database = whole.restricted(limits.required, limits.excluded)
        n_rows = self.database.n_rows
        self.n_items = n_items = self.database.n_frequent(query.min_count)
        n_entries = int(self.database.holders.starts[n_items])
        self.is_dense = n_entries * DENSE_SHARE >= n_items * n_rows
        self.root = self.database.matrix(np.ones(n_items, np.bool_) if self.is_dense else None)
        self.cells = self._matrix_for_cells()
        n_frequent = whole.n_frequent(query.min_count)
        self.stands_alone = np.zeros(n_frequent + 1, np.uint8)
        if self.family == nodes.ESSENTIAL and not self.is_dense:
            find_lone_items(self.cells, n_frequent, self.stands_alone)
        budgets = limits.budgets
        self.costs = np.ascontiguousarray(np.array([costs for costs, _ in budgets], np.int64).T)
        self.budgets = np.array([budget for _, budget in budgets], np.int64)

    def _matrix_for_cells(self) -> Matrix:
        whole = self.query.database
        tests_cells = nodes.ESSENTIAL <= self.family <= nodes.NON_DERIVABLE
        if not tests_cells or (self.is_dense and self.database is whole):
            return self.root
        return whole.matrix(whole.worth_a_column(whole.n_frequent(self.query.min_count)))

    def team(self, limit: int | None) -> Team:
        prepare(search_itemsets)
        item_type = narrowest_type(self.database.codes) if self.mode == SETS else np.dtype(np.int32)
        return Team(self._work, self.n_items, limit, item_type)

    def _work(self, output: Output) -> None:
        if self.database.n_rows < self.query.min_count:
            return
        reporter = self._reporter(output)
        search = Search(
            family=self.family,
            min_count=self.query.min_count,
            task_depth=2 if self.is_dense and self.n_items <= FEW_ITEMS else 1,
            output=output,
            reporter=reporter,
            arena=arena.new_arena(),
            data=self.cells,
            lineage=lineage_struct(self.query.constraints.lineage),
            stands_alone=self.stands_alone,
            flips=np.empty(self.n_items + reporter.length, np.int64),
            by_position=np.zeros(self.n_items + PADDING, np.int32),
            totals=np.empty(self.n_items + 2 * PADDING, np.int32),
            recent_rows=np.zeros(1 << HASH_BITS, np.int32),
        )
        try:
            search_itemsets(search, self._root_node())
        finally:
            arena.release(search.arena)

    def _reporter(self, output: Output) -> Reporter:
        limits, fields = self.query.constraints, path_fields(self.database.codes)
        fields["path"][: len(limits.required)] = limits.required
        return Reporter(
            **fields,
            length=len(limits.required),
            output=output,
            mode=self.mode,
            optional=np.empty(self.n_items, np.int32),
            chosen=np.empty_like(fields["path"]),
            min_length=limits.min_length,
            max_length=limits.max_length,
            n_budgets=len(self.budgets),
            budgets=self.budgets,
            costs=self.costs,
        )

    def _root_node(self) -> Node:
        root = Node(
            count=self.database.n_rows,
            all_stand_alone=not self.query.constraints.required,
            n_candidates=self.n_items,
            n_items=self.n_items,
            items=np.arange(self.n_items, dtype=np.int32),
            counts=self.database.counts[: self.n_items].astype(np.int32),
            layout=nodes.COLUMNS if self.is_dense else nodes.ROWS,
            matrix=self.root,
        )
        if self.is_dense:
            root.words, root.columns = self.root.words, self.root.columns
            root.cover = self.root.every_row
        return root


def count(query: Query, limit: int | None = None) -> int:
    """The number of sets. Raises `TooManyPatternsError` as soon as it passes `limit`."""
    limits = query.constraints
    with _Plan(query, COUNT).team(limit) as team:
        chunks = team.collect()
    total, shapes = team.n_found, Counter[tuple[int, int]]()
    if chunks:  # groups of sets that were too many for the kernel to count
        saturated = merge_records(chunks)
        shapes.update(zip(saturated.lengths.tolist(), saturated.counts.tolist(), strict=True))
    for (length, n_optional), times in shapes.items():
        ways = _subsets(n_optional, limits.min_length - length, limits.max_length - length)
        total += times * (ways - MANY)
    if limit is not None and total > limit:
        raise too_many(limit)
    return total


def _subsets(n: int, fewest: int, most: int) -> int:
    """The number of subsets of `n` things with a size in the range."""
    if most >= n and fewest <= n // 2:
        return 2**n - sum(math.comb(n, size) for size in range(fewest))
    return sum(math.comb(n, size) for size in range(max(0, fewest), min(n, most) + 1))


def count_ahead(query: Query, *, in_memory: bool) -> None:
    """Refuse a frequent family that is too large, which is far quicker to count than to write."""
    if query.kind != "frequent":
        return
    limit = current_job().max_patterns
    room = available_memory() // LEAST_BYTES_PER_SET if in_memory else None
    if room is not None and (limit is None or room < limit):
        try:
            count(query, room)
        except TooManyPatternsError:
            raise out_of_memory() from None
    elif limit is not None:
        count(query, limit)


def collect(query: Query) -> Found:
    return merge(_collect(query, SETS))


def collect_tree(query: Query) -> Records:
    """Each set's length, count and newest item, parents first."""
    return merge_records(_collect(query, TREE))


def _collect(query: Query, mode: int) -> list[Chunk]:
    check_once = cache(lambda: count_ahead(query, in_memory=True))

    def look_ahead() -> None:
        if team.n_found > COUNT_AHEAD_AFTER:
            check_once()

    with _Plan(query, mode).team(current_job().max_patterns) as team:
        return team.collect(look_ahead)


def stream(query: Query) -> Iterator[Found]:
    count_ahead(query, in_memory=False)
    with _Plan(query, SETS).team(current_job().max_patterns) as team:
        yield from map(merge, team.stream())
