"""Exact, fast frequent-pattern mining.

>>> import basketry as bk
>>> summary = bk.summarize([["tea", "cake"], ["tea"], ["coffee", "cake"]], min_count=1)
>>> summary.count(all_of=["tea"], none_of=["cake"])
1
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from basketry.errors import BasketryError, NotDerivableError, TimeLimitError, TooManyPatternsError

if TYPE_CHECKING:
    from basketry.description import Description, describe
    from basketry.itemsets import Itemsets
    from basketry.loading import load
    from basketry.mining import count_itemsets, iter_itemsets, mine_itemsets
    from basketry.reports.report import Report, report
    from basketry.results import save_batches
    from basketry.rules.mining import mine_rules
    from basketry.rules.recommend import Recommendations
    from basketry.rules.substitutes import Substitutes, mine_substitutes
    from basketry.rules.table import Rules
    from basketry.summary import Summary, summarize
    from basketry.transactions import Transactions, read

__version__ = "0.1.0"
__all__ = [
    "BasketryError",
    "Description",
    "Itemsets",
    "NotDerivableError",
    "Recommendations",
    "Report",
    "Rules",
    "Substitutes",
    "Summary",
    "TimeLimitError",
    "TooManyPatternsError",
    "Transactions",
    "count_itemsets",
    "describe",
    "iter_itemsets",
    "load",
    "mine_itemsets",
    "mine_rules",
    "mine_substitutes",
    "read",
    "report",
    "save_batches",
    "summarize",
]

# Names load on first use, so that importing the package, and `basketry --help`, need no Numba.
_MODULES = {
    "description": ["Description", "describe"],
    "itemsets": ["Itemsets"],
    "loading": ["load"],
    "mining": ["count_itemsets", "iter_itemsets", "mine_itemsets"],
    "reports.report": ["Report", "report"],
    "results": ["save_batches"],
    "rules.mining": ["mine_rules"],
    "rules.recommend": ["Recommendations"],
    "rules.substitutes": ["Substitutes", "mine_substitutes"],
    "rules.table": ["Rules"],
    "summary": ["Summary", "summarize"],
    "transactions": ["Transactions", "read"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"basketry.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'basketry' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
