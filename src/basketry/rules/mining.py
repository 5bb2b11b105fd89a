"""`mine_rules`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from basketry.engine.advice import advising
from basketry.engine.job import MAX_PATTERNS, RunOptions, start_job
from basketry.engine.thresholds import Share, minimum_count
from basketry.errors import BasketryError, option
from basketry.labels import Selection
from basketry.results import Result
from basketry.rules import plan
from basketry.rules.plan import Material, Shape
from basketry.rules.request import Request, blaming_itemsets, extras
from basketry.rules.table import Rules
from basketry.rules.taxonomy import Taxonomy, TaxonomySource
from basketry.summary import Summary
from basketry.transactions import Transactions, as_transactions


class RuleOptions(RunOptions, total=False):
    prune: str | None
    """"redundant" keeps a rule only if it beats all its simpler rules; "basis" keeps the minimal
    non-redundant basis."""
    target: Selection
    """The outcomes of interest: each rule's consequent is one of these."""
    antecedent_all_of: Selection
    antecedent_none_of: Selection
    consequent_all_of: Selection
    consequent_none_of: Selection
    none_of: Selection
    min_antecedent: int | None
    max_antecedent: int | None
    min_consequent: int | None
    max_consequent: int | None
    min_length: int | None
    max_length: int | None
    negation: bool
    max_negated: int
    disjunction: bool
    max_alternatives: int


class FindingOptions(RuleOptions, total=False):
    """With the named options of `mine_rules`, for the functions that pass them on."""

    min_support: Share | None
    min_count: int | None
    min_confidence: Share
    min_lift: float | str
    kind: str
    taxonomy: TaxonomySource | None
    significance: Share | None
    correction: str
    top: int | None
    by: str
    measures: Iterable[str] | str | None


def mine_rules(
    data: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share = 0,
    min_lift: float | str = 0,
    kind: str = "frequent",
    taxonomy: TaxonomySource | None = None,
    significance: Share | None = None,
    correction: str = "holm",
    top: int | None = None,
    by: str = "lift",
    measures: Iterable[str] | str | None = None,
    max_patterns: int | None = MAX_PATTERNS,
    **options: Unpack[RuleOptions],
) -> Rules:
    """Find association rules. `docs/rules.md` has the definitions.

    Args:
        data: `Transactions`, anything that it takes, or a `Summary`.
        min_support: The least share of baskets with both sides. A summary supplies its own.
        min_count: The same as a number of baskets.
        min_confidence: The least share of the antecedent's baskets that have the consequent.
        min_lift: The least ratio of the confidence to the consequent's support.
        kind: Split the frequent, the closed or the maximal itemsets.
        taxonomy: A mapping or a file of items and their categories, for multi-level rules.
        significance: Keep rules whose corrected p-value is at most this, such as 0.05.
        correction: holm or bh (Benjamini-Hochberg).
        top: Keep this many rules, the best by the measure `by`.
        measures: Further columns, or "all".
        max_patterns: Raise `TooManyPatternsError` past this many rules. None lifts the limit.
        **options: See `RuleOptions`; also `threads`, `time_limit` (seconds) and `progress`.
    """
    with start_job(max_patterns, options, RuleOptions).running():
        return find_rules(
            data,
            min_support=min_support,
            min_count=min_count,
            min_confidence=min_confidence,
            min_lift=min_lift,
            kind=kind,
            taxonomy=taxonomy,
            significance=significance,
            correction=correction,
            top=top,
            by=by,
            measures=measures,
            **options,
        )


def find_rules(data: Any, **options: Any) -> Rules:
    """`mine_rules` as a step of the current job."""
    if isinstance(data, Result):
        raise BasketryError(
            f"rules need the counts of all subsets, so give the baskets or a summary. "
            f"For rules from closed or maximal sets, add {option('kind')}."
        )
    taxonomy = None if options.get("taxonomy") is None else Taxonomy.of(options["taxonomy"])
    min_support, min_count = options.get("min_support"), options.get("min_count")
    source: Summary | Transactions
    if isinstance(data, Summary):
        if taxonomy is not None:
            raise _needs_baskets()
        source, items = data, data.catalogue
        if min_support is None and min_count is None:
            min_count = data.min_count
    else:
        source = taxonomy.extend(as_transactions(data)) if taxonomy else as_transactions(data)
        items = replace(source.catalogue, has_categories=taxonomy is not None)
    threshold = minimum_count(items.n_rows, min_support, min_count)
    request = Request.of(options, items, threshold, taxonomy)
    if isinstance(source, Summary):
        _check_summary(source, request)
    return request.finish(request.candidates(partial(_material, source, request)))


def _needs_baskets() -> BasketryError:
    return BasketryError(f"closed sets, the basis, {extras()} need the baskets, not a summary.")


def _check_summary(summary: Summary, request: Request) -> None:
    shape = request.shape
    if shape.is_extended or request.kind == "closed":
        raise _needs_baskets()
    if shape.min_count < summary.min_count:
        raise BasketryError(f"this summary knows nothing below a count of {summary.min_count:,}.")
    is_narrowed = shape.min_count > summary.min_count or not shape.allowed_roles.all()
    if request.kind == "maximal" and (is_narrowed or len(shape.targets) > 1):
        raise BasketryError(
            "a summary has the maximal sets only of all its items, at its own threshold."
        )


def _material(source: Summary | Transactions, request: Request, part: Shape) -> Material:
    with blaming_itemsets():
        if isinstance(source, Summary):
            return plan.material_from_summary(source, request.kind, part)
        query = request.query(source.database, part)
        with advising(query, can_reshape=False):
            return plan.material_from_data(query, part)
