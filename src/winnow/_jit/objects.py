"""Python's own dicts, read in place by a loop that holds the interpreter's lock (`nogil=False`).

References are borrowed. Nothing here runs Python code, so nothing can free them, as long as the loop looks up only
keys of built-in types.
"""

import itertools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import NativeValue, models, register_model, unbox

from winnow._jit.functions import OBJECT, natively

register_model(type(OBJECT))(models.OpaqueModel)
unbox(type(OBJECT))(lambda kind, value, context: NativeValue(value))

_NOTHING = object()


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


def _type_of(api: Any, builder: Any, value: Any) -> Any:
    """It is the last word of an object's header."""
    return builder.load(
        builder.gep(builder.bitcast(value, api.pyobjptr), [cgutils.intp_t(object.__basicsize__ // 8 - 1)])
    )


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
    result = cgutils.alloca_once_value(builder, api.float_as_double(value))
    may_have_failed = builder.fcmp_ordered("==", builder.load(result), api.double(-1))
    with builder.if_then(may_have_failed), builder.if_then(cgutils.is_not_null(builder, api.err_occurred())):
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
