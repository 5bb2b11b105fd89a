"""A stack of items that can be written out, at any moment, as ascending codes.

Consecutive sets of a search share most of their path. Its prefixes are therefore kept sorted, one
vector each, and writing a set usually costs one vector insertion.
"""

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.native.compiler import helper, inlined
from basketry.kernels.native.types import Int32s, Struct
from basketry.kernels.native.vectors import (
    N_LANES,
    insert_sorted,
    lanes_of,
    load_lanes,
    store_lanes,
)

PAST_EVERY_CODE = (1 << 31) - 1


class Path(Struct):
    codes: Int32s
    """The code to write for each item."""
    path: Int32s
    length: int
    sorted_prefixes: Int32s
    n_sorted: int
    """The length of the longest prefix whose vector is up to date."""


def path_fields(codes: NDArray[np.int32]) -> dict[str, NDArray[np.int32]]:
    """The arrays that an empty path over these codes starts with."""
    return {
        "codes": codes,
        "path": np.empty(len(codes) + N_LANES, np.int32),
        "sorted_prefixes": np.full((N_LANES + 1) * N_LANES, PAST_EVERY_CODE, np.int32),
    }


@inlined
def push(stack: Path, item: int) -> None:
    length = stack.length
    stack.path[length] = item
    stack.n_sorted = min(stack.n_sorted, length)
    stack.length = length + 1


@helper
def _insert_rest(stack: Path, target: Int32s) -> None:
    """Finish sorting a set that is longer than one vector."""
    for length in range(N_LANES, stack.length):
        if length % N_LANES == 0:
            store_lanes(target + length, lanes_of(PAST_EVERY_CODE))
        code = lanes_of(stack.codes[stack.path[length]])
        previous = lanes_of(-1)
        for start in range(0, length + 1, N_LANES):
            current = load_lanes(target + start)
            store_lanes(target + start, insert_sorted(previous, current, code))
            previous = current


@inlined
def write_sorted(stack: Path, target: Int32s) -> None:
    """Write the path's codes. Up to one vector past them is overwritten too."""
    prefixes = stack.sorted_prefixes
    short = min(stack.length, N_LANES)
    level = min(stack.n_sorted, short)
    codes = load_lanes(prefixes + level * N_LANES)
    while level < short:
        codes = insert_sorted(lanes_of(-1), codes, lanes_of(stack.codes[stack.path[level]]))
        level += 1
        store_lanes(prefixes + level * N_LANES, codes)
    stack.n_sorted = short
    store_lanes(target, codes)
    if stack.length > N_LANES:
        _insert_rest(stack, target)
