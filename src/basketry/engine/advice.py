"""What to tell someone whose result is too large."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np

from basketry.engine.job import current_job
from basketry.engine.memory import out_of_memory
from basketry.engine.query import Query
from basketry.engine.top import count_up_to
from basketry.errors import TimeLimitError, TooManyPatternsError, option, plural

COMFORTABLE = 1_000_000
SECONDS_TO_LOOK = 1.0
MOST_BLAMED = 5


@contextlib.contextmanager
def advising(query: Query, *, can_reshape: bool = True) -> Iterator[None]:
    """Add advice to a `TooManyPatternsError`. `can_reshape`: kind and length are options."""
    try:
        yield
    except (TooManyPatternsError, MemoryError) as error:
        cause = str(error if isinstance(error, TooManyPatternsError) else out_of_memory())
    else:
        return
    # Raised outside the handler, so that the first error's frames let go of their buffers.
    steps = [_higher_threshold(query)]
    if can_reshape and query.kind not in ("closed", "maximal"):
        steps.append(f"{option('kind', 'closed')}, which keeps every count in fewer sets")
    if can_reshape and query.constraints.max_length > 2:
        steps.append(
            f"a length cap such as {option('max_length', min(3, query.constraints.max_length - 1))}"
        )
    raise TooManyPatternsError(f"{cause}{_oversized_baskets(query)} Try {'; or '.join(steps)}.")


def _higher_threshold(query: Query) -> str:
    job = current_job()
    cap = min(COMFORTABLE, COMFORTABLE if job.max_patterns is None else job.max_patterns)
    best = int(query.database.counts.max(initial=0))
    with contextlib.suppress(TimeLimitError), job.within(SECONDS_TO_LOOK).running():
        threshold = query.min_count
        while threshold < best:
            threshold = min(math.ceil(1.5 * threshold), (threshold + best + 1) // 2)
            if (n_sets := count_up_to(query.at(threshold), cap)) <= cap:
                sets = plural(n_sets, f"{query.kind.removesuffix('s')} set")
                return f"a higher threshold: {option('min_count', threshold)} gives {sets}"
    return f"a threshold above {option('min_count', query.min_count)}"


def _oversized_baskets(query: Query) -> str:
    """Name the longest baskets if they are few, yet enough to make their subsets frequent."""
    database = query.database
    lengths = database.rows.count_of(database.counts >= query.min_count)
    if len(lengths) == 0:
        return ""
    long_enough = max(20, 5 * np.median(lengths))
    oversized = np.flatnonzero(lengths >= long_enough)
    if not query.min_count <= len(oversized) <= max(MOST_BLAMED, len(lengths) // 100):
        return ""
    worst = oversized[np.argsort(-lengths[oversized], kind="stable")[:MOST_BLAMED]]
    named = ", ".join(f"no. {row + 1:,} ({lengths[row]:,} items)" for row in worst)
    return (
        f" The likely cause is {plural(len(oversized), 'oversized basket')}, such as {named}: "
        f"consider leaving those out."
    )
