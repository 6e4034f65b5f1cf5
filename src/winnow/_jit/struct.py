"""Dataclasses that compiled code can read, write and call methods on.

A `Struct` keeps its numbers, and the addresses and shapes of its arrays, in one block of memory. A loop is handed the
address of that block, so a call costs the same however much state there is. Methods are plain Python when Python
calls them and compiled when a loop does.
"""

import array
import ctypes
import dataclasses
import functools
import inspect
import itertools
from collections.abc import Callable
from struct import Struct as Packer
from typing import Any, ClassVar, Self, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

from winnow._jit.cache import digest, is_ours
from winnow._jit.functions import OBJECT, inlined

Array = np.ndarray[Any, Any]

_SCALARS = {float: types.float64, int: types.int64, bool: types.boolean}
_CLASSES: dict[str, Any] = {}
_TYPES: dict[str, Any] = {"dict": OBJECT}
_serial = itertools.count()


def scratch(**options: Any) -> Any:
    """Mark a field as working space or as derived from the settings, so that it is not saved with the state."""
    return dataclasses.field(metadata={"scratch": True}, **options)


class StructType(types.Type):
    """Numba's view of a struct. It holds names only, so that the disk cache can pickle it."""

    def __init__(self, owner: str, fields: tuple[tuple[str, Any], ...]) -> None:
        self.owner, self.fields = owner, dict(fields)
        sizes = [1 + kind.ndim if isinstance(kind, types.Array) else 1 for kind in self.fields.values()]
        *offsets, self.words = itertools.accumulate(sizes, initial=0)
        self.offsets = dict(zip(self.fields, offsets, strict=True))
        nested = (kind.modules for kind in self.fields.values() if isinstance(kind, StructType))
        self.modules: set[str] = {_CLASSES[owner].__module__}.union(*nested)
        super().__init__(f"{owner.rpartition('.')[2]}_{digest(owner, [(n, str(k)) for n, k in fields])}")


@functools.cache
def _layout(owner: str, forms: tuple[Any, ...]) -> tuple[StructType, Callable[..., bytes]]:
    """The type of a struct whose fields have these forms, and what packs its words."""
    fields, codes = [], ""
    for (name, cast), form in zip(_CLASSES[owner]._casts.items(), forms, strict=True):
        if cast:
            fields.append((name, _SCALARS[cast]))
            codes += "d" if cast is float else "q"
        elif isinstance(form, tuple):
            fields.append((name, types.Array(numba.from_dtype(form[0]), form[1], "C")))
            codes += "q" * (1 + form[1])
        elif form:
            fields.append((name, _TYPES[form]))
            codes += "q"
    kind = StructType(owner, tuple(fields))
    _TYPES[kind.name] = kind
    return kind, Packer(codes + "8x").pack


def address(array: Array) -> int:
    """`array.ctypes.data`, in a fifth of the time: NumPy's ABI puts it right after the object's header."""
    return ctypes.c_int64.from_address(id(array) + object.__basicsize__).value


def _inspect(value: Any) -> tuple[Any, tuple[int, ...]]:
    """The form and the words of an array, a dict or a struct. Compiled code does not see other fields."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        if not value.flags.c_contiguous:
            raise TypeError("A struct's arrays must be C-contiguous")
        return (value.dtype, value.ndim), (address(value), *value.shape)
    if isinstance(value, Struct):
        return value._type_name, (value._address,)
    return ("dict", (id(value),)) if type(value) is dict else (None, ())


class _Scalar:
    """A number that lives in the struct's block, where compiled code may change it."""

    def __init__(self, name: str, cast: type) -> None:
        self.name, self.cast, self.view = name, cast, "_floats" if cast is float else "_words"

    def __get__(self, struct: Any, owner: type) -> Any:
        if struct is None:
            return owner.__dataclass_fields__[self.name].default  # type: ignore[attr-defined]
        return self.cast(getattr(struct, self.view)[struct._numba_type_.offsets[self.name]])


@dataclass_transform(field_specifiers=(scratch, dataclasses.field))
class Struct:
    """State as plain arrays and numbers. Subclass it with annotated fields, as a dataclass.

    Fields annotated `float`, `int` or `bool` can be set from either side. Arrays (C-contiguous), dicts and nested
    structs are replaced from Python only, by others of the same type. Compiled code sees numeric class constants too.
    """

    __slots__ = ("_address", "__dict__")

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _key: ClassVar[str]
    _numba_type_: ClassVar[StructType]
    _type_name: ClassVar[str]
    _address: ClassVar[int]
    #: For each field: float, int or bool, or None if it is no number.
    _casts: ClassVar[dict[str, Any]]
    _frozen: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, init=False, eq=False)
        named = {cast.__name__: cast for cast in _SCALARS}
        cls._casts = {f.name: named.get(str(getattr(f.type, "__name__", f.type))) for f in dataclasses.fields(cls)}
        for name, cast in cls._casts.items():
            if cast:
                setattr(cls, name, _Scalar(name, cast))
        # A user's class may be defined again under the same name, with other methods.
        cls._key = f"{cls.__module__}.{cls.__name__}" + ("" if is_ours(cls.__module__) else str(next(_serial)))
        _CLASSES[cls._key] = cls

    def __init__(self, *args: Any, **values: Any) -> None:
        if values or len(args) != len(self._casts):
            args = self._in_order(args, values)
        own, forms, words = vars(self), [], list[Any]()
        for (name, cast), value in zip(self._casts.items(), args, strict=True):
            form, its_words = (None, (cast(value),)) if cast else _inspect(value)
            forms.append(form)
            words += its_words
            if not cast:
                own[name] = value
        own["_numba_type_"], pack = _layout(self._key, tuple(forms))
        own["_type_name"] = self._numba_type_.name
        own["_words"] = block = array.array("q", pack(*words))
        own["_floats"] = memoryview(block).cast("B").cast("d")
        object.__setattr__(self, "_address", block.buffer_info()[0])
        self.__post_init__()

    def _in_order(self, args: tuple[Any, ...], values: dict[str, Any]) -> tuple[Any, ...]:
        """A value for each field."""
        rest = []
        for name in itertools.islice(self._casts, len(args), None):
            rest.append(values.pop(name, self.__dataclass_fields__[name].default))
            if rest[-1] is dataclasses.MISSING:
                raise TypeError(f"{type(self).__name__} needs {name}")
        if values or len(args) > len(self._casts):
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._casts) or 'no arguments'}")
        return (*args, *rest)

    def __post_init__(self) -> None:
        """Check the fields."""

    def __setattr__(self, name: str, value: Any) -> None:
        own, kind = self.__dict__, self._numba_type_
        if cast := self._casts.get(name):
            own["_floats" if cast is float else "_words"][kind.offsets[name]] = cast(value)
            return
        if name in kind.fields:
            (form, words), held = _inspect(value), _inspect(own[name])[0]
            if form != held:
                raise TypeError(f"{type(self).__name__}.{name} holds {held}, not {form}")
            for offset, word in enumerate(words, kind.offsets[name]):
                own["_words"][offset] = word
        object.__setattr__(self, name, value)

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._casts}

    def replace(self, **changes: Any) -> Self:
        """A new struct with some fields changed, to values of any type. It shares the other arrays."""
        return type(self)(**self.fields() | changes)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.fields())


def _rebuild(cls: type, values: dict[str, Any]) -> Any:
    # Unpickled arrays may be read-only maps of a file, and compiled code would not ask.
    return cls(
        **{
            k: np.require(v, requirements=["C", "W", "E"]) if isinstance(v, np.ndarray) else v
            for k, v in values.items()
        }
    )


class Part(Struct):
    """A small immutable value with methods: a geometry, a loss, a step rule."""

    _frozen: ClassVar[bool] = True

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Part) and type(other) is type(self) and other.fields() == self.fields()

    def __hash__(self) -> int:
        return hash((type(self), *self.fields().values()))


register_model(StructType)(models.OpaqueModel)


@unbox(StructType)
def _unbox(kind: Any, struct: Any, c: Any) -> Any:
    """A struct's only slot, `_address`, lies right after the object's header."""
    number = c.builder.load(_field_pointer(c.builder, struct, object.__basicsize__ // 8, struct.type))
    return NativeValue(c.pyapi.long_as_voidptr(number))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        if name in kind.fields:
            return kind.fields[name]
        cls = _CLASSES[kind.owner]
        member = getattr(cls, name, None)
        if inspect.isfunction(member):
            return _method_type(self.context, kind, member)
        return _constant_type(member) if isinstance(member, int | float) else None


def _constant_type(constant: float) -> Any:
    """A whole number is a literal, so that it can be the width of a vector."""
    return types.literal(constant) if type(constant) is int else numba.typeof(constant)


class _Method(types.BoundFunction):
    def get_impl_key(self, signature: Any) -> Any:
        return self.template.shared_function.get_impl_key(signature)


register_model(_Method)(lambda manager, method: manager[method.this])


_register = functools.cache(inlined)


@functools.cache
def _method_type(context: Any, kind: StructType, method: Any) -> Any:
    """A method is an inlined function with the struct as its first argument."""
    _register(method)
    context.refresh()
    function = context.resolve_value_type(method)

    class Template(AbstractTemplate):
        key, shared_function = method, function

        def generic(self, args: Any, keywords: Any) -> Any:
            return function.get_call_type(context, (kind, *args), keywords).as_method()

    return _Method(Template, kind)


def _field_pointer(builder: Any, struct: Any, word: int, element: Any) -> Any:
    return builder.bitcast(builder.gep(struct, [cgutils.intp_t(8 * word)], inbounds=True), element.as_pointer())


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, kind: Any, struct: Any, name: str) -> Any:
    cls = _CLASSES[kind.owner]
    if name not in kind.fields:
        constant = getattr(cls, name)
        return context.get_constant(types.unliteral(_constant_type(constant)), constant)
    field, offset = kind.fields[name], kind.offsets[name]

    def load(word: int, element: Any) -> Any:
        value = builder.load(_field_pointer(builder, struct, offset + word, element))
        if cls._frozen or not cls._casts[name]:  # It cannot change during a call, so it may leave any loop.
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if field == types.boolean:
        return builder.trunc(load(0, cgutils.intp_t), ir.IntType(1))
    if not isinstance(field, types.Array):
        return load(0, context.get_value_type(field))
    array = context.make_array(field)(context, builder)
    itemsize = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(field.dtype)))
    shape = [load(1 + axis, cgutils.intp_t) for axis in range(field.ndim)]
    strides = list(itertools.accumulate(shape[:0:-1], builder.mul, initial=itemsize))[::-1]
    populate_array(array, load(0, array.data.type), shape, strides, itemsize, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    kind, given = signature.args
    cls = _CLASSES[kind.owner]
    if cls._frozen or not cls._casts.get(name):
        raise TypeError(f"compiled code cannot replace {cls.__name__}.{name}")
    stored = types.float64 if kind.fields[name] == types.float64 else types.int64
    value = context.cast(builder, args[1], given, stored)
    builder.store(value, _field_pointer(builder, args[0], kind.offsets[name], value.type))
