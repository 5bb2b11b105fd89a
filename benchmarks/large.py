"""Order lines in files that are read in batches."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import basketry as bk
from benchmarks.harness import ONLY, THREADS, agree, header, measure, row

LINES_PER_FILE, N_PRODUCTS = 5_000_000, 50_000
CAP_SECONDS = 600
SHAPES = {"sorted": (10, False), "shuffled": (10, True), "small-orders": (4, True)}
"""Lines an order, and whether the keys are text in no order."""


def write_lines(folder, n_lines, per_order, is_shuffled):
    import polars as pl

    rng, weights = np.random.default_rng(2), 1 / np.arange(1, N_PRODUCTS + 1)
    (folder / "parquet").mkdir()
    with open(folder / "csv", "wb") as text:
        for start in range(0, n_lines, LINES_PER_FILE):
            orders = (start + np.arange(LINES_PER_FILE)) // per_order
            frame = pl.DataFrame(
                {
                    "order": rng.integers(n_lines // per_order, size=len(orders))
                    if is_shuffled
                    else orders,
                    "product": rng.choice(N_PRODUCTS, len(orders), p=weights / weights.sum()),
                    "quantity": rng.integers(100, size=len(orders)),
                }
            )
            frame = frame.with_columns(product=pl.format("product no. {}", "product"))
            if is_shuffled:
                frame = frame.with_columns(order=pl.format("INV{}", "order"))
            frame.write_csv(text, include_header=start == 0)
            frame.write_parquet(folder / "parquet" / f"{start:010}.parquet")
    return list


def _read_and_mine(path):
    bk.mine_itemsets([[1]], min_count=1)  # loads the kernels

    def run():
        lines = {"basket": "order", "item": "product", "where": "quantity > 0"}
        baskets = bk.read(path, **lines, threads=THREADS)
        return bk.mine_itemsets(baskets, min_support="0.01%", kind="closed", threads=THREADS)

    return run


def order_lines():
    """Reading, filtering and mining 25 to 100 million order lines."""
    header("keys", "million lines", "CSV seconds", "MB", "Parquet seconds", "MB")
    for name in [name for name in SHAPES if not ONLY or name in ONLY]:
        for millions in (25, 50, 100) if name == "shuffled" else (100,):
            with tempfile.TemporaryDirectory() as folder:
                measure(partial(write_lines, Path(folder), millions * 10**6, *SHAPES[name]))
                text, table = (
                    measure(partial(_read_and_mine, Path(folder, kind)), cap=CAP_SECONDS)
                    for kind in ("csv", "parquet")
                )
            agree(text.answer, table.answer)
            row(
                name,
                millions,
                text.seconds,
                round(text.megabytes),
                table.seconds,
                round(table.megabytes),
            )
