"""`apriori`, `fpgrowth`, `fpmax` and `hmine`. All four run the default engine."""

from typing import Any

import numpy as np

from basketry.compat.mlxtend.frames import OneHot
from basketry.engine.database import Database
from basketry.engine.recount import count_literals
from basketry.extras import import_extra
from basketry.itemsets import Itemsets
from basketry.mining import mine_itemsets
from basketry.python_objects import containers
from basketry.results import concatenate
from basketry.transactions import Transactions


def apriori(
    df: Any,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> Any:
    """The frequent itemsets of a one-hot frame, as columns `support` and `itemsets`."""
    return _mine(df, "frequent", min_support, False, use_colnames, max_len)


def fpgrowth(
    df: Any,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """As `apriori`. With `null_values`, a support is over the rows that know the set's items."""
    return _mine(df, "frequent", min_support, null_values, use_colnames, max_len)


def fpmax(
    df: Any,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """As `fpgrowth`, for the maximal itemsets."""
    return _mine(df, "maximal", min_support, null_values, use_colnames, max_len)


def hmine(
    df: Any,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """As `apriori`."""
    return _mine(df, "frequent", min_support, False, use_colnames, max_len)


def _mine(
    df: Any,
    kind: str,
    min_support: float,
    null_values: bool,
    use_colnames: bool,
    max_len: int | None,
) -> Any:
    if not 0 < min_support <= 1:
        raise ValueError(f"min_support must be in (0, 1], not {min_support!r}.")
    cells = OneHot.of(df, null_values)
    if cells.unknown is None:
        min_count = _least_count(len(df), min_support)
        found = mine_itemsets(
            cells.true, min_count=min_count, kind=kind, max_length=max_len or None
        )
    else:
        found = _frequent_where_known(cells, cells.unknown, min_support, max_len or df.shape[1])
        found = _without_subsets(found) if kind == "maximal" else found
    found = found.sort("items")
    sets = found.lists("items")
    names = np.fromiter(df.columns if use_colnames else range(df.shape[1]), object)
    columns = {
        "support": found["count"] / cells.n_known(sets),
        "itemsets": containers(sets, names, frozenset),
    }
    return import_extra("pandas", "compat").DataFrame(columns, copy=False)


def _least_count(n_rows: int, min_support: float) -> int:
    """The least count whose support, as the float in the result, reaches the threshold.

    So both 0.07 of 100 rows and 5 / len(df) mean what they were meant to.
    """
    near = max(1, int(min_support * n_rows) - 1)
    return next(count for count in range(near, near + 4) if count / max(1, n_rows) >= min_support)


def _frequent_where_known(
    cells: OneHot, unknown: Transactions, min_support: float, longest: int
) -> Itemsets:
    """Supports over the rows that know a set's items can rise as it grows, so go length by length.

    A set of k items loses at most the rows of the k columns with the most unknown cells.
    """
    n_rows, levels = len(unknown), []
    most_lost = np.minimum(
        np.cumsum(unknown.database.counts), np.count_nonzero(unknown.database.rows.lengths)
    )
    for length, n_lost in enumerate(most_lost[:longest].tolist(), 1):
        min_count = _least_count(n_rows - n_lost, min_support)
        found = mine_itemsets(cells.true, min_count=min_count, min_length=length, max_length=length)
        levels.append(found[found["count"] / cells.n_known(found.lists("items")) >= min_support])
        if len(levels[-1]) == 0:
            break
    return concatenate(levels)


def _without_subsets(found: Itemsets) -> Itemsets:
    """The sets that lie inside no other: each is then in one basket of them all, its own."""
    sets = found.lists("items")
    database = Database.build(sets, len(found.labels))
    return found[count_literals(database, sets, database.items_by_code) == 1]
