"""The stand-in for mlxtend."""

from functools import partial
from importlib import import_module

from benchmarks.harness import agree, conclude, header, lists_of, measure, row
from benchmarks.itemsets import one_hot

OURS, THEIRS = "basketry.compat.mlxtend", "mlxtend.frequent_patterns"
CASES = [
    ("chess", 2500, 0.9),
    ("mushroom", 2100, 0.8),
    ("connect", 63_500, 0.95),
    ("T10I4D100K", 300, 0.5),
    ("BMS-WebView-2", 150, 0.5),
    ("online-retail", 250, 0.5),
]


def _task(module, task, name, min_count, confidence):
    frame = one_hot(lists_of(name), sparse=False)
    library = import_module(module)
    support = (min_count - 0.5) / len(frame)
    library.fpgrowth(frame.iloc[:50, :3], 0.5)
    if task == "itemsets":
        return partial(library.fpgrowth, frame, support, use_colnames=True)
    sets = import_module(OURS).fpgrowth(frame, support, use_colnames=True)
    return partial(library.association_rules, sets, min_threshold=confidence - 1e-9)


def drop_in():
    """fpgrowth and association_rules, frame in to frame out, against mlxtend's own."""
    for task in ("itemsets", "rules"):
        header(task, "rows", "mlxtend ms", "basketry ms", "ratio", "mlxtend MB", "MB")
        ratios = []
        for case in CASES:
            ours, theirs = (
                measure(partial(_task, module, task, *case)) for module in (OURS, THEIRS)
            )
            agree(ours.answer, theirs.answer)
            ratios.append(theirs.seconds / ours.seconds)
            row(
                f"{case[0]} {case[1]}",
                ours.answer,
                1e3 * theirs.seconds,
                1e3 * ours.seconds,
                ratios[-1],
                round(theirs.megabytes),
                round(ours.megabytes),
            )
        conclude(ratios, f"{task}: ")
