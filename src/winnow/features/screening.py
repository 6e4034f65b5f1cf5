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


def screen(X: Instances, keep_missing: bool) -> tuple[Instances, int]:
    """Refuse infinity, and count the missing values. Unless they are to be kept, a copy of X has them as zeros."""
    if not isinstance(X, Rows):
        if not _all_finite(X.reshape(-1).view(np.float64)):
            raise RowError(int(np.isfinite(X).reshape(len(X), -1).all(axis=1).argmin()), "an entry is NaN or infinity")
        return X, 0
    values = X.stored()
    if _all_finite(values):
        return X, 0
    if (infinite := np.isinf(values)).any():
        raise RowError(X.row_of(int(infinite.argmax())), "a value is infinity")
    missing = np.isnan(values)
    if not keep_missing:
        slots = X.slots[X.starts[0] : X.starts[-1]]
        X = X.replace(values=np.where(missing, 0.0, values), slots=slots, starts=X.starts - X.starts[0])
    return X, int(np.count_nonzero(missing))


def screen_weights(weights: Array) -> Array:
    weights = np.ascontiguousarray(weights, np.float64)
    if not (fine := (weights >= 0) & (weights < np.inf)).all():
        row = int(fine.argmin())
        raise RowError(row, f"the sample weight must be finite and not negative, but is {weights[row]:g}")
    return weights
