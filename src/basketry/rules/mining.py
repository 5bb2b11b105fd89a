"""`mine_rules`."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Unpack

import numpy as np

from basketry.engine.advice import advising
from basketry.engine.chunks import Chunk, merge_columns
from basketry.engine.job import MAX_PATTERNS, RunOptions, current_job, start_job
from basketry.engine.lists import Int32s
from basketry.engine.memory import out_of_memory
from basketry.engine.query import Query
from basketry.engine.team import too_many
from basketry.engine.thresholds import Share, exact_number, minimum_count, share, whole_number
from basketry.errors import BasketryError, TooManyPatternsError, check_choice, option
from basketry.kernels.rules.candidate import ANTECEDENT, CONSEQUENT, EXTENDED_RECORDS, PLAIN_RECORDS
from basketry.labels import Selection, listed
from basketry.mining import why_empty
from basketry.results import Column, Result, concatenate
from basketry.rules import plan
from basketry.rules.plan import Items, Material, Shape
from basketry.rules.significance import CORRECTIONS, log_shares
from basketry.rules.table import ALL_MEASURES, Rules
from basketry.rules.taxonomy import Taxonomy, TaxonomySource
from basketry.summary import Summary
from basketry.transactions import Transactions, as_transactions

_LISTS = ("antecedent", "consequent", "antecedent_not", "consequent_not", "consequent_any")
_COUNTS = ("antecedent_count", "consequent_count", "count")
"""What the records of a rule hold, in the kernel's order."""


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
    by, correction = options.get("by", "lift"), options.get("correction", "holm")
    top, significance, measures = (options.get(n) for n in ("top", "significance", "measures"))
    check_choice("by", by, ["count", *ALL_MEASURES])
    check_choice("correction", correction, CORRECTIONS)
    level = None if significance is None else share("significance", significance)
    k = None if top is None else whole_number("top", top, least=1)
    confidence, lift = (
        share("min_confidence", options.get("min_confidence", 0), allow_zero=True),
        _lift(options.get("min_lift", 0)),
    )
    kind, taxonomy = (
        _kind_of_sets(options.get("kind", "frequent"), options),
        options.get("taxonomy"),
    )
    source = _Source(data, taxonomy, kind, options.get("min_support"), options.get("min_count"))
    shape = plan.shape_from(options, source.items, source.min_count, confidence, lift)
    source.check(shape)
    columns = [
        *(measures.split(",") if isinstance(measures, str) else listed(measures)),
        *[by] * (k is not None and by != "count"),
    ]
    empty = source.rules_from([], shape).with_measures(*columns)
    needs_all = level is not None or set(empty.measures) & set(CORRECTIONS.values())
    rules = _collect(source, shape) if k is None or needs_all else _keep_best(source, shape, k, by)
    frequent = source.items.counts >= shape.min_count
    sides = shape.side(ANTECEDENT, frequent), shape.side(CONSEQUENT, frequent)
    rules = rules.corrected_by(partial(log_shares, *sides, shape.max_alternatives))
    rules = rules.with_measures(*columns)
    n_tested = len(rules)
    if level is not None:
        rules = rules.significant(level, correction=correction)
    if k is not None:
        rules = rules.best(k, by)
    return rules if len(rules) else replace(rules, notes=(source.why_no_rules(n_tested),))


def _lift(value: float | str) -> Fraction:
    number = exact_number(value)
    if number is None or number < 0:
        raise BasketryError(f"{option('min_lift')} must be a number of at least 0, not {value!r}.")
    return number


def _kind_of_sets(kind: str, given: Mapping[str, Any]) -> str:
    check_choice("kind", kind, ["frequent", "closed", "maximal"])
    if given.get("prune") is not None:
        check_choice("prune", given["prune"], ["redundant", "basis"])
    if given.get("prune") == "basis" and kind == "maximal":
        raise BasketryError(
            f"{option('prune', 'basis')} is made from closed sets, not maximal ones."
        )
    return "closed" if given.get("prune") == "basis" else kind


class _Source:
    """Baskets or a summary, seen alike."""

    def __init__(
        self,
        data: Any,
        taxonomy: TaxonomySource | None,
        kind: str,
        min_support: Share | None,
        min_count: int | None,
    ) -> None:
        if isinstance(data, Result):
            raise BasketryError(
                f"rules need the counts of all subsets, so give the baskets or a summary. "
                f"For rules from closed or maximal sets, add {option('kind')}."
            )
        self.kind, self.origin = kind, dict[str, Any]()
        self.lineage: Int32s | None = None
        self.data: Summary | Transactions = (
            data if isinstance(data, Summary) else as_transactions(data)
        )
        self._has_taxonomy = taxonomy is not None
        if isinstance(self.data, Summary):
            contents = self.data.contents
            self.items = Items(
                contents.labels, contents.codes, contents.item_counts, contents.n_transactions
            )
            min_count = (
                contents.min_count if min_support is None and min_count is None else min_count
            )
        else:
            if taxonomy is not None:
                categories = Taxonomy.of(taxonomy)
                self.data = categories.extend(self.data)
                self.lineage, self.origin["taxonomy"] = (
                    categories.lineage(self.data),
                    categories.ancestors,
                )
            database = self.data.database
            self.items = Items(
                self.data.labels,
                database.codes,
                database.counts,
                database.n_rows,
                taxonomy is not None,
            )
        self.origin["min_count"] = self.min_count = minimum_count(
            self.items.n_rows, min_support, min_count
        )

    def check(self, shape: Shape) -> None:
        """Refuse options that do not go together."""
        extras = f"{option('negation')}, {option('disjunction')} and {option('taxonomy')}"
        has_extras = shape.is_extended or self._has_taxonomy
        if has_extras and self.kind != "frequent":
            raise BasketryError(f"{extras} go with neither closed or maximal sets nor the basis.")
        if shape.max_alternatives and not shape.min_confidence:
            raise BasketryError(
                f"{option('disjunction')} needs {option('min_confidence')}: alternatives "
                "are added until they reach it."
            )
        if not isinstance(self.data, Summary):
            return
        if has_extras or self.kind == "closed":
            raise BasketryError(
                f"closed sets, the basis, {extras} need the baskets, not a summary."
            )
        if self.min_count < self.data.min_count:
            raise BasketryError(
                f"this summary knows nothing below a count of {self.data.min_count:,}."
            )
        is_narrowed = self.min_count > self.data.min_count or not shape.allowed_roles.all()
        if self.kind == "maximal" and (is_narrowed or len(shape.targets) > 1):
            raise BasketryError(
                "a summary has the maximal sets only of all its items, at its own threshold."
            )

    def material(self, shape: Shape) -> Material:
        try:
            if isinstance(self.data, Summary):
                return plan.material_from_summary(self.data, self.kind, shape)
            limits = shape.set_constraints(self.lineage)
            query = Query(self.data.database, self.kind, self.min_count, limits)
            with advising(query, can_reshape=False):
                return plan.material_from_data(query, shape)
        except TooManyPatternsError as error:
            raise TooManyPatternsError(
                f"there are too many itemsets to make rules from: {error} A cap such as "
                f"{option('max_length', 4)} also helps."
            ) from None

    def rules_from(self, chunks: list[Chunk], shape: Shape) -> Rules:
        columns = merge_columns(chunks, EXTENDED_RECORDS if shape.is_extended else PLAIN_RECORDS)
        lists = zip(_LISTS if shape.is_extended else _LISTS[:2], columns, strict=False)
        stored: dict[str, Column] = {name: found.lists for name, found in lists}
        stored |= {name: found.counts for name, found in zip(_COUNTS, columns, strict=False)}
        return Rules(stored, self.items.labels, self.items.n_rows, self.origin)

    def why_no_rules(self, n_tested: int) -> str:
        if n_tested:
            return f"none of the {n_tested:,} rules that meet the thresholds is significant."
        if np.count_nonzero(self.items.counts >= self.min_count) == 0:
            return why_empty(self.items.counts, self.items.n_rows, self.min_count)
        return "no rule meets the conditions: try a lower support or confidence."


def _collect(source: _Source, shape: Shape) -> Rules:
    limit, parts = current_job().max_patterns, []
    for part in shape.for_each_target():
        team = plan.rule_team(source.material(part), source.items, part, source.lineage, limit)
        with _advising(shape), team:
            parts.append(source.rules_from(team.collect(), part))
            if limit is not None and sum(map(len, parts)) > limit:
                raise too_many(limit)
    return parts[0] if len(parts) == 1 else concatenate(parts)


def _keep_best(source: _Source, shape: Shape, k: int, by: str) -> Rules:
    """Only the best so far are held, so the limit is on those."""
    limit, kept = current_job().max_patterns, [source.rules_from([], shape)]
    for part in shape.for_each_target():
        with plan.rule_team(
            source.material(part), source.items, part, source.lineage, None
        ) as team:
            for chunks in team.stream():
                kept.append(source.rules_from(chunks, part).best(k, by))
                if sum(map(len, kept)) > 2 * k:
                    kept = [concatenate(kept).best(k, by)]
                if limit is not None and min(k, sum(map(len, kept))) > limit:
                    raise too_many(limit)
    return concatenate(kept)


@contextlib.contextmanager
def _advising(shape: Shape) -> Iterator[None]:
    try:
        yield
    except (TooManyPatternsError, MemoryError) as error:
        cause = error if isinstance(error, TooManyPatternsError) else out_of_memory()
        steps = [option("max_length", 4)]
        steps += [option("max_consequent", 1)] * (shape.consequent_lengths[1] > 1)
        steps += [option("prune", "redundant")] * (shape.prune is None)
        raise TooManyPatternsError(
            f"{cause} For fewer rules, raise the support or the confidence, "
            f"or add {' or '.join(steps)}."
        ) from None
