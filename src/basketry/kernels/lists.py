"""Loops over flat lists of codes that NumPy could only do through large temporary arrays."""

from basketry.kernels.native.compiler import kernel
from basketry.kernels.native.machine import copy_bytes
from basketry.kernels.native.types import Bytes, Int32s, Int64s


@kernel
def measure_picks(starts: Int64s, picks: Int64s, n_picks: int, picked_starts: Int64s) -> None:
    total = picked_starts[0] = 0
    for index in range(n_picks):
        total += starts[picks[index] + 1] - starts[picks[index]]
        picked_starts[index + 1] = total


@kernel
def gather_lists(
    starts: Int64s, codes: Bytes, width: int, picks: Int64s, n_picks: int, out: Bytes
) -> None:
    for index in range(n_picks):
        start = starts[picks[index]]
        size = width * (starts[picks[index] + 1] - start)
        copy_bytes(out, codes + width * start, size)
        out = out + size


@kernel
def count_flagged(starts: Int64s, codes: Int32s, n_lists: int, flags: Bytes, out: Int64s) -> None:
    for index in range(n_lists):
        total = 0
        for entry in range(starts[index], starts[index + 1]):
            total += 1 if flags[codes[entry]] else 0
        out[index] = total


@kernel
def mark_codes(codes: Int32s, n_codes: int, used: Bytes) -> None:
    for index in range(n_codes):
        used[codes[index]] = 1


@kernel
def count_codes(codes: Int32s, n_codes: int, counts: Int64s) -> None:
    for index in range(n_codes):
        counts[codes[index]] += 1


@kernel
def recode(codes: Int32s, n_codes: int, table: Int32s, out: Int32s) -> None:
    for index in range(n_codes):
        out[index] = table[codes[index]]


@kernel
def take_nth(starts: Int64s, codes: Int32s, n_lists: int, nth: int, out: Int32s) -> None:
    """Each list's element at one index, or 0 where it is shorter."""
    for index in range(n_lists):
        place = starts[index] + nth
        out[index] = codes[place] if place < starts[index + 1] else 0


@kernel
def number_by_first_use(
    keys: Int32s, n_keys: int, numbers: Int32s, used: Int32s, sizes: Int32s
) -> int:
    """Fill `numbers`, which start at -1, and count each one's uses. Returns how many there are."""
    n_numbers = 0
    for index in range(n_keys):
        number = numbers[keys[index]]
        if number < 0:
            number = numbers[keys[index]] = n_numbers
            used[number] = keys[index]
            n_numbers += 1
        sizes[number] += 1
    return n_numbers


@kernel
def group_by_key(keys: Int32s, codes: Int32s, n_keys: int, next_free: Int64s, out: Int32s) -> None:
    for index in range(n_keys):
        place = next_free[keys[index]]
        out[place] = codes[index]
        next_free[keys[index]] = place + 1
