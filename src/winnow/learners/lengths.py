"""The Euclidean lengths of rows, however large or small their values."""

import math

import numpy as np

from winnow._jit import Array, add, compiled, dot, inlined
from winnow.geometry.base import largest_magnitude
from winnow.learners.batch import Instances, Rows

OVERFLOWS = "its length overflows floating point. Scale the rows"


@inlined
def is_moderate(length: float) -> bool:
    """Whether the plain sum of squares gives it."""
    return 1e-140 < length < 1e140


def row_lengths(X: Instances) -> Array:
    """X is `Rows`, or an array of real or complex rows."""
    lengths = np.empty(len(X))
    if isinstance(X, Rows):
        _lengths(X.values, X.starts, lengths)
    else:
        floats = np.ascontiguousarray(X).view(float)
        _lengths(floats.reshape(-1), np.arange(len(X) + 1) * floats.shape[1], lengths)
    return lengths


@compiled
def _lengths(values: Array, starts: Array, lengths: Array) -> None:
    for t in range(len(lengths)):
        x = values[starts[t] : starts[t + 1]]
        lengths[t] = math.sqrt(dot(x, x))
        if not is_moderate(lengths[t]):
            peak, total = max(largest_magnitude(x), 5e-324), 0.0
            for value in x:
                total = add(total, (value / peak) ** 2)
            lengths[t] = peak * math.sqrt(total)
