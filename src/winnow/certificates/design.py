"""The instances of a run as a linear map from weights to activations, with the geometry that the weights live in."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from winnow._jit import Array
from winnow.certificates.run import Run
from winnow.errors import DataError, suggest
from winnow.geometry import Geometry


class Comparator(NamedTuple):
    """Fixed weights and an intercept for each output, along the first axis."""

    weights: Array
    intercepts: Array


class Design:
    """Rows and weight vectors. A matrix geometry is the same one on the spectrum, so subclasses say what that is.

    Of `n` features the data may show only the first few. A comparator has no weight on the others.
    """

    def __init__(self, X: Any, geometry: Geometry, n: int) -> None:
        self.X, self.geometry, self.n, self.origin = X, geometry, n, geometry.origin(n)

    def start(self) -> Array:
        """θ₁."""
        return np.full(self.X.shape[1], self.origin)

    def activations(self, w: Array) -> Array:
        return self.X @ w

    def combination(self, coefficients: Array, rows: slice = slice(None)) -> Array:
        """Σ coefficients[t]·x_t over these rows."""
        return coefficients[rows] @ (self.X if rows == slice(None) else self.X[rows])

    def weights(self, theta: Array) -> Array:
        return self.geometry.inverse_link(theta)

    def spectrum(self, w: Array) -> Array:
        return w

    def whole_spectrum(self, w: Array, fill: float) -> Array:
        """The spectrum, with the features that the data never show if they share a normaliser with the others."""
        return np.pad(w, (0, self.n - len(w)), constant_values=fill) if self.geometry.normalized else w

    def extremes(self) -> tuple[float, float]:
        """The least and the greatest entry of any instance's spectrum."""
        return float(self.X.min()), float(self.X.max())

    def radius(self) -> float:
        """The largest Euclidean norm of an instance."""
        return float(np.sqrt(squared_sums(self.X, axis=1).max()))

    def scales(self) -> Any:
        """A typical size for the entries of each column."""
        return np.sqrt(squared_sums(self.X, axis=0) / self.X.shape[0])

    def affordable(self, iterations: int) -> int:
        """How many of these steps a search for a comparator should take."""
        return iterations

    def conjugate(self, theta: Array) -> float:
        return self.geometry.conjugate(self.whole_spectrum(theta, self.origin))

    def contains(self, u: Array) -> bool:
        return self.geometry.contains(self.whole_spectrum(u, 0.0))

    def distance(self, u: Array) -> float:
        """Δ(u, w₁)."""
        spectrum = self.whole_spectrum(u, 0.0)
        return self.geometry.divergence(spectrum, self.geometry.inverse_link(np.full(len(spectrum), self.origin)))

    def scores(self, comparator: Comparator) -> Array:
        """The comparator's activations, as (rows, outputs)."""
        return np.stack([self.activations(u) for u in comparator.weights], axis=1) + comparator.intercepts

    def read(self, given: Any, run: Run, outputs: int, bias: float) -> Comparator:
        """A user's comparator: weights like `coef_`, a pair of these and intercepts, or a fitted linear model."""
        if hasattr(given, "coef_"):
            given = given.coef_, getattr(given, "intercept_", 0.0)
        paired = isinstance(given, tuple) and len(given) == 2 and not np.isscalar(given[0])
        weights, intercepts = given if paired else (given, 0.0)
        if isinstance(weights, Mapping):
            weights = _by_name(weights, run.model.features.names(range(run.width)), outputs)
        weights, shape = np.asarray(weights), (outputs, *self.start().shape)
        if bias and not paired and len(shape) == 2 and weights.shape[-1:] == (shape[1] + 1,):
            weights, intercepts = weights[..., :-1], weights[..., -1]
        if weights.shape not in (shape, shape[outputs == 1 :]) or np.size(intercepts) not in (1, outputs):
            raise DataError(f"The comparator should have shape {shape[outputs == 1 :]}, not {weights.shape}.")
        if weights.dtype.kind not in "biufc" or not (np.isfinite(weights).all() and np.isfinite(intercepts).all()):
            raise DataError("The comparator must hold finite numbers.")
        order = np.argsort(run.model.classes.ordered()[1]) if outputs > 1 else [0]
        return Comparator(1.0 * weights.reshape(shape)[order], (np.zeros(outputs) + intercepts)[order])

    def shown(self, comparator: Comparator, run: Run, bias: float) -> Any:
        """The form that `read` takes."""
        order = run.model.classes.ordered()[1] if len(comparator.weights) > 1 else 0
        return (comparator.weights[order], comparator.intercepts[order]) if bias else comparator.weights[order]


def inner(a: Array, b: Array) -> float:
    """The dot product of two vectors, or of two matrices."""
    return float(np.vdot(a, b).real)


def squared_sums(X: Any, axis: int) -> Array:
    """The sums of squares along an axis of a dense or sparse table."""
    if isinstance(X, np.ndarray):
        return np.einsum("ij,ij->" + "ji"[axis], X, X.conj() if np.iscomplexobj(X) else X).real
    return X.power(2).sum(axis)


def _by_name(weights: Mapping[str, Any], names: list[str], outputs: int) -> Array:
    if unknown := weights.keys() - names:
        name = min(map(str, unknown))
        raise DataError(f"The comparator names {name!r}, which is not a feature. {suggest(name, names)}")
    return np.array([weights.get(name, 0.0) + np.zeros(outputs) for name in names]).T
