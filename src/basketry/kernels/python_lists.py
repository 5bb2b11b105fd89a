"""Reads lists of Python integers through the interpreter's own functions, with the GIL held."""

from functools import partial
from typing import Any

from basketry.kernels.native.compiler import kernel
from basketry.kernels.native.machine import at_address, call, load_word, primitive
from basketry.kernels.native.types import ADDRESS, INT64, Anywhere, Int32s, Int64s

TYPE_OFFSET = object.__basicsize__ - 8
"""An object's header ends in the address of its type."""
LARGEST = (1 << 31) - 1


@primitive(int, Anywhere, int)
def _list_item(builder: Any, items: Any, index: Any) -> Any:
    return builder.ptrtoint(call(builder, "PyList_GetItem", ADDRESS, items, index), INT64)


@primitive(int, Anywhere)
def _list_size(builder: Any, items: Any) -> Any:
    return call(builder, "PyList_Size", INT64, items)


@primitive(int, Anywhere, Int32s)
def _as_integer(builder: Any, number: Any, overflow: Any) -> Any:
    """The value, or -1 if it does not fit."""
    return call(builder, "PyLong_AsLongLongAndOverflow", INT64, number, overflow)


@partial(kernel, holds_gil=True)
def copy_integers(
    lists: int, starts: Int64s, n_lists: int, list_type: int, int_type: int, out: Int32s
) -> bool:
    """Flatten the list at the address `lists`, unless it holds anything but lists of small counts."""
    overflow = out + starts[n_lists]
    for number in range(n_lists):
        basket, first = _list_item(at_address(lists), number), starts[number]
        length = starts[number + 1] - first
        if (
            load_word(at_address(basket + TYPE_OFFSET)) != list_type
            or _list_size(at_address(basket)) != length
        ):
            return False
        for index in range(length):
            label = _list_item(at_address(basket), index)
            if load_word(at_address(label + TYPE_OFFSET)) != int_type:
                return False
            value = _as_integer(at_address(label), overflow)
            if not 0 <= value <= LARGEST:
                return False
            out[first + index] = value
    return True
