"""mlxtend's frequent-pattern functions on basketry's engine. See `docs/mlxtend.md`."""

from typing import TYPE_CHECKING, Any

from basketry.compat.mlxtend.itemsets import apriori, fpgrowth, fpmax, hmine
from basketry.compat.mlxtend.rules import association_rules

if TYPE_CHECKING:
    from basketry.compat.mlxtend.encoder import TransactionEncoder

__all__ = ["TransactionEncoder", "apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]


def __getattr__(name: str) -> Any:
    if name != "TransactionEncoder":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from basketry.compat.mlxtend.encoder import TransactionEncoder  # only it needs scikit-learn

    return TransactionEncoder
