"""Mining, counting and streaming the seven families of itemsets."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from typing import Any, Unpack

from basketry.constraints import ConstraintOptions, constraints_from
from basketry.display import percent
from basketry.engine import recount, search
from basketry.engine.advice import advising
from basketry.engine.chunks import Found, merge
from basketry.engine.job import MAX_PATTERNS, RunOptions, current_job, start_job
from basketry.engine.lists import Int64s
from basketry.engine.query import Query
from basketry.engine.search import FAMILIES
from basketry.engine.team import too_many
from basketry.engine.thresholds import Share, minimum_count, whole_number
from basketry.engine.top import covering_top
from basketry.engine.walkers import ALGORITHMS
from basketry.errors import BasketryError, check_choice, option
from basketry.itemsets import Itemsets
from basketry.results import concatenate
from basketry.transactions import Transactions, as_transactions


class MiningOptions(ConstraintOptions, RunOptions, total=False):
    algorithm: str | None
    """apriori, eclat or fpgrowth, for frequent sets. By default the engine chooses."""


def _query(baskets: Transactions, kind: str, min_count: int, given: Mapping[str, Any]) -> Query:
    check_choice("kind", kind, FAMILIES)
    algorithm = given.get("algorithm")
    if algorithm is not None:
        check_choice("algorithm", algorithm, ALGORITHMS)
        if kind != "frequent":
            raise BasketryError(
                f"{option('algorithm', algorithm)} finds only frequent sets, "
                f"so it does not support {option('kind', kind)}."
            )
    constraints = constraints_from(given, baskets, min_count)
    return Query(baskets.database, kind, min_count, constraints, algorithm)


def why_empty(item_counts: Int64s, n_rows: int, min_count: int) -> str:
    best = int(item_counts.max(initial=0))
    if best == 0:
        return "there are no items in the data."
    if best >= min_count:
        return "some items are frequent, but nothing meets the other conditions."
    return (
        f"no item reaches the minimum count of {min_count:,}: the best support is "
        f"{best:,}/{n_rows:,} ({percent(best / n_rows)})."
    )


def itemsets_from(found: Found, baskets: Transactions, query: Query) -> Itemsets:
    origin = {"kind": query.kind, "min_count": query.min_count}
    stored: dict[str, Any] = {"items": found.lists, "count": found.counts}
    notes = (
        ()
        if len(found.counts)
        else (why_empty(baskets.database.counts, len(baskets), query.min_count),)
    )
    return Itemsets(stored, baskets.labels, len(baskets), origin, notes)


def _with_disjunctive(sets: Itemsets, baskets: Transactions) -> Itemsets:
    database = baskets.database
    counts = recount.count_any(database, sets.lists("items"), database.items_by_code)
    return replace(sets, stored=sets.stored | {"disjunctive_count": counts})


def _batches(baskets: Transactions, query: Query) -> Iterator[Itemsets]:
    batches = search.stream(query)
    yield itemsets_from(next(batches, None) or merge([]), baskets, query)
    for found in batches:
        yield itemsets_from(found, baskets, query)


def _top(baskets: Transactions, query: Query, k: int) -> Itemsets:
    job = current_job()
    limit = k if job.max_patterns is None else min(k, job.max_patterns + 1)
    with replace(job, max_patterns=None).running():
        first, *rest = covering_top(query, limit)
        kept: list[Itemsets] = []
        for part in (first, *rest):
            for batch in _batches(baskets, part):
                kept.append(batch if part is first else batch[batch["count"] == part.min_count])
                if sum(map(len, kept)) > 2 * limit:
                    kept = [concatenate(kept).best(limit)]
    best = concatenate(kept).best(limit)
    if job.max_patterns is not None and len(best) > job.max_patterns:
        raise too_many(job.max_patterns)
    lowest = int(best["count"][-1]) if len(best) and query.kind != "maximal" else query.min_count
    notes = (
        () if len(best) else (why_empty(baskets.database.counts, len(baskets), query.min_count),)
    )
    return replace(best, origin={"kind": query.kind, "min_count": lowest}, notes=notes)


def mine_itemsets(
    data: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    kind: str = "frequent",
    top: int | None = None,
    disjunctive: bool = False,
    max_patterns: int | None = MAX_PATTERNS,
    **options: Unpack[MiningOptions],
) -> Itemsets:
    """Find the frequent itemsets of one family.

    Args:
        data: `Transactions`, or anything that it takes.
        min_support: The threshold as a share of the baskets, such as `0.01` or `"1%"`.
        min_count: The threshold as a number of baskets.
        kind: frequent, closed, maximal, essential, generators, disjunction-free or non-derivable.
        top: Keep this many sets with the highest counts; no threshold is then needed. Ties go to
            shorter sets, then to earlier labels.
        disjunctive: Add `disjunctive_count` and `negative_count`. Essential sets always have them.
        max_patterns: Raise `TooManyPatternsError` past this many sets. None lifts the limit.
        **options: The constraints `min_length`, `max_length`, `all_of`, `none_of`, and `values`
            with `min_sum`, `max_sum`, `min_mean` or `max_mean`; `algorithm`; `threads`,
            `time_limit` (seconds) and `progress`.
    """
    with start_job(max_patterns, options, MiningOptions).running():
        baskets = as_transactions(data)
        if top is not None and min_support is None and min_count is None:
            if kind == "maximal":
                raise BasketryError(
                    f"which sets are maximal depends on the threshold, so {option('top')} needs "
                    f"{option('min_support')} or {option('min_count')} with this kind."
                )
            min_count = 1
        query = _query(baskets, kind, minimum_count(len(baskets), min_support, min_count), options)
        with advising(query):
            if top is None:
                sets = itemsets_from(search.collect(query), baskets, query)
            else:
                sets = _top(baskets, query, whole_number("top", top, least=1))
        return _with_disjunctive(sets, baskets) if disjunctive or kind == "essential" else sets


def iter_itemsets(
    data: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    kind: str = "frequent",
    disjunctive: bool = False,
    max_patterns: int | None = MAX_PATTERNS,
    **options: Unpack[MiningOptions],
) -> Generator[Itemsets, None, None]:
    """The result of `mine_itemsets`, in the same order, as batches in bounded memory.

    There is always at least one batch. Closing the iterator stops the search.
    """
    job = start_job(max_patterns, options, MiningOptions)
    with job.running():
        baskets = as_transactions(data)
    query = _query(baskets, kind, minimum_count(len(baskets), min_support, min_count), options)

    def batches() -> Iterator[Itemsets]:
        with advising(query):
            for sets in _batches(baskets, query):
                yield (
                    _with_disjunctive(sets, baskets) if disjunctive or kind == "essential" else sets
                )

    return job.streaming(batches())


def count_itemsets(
    data: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    kind: str = "frequent",
    **options: Unpack[MiningOptions],
) -> int:
    """The number of sets that `mine_itemsets` would find. None is stored, and there is no limit."""
    with start_job(None, options, MiningOptions).running():
        baskets = as_transactions(data)
        threshold = minimum_count(len(baskets), min_support, min_count)
        return search.count(_query(baskets, kind, threshold, options))
