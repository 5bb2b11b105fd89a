"""Every definition by brute force, written for clarity and sharing no code with the product."""

from itertools import combinations

KINDS = [
    "frequent",
    "closed",
    "maximal",
    "essential",
    "generators",
    "disjunction-free",
    "non-derivable",
]


def baskets_of(text):
    """`"ab c"` is the baskets [a, b] and [c]."""
    return [list(word) for word in text.split()]


def table_of(text):
    """`"a:2 ab:1"` is {{a}: 2, {a, b}: 1}."""
    return {frozenset(word.split(":")[0]): int(word.split(":")[1]) for word in text.split()}


def as_table(itemsets, column="count"):
    table = dict(zip(map(frozenset, itemsets["items"]), itemsets[column].tolist(), strict=True))
    assert len(table) == len(itemsets), "a set is listed twice"
    return table


def count(baskets, all_of=(), any_of=(), none_of=()):
    all_of, any_of, none_of = set(all_of), set(any_of), set(none_of)
    return sum(
        all_of <= set(basket)
        and (not any_of or bool(any_of & set(basket)))
        and not none_of & set(basket)
        for basket in baskets
    )


def disjunctive(baskets, items):
    return count(baskets, any_of=items) if items else 0


def subsets(items):
    return (frozenset(part) for size in range(len(items) + 1) for part in combinations(items, size))


def frequent(baskets, min_count):
    found = {}

    def extend(prefix, rows, items):
        for at, item in enumerate(items):
            holding = [row for row in rows if item in row]
            if len(holding) >= min_count:
                found[prefix | {item}] = len(holding)
                extend(prefix | {item}, holding, items[at + 1 :])

    rows = [set(basket) for basket in baskets]
    extend(frozenset(), rows, sorted(set().union(*rows)))
    return found


def family(baskets, min_count, kind):
    counts = frequent(baskets, min_count)
    rows = {frozenset(basket) for basket in baskets}
    extended = {}
    for items, n in counts.items():
        for item in items:
            extended.setdefault(items - {item}, []).append(n)

    def belongs(items):
        if kind in ("frequent", "closed", "maximal"):
            above = extended.get(items, [])
            return kind == "frequent" or (
                counts[items] not in above if kind == "closed" else not above
            )
        cells = {row & items for row in rows}
        if kind == "essential":
            return all(frozenset([item]) in cells for item in items)
        if kind == "non-derivable":
            return len({len(items - cell) % 2 for cell in subsets(items) if cell not in cells}) < 2
        sizes = (1,) if kind == "generators" else (1, 2)
        return all(
            items - set(absent) in cells for size in sizes for absent in combinations(items, size)
        )

    return {items: n for items, n in counts.items() if belongs(items)}
