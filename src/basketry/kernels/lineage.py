"""Which items are categories of which others."""

from basketry.kernels.native.compiler import inlined
from basketry.kernels.native.types import Int32s, Struct


class Lineage(Struct):
    n_levels: int
    """0 where there is no taxonomy."""
    ancestors: Int32s
    """`n_levels` for each item, with -1 where it has none."""


@inlined
def is_related(lineage: Lineage, one: int, other: int) -> bool:
    n_levels, ancestors = lineage.n_levels, lineage.ancestors
    for level in range(n_levels):
        if ancestors[one * n_levels + level] == other or ancestors[other * n_levels + level] == one:
            return True
    return False
