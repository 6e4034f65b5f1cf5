"""State that grows: with new features, and with new classes."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, Struct, address
from winnow.limits import SURELY_FITS, require_memory


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64, spare: float = 0.0) -> Array:
    """Zeros that begin on a cache line, with a `spare` share more behind them for `lengthened` to hand out."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size > SURELY_FITS:
        what = f"A table of {' × '.join(map(str, shape))} numbers"
        require_memory(size, what, "Hash features with `bits`, or use fewer.")
    store = np.zeros(int(size * (1 + spare)) + 64, np.uint8)
    return np.ndarray(shape, dtype, store, -address(store) % 64)


def padded(array: Array, *shape: int) -> Array:
    """`array` with zeros added, up to this shape."""
    if array.shape == shape:
        return array
    larger = aligned_zeros(shape, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def pad_fields(struct: Struct, names: str, length: int) -> None:
    """Add zeros to some vectors of a struct, whose names are set apart by spaces."""
    for name in names.split():
        setattr(struct, name, padded(getattr(struct, name), length))


def lengthened(array: Array, length: int) -> Array:
    """`array` with zeros added along its first axis, at an amortised constant cost for each."""
    if length <= len(array):
        return array
    shape, store = (length, *array.shape[1:]), array.base
    if isinstance(store, np.ndarray) and store.dtype == np.uint8 and store.ndim == 1 and array.size:
        offset = address(array) - address(store)
        if offset == -address(store) % 64 and offset + math.prod(shape) * array.itemsize <= store.size:
            return np.ndarray(shape, array.dtype, store, offset)
    longer = aligned_zeros(shape, array.dtype, spare=1.0 if len(array) else 0.0)
    longer[: len(array)] = array
    return longer


def with_outputs(array: Array, outputs: int, fill: Any = 0.0, axis: int = 0) -> Array:
    """`array` with one entry along `axis` for each output. A lone output, that of two classes, becomes class 1's."""
    have = array.shape[axis]
    if outputs <= have:
        return array
    wider = aligned_zeros((*array.shape[:axis], outputs, *array.shape[axis + 1 :]), array.dtype)
    if np.any(fill):
        wider[...] = fill
    first = int(have == 1)
    wider[(slice(None),) * axis + (slice(first, first + have),)] = array
    return wider
