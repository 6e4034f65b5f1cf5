"""The checks that every number passes before any state changes."""

import numpy as np

from winnow._jit import Array, compiled
from winnow.errors import RowError
from winnow.learners.batch import Instances, Rows


@compiled
def _all_finite(values: Array) -> bool:
    bad = False
    for i in range(len(values)):
        bad |= not abs(values[i]) < np.inf
    return not bad


@compiled
def _zero_missing(values: Array, zeroed: Array) -> int:
    """Gives the count of NaNs, or −1 if there is infinity."""
    missing = infinite = 0
    for i in range(len(values)):
        value = values[i]
        zeroed[i] = value if value == value else 0.0
        missing, infinite = missing + (value != value), infinite + (abs(value) == np.inf)
    return -1 if infinite else missing


def screen(X: Instances, keep_missing: bool) -> tuple[Instances, int]:
    """Refuse infinity, and count the missing values. Unless they are to be kept, a copy of X has them as zeros."""
    if not isinstance(X, Rows):
        if not _all_finite(X.reshape(-1).view(np.float64)):
            raise RowError(int(np.isfinite(X).reshape(len(X), -1).all(axis=1).argmin()), "an entry is NaN or infinity")
        return X, 0
    values = X.stored()
    if _all_finite(values):
        return X, 0
    zeroed = np.empty(len(values))
    if (missing := _zero_missing(values, zeroed)) < 0:
        raise RowError(X.row_of(int(np.isinf(values).argmax())), "a value is infinity")
    if not keep_missing:
        X = X.replace(values=zeroed, slots=X.slots[X.starts[0] : X.starts[-1]], starts=X.starts - X.starts[0])
    return X, missing


def screen_weights(weights: Array) -> Array:
    weights = np.ascontiguousarray(weights, np.float64)
    if not (fine := (weights >= 0) & (weights < np.inf)).all():
        row = int(fine.argmin())
        raise RowError(row, f"the sample weight must be finite and not negative, but is {weights[row]:g}")
    return weights
