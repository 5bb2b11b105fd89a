"""How compiled searches share work and hand over results. The engine holds the other end.

Every worker walks the top of the same search tree and numbers the tasks that it meets. A shared
counter deals those numbers out as *tickets*, and a worker performs only the tasks that it drew.
Results go to flat buffers, in one *segment* a ticket, so the engine can restore the order of a
single thread. When a buffer is full the worker calls back into Python, which may make it wait.
"""

from basketry.kernels.native.compiler import helper, inlined, kernel
from basketry.kernels.native.machine import atomic_increment, atomic_read, call_back, copy_bytes
from basketry.kernels.native.types import Bytes, Int32s, Int64s, Struct
from basketry.kernels.native.vectors import N_LANES


class Stopped(Exception):
    """Unwinds a search that was told to stop, or that passed its limit."""


class Output(Struct):
    stop: Int64s
    """Shared by all workers; non-zero asks them to stop."""
    next_ticket: Int64s
    """Shared by all workers; starts at 1."""
    ticket: int
    tasks_seen: int
    progress: int
    """How far this worker has come, in the search's own steps."""
    found: int
    limit: int

    hand_over: int
    """A callback that takes the buffers, and leaves empty ones with room for what is wanted."""
    wanted_patterns: int
    wanted_items: int
    n_patterns: int
    pattern_capacity: int
    lengths: Int32s
    counts: Int32s
    n_items: int
    item_capacity: int
    item_bytes: int
    items: Bytes
    n_segments: int
    segment_capacity: int
    segment_tickets: Int64s
    segment_patterns: Int64s
    segment_items: Int64s
    open_ticket: int


@inlined
def check_stop(output: Output) -> None:
    if atomic_read(output.stop):
        raise Stopped


@inlined
def claim_task(output: Output) -> bool:
    """Pass the next task, and say whether it is this worker's."""
    output.tasks_seen += 1
    if output.ticket < output.tasks_seen:
        output.ticket = atomic_increment(output.next_ticket)
    return output.ticket == output.tasks_seen


@inlined
def tally(output: Output, n_patterns: int) -> None:
    output.found += n_patterns
    if output.found > output.limit:
        raise Stopped


@inlined
def _lacks_room(output: Output, n_patterns: int, n_items: int) -> bool:
    no_items_left = output.n_items + n_items + N_LANES > output.item_capacity
    return no_items_left | (output.n_patterns + n_patterns > output.pattern_capacity)


@helper
def _make_room(output: Output, n_patterns: int, n_items: int) -> None:
    if _lacks_room(output, n_patterns, n_items) or output.n_segments == output.segment_capacity:
        output.wanted_patterns, output.wanted_items = n_patterns, n_items + N_LANES
        if not call_back(output.hand_over):
            raise Stopped
    if output.open_ticket != output.ticket:
        segment = output.n_segments
        output.segment_tickets[segment] = output.open_ticket = output.ticket
        output.segment_patterns[segment] = output.n_patterns
        output.segment_items[segment] = output.n_items
        output.n_segments = segment + 1


@inlined
def reserve(output: Output, n_patterns: int, n_items: int) -> None:
    """Make sure that these patterns can be appended, and will stay in one buffer."""
    if _lacks_room(output, n_patterns, n_items) | (output.open_ticket != output.ticket):
        _make_room(output, n_patterns, n_items)


@inlined
def append(output: Output, length: int, count: int, n_items: int) -> Bytes:
    """Add a pattern. Returns where to write its `n_items` items; one vector more may be touched."""
    reserve(output, 1, n_items)
    pattern, start = output.n_patterns, output.n_items
    output.lengths[pattern] = length
    output.counts[pattern] = count
    output.n_patterns = pattern + 1
    output.n_items = start + n_items
    return output.items + start * output.item_bytes


@kernel
def copy_segments(
    source: Bytes, width: int, starts: Int64s, n_segments: int, target: Bytes, places: Int64s
) -> None:
    for segment in range(n_segments):
        size = starts[segment + 1] - starts[segment]
        copy_bytes(target + width * places[segment], source + width * starts[segment], width * size)


@kernel
def sum_segments(
    lengths: Int32s, starts: Int64s, n_segments: int, target: Int64s, places: Int64s, bases: Int64s
) -> None:
    """Like `copy_segments`, but write running sums of the lengths, from each segment's base."""
    for segment in range(n_segments):
        total, out = bases[segment], target + (places[segment] - starts[segment])
        for pattern in range(starts[segment], starts[segment + 1]):
            out[pattern] = total
            total += lengths[pattern]


@kernel
def measure_column(
    lengths: Int32s, starts: Int64s, n_segments: int, step: int, column: int, sizes: Int64s
) -> None:
    """Where every `step` patterns form a row: each segment's number of items in one column."""
    for segment in range(n_segments):
        total = 0
        for pattern in range(starts[segment] + column, starts[segment + 1], step):
            total += lengths[pattern]
        sizes[segment] = total


class ColumnCopy(Struct):
    """One column of a chunk, and where its segments go in the merged column."""

    step: int
    column: int
    width: int
    lengths: Int32s
    counts: Int32s
    items: Bytes
    n_segments: int
    pattern_starts: Int64s
    item_starts: Int64s
    row_places: Int64s
    item_places: Int64s


@kernel
def copy_column(copy: ColumnCopy, starts: Int64s, counts: Int32s, items: Bytes) -> None:
    step, width, lengths = copy.step, copy.width, copy.lengths
    for segment in range(copy.n_segments):
        row = copy.row_places[segment]
        place = copy.item_places[segment]
        source = copy.item_starts[segment]
        for first in range(copy.pattern_starts[segment], copy.pattern_starts[segment + 1], step):
            for column in range(step):
                length = lengths[first + column]
                if column == copy.column:
                    starts[row], counts[row] = place, copy.counts[first + column]
                    copy_bytes(items + width * place, copy.items + width * source, width * length)
                    place += length
                source += length
            row += 1
