"""Sets of rows as bits. A bitset is a few words or, from `NARROW_WORDS` up, whole blocks."""

from basketry.kernels.native.compiler import helper, inlined
from basketry.kernels.native.machine import WORD_BITS, extract_bits, popcount, shift_right
from basketry.kernels.native.types import Int64s
from basketry.kernels.native.vectors import (
    BLOCK_WORDS,
    block_of,
    load_block,
    nonzero_words,
    popcounts,
    store_block,
    sum_words,
)

NARROW_WORDS = 2


@inlined
def words_for(n_rows: int) -> int:
    if n_rows <= NARROW_WORDS * WORD_BITS:
        return NARROW_WORDS
    return ((n_rows + BLOCK_WORDS * WORD_BITS - 1) >> 9) * BLOCK_WORDS


@inlined
def count_common(left: Int64s, right: Int64s, words: int) -> int:
    if words == NARROW_WORDS:
        return popcount(left[0] & right[0]) + popcount(left[1] & right[1])
    total = popcounts(load_block(left) & load_block(right))
    word = BLOCK_WORDS
    while word < words:
        total += popcounts(load_block(left + word) & load_block(right + word))
        word += BLOCK_WORDS
    return sum_words(total)


@inlined
def intersect(target: Int64s, left: Int64s, right: Int64s, words: int) -> int:
    """Store the intersection and return its size."""
    if words == NARROW_WORDS:
        target[0], target[1] = left[0] & right[0], left[1] & right[1]
        return popcount(target[0]) + popcount(target[1])
    total = block_of(0)
    word = 0
    while word < words:
        common = load_block(left + word) & load_block(right + word)
        store_block(target + word, common)
        total += popcounts(common)
        word += BLOCK_WORDS
    return sum_words(total)


@inlined
def is_subset(part: Int64s, whole: Int64s, words: int) -> bool:
    if words == NARROW_WORDS:
        return (part[0] & ~whole[0]) | (part[1] & ~whole[1]) == 0
    word = 0
    while word < words:
        if nonzero_words(load_block(part + word) & (load_block(whole + word) ^ block_of(-1))):
            return False
        word += BLOCK_WORDS
    return True


@helper
def squeeze(target: Int64s, source: Int64s, keep: Int64s, words: int) -> None:
    """Copy the bits that `keep` selects, closing the gaps. May write one word past the last."""
    pending = 0
    filled = 0
    for word in range(words):
        packed = extract_bits(source[word], keep[word])
        used = filled & 63
        pending |= packed << used
        target[filled >> 6] = pending
        width = popcount(keep[word])
        filled += width
        overflow = shift_right(shift_right(packed, 1), 63 - used)
        pending = overflow if used + width >= WORD_BITS else pending
    target[filled >> 6] = pending
