"""Python's own dicts, read in place by a loop that holds the interpreter's lock (`nogil=False`).

References are borrowed. Nothing here runs Python code, so nothing can free them, as long as the loop looks up only
keys of built-in types.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

from winnow._jit.functions import OBJECT, natively

register_model(type(OBJECT))(models.OpaqueModel)
unbox(type(OBJECT))(lambda kind, value, context: NativeValue(value))

_NOTHING, _BYTES = object(), types.Array(types.uint8, 1, "C")
# The words of an object's header. The last is its type, and a float has its value in the next.
_HEADER = object.__basicsize__ // 8


def _by_api(result: Any, build: Callable[..., Any]) -> Callable[[Any], Any]:
    """`build` takes Numba's wrapper of the C API, the builder and the arguments."""
    return natively(
        result, lambda context, builder, given: build(context.get_python_api(builder), builder, *(v for _, v in given))
    )


def _call(builder: Any, result: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _next_item(api: Any, builder: Any, mapping: Any, position: Any) -> Any:
    cells = [cgutils.alloca_once_value(builder, first) for first in (position, api.pyobj(None), api.pyobj(None))]
    _call(builder, cgutils.int32_t, "PyDict_Next", mapping, *cells)
    return cgutils.make_anonymous_struct(builder, [builder.load(cell) for cell in cells])


@_by_api(types.Tuple([types.intp, OBJECT, OBJECT]), _next_item)
def next_item(mapping: Any, position: int) -> tuple[int, Any, Any]:
    """The next position, from 0 at first, with a key and its value. Past the end they do not exist."""
    key, value = next(itertools.islice(mapping.items(), position, None), (_NOTHING, _NOTHING))
    return position + 1, key, value


@_by_api(OBJECT, lambda api, builder, *both: _call(builder, api.pyobj, "PyDict_GetItemWithError", *both))
def item(mapping: Any, key: Any) -> Any:
    """The value under a key, which may not exist."""
    return mapping.get(key, _NOTHING)


@_by_api(types.boolean, lambda api, builder, value: cgutils.is_not_null(builder, value))
def exists(value: Any) -> bool:
    return value is not _NOTHING


def _word(builder: Any, value: Any, index: int, kind: Any) -> Any:
    return builder.load(builder.gep(builder.bitcast(value, kind.as_pointer()), [cgutils.intp_t(index)]))


def _type_of(api: Any, builder: Any, value: Any) -> Any:
    return _word(builder, value, _HEADER - 1, api.pyobj)


@_by_api(OBJECT, _type_of)
def type_of(value: Any) -> Any:
    return type(value)


def _has_type(name: str) -> Callable[..., Any]:
    return lambda api, builder, value: builder.icmp_unsigned(
        "==", _type_of(api, builder, value), api.get_c_object(name)
    )


@_by_api(types.boolean, _has_type("PyFloat_Type"))
def is_float(value: Any) -> bool:
    return type(value) is float


@_by_api(types.boolean, _has_type("PyUnicode_Type"))
def is_str(value: Any) -> bool:
    return type(value) is str


def _as_float(api: Any, builder: Any, value: Any) -> Any:
    result = cgutils.alloca_once(builder, api.double)
    with builder.if_else(_has_type("PyFloat_Type")(api, builder, value), likely=True) as (exact, other):
        with exact:
            builder.store(_word(builder, value, _HEADER, api.double), result)
        with other:
            builder.store(api.float_as_double(value), result)
            with builder.if_then(cgutils.is_not_null(builder, api.err_occurred())):
                api.err_clear()
                builder.store(api.double(float("nan")), result)
    return builder.load(result)


@_by_api(types.float64, _as_float)
def as_float(number: Any) -> float:
    """NaN if it is too large."""
    try:
        return float(number)
    except OverflowError:
        return float("nan")


def _utf8(context: Any, builder: Any, arguments: Any) -> Any:
    api, size = context.get_python_api(builder), cgutils.alloca_once_value(builder, cgutils.intp_t(-1))
    data = _call(builder, cgutils.voidptr_t, "PyUnicode_AsUTF8AndSize", arguments[0][1], size)
    with builder.if_else(cgutils.is_not_null(builder, data), likely=True) as (fine, failed):
        with fine:
            is_whole = builder.icmp_signed("==", _call(builder, cgutils.intp_t, "strlen", data), builder.load(size))
            builder.store(builder.select(is_whole, builder.load(size), cgutils.intp_t(-1)), size)
        with failed:
            api.err_clear()
    text, one = context.make_array(_BYTES)(context, builder), cgutils.intp_t(1)
    populate_array(text, data, [builder.add(builder.load(size), cgutils.intp_t(8))], [one], one, meminfo=None)
    return cgutils.make_anonymous_struct(builder, [text._getvalue(), builder.load(size)])


@natively(types.Tuple([_BYTES, types.intp]), _utf8)
def utf8(name: str) -> tuple[Any, int]:
    """A string's own bytes and their number, which is −1 if it has a zero or a surrogate.

    Only the first word may be read past their end. It is aligned, and so lies within the string's memory.
    """
    data = name.encode(errors="ignore")
    return np.frombuffer(data + bytes(8), np.uint8), len(data) if data.decode() == name and 0 not in data else -1
