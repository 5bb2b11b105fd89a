"""A stack of items that can be written out, at any moment, as ascending codes.

Consecutive sets of a search share most of their path. Its prefixes are therefore kept sorted, one
vector each, and writing a set usually costs one vector insertion.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.native.compiler import helper, inlined
from basketry.kernels.native.types import Bytes, Int32s, Struct
from basketry.kernels.native.vectors import (
    N_LANES,
    Lanes,
    insert_sorted,
    lanes_of,
    load_lanes,
    store_as_8_bits,
    store_as_16_bits,
    store_as_32_bits,
    store_lanes,
)

PAST_EVERY_CODE = (1 << 31) - 1


class Path(Struct):
    codes: Int32s
    """The code to write for each item."""
    code_bytes: int
    path: Int32s
    length: int
    sorted_prefixes: Int32s
    long_set: Int32s
    """Working space for a set that is longer than a vector."""
    n_sorted: int
    """The length of the longest prefix whose vector is up to date."""


def narrowest_type(codes: NDArray[np.int32]) -> np.dtype[Any]:
    """Large results are bound by memory, so their codes take no more bytes than they need."""
    largest = codes.max(initial=0)
    return np.dtype(np.uint8 if largest < 1 << 8 else np.uint16 if largest < 1 << 16 else np.int32)


def path_fields(codes: NDArray[np.int32]) -> dict[str, Any]:
    """What an empty path over these codes starts with."""
    return {
        "codes": codes,
        "code_bytes": narrowest_type(codes).itemsize,
        "path": np.empty(len(codes) + N_LANES, np.int32),
        "long_set": np.empty(len(codes) + 2 * N_LANES, np.int32),
        "sorted_prefixes": np.full((N_LANES + 1) * N_LANES, PAST_EVERY_CODE, np.int32),
    }


@inlined
def store_codes(stack: Path, target: Bytes, codes: Lanes) -> None:
    if stack.code_bytes == 1:
        store_as_8_bits(target, codes)
    elif stack.code_bytes == 2:
        store_as_16_bits(target, codes)
    else:
        store_as_32_bits(target, codes)


@inlined
def push(stack: Path, item: int) -> None:
    length = stack.length
    stack.path[length] = item
    stack.n_sorted = min(stack.n_sorted, length)
    stack.length = length + 1


@helper
def _write_long(stack: Path, target: Bytes) -> None:
    codes = stack.long_set
    store_lanes(codes, load_lanes(stack.sorted_prefixes + N_LANES * N_LANES))
    for length in range(N_LANES, stack.length):
        if length % N_LANES == 0:
            store_lanes(codes + length, lanes_of(PAST_EVERY_CODE))
        code = lanes_of(stack.codes[stack.path[length]])
        previous = lanes_of(-1)
        for start in range(0, length + 1, N_LANES):
            current = load_lanes(codes + start)
            store_lanes(codes + start, insert_sorted(previous, current, code))
            previous = current
    for start in range(0, stack.length, N_LANES):
        store_codes(stack, target + start * stack.code_bytes, load_lanes(codes + start))


@inlined
def write_sorted(stack: Path, target: Bytes) -> None:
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
    if stack.length > N_LANES:
        _write_long(stack, target)
    else:
        store_codes(stack, target, codes)
