"""From files and frames to `Transactions`."""

import gzip
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import basketry as bk
from benchmarks.harness import THREADS, agree, cases, header, measure, path_of, row

N_LINES, N_ORDERS, N_PRODUCTS = 10_000_000, 1_000_000, 20_000
KEYS = {"basket": "order", "item": "product", "threads": THREADS}


def _write_lines(folder, shuffled):
    """Integer order numbers in order, or text ones in no order; products have names."""
    import polars as pl

    rng = np.random.default_rng(1)
    orders = rng.integers(N_ORDERS, size=N_LINES)
    weights = 1 / np.arange(1, N_PRODUCTS + 1)
    products = rng.choice(N_PRODUCTS, N_LINES, p=weights / weights.sum())
    frame = pl.DataFrame({"order": orders if shuffled else np.sort(orders), "product": products})
    frame = frame.with_columns(product=pl.format("product no. {}", "product"))
    if shuffled:
        frame = frame.with_columns(order=pl.format("INV{}", "order"))
    frame.write_csv(folder / "lines.csv")
    frame.write_parquet(folder / "lines.parquet")
    return list


def _source(folder, kind):
    import pandas as pd
    import polars as pl

    if kind in ("csv", "parquet"):
        return folder / f"lines.{kind}"
    return (pd if kind == "pandas" else pl).read_parquet(folder / "lines.parquet")


def _basketry(folder, kind):
    source = _source(folder, kind)
    bk.Transactions(source, **KEYS)
    return partial(bk.Transactions, source, **KEYS)


def _polars(folder, kind):
    import polars as pl

    source = _source(folder, kind)
    read = {
        "csv": pl.read_csv,
        "parquet": pl.read_parquet,
        "pandas": pl.from_pandas,
        "polars": lambda frame: frame,
    }[kind]
    return lambda: read(source).group_by("order").agg("product")


def _mlxtend(folder, kind):
    import pandas as pd
    from mlxtend.preprocessing import TransactionEncoder

    source = _source(folder, kind)
    read = {
        "csv": pd.read_csv,
        "parquet": pd.read_parquet,
        "pandas": lambda frame: frame,
        "polars": lambda frame: frame.to_pandas(),
    }[kind]

    def encode():
        baskets = read(source).groupby("order")["product"].apply(list).tolist()
        return TransactionEncoder().fit(baskets).transform(baskets, sparse=True)

    return encode


def order_lines():
    """10 million order lines, against Polars grouping them and mlxtend's users encoding them."""
    header(
        "source",
        "basketry ms",
        "Polars ms",
        "basketry / Polars",
        "mlxtend ms",
        "mlxtend / basketry",
        "MB",
    )
    for shuffled in (False, True):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            measure(
                partial(_write_lines, folder, shuffled)
            )  # in a child, to keep Polars out of here
            for kind in ("csv", "parquet", "pandas", "polars"):
                ours, polars = (
                    measure(partial(side, folder, kind)) for side in (_basketry, _polars)
                )
                slow = measure(partial(_mlxtend, folder, kind), lambda matrix: matrix.shape[0])
                agree(ours.answer, polars.answer)
                agree(ours.answer, slow.answer)
                label = f"{kind}, {'shuffled text' if shuffled else 'sorted integer'} keys"
                row(
                    label,
                    1e3 * ours.seconds,
                    1e3 * polars.seconds,
                    f"{ours.seconds / polars.seconds:.2f}",
                    1e3 * slow.seconds,
                    slow.seconds / ours.seconds,
                    round(ours.megabytes),
                )


def fimi():
    """Plain FIMI text, to indexed baskets."""
    header("data", "file MB", "ms", "MB a second")
    with tempfile.TemporaryDirectory() as folder:
        for name in dict.fromkeys(name for name, _, _ in cases()):
            path = Path(folder) / f"{name}.dat"
            megabytes = path.write_bytes(gzip.decompress(path_of(name).read_bytes())) / 1e6
            timing = measure(lambda path=path: partial(bk.read, path, threads=THREADS))
            row(name, megabytes, 1e3 * timing.seconds, round(megabytes / timing.seconds))
