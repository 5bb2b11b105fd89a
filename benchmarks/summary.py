"""Making a summary, asking it, and starting the command."""

import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import basketry as bk
from benchmarks.harness import ROOT, THREADS, agree, cases, conclude, header, measure, path_of, row
from benchmarks.itemsets import on_loaded, pyfim_counting


def summarize():
    """summarize on loaded data, against pyfim's fpgrowth counting maximal sets plus generators."""
    header("case", "sets stored", "pyfim ms", "basketry ms", "ratio", "MB")
    ratios = []
    for name, min_count, _ in cases():
        prepare = partial(on_loaded, bk.summarize, name, min_count=min_count, threads=THREADS)
        ours = measure(prepare, lambda summary: (len(summary), len(summary.border)))
        maximal, generators = (
            pyfim_counting(name, min_count, kind, ("fpgrowth",))
            for kind in ("maximal", "generators")
        )
        agree(ours.answer[1], maximal.answer)
        peer = maximal.seconds + generators.seconds
        ratios.append(peer / ours.seconds)
        row(
            f"{name} {min_count}",
            ours.answer[0],
            1e3 * peer,
            1e3 * ours.seconds,
            ratios[-1],
            round(ours.megabytes),
        )
    conclude(ratios)


def _reloaded(name, min_count):
    with tempfile.TemporaryDirectory() as folder:
        bk.summarize(bk.read(path_of(name)), min_count=min_count).save(Path(folder) / "s.bkt")
        return bk.load(Path(folder) / "s.bkt")


def _five_item_queries(name, min_count, jointly_frequent):
    summary, rng = _reloaded(name, min_count), random.Random(0)
    pools = (
        summary.border.filter(min_length=5)[::17]["items"]
        if jointly_frequent
        else [list(summary.item_counts)[:60]]
    )
    picks = [rng.sample(rng.choice(pools), 5) for _ in range(200)]
    summary.bounds(all_of=list(summary.item_counts)[-2:])  # loads the kernel for bounds
    return lambda: [summary.bounds(all_of=p[:2], any_of=p[2:4], none_of=p[4:]) for p in picks]


def _longest_query():
    summary = _reloaded("connect", 13_512)
    return partial(summary.count, all_of=summary.border.sort("length")[0].items)


def queries():
    """Questions to a loaded summary, and restoring from it."""
    header("task", "ms")
    for name, min_count in [("connect", 13_512), ("retail", 9), ("quest40", 500)]:
        for jointly, what in [(True, "jointly frequent"), (False, "arbitrary")]:
            timing = measure(partial(_five_item_queries, name, min_count, jointly))
            row(
                f"five {what} items, {name} {min_count}",
                f"{1e3 * timing.seconds / timing.answer:.2f}",
            )
    row("the 27-item set, connect 13512", f"{1e3 * measure(_longest_query, int).seconds:.2f}")
    timing = measure(lambda: partial(_reloaded("chess", 1598).restore, threads=THREADS))
    agree(timing.answer, 1_272_932)
    row(
        f"restore chess 1598 ({timing.answer / timing.seconds / 1e6:.0f} million sets a second)",
        1e3 * timing.seconds,
    )


def start_up():
    """Whole runs of the command."""
    header("command", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"NUMBA_CACHE_DIR": folder, "PYTHONDONTWRITEBYTECODE": ""}
        example = [
            "summarize",
            ROOT / "examples" / "corner_shop.csv",
            "--min-support",
            "2%",
            "-o",
            f"{folder}/s.bkt",
        ]

        def run(arguments):
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "basketry", *arguments],
                env=env,
                capture_output=True,
                check=True,
            )
            return time.perf_counter() - start

        row("the example, first run", run(example))
        row("the example", f"{min(run(example) for _ in range(5)):.2f}")
        row("--help", f"{min(run(['--help']) for _ in range(5)):.2f}")
