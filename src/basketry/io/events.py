"""From any input to an event log: event rows, nested lists, or SPMF's text."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry import arrays
from basketry.clocks import NO_TIME, Clock, Times
from basketry.engine.lists import Int64s, Lists, count_codes, starts_from
from basketry.engine.sequences.log import EventLog
from basketry.engine.threads import stable_order
from basketry.errors import BasketryError, option, options, plural
from basketry.io import header, inference, layouts, reading
from basketry.io.cleaning import labelled, oddities
from basketry.io.columns import Baskets, Coded, matches, nulled, parse_numbers
from basketry.io.conditions import filter_rows
from basketry.io.fimi import Numbers, read_numbers
from basketry.io.keys import rows_by_key
from basketry.io.objects import baskets_from_iterables, is_missing
from basketry.io.options import MOST_BASKETS, Given
from basketry.io.sheet import Sheet, doubt
from basketry.io.splitting import split_under_header
from basketry.io.streams import Stream, kind_of
from basketry.io.text import Text
from basketry.io.times import read_times
from basketry.kernels.sequences.events import END_OF_SEQUENCE, Log, split_at_marks
from basketry.labels import Labels

_ROLES = ("sequence", "time", "item")
_STAMP = r"^<\d{1,18}>$"
_SEQUENCE_NAME = r"patient|user|customer|member|session|case|sequence|visitor|id$"
_TIME_NAME = r"time|date|day|when|^t$|step"


class _Raw(NamedTuple):
    """Elements as they were read: unsorted, perhaps with repeats and missing values."""

    elements: Lists
    sequence_starts: Int64s
    dictionary: pa.Array
    times: Times | None = None
    ids: pa.Array | None = None


@dataclass(frozen=True)
class EventReading:
    log: EventLog
    labels: Labels
    clock: Clock
    ids: pa.Array | None
    notes: list[str]


def read_events(data: Any, given: Given) -> EventReading:
    notes: list[str] = []
    with reading.naming_odd_types():
        raw = _open(data, given, notes)
    if len(raw.elements.packed) > MOST_BASKETS:
        raise BasketryError(f"there are over {MOST_BASKETS:,} events, which is the limit.")
    elements, labels, _ = labelled(raw.elements, raw.dictionary, given, notes)
    log = EventLog.build(
        elements, raw.sequence_starts, len(labels), raw.times.ticks if raw.times else None
    )
    if n_empty := int(np.count_nonzero(log.rows.lengths == 0)):
        notes.append(f"kept {plural(n_empty, 'sequence')} with no items")
    return EventReading(
        log, labels, raw.times.clock if raw.times else Clock(), raw.ids, notes + oddities(labels)
    )


def _open(data: Any, given: Given, notes: list[str]) -> _Raw:
    is_file = isinstance(data, str | os.PathLike)
    if all(given.get(name) is None for name in _ROLES):
        is_frame = hasattr(data, "columns") or hasattr(data, "column_names")
        if not is_file and not is_frame:
            reading.refuse_options(given, set(given) - {"drop_items"})
            return _from_nested(data)
        if (
            is_file
            and kind_of(os.fspath(data)) in ("", ".txt", ".dat", ".spmf", ".seq")
            and not Path(data).is_dir()
        ):
            reading.refuse_options(given, set(given) - {"drop_items", "encoding", "skip_rows"})
            return _from_spmf(os.fspath(data), given, notes)
    source, _ = reading.open_any(data, given, notes)
    if isinstance(source, Baskets):
        raise BasketryError(f"this input has no columns for {_all_roles()}.")
    if isinstance(source, Sheet):
        sheet, preview, names = source, source.preview, list(map(str, source.names))
    else:
        grid, top, sheet = split_under_header(source, given, notes)
        preview, names = grid.preview, header.likely_names(grid, top, sheet)
        header.check_widths(sheet, top)
    if any(given.get(name) is None for name in _ROLES):
        raise _ask_for_columns(preview(), names, given)
    return _from_rows(filter_rows(sheet, given, notes), given, notes)


def _all_roles() -> str:
    return f"{option('sequence')}, {option('time')} and {option('item')}"


def _ask_for_columns(preview: list[str], names: list[str], given: Given) -> BasketryError:
    if len(names) < len(_ROLES):
        return BasketryError(
            f"events need a column each for {_all_roles()}, and there are {len(names)}."
        )
    guess: dict[str, Any] = {}
    for role, pattern in [
        ("time", _TIME_NAME),
        ("sequence", _SEQUENCE_NAME),
        ("item", inference.ITEM_NAME),
    ]:
        free = [name for name in names if name not in guess.values()]
        guess[role] = given.get(role) or inference.likeliest(pattern, free, int(role == "time"))
    suggestion = options(**{role: guess[role] for role in _ROLES})
    return doubt(f"events need all of {_all_roles()}.", preview, {"perhaps": suggestion})


def _from_rows(sheet: Sheet, given: Given, notes: list[str]) -> _Raw:
    keys = sheet.find(given["sequence"], "sequence")
    used = [*keys, *sheet.find(given["time"], "time"), *sheet.find(given["item"], "item")]
    if len(set(used)) < len(used) or not keys:
        raise BasketryError(f"{_all_roles()} must name different columns.")
    times = read_times(sheet, given, notes, local=False)
    if times is None:
        raise BasketryError(f"{option('time')} names no column.")
    items = layouts.read_items(sheet, layouts.around_item(sheet, keys, given), given)
    groups = rows_by_key([sheet.column(index) for index in keys], notes)
    rows = groups.rows.codes
    owners = np.repeat(np.arange(len(groups.rows), dtype=np.int32), groups.rows.lengths)
    ticks = times.ticks[rows]
    if (is_timeless := ticks == NO_TIME).any():
        notes.append(f"dropped {plural(int(is_timeless.sum()), 'row')} without a time")
        rows, owners, ticks = rows[~is_timeless], owners[~is_timeless], ticks[~is_timeless]
    if ((ticks[1:] < ticks[:-1]) & (owners[1:] == owners[:-1])).any():
        order = np.argsort(ticks)
        order = order[stable_order(owners[order])]
        rows, ticks = rows[order], ticks[order]
    is_first = np.ones(len(rows), np.bool_)
    is_first[1:] = (ticks[1:] != ticks[:-1]) | (owners[1:] != owners[:-1])
    edges = np.append(np.flatnonzero(is_first), len(rows))
    if isinstance(items, Coded):
        elements = Lists(edges, items.codes[rows])
    else:
        cells = items.rows.take(rows)
        elements = Lists(cells.starts[edges], cells.packed)
    starts = starts_from(count_codes(owners[is_first], len(groups.rows)))
    return _Raw(elements, starts, items.dictionary, Times(ticks[is_first], times.clock), groups.ids)


def _is_collection(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes)


def _from_nested(data: Any) -> _Raw:
    """A sequence is a list of elements, and an element a list of labels or one label."""
    if isinstance(data, Mapping) or not _is_collection(type(data)):
        raise BasketryError(
            f"cannot read sequences from a {type(data).__name__}: give lists, a frame or a path."
        )
    sequences = data.to_pylist() if isinstance(data, pa.Array | pa.ChunkedArray) else list(data)
    for number, sequence in enumerate(
        sequences if set(map(type, sequences)) - {list, tuple} else []
    ):
        if _is_collection(type(sequence)) and not isinstance(sequence, Mapping | set | frozenset):
            sequences[number] = list(sequence)
        elif isinstance(sequence, Iterable) or not is_missing(sequence):
            raise BasketryError(
                f"sequence {number} is the {type(sequence).__name__} {sequence!r:.60}, but a "
                f"sequence is a list in order of time, such as ['login', ['search', 'click']]."
            )
        else:
            sequences[number] = []
    nested = set(filter(_is_collection, set(map(type, chain.from_iterable(sequences)))))
    if not nested:
        rows, dictionary, *_ = baskets_from_iterables(sequences)
        return _Raw(Lists(np.arange(len(rows.packed) + 1), rows.packed), rows.starts, dictionary)
    rows, dictionary, *_ = baskets_from_iterables(
        element if type(element) in nested else [element]
        for element in chain.from_iterable(sequences)
    )
    return _Raw(rows, starts_from(np.array(list(map(len, sequences)))), dictionary)


def _from_spmf(path: str, given: Given, notes: list[str]) -> _Raw:
    text = Text(Stream(path, given.get("encoding")))
    numbers = read_numbers(text, given, notes, f"for event rows, give {_all_roles()}", _STAMP)
    grid, values = numbers.grid, parse_numbers(numbers.values)
    is_stamp, tokens = matches(grid.dictionary, _STAMP), grid.rows.codes
    is_unfinished = values[tokens[grid.rows.starts[1:] - 1]] != END_OF_SEQUENCE
    if (values < END_OF_SEQUENCE).any():
        is_unfinished |= grid.rows.count_of(values < END_OF_SEQUENCE) > 0
    if is_unfinished.any():
        row = int(is_unfinished.argmax())
        raise BasketryError(
            f"{text.name}, row {row + 1:,}: in SPMF's format, -1 ends an element, -2 ends each "
            f"line and no item is negative, but this is {grid.line(row)!r}. For event rows, give "
            f"{_all_roles()}."
        )
    meanings = np.where(values < 0, values, np.arange(len(values))).astype(np.int32)
    n_marks = grid.frequencies[values == END_OF_SEQUENCE].sum(), grid.frequencies[values < 0].sum()
    log = Log(
        sequence_starts=np.empty(n_marks[0] + 1, np.int64),
        element_starts=np.empty(n_marks[1] + 2, np.int64),
        codes=np.empty(len(tokens) - n_marks[1] + 1, np.int32),
    )
    n_elements = split_at_marks(tokens, len(tokens), meanings, log)
    elements = Lists(log.array("element_starts")[: n_elements + 1], log.array("codes")[:-1])
    raw = _Raw(elements, log.array("sequence_starts"), numbers.labels())
    return (
        raw._replace(times=_stamps(numbers, raw, text.name))
        if grid.frequencies[is_stamp].any()
        else raw
    )


def _stamps(numbers: Numbers, raw: _Raw, name: str) -> Times:
    """An element may start with its time, as in `<3> 1 2 -1`. Its token is a missing label."""
    dictionary = numbers.grid.dictionary
    is_stamp, leading = matches(dictionary, _STAMP), raw.elements.nth(0)
    ticks = arrays.to_numpy(pc.utf8_trim(nulled(dictionary, ~is_stamp), "<>").cast(pa.int64()))[
        leading
    ]
    is_fine = np.append(True, ticks[1:] > ticks[:-1])
    is_fine[raw.sequence_starts[raw.sequence_starts < len(ticks)]] = True
    is_fine &= is_stamp[leading] & (raw.elements.count_of(is_stamp) == 1)
    if not is_fine.all():
        number = np.searchsorted(raw.sequence_starts, (~is_fine).argmax(), side="right")
        raise BasketryError(
            f"{name}, sequence {number:,}: each element needs one time, later than the last."
        )
    return Times(ticks, Clock())
