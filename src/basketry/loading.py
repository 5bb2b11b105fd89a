"""Opening what basketry saved."""

import os

from basketry.io import summary_file
from basketry.io.saved_tables import read_saved
from basketry.itemsets import Itemsets
from basketry.results import Result
from basketry.summary import Summary


def load(path: str | os.PathLike[str]) -> Summary | Result:
    """Open a saved summary (`.bkt`), or a saved result (`.csv`, `.parquet`, `.jsonl`)."""
    if not summary_file.is_summary(path):
        return read_saved(path, Itemsets)
    return load_summary(path)


def load_summary(path: str | os.PathLike[str]) -> Summary:
    contents = summary_file.read(path)
    try:
        summary = Summary(contents)
    except LookupError as error:
        raise summary_file.damaged(path) from error
    summary.prepare_queries()
    return summary
