"""`Request`: the checked options of `mine_rules`, and the steps from itemsets to its result."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

from basketry.catalogue import Catalogue, why_empty
from basketry.engine.chunks import Chunk, merge_columns
from basketry.engine.database import Database
from basketry.engine.job import current_job
from basketry.engine.lists import Int32s
from basketry.engine.memory import out_of_memory
from basketry.engine.query import Query
from basketry.engine.team import Team, too_many
from basketry.engine.thresholds import exact_number, share, whole_number
from basketry.errors import BasketryError, TooManyPatternsError, check_choice, option
from basketry.kernels.rules.candidate import ANTECEDENT, CONSEQUENT, EXTENDED_RECORDS, PLAIN_RECORDS
from basketry.labels import listed
from basketry.results import Column, concatenate
from basketry.rules import plan
from basketry.rules.plan import Material, Shape
from basketry.rules.significance import CORRECTIONS, log_shares
from basketry.rules.table import ALL_MEASURES, Rules
from basketry.rules.taxonomy import Taxonomy

_LISTS = ("antecedent", "consequent", "antecedent_not", "consequent_not", "consequent_any")
_COUNTS = ("antecedent_count", "consequent_count", "count")
"""What the records of a rule hold, in the kernel's order."""

Supplier = Callable[[Shape], Material]
"""Gives the itemsets for one of `Shape.for_each_target`."""


@dataclass(frozen=True)
class Request:
    items: Catalogue
    kind: str
    shape: Shape
    lineage: Int32s | None
    origin: dict[str, Any]
    measures: list[str]
    significance: Fraction | None
    correction: str
    top: int | None
    by: str

    @staticmethod
    def of(
        given: Mapping[str, Any], items: Catalogue, min_count: int, taxonomy: Taxonomy | None
    ) -> "Request":
        by, correction = given.get("by", "lift"), given.get("correction", "holm")
        top, level, measures = (given.get(name) for name in ("top", "significance", "measures"))
        check_choice("by", by, ["count", *ALL_MEASURES])
        check_choice("correction", correction, CORRECTIONS)
        confidence = share("min_confidence", given.get("min_confidence", 0), allow_zero=True)
        kind, lift = _kind_of_sets(given), _lift(given.get("min_lift", 0))
        shape = plan.shape_from(given, items, min_count, confidence, lift)
        if (shape.is_extended or taxonomy is not None) and kind != "frequent":
            raise BasketryError(f"{extras()} go with neither closed or maximal sets nor the basis.")
        if shape.max_alternatives and not confidence:
            raise BasketryError(
                f"{option('disjunction')} needs {option('min_confidence')}: alternatives "
                "are added until they reach it."
            )
        measures = measures.split(",") if isinstance(measures, str) else listed(measures)
        return Request(
            items,
            kind,
            shape,
            lineage=taxonomy.lineage(items) if taxonomy else None,
            origin={"min_count": min_count}
            | ({"taxonomy": taxonomy.ancestors} if taxonomy else {}),
            measures=measures + [by] * (top is not None and by != "count"),
            significance=None if level is None else share("significance", level),
            correction=correction,
            top=None if top is None else whole_number("top", top, least=1),
            by=by,
        )

    def query(self, database: Database, part: Shape) -> Query:
        return Query(database, self.kind, part.min_count, part.set_constraints(self.lineage))

    def table(self, chunks: list[Chunk]) -> Rules:
        is_extended = self.shape.is_extended
        columns = merge_columns(chunks, EXTENDED_RECORDS if is_extended else PLAIN_RECORDS)
        lists = zip(_LISTS if is_extended else _LISTS[:2], columns, strict=False)
        stored: dict[str, Column] = {name: found.lists for name, found in lists}
        stored |= {name: found.counts for name, found in zip(_COUNTS, columns, strict=False)}
        rules = Rules(stored, self.items.labels, self.items.n_rows, self.origin)
        return rules.with_measures(*self.measures)

    @property
    def is_corrected(self) -> bool:
        """Whether a rule's columns depend on all the other rules."""
        measures = set(self.table([]).measures)
        return self.significance is not None or not measures.isdisjoint(CORRECTIONS.values())

    def _team(self, supply: Supplier, part: Shape, limit: int | None) -> Team:
        return plan.rule_team(supply(part), self.items, part, self.lineage, limit)

    def batches(self, supply: Supplier, limit: int | None = None) -> Iterator[Rules]:
        """Every rule that meets the thresholds. The limit is on each target's."""
        for part in self.shape.for_each_target():
            with self._team(supply, part, limit) as team:
                yield from map(self.table, team.stream())

    def candidates(self, supply: Supplier) -> Rules:
        """The rules that `finish` needs."""
        is_all_needed = self.is_corrected or self.top is None
        return self._collect(supply) if is_all_needed else self._keep_best(supply, self.top or 0)

    def finish(self, rules: Rules) -> Rules:
        shape, frequent = self.shape, self.items.counts >= self.shape.min_count
        sides = shape.side(ANTECEDENT, frequent), shape.side(CONSEQUENT, frequent)
        rules, n_tested = (
            rules.corrected_by(partial(log_shares, *sides, shape.max_alternatives)),
            len(rules),
        )
        if self.significance is not None:
            rules = rules.significant(self.significance, correction=self.correction)
        if self.top is not None:
            rules = rules.best(self.top, self.by)
        return rules if len(rules) else replace(rules, notes=(self._why_none(n_tested),))

    def _why_none(self, n_tested: int) -> str:
        if n_tested:
            return f"none of the {n_tested:,} rules that meet the thresholds is significant."
        if self.items.n_frequent(self.shape.min_count) == 0:
            return why_empty(self.items.counts, self.items.n_rows, self.shape.min_count)
        return "no rule meets the conditions: try a lower support or confidence."

    def _collect(self, supply: Supplier) -> Rules:
        limit, parts = current_job().max_patterns, []
        for part in self.shape.for_each_target():
            team = self._team(supply, part, limit)
            with self.advising(), team:
                parts.append(self.table(team.collect()))
                if limit is not None and sum(map(len, parts)) > limit:
                    raise too_many(limit)
        return parts[0] if len(parts) == 1 else concatenate(parts)

    def _keep_best(self, supply: Supplier, k: int) -> Rules:
        """Only the best so far are held, so the limit is on those."""
        limit, kept = current_job().max_patterns, [self.table([])]
        for batch in self.batches(supply):
            kept.append(batch.best(k, self.by))
            if sum(map(len, kept)) > 2 * k:
                kept = [concatenate(kept).best(k, self.by)]
            if limit is not None and min(k, sum(map(len, kept))) > limit:
                raise too_many(limit)
        return concatenate(kept)

    @contextlib.contextmanager
    def advising(self) -> Iterator[None]:
        try:
            yield
        except (TooManyPatternsError, MemoryError) as error:
            cause = error if isinstance(error, TooManyPatternsError) else out_of_memory()
            steps = [option("max_length", 4)]
            steps += [option("max_consequent", 1)] * (self.shape.consequent_lengths[1] > 1)
            steps += [option("prune", "redundant")] * (self.shape.prune is None)
            raise TooManyPatternsError(
                f"{cause} For fewer rules, raise the support or the confidence, "
                f"or add {' or '.join(steps)}."
            ) from None


@contextlib.contextmanager
def blaming_itemsets() -> Iterator[None]:
    try:
        yield
    except TooManyPatternsError as error:
        raise TooManyPatternsError(
            f"there are too many itemsets to make rules from: {error} A cap such as "
            f"{option('max_length', 4)} also helps."
        ) from None


def extras() -> str:
    return f"{option('negation')}, {option('disjunction')} and {option('taxonomy')}"


def _lift(value: float | str) -> Fraction:
    number = exact_number(value)
    if number is None or number < 0:
        raise BasketryError(f"{option('min_lift')} must be a number of at least 0, not {value!r}.")
    return number


def _kind_of_sets(given: Mapping[str, Any]) -> str:
    kind = given.get("kind", "frequent")
    check_choice("kind", kind, ["frequent", "closed", "maximal"])
    if given.get("prune") is not None:
        check_choice("prune", given["prune"], ["redundant", "basis"])
    if given.get("prune") == "basis" and kind == "maximal":
        raise BasketryError(
            f"{option('prune', 'basis')} is made from closed sets, not maximal ones."
        )
    return "closed" if given.get("prune") == "basis" else kind
