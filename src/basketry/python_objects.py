"""Lists of codes as Python containers of labels, for the places where users expect those."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.engine.lists import Lists, Steps
from basketry.engine.memory import require_memory

CONTAINER_BYTES = {list: 80, frozenset: 730}


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """The cycle collector would go through the growing pile of containers again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def containers(lists: Lists, labels: list[Any], kind: Callable[..., Any]) -> NDArray[np.object_]:
    """An array with a `list` or a `frozenset` for each list. All share the same label objects."""
    if isinstance(lists, Steps):
        elements, starts = lists.split()
        inner = containers(elements, labels, kind)
        return containers(Lists(starts, np.arange(len(inner), dtype=np.int32)), list(inner), kind)
    require_memory(
        CONTAINER_BYTES[list if kind is list else frozenset] * len(lists) + 16 * len(lists.packed)
    )
    out, lengths, names = np.empty(len(lists), object), lists.lengths, np.fromiter(labels, object)
    with _collector_paused():
        for length in np.flatnonzero(np.bincount(lengths)):
            rows = np.flatnonzero(lengths == length)
            grid = lists.take(rows).packed.reshape(len(rows), length)
            members = (
                zip(*(names[column].tolist() for column in grid.T), strict=True)
                if length
                else [()] * len(rows)
            )
            out[rows] = np.fromiter(map(kind, members), object, len(rows))
    return out
