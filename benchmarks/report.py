"""Writing and opening reports."""

import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import basketry as bk
from basketry.reports import page
from benchmarks.harness import THREADS, header, measure, path_of, row

CASES = [("chess", 2400, 0.9), ("retail", 9, 0.1), ("online-retail", 80, 0.3)]


def _task(name, given, path):
    baskets = bk.read(path_of(name))
    bk.report([[1, 2]] * 9)  # loads the kernels

    def write():
        page.chart_library.cache_clear()
        report = bk.report(baskets, **given)
        report.save(path)
        return report.rules

    return write if path else partial(bk.mine_rules, baskets, **given)


def _seconds_to_open(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[data-drawn]")
        return time.perf_counter() - start


def large():
    """A report on very many rules: writing it, its size, and drawing all of it in Chromium."""
    header("case", "rules", "mining ms", "mining and writing ms", "MB", "opening ms")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        for name, min_count, confidence in CASES:
            given = {"min_count": min_count, "min_confidence": confidence, "threads": THREADS}
            mining, whole = (measure(partial(_task, name, given, out)) for out in (None, path))
            times = [1e3 * mining.seconds, 1e3 * whole.seconds]
            opening = 1e3 * _seconds_to_open(path)
            row(f"{name} {min_count}", whole.answer, *times, path.stat().st_size / 1e6, opening)
