"""Learning in continuous time, of which the explicit and the implicit step are the two Euler methods."""

from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, SettingError
from winnow.geometry import Geometry, as_geometry
from winnow.losses import Loss, as_loss


def flow(
    X: Any, y: Any, times: Any, geometry: str | Geometry = "euclidean", loss: str | Loss = "square", start: Any = None
) -> Array:
    """The weights at each of `times` along d f(w)/dt = −∇L(w), where L is the total loss of the rows.

    The link f is a barrier that keeps w inside its domain (Warmuth and Jagota 1997). A pass over the rows at a small
    rate η, with either step, follows the flow for a time η. It begins at `start`, or where the learners do.

    >>> flow([[1.0]], [1.0], np.log(2)).round(6)
    array([0.5])
    """
    from scipy.integrate import solve_ivp

    geometry, loss = as_geometry(geometry), as_loss(loss)
    X, y, times = X if hasattr(X, "tocsr") else np.asarray(X, float), np.asarray(y, float), np.asarray(times, float)
    if X.ndim != 2 or y.shape != X.shape[:1] or not (np.isfinite(X.sum()) and np.isfinite(y).all()):
        raise DataError("X must be a table of finite numbers, with a target in y for each row.")
    if loss.coupled or not ((times >= 0) & (times < np.inf)).all():
        raise SettingError("The flow needs a loss of one activation, and finite times from 0.")
    n = X.shape[1]
    if start is not None and not (np.shape(start) == (n,) and geometry.contains(np.asarray(start, float))):
        raise SettingError(f"start must be {n} weights in the domain of {geometry!r}.")
    first = np.full(n, geometry.origin(n)) if start is None else geometry.link(np.asarray(start, float))

    def velocity(_: float, moved: Array) -> Array:
        return -loss.gradient(X @ geometry.inverse_link(first + moved), y) @ X

    with np.errstate(all="ignore"):  # The solver rejects a trial step that overflows.
        path = solve_ivp(velocity, (0, times.max()), np.zeros(n), "DOP853", dense_output=True, rtol=1e-9, atol=1e-11)
    if not path.success:
        raise DataError(f"The flow cannot be followed past time {path.t[-1]:g}.")
    return np.array([geometry.inverse_link(first + path.sol(t)) for t in times.flat]).reshape(*times.shape, n)
