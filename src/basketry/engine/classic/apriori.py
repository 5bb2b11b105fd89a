"""Apriori (Agrawal and Srikant, 1994): join, prune and count, one length at a time."""

from functools import partial

import numpy as np

from basketry.engine.classic.levels import Candidates, grow_levels
from basketry.engine.database import Database
from basketry.engine.lists import Int32s
from basketry.engine.recount import count_literals, count_pairs
from basketry.engine.tree import SetTree


def apriori(database: Database, min_count: int, max_length: int) -> tuple[SetTree, Int32s]:
    frequent = np.flatnonzero(database.counts >= min_count)
    counts = np.array([database.n_rows, *database.counts[frequent]], np.int32)
    return grow_levels(frequent, counts, partial(_keep_frequent, database, min_count), max_length)


def _keep_frequent(
    database: Database, min_count: int, candidates: Candidates, _: Int32s
) -> tuple[Candidates, Int32s]:
    counts = _count(database, candidates)
    keep = counts >= min_count
    return candidates[keep], counts[keep]


def _count(database: Database, candidates: Candidates) -> Int32s:
    if candidates.members.shape[1] > 2 or len(candidates) == 0:
        return count_literals(
            database, candidates.lists(), np.arange(len(database.codes), dtype=np.int32)
        )
    # Nothing prunes pairs, so tallying those that occur beats testing them all.
    rarer, commoner = candidates.members.T
    first, last = int(rarer[0]), int(rarer[-1])
    return count_pairs(database, range(first, last + 1), last)[rarer - first, commoner]
