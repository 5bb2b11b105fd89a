"""Apriori (Agrawal and Srikant, 1994): join, prune and count, one length at a time.

A set that has the same count as one of its subsets passes that on: each of its supersets has the
lowest count among its own direct subsets, and needs no scan. Such a set's count is kept negated.
"""

from functools import partial

import numpy as np

from basketry.engine.classic.levels import Candidates, grow_levels
from basketry.engine.database import Database
from basketry.engine.lists import Int32s
from basketry.engine.recount import count_literals, count_pairs
from basketry.engine.tree import SetTree
from basketry.kernels.classic.levels import bound_by_subsets


def apriori(database: Database, min_count: int, max_length: int) -> tuple[SetTree, Int32s]:
    frequent = np.flatnonzero(database.counts >= min_count)
    counts = np.array([database.n_rows, *database.counts[frequent]], np.int32)
    keep_frequent = partial(_keep_frequent, database, min_count)
    tree, counts = grow_levels(frequent, counts, keep_frequent, max_length)
    return tree, np.abs(counts, out=counts)


def _keep_frequent(
    database: Database, min_count: int, candidates: Candidates, counts_so_far: Int32s
) -> tuple[Candidates, Int32s]:
    counts = np.empty(len(candidates), np.int32)
    bound_by_subsets(candidates.native(), len(candidates), counts_so_far, counts)
    is_open = counts > 0
    scanned = _count(database, candidates[is_open])
    counts[is_open] = np.where(scanned == counts[is_open], -scanned, scanned)
    keep = np.abs(counts) >= min_count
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
