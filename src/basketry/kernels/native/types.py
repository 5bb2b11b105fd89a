"""Pointers and structs, as annotations for readers and mypy and as types for Numba.

`p[i]` reads or writes an element, `p + i` moves a pointer and `bool(p)` tests for null. Nothing
checks bounds, so kernels that read users' bytes take real arrays (`ByteArray` and its siblings).
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import imputils
from numba.core.typeconv import Conversion
from numba.core.typing import signature, templates
from numba.extending import NativeValue, lower_builtin, lower_cast, models, register_model, unbox
from numpy.typing import NDArray

Element = TypeVar("Element")
FIELD_BYTES = 8
CACHE_LINE_FIELDS = 8


class Pointer(Generic[Element]):
    """What a kernel may do with a pointer. From Python, pass a contiguous NumPy array."""

    def __getitem__(self, index: int) -> Element:
        raise NotImplementedError

    def __setitem__(self, index: int, value: Element) -> None:
        raise NotImplementedError

    def __add__(self, offset: int) -> Self:
        raise NotImplementedError


class AddressType(types.Type):
    """Any value that is one machine address."""

    def can_convert_to(self, context: Any, other: Any) -> Any:
        untyped = AddressType in (type(self), type(other))
        return Conversion.safe if untyped and isinstance(other, AddressType) else None


class PointerType(AddressType):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Pointer[{element}]")


class StructType(AddressType):
    """Refers to a `Struct` subclass by name, which keeps cached kernels picklable."""

    def can_convert_to(self, context: Any, other: Any) -> Any:
        structs = Struct.by_name
        if other.name in structs and issubclass(structs[self.name], structs[other.name]):
            return Conversion.safe  # a subclass lays its base's fields out first
        return super().can_convert_to(context, other)


Bytes = Annotated[Pointer[int], PointerType(types.uint8)]
Int32s = Annotated[Pointer[int], PointerType(types.int32)]
Int64s = Annotated[Pointer[int], PointerType(types.int64)]
Floats = Annotated[Pointer[float], PointerType(types.float64)]
Bitsets = Annotated[Pointer[Pointer[int]], PointerType(PointerType(types.int64))]
ByteArray = Annotated[NDArray[np.uint8], types.uint8[::1]]
Int32Array = Annotated[NDArray[np.int32], types.int32[::1]]
Int64Array = Annotated[NDArray[np.int64], types.int64[::1]]

_SCALARS = {int: types.int64, bool: types.boolean, float: types.float64, type(None): types.none}


def native_type(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    if get_origin(annotation) is tuple:
        return types.Tuple([native_type(part) for part in annotation.__args__])
    return _SCALARS.get(annotation) or annotation.native


def to_native(kind: Any, value: Any) -> Any:
    """Turn a Python argument into what compiled code takes for a parameter of type `kind`."""
    if isinstance(kind, StructType):
        return value.address
    if not isinstance(kind, PointerType | types.Array):
        return value
    element = kind.element if isinstance(kind, PointerType) else kind.dtype
    is_raw = isinstance(kind, PointerType) and element is types.uint8  # any array is bytes
    if not (is_raw or value.dtype == _numpy_type(element)) or not value.flags.c_contiguous:
        raise TypeError(f"a kernel needs a contiguous array for {kind}, not {value.dtype}")
    return value.ctypes.data if isinstance(kind, PointerType) else value


@cache
def _numpy_type(element: Any) -> np.dtype[Any]:
    return np.dtype(np.int64 if isinstance(element, AddressType) else element.name)


class Struct:
    """A record of 8-byte fields that kernels share by address. Subclasses annotate the fields.

    From Python, a pointer field takes an array, which the struct keeps alive.
    Fields start at zero.
    """

    native: ClassVar[Any]
    by_name: ClassVar[dict[str, type["Struct"]]] = {}
    address: int
    _memory: Any

    def __init_subclass__(cls) -> None:
        cls.native = StructType(f"{cls.__module__}.{cls.__name__}")
        Struct.by_name[cls.native.name] = cls

    def __init__(self, **values: Any) -> None:
        # The margins keep structs of different threads off each other's cache lines.
        padded = np.zeros(len(fields_of(type(self))) + 2 * CACHE_LINE_FIELDS, np.int64)
        memory = padded[CACHE_LINE_FIELDS:]
        vars(self).update(_memory=memory, address=memory.ctypes.data)
        self.update(**values)

    def update(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self, name, value)

    def array(self, name: str) -> NDArray[Any]:
        """The array behind a pointer field that was set from Python."""
        return vars(self)[name]

    def __setattr__(self, name: str, value: Any) -> None:
        index, kind = fields_of(type(self))[name]
        self._memory[index] = to_native(kind, value)
        if isinstance(kind, AddressType):
            vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        return self._memory.item(fields_of(type(self))[name][0])


def fields_of(struct: type[Struct]) -> dict[str, tuple[int, Any]]:
    """Each field's index and Numba type."""
    return _fields_by_name(struct.native.name)


@cache
def _fields_by_name(struct_name: str) -> dict[str, tuple[int, Any]]:
    hints = get_type_hints(Struct.by_name[struct_name], include_extras=True)
    names = [name for name in hints if name not in Struct.__annotations__]
    return {name: (index, native_type(hints[name])) for index, name in enumerate(names)}


def size_of(struct: type[Struct]) -> int:
    return FIELD_BYTES * len(fields_of(struct))


def declare(function: Any, infer: Callable[..., Any]) -> None:
    """Teach Numba's type inference a function. `infer` maps argument types to a signature."""

    def generic(_: Any, args: Any, keywords: Any) -> Any:
        return infer(*args)

    members = {"key": function, "generic": generic}
    template = type("Declared", (templates.AbstractTemplate,), members)
    templates.infer_global(function, types.Function(template))


ADDRESS = ir.IntType(8).as_pointer()
INT64 = ir.IntType(64)
Anywhere = Annotated[Any, AddressType("Address")]
"""An untyped address. Every pointer and struct converts to it, and it converts to each of them."""


@register_model(AddressType)
@register_model(PointerType)
@register_model(StructType)
class _AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ADDRESS)


@unbox(AddressType)
def _unbox_address(kind: Any, number: Any, call: Any) -> Any:
    return NativeValue(call.pyapi.long_as_voidptr(number))


@lower_cast(AddressType, AddressType)
def _cast_address(context: Any, builder: Any, source: Any, target: Any, address: Any) -> Any:
    return address


def _element_at(context: Any, builder: Any, element: Any, address: Any, index: Any) -> Any:
    typed = builder.bitcast(address, context.get_value_type(element).as_pointer())
    return builder.gep(typed, [index], inbounds=True)


def _for_pointers(make_signature: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda first, *_: make_signature(first) if isinstance(first, PointerType) else None


declare(operator.getitem, _for_pointers(lambda p: signature(p.element, p, types.int64)))
declare(operator.setitem, _for_pointers(lambda p: signature(types.none, p, types.int64, p.element)))
declare(operator.add, _for_pointers(lambda p: signature(p, p, types.int64)))
for _test in (bool, operator.not_):
    declare(_test, lambda kind: types.boolean(kind) if isinstance(kind, AddressType) else None)


@lower_builtin(operator.getitem, PointerType, types.int64)
def _read(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.load(_element_at(context, builder, sig.args[0].element, *args))


@lower_builtin(operator.setitem, PointerType, types.int64, types.Any)
def _write(context: Any, builder: Any, sig: Any, args: Any) -> None:
    builder.store(args[2], _element_at(context, builder, sig.args[0].element, *args[:2]))


@lower_builtin(operator.add, PointerType, types.int64)
def _advance(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.bitcast(_element_at(context, builder, sig.args[0].element, *args), ADDRESS)


@lower_builtin(bool, AddressType)
def _is_set(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.icmp_unsigned("!=", args[0], ADDRESS(None))


@lower_builtin(operator.not_, AddressType)
def _is_null(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.icmp_unsigned("==", args[0], ADDRESS(None))


def _field(struct: Any, name: str) -> tuple[int, Any]:
    return _fields_by_name(struct.name)[name]


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: Any, name: str) -> Any:
        return _field(struct, name)[1]


@imputils.lower_getattr_generic(StructType)
def _read_field(context: Any, builder: Any, struct: Any, address: Any, name: str) -> Any:
    index, kind = _field(struct, name)
    return builder.load(_element_at(context, builder, kind, address, INT64(index)))


@imputils.lower_setattr_generic(StructType)
def _write_field(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    index, kind = _field(sig.args[0], name)
    value = context.cast(builder, args[1], sig.args[1], kind)
    builder.store(value, _element_at(context, builder, kind, args[0], INT64(index)))
