"""`apriori`, `fpgrowth`, `fpmax` and `hmine`. All four run the default engine."""

from dataclasses import replace
from typing import Any

from basketry.compat.mlxtend.frames import OneHot
from basketry.extras import import_extra
from basketry.itemsets import Itemsets
from basketry.mining import mine_itemsets
from basketry.python_objects import containers
from basketry.results import concatenate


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
    """As `apriori`. With `null_values`, a support is over the rows that know all the set's items."""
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
    found = mine_itemsets(
        cells.true,
        min_count=_least_count(len(df), min_support),
        kind=kind,
        max_length=max_len or None,
    )
    if cells.unknown is not None:
        found = concatenate([found, _frequent_where_known(cells, found, min_support)])
    found = found.sort("items")
    sets = found.lists("items")
    names = list(df.columns if use_colnames else range(df.shape[1]))
    columns = {
        "support": found["count"] / cells.n_known(sets),
        "itemsets": containers(sets, names, frozenset),
    }
    return import_extra("pandas", "pandas").DataFrame(columns, copy=False)


def _least_count(n_rows: int, min_support: float) -> int:
    """The least count whose support, as the float in the result, reaches the threshold.

    So both 0.07 of 100 rows and 5 / len(df) mean what they were meant to.
    """
    near = max(1, int(min_support * n_rows) - 1)
    return next(count for count in range(near, near + 4) if count / max(1, n_rows) >= min_support)


def _frequent_where_known(cells: OneHot, found: Itemsets, min_support: float) -> Itemsets:
    """The single items that reach the threshold only over the rows that know them."""
    singles = mine_itemsets(cells.true, min_count=1, max_length=1)
    counts = singles["count"]
    reach = counts / cells.n_known(singles.lists("items")) >= min_support
    return replace(singles[reach & (counts < found.origin["min_count"])], notes=())
