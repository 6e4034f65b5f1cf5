"""The eigenvalues of a weight matrix as it is learned."""

import copy
import itertools
from typing import Any

import numpy as np

from winnow.errors import DataError, SettingError, whole
from winnow.plot.canvas import Axes, axes


def spectrum(model: Any, X: Any, y: Any, ax: Axes = None, *, points: int = 100, output: int = 0) -> Axes:
    """The eigenvalues of `coef_` while a copy of the model learns the rows. The model itself is left as it was.

    Under Matrix Winnow a few rise past the threshold, and the rest are winnowed out. The matrix is decomposed at up to
    `points` rows, evenly on a log scale. With more than two classes, `output` is the place in `classes_` to show.
    """
    X, y = X.tocsr() if hasattr(X, "tocsr") else np.asarray(X), np.asarray(y)
    if y.shape != X.shape[:1] or not y.size:
        raise DataError("The spectrum needs at least one row, and a label in y for each.")
    model, history = copy.deepcopy(model), []
    declared = {"classes": np.unique(y)} if model.task == "classify" and not hasattr(model, "classes_") else {}
    rows = np.unique(np.geomspace(1, len(y), whole("points", points, 2)).round().astype(int))
    for start, stop in itertools.pairwise([0, *rows]):
        model.partial_fit(X[start:stop], y[start:stop], **declared)
        history.append(np.linalg.eigvalsh(_weight_matrix(model, output)))

    ax, values = axes(ax), np.array(history)
    lines = ax.plot(rows, values, color="0.6", linewidth=0.8)
    threshold = -np.ravel(model.intercept_)[output] if hasattr(model, "intercept_") else 0.0
    if threshold > 0:
        ax.axhline(threshold, color="C1", linestyle="--", linewidth=1, label="threshold")
        for line in itertools.compress(lines, values[-1] >= threshold):
            line.set(color="C0", linewidth=2, zorder=3)
    positive = (values > 0).all()
    ax.set(xlabel="rows", ylabel="eigenvalues of W", xscale="log", yscale="log" if positive else "linear")
    return ax


def _weight_matrix(model: Any, output: int) -> Any:
    W = getattr(model, "coef_", np.empty(0))
    stack = W if model.task == "classify" else W[None]
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not np.allclose(stack, stack.conj().swapaxes(1, 2)):
        raise SettingError(f"The spectrum needs a model whose coef_ is a symmetric matrix, which {model!r} is not.")
    if output not in range(len(stack)):
        raise SettingError(f"output must be a whole number from 0 to {len(stack) - 1}, not {output!r}.")
    return stack[output]
