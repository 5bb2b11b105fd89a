"""Loops over flat lists of codes that NumPy could only do through large temporary arrays."""

from basketry.kernels.native.compiler import kernel
from basketry.kernels.native.machine import copy_bytes
from basketry.kernels.native.types import Bytes, Int32s, Int64s


@kernel
def gather_lists(starts: Int64s, codes: Int32s, picks: Int64s, n_picks: int, out: Int32s) -> None:
    for index in range(n_picks):
        start = starts[picks[index]]
        length = starts[picks[index] + 1] - start
        copy_bytes(out, codes + start, 4 * length)
        out = out + length


@kernel
def count_flagged(starts: Int64s, codes: Int32s, n_lists: int, flags: Bytes, out: Int64s) -> None:
    for index in range(n_lists):
        total = 0
        for entry in range(starts[index], starts[index + 1]):
            total += 1 if flags[codes[entry]] else 0
        out[index] = total
