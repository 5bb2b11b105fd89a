"""Every public function and command, on made-up order lines that nothing was tuned to."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import basketry as bk
from benchmarks.harness import ONLY, header, row

SIZES = (1_000, 1_000_000, 10_000_000)
"""Order lines. Results are cut to a fifth as many rows."""
N_PRODUCTS, N_RECIPES, HUGE_BASKET = 100_000, 3_000, 5_000
KEYS = {"basket": "order", "item": "product"}
EVENTS = {"sequence": "customer", "time": "time", "item": "product"}


def order_lines(n_lines, seed):
    """Each order is parts of two recipes and some other products; three orders are huge."""
    import polars as pl

    rng, n_orders = np.random.default_rng(seed), n_lines // 10

    def popular(n, size):
        return (n ** rng.random(size)).astype(np.int64) - 1

    recipes = np.random.default_rng(0).integers(N_PRODUCTS // 20, size=(N_RECIPES, 7))
    cells = np.hstack(
        [*recipes[popular(N_RECIPES, (2, n_orders))], popular(N_PRODUCTS, (n_orders, 6))]
    )
    orders, places = np.nonzero(rng.random(cells.shape) < 0.5)
    huge = min(HUGE_BASKET, n_lines // 100)
    products = np.append(cells[orders, places], rng.integers(N_PRODUCTS, size=3 * huge))
    orders = np.append(orders, np.repeat([0, 1, 2], huge))
    seconds = rng.integers(365 * 86_400, size=n_orders)[orders] + 1_767_225_600
    frame = pl.DataFrame({"order": orders, "product": products, "time": seconds})
    return frame.with_columns(
        order=pl.format("INV-{}", "order"),
        product=pl.format("article {}", "product"),
        customer=pl.format("C{}", pl.col("order") // 5),
        time=pl.from_epoch("time"),
    )


def _prepare(n_lines, seed, folder):
    lines, n_rows = order_lines(n_lines, seed), n_lines // 5
    lines.write_csv(folder / "lines.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    lines.write_parquet(folder / "lines.parquet")
    own = SimpleNamespace(lines=lines, frame=lines.to_pandas(), folder=folder)
    own.nested = lines.group_by("order").agg("product").select("product")
    own.lists = own.nested["product"].to_list()
    own.baskets = bk.Transactions(lines, **KEYS, time="time")
    own.support = {"min_count": max(4, len(own.baskets) * 3 // 10_000)}
    own.summary = bk.summarize(own.baskets, **own.support)
    own.events = bk.Sequences(lines, **EVENTS)
    own.sets = bk.mine_itemsets(own.baskets, min_count=4, max_length=8)[:n_rows]
    own.rules = bk.mine_rules(own.baskets, **own.support)
    own.rules = own.rules[np.arange(n_rows) % len(own.rules)]
    own.paths = bk.mine_sequences(own.events, top=n_rows // 10)
    own.common = list(own.baskets.item_counts)[:3]
    for name in ("sets", "rules"):
        setattr(own, f"{name}_frame", getattr(own, name).to_polars())
        for suffix in ("csv", "parquet", "jsonl"):
            getattr(own, name).save(folder / f"{name}.{suffix}")
    own.summary.save(folder / "summary.bkt")
    return own


def _reading(own):
    import polars as pl

    def grouped(read):
        return lambda: read().group_by("order").agg("product")

    def ordered(read):
        return lambda: read().sort("time").group_by("customer").agg("product")

    text, table = own.folder / "lines.csv", own.folder / "lines.parquet"
    scan = partial(pl.read_csv, text, columns=list(KEYS.values()))
    dated = partial(pl.read_csv, text, try_parse_dates=True)
    yield "read CSV", partial(bk.read, text, **KEYS), grouped(scan)
    yield "read CSV with times", partial(bk.read, text, **KEYS, time="time"), grouped(dated)
    yield "read Parquet", partial(bk.read, table, **KEYS), grouped(partial(pl.read_parquet, table))
    yield (
        "from pandas",
        partial(bk.Transactions, own.frame, **KEYS),
        grouped(partial(pl.from_pandas, own.frame)),
    )
    yield "from Polars", partial(bk.Transactions, own.lines, **KEYS), grouped(lambda: own.lines)
    yield (
        "from a list column",
        partial(bk.Transactions, own.nested),
        lambda: own.nested["product"].explode().cast(pl.Categorical),
    )
    yield "from Python lists", partial(bk.Transactions, own.lists), partial(pl.Series, own.lists)
    yield "to Python lists", partial(list, own.baskets), own.nested["product"].to_list
    yield "read_sequences, CSV", partial(bk.read_sequences, text, **EVENTS), ordered(dated)
    yield (
        "Sequences, Polars",
        partial(bk.Sequences, own.lines, **EVENTS),
        ordered(lambda: own.lines),
    )
    has_item = pl.col("product").list.contains(own.common[0])
    yield (
        "count",
        partial(own.baskets.count, all_of=own.common[0]),
        lambda: own.nested.select(has_item.sum()),
    )
    yield (
        "matching",
        partial(own.baskets.matching, all_of=own.common[0]),
        partial(own.nested.filter, has_item),
    )


def _mining(own):
    from basketry.engine.search import FAMILIES

    baskets, support, target = own.baskets, own.support, own.common[0]
    yield "describe", partial(bk.describe, baskets)
    for kind in FAMILIES:
        yield f"mine_itemsets, {kind}", partial(bk.mine_itemsets, baskets, kind=kind, **support)
    yield "mine_itemsets, top", partial(bk.mine_itemsets, baskets, top=1000, min_length=2)
    yield "mine_itemsets, all_of", partial(bk.mine_itemsets, baskets, all_of=target, **support)
    yield "mine_itemsets, none_of", partial(bk.mine_itemsets, baskets, none_of=target, **support)
    yield (
        "mine_itemsets, disjunctive",
        partial(bk.mine_itemsets, baskets, disjunctive=True, **support),
    )
    yield "count_itemsets", partial(bk.count_itemsets, baskets, **support)
    yield "iter_itemsets", lambda: list(bk.iter_itemsets(baskets, **support))
    yield "summarize", partial(bk.summarize, baskets, **support)
    yield "Summary.count", partial(own.summary.bounds, all_of=own.common[:2], none_of=own.common[2])
    yield "Summary.restore", own.summary.restore
    yield "Summary.save", partial(own.summary.save, own.folder / "again.bkt")
    yield "load a summary", partial(bk.load, own.folder / "summary.bkt")
    rules = partial(bk.mine_rules, baskets, min_confidence=0.3, **support)
    yield "mine_rules", rules
    yield "mine_rules, pruned and significant", partial(rules, prune="redundant", significance=0.05)
    yield "mine_rules, basis", partial(rules, prune="basis")
    yield "mine_rules, target", partial(rules, target=target)
    yield "mine_rules, top", partial(rules, top=100)
    common = {"min_count": max(4, len(baskets) // 100)}
    yield "mine_rules, not and or", partial(rules, negation=True, disjunction=True, **common)
    groups = {label: label[:10] for label in baskets.items}
    yield "mine_rules, taxonomy", partial(rules, taxonomy=groups, max_length=3, **common)
    yield "mine_substitutes", partial(bk.mine_substitutes, baskets, **support)
    yield (
        "mine_cyclic_rules",
        partial(bk.mine_cyclic_rules, baskets, min_support="2%", max_length=3, max_missed=0.5),
    )
    paths = partial(bk.mine_sequences, own.events, min_count=max(4, len(own.events) // 200))
    yield "mine_sequences", paths
    yield "mine_sequences, closed", partial(paths, kind="closed")
    yield "mine_sequences, max_gap", partial(paths, max_gap="60d")
    yield "mine_sequences, regex", partial(paths, regex=f'"{target}" .* "{own.common[1]}"')
    yield "mine_sequence_rules", partial(bk.mine_sequence_rules, own.events, **paths.keywords)
    yield "report", lambda: bk.report(baskets).html


def _results(own):
    import polars as pl

    for name, lists in [("sets", "items"), ("rules", "antecedent")]:
        found, frame, stem = getattr(own, name), getattr(own, f"{name}_frame"), own.folder / name
        by = "count" if name == "sets" else "lift"
        has_item = pl.col(lists).list.contains(own.common[0])
        yield f"{name}: sort", partial(found.sort, by), partial(frame.sort, by, maintain_order=True)
        yield f"{name}: sort by items", partial(found.sort, lists), partial(frame.sort, lists)
        yield (
            f"{name}: filter",
            partial(found.filter, any_of=own.common[0]),
            partial(frame.filter, has_item),
        )
        yield f"{name}: to_arrow", found.to_arrow
        yield f"{name}: to_polars", found.to_polars
        yield f"{name}: to_pandas", found.to_pandas, frame.to_pandas
        yield (
            f"{name}: iterate",
            lambda found=found: sum(1 for _ in found),
            lambda frame=frame: sum(1 for _ in frame.iter_rows()),
        )
        yield f"{name}: recount", partial(found.recount, own.baskets)
        flat = frame.with_columns(pl.col(pl.List(pl.String)).list.join(","))
        for suffix, write, read in [
            ("parquet", frame.write_parquet, pl.read_parquet),
            ("csv", flat.write_csv, pl.read_csv),
            ("jsonl", frame.write_ndjson, pl.read_ndjson),
        ]:
            again = stem.with_suffix(f".again.{suffix}")
            yield f"{name}: save {suffix}", partial(found.save, again), partial(write, again)
            path = stem.with_suffix(f".{suffix}")
            yield f"{name}: load {suffix}", partial(bk.load, path), partial(read, path)
        yield f"{name}: plot", lambda found=found: found.plot().to_dict()
    yield "rules: all measures", lambda: own.rules.with_measures("all").to_arrow()
    yield "rules: recommend for one", partial(own.rules.recommend, own.common)
    yield "rules: recommend for all", partial(own.rules[:100_000].recommend, own.baskets)
    yield "patterns: to_pandas", own.paths.to_pandas
    yield "patterns: save csv", partial(own.paths.save, own.folder / "paths.csv")


def _commands(own):
    def command(words):
        arguments = [sys.executable, "-m", "basketry", *words.split()]
        return partial(subprocess.run, arguments, cwd=own.folder, capture_output=True, check=True)

    keys = "lines.csv --basket order --item product"
    mined = f"{keys} --min-count {own.support['min_count']}"
    events = "lines.csv --sequence customer --time time --item product"
    events += f" --min-count {max(4, len(own.events) // 200)}"
    for words in [
        "--help",
        f"describe {keys}",
        f"summarize {mined} -o again.bkt",
        "query summary.bkt",
        "restore summary.bkt -o out.parquet",
        f"itemsets {mined} -o out.csv",
        f"rules {mined} --min-confidence 30% -o out.csv",
        "recommend rules.parquet article",
        f"substitutes {mined}",
        f"sequences {events}",
        f"sequence-rules {events}",
        f"cyclic-rules {keys} --time time --min-support 2% --max-length 3 --max-missed 50%",
        f"report {keys} -o out.html",
    ]:
        yield f"basketry {words.split()[0]}", command(words)


def _milliseconds(run):
    times = []
    while len(times) < 2 and sum(times) < 2:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def everything():
    """Milliseconds by the number of order lines. Polars does the nearest job on the most."""
    header("step", *(f"{n:,}" for n in SIZES), "growth", "Polars")
    with tempfile.TemporaryDirectory() as name:
        inputs = []
        for n_lines in SIZES:
            os.mkdir(folder := Path(name, str(n_lines)))
            inputs.append(_prepare(n_lines, int(os.environ.get("SEED", n_lines)), folder))
        for group in (_reading, _mining, _results, _commands):
            for steps in zip(*map(group, inputs), strict=True):
                label, _, *peer = steps[-1]
                if not ONLY or any(word in label for word in ONLY):
                    times = [_milliseconds(step[1]) for step in steps]
                    row(
                        label,
                        *times,
                        times[-1] / times[-2],
                        *(map(_milliseconds, peer) if peer else [""]),
                    )
