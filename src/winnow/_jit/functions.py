"""Decorators for compiled code."""

import collections
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from winnow._jit.cache import DiskCache

F = TypeVar("F", bound=Callable[..., Any])

# Fused multiply-adds are the only liberty taken with floats, so NaN and infinity keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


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


def bind(loop: Any, *arguments: Any) -> Callable[..., Any]:
    """The entry point of `loop` for arguments of these types, which skips dispatch. It checks nothing."""
    return loop if numba.config.DISABLE_JIT else loop.compile(tuple(map(numba.typeof, arguments)))


def direct(loop: Any) -> Any:
    """Spare a loop most of the cost of a call. It takes two structs, and then arguments whose types never vary."""
    entries: dict[str, dict[str, Callable[..., Any]]] = collections.defaultdict(dict)

    @functools.wraps(getattr(loop, "py_func", loop))
    def call(first: Any, second: Any, *rest: Any) -> Any:
        if (entry := entries[first._type_name].get(second._type_name)) is None:
            entry = entries[first._type_name][second._type_name] = bind(loop, first, second, *rest)
        return entry(first._address, second._address, *rest)

    if numba.config.DISABLE_JIT:
        return functools.wraps(loop)(lambda *arguments: loop(*arguments))
    return call
