"""Decorators for compiled code."""

import collections
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic, overload, register_jitable

from winnow._jit.cache import DiskCache

F = TypeVar("F", bound=Callable[..., Any])

# Fused multiply-adds are the only liberty taken with floats, so NaN and infinity keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


class ObjectType(types.Type):
    """A Python object, for `objects.py` to read."""


OBJECT = ObjectType("object")


def compiled(function: Any = None, *, allocates: bool = False, nogil: bool = True) -> Any:
    """Compile a loop that Python calls, and cache it on disk.

    A loop works in buffers that it is handed, which spares it all reference counting and much compile time. One that
    makes arrays, or assigns a slice from another, says `allocates=True`.
    """
    if function is None:
        return functools.partial(compiled, allocates=allocates, nogil=nogil)
    dispatcher = numba.njit(nogil=nogil, _nrt=allocates, **OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = DiskCache(function)
    return dispatcher


def shared(function: F) -> F:
    """A function that is plain Python when Python calls it, and compiled when a loop does."""
    return register_jitable(**OPTIONS)(function)


def inlined(function: F) -> F:
    """As `shared`, for a few lines that an inner loop needs in order to vectorise."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def natively(result: Any, emit: Callable[[Any, Any, list[tuple[Any, Any]]], Any]) -> Callable[[F], F]:
    """Have compiled code replace a function by `emit(context, builder, arguments)`, each a type and a value."""

    @intrinsic
    def operation(typing: Any, kinds: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            return emit(context, builder, list(zip(kinds, cgutils.unpack_tuple(builder, packed[0]), strict=True)))

        return result(kinds), build

    def register(function: F) -> F:
        options = {"forceinline": True, **OPTIONS}
        overload(function, strict=False, jit_options=options)(lambda *args: lambda *args: operation(args))
        return function

    return register


def bind(loop: Any, *arguments: Any) -> Callable[..., Any]:
    """The entry point of `loop` for arguments of these types, which skips dispatch. It checks nothing."""
    if numba.config.DISABLE_JIT:
        return loop
    return loop.compile(tuple(OBJECT if type(value) is dict else numba.typeof(value) for value in arguments))


def direct(loop: Any) -> Any:
    """Spare a loop most of the cost of a call. It takes two structs, and then arguments whose types never vary."""
    entries: dict[str, dict[str, Callable[..., Any]]] = collections.defaultdict(dict)

    @functools.wraps(getattr(loop, "py_func", loop))
    def call(*arguments: Any) -> Any:
        try:
            entry = entries[arguments[0]._type_name][arguments[1]._type_name]
        except KeyError:
            entry = entries[arguments[0]._type_name][arguments[1]._type_name] = bind(loop, *arguments)
        return entry(*arguments)

    if numba.config.DISABLE_JIT:
        return functools.wraps(loop)(lambda *arguments: loop(*arguments))
    return call
