"""Designs whose instances and weights are matrices."""

from typing import Any

import numpy as np

from winnow import matrices
from winnow._jit import Array
from winnow.certificates.design import Comparator, Design, squared_sums
from winnow.certificates.run import Run
from winnow.geometry import Geometry
from winnow.limits import require_memory


class Symmetric(Design):
    """Symmetric or Hermitian instances (T, n, n), with a geometry on the eigenvalues of the weights."""

    def start(self) -> Array:
        return self.origin * np.eye(self.X.shape[-1], dtype=self.X.dtype)

    def activations(self, w: Array) -> Array:
        return (self.X.reshape(len(self.X), -1) @ w.conj().ravel()).real

    def combination(self, coefficients: Array, rows: slice = slice(None)) -> Array:
        return _hermitian_part(np.tensordot(coefficients[rows], self.X[rows], 1))

    def weights(self, theta: Array) -> Array:
        return matrices.spectral(self.geometry.inverse_link, theta)

    def spectrum(self, w: Array) -> Array:
        return np.linalg.eigvalsh(w)

    def padded(self, w: Array, fill: float) -> Array:
        values = self.spectrum(w)
        values[np.abs(values) < matrices.RANK_TOLERANCE * np.abs(values).max()] = 0.0
        return np.pad(values, (0, self.n - len(values)), constant_values=fill)

    def extremes(self) -> tuple[float, float]:
        values = self.spectrum(self.X)
        return float(values.min()), float(values.max())

    def radius(self) -> float:
        return float(np.sqrt(squared_sums(self.X.reshape(len(self.X), -1), axis=1).max()))

    def scales(self) -> Any:
        return np.array([self.radius()])

    def contains(self, u: Array) -> bool:
        return np.allclose(u, matrices.adjoint(u), atol=1e-9 * np.abs(u).max()) and super().contains(u)

    def read(self, given: Any, run: Run, outputs: int, bias: float) -> Comparator:
        if is_factor(given, self.n):
            given = np.asarray(given).T @ np.conj(given)
        return super().read(given, run, outputs, bias)


class Dyads(Symmetric):
    """Rows x that stand for the instances xxᵀ."""

    def activations(self, w: Array) -> Array:
        return np.einsum("ij,ij->i", self.X.conj() @ w, self.X).real

    def combination(self, coefficients: Array, rows: slice = slice(None)) -> Array:
        return matrices.recompose(coefficients[rows], self.X[rows].T)

    def extremes(self) -> tuple[float, float]:
        return 0.0, self.radius()

    def radius(self) -> float:
        return float(squared_sums(self.X, axis=1).max())


class Subspace(Dyads):
    """Dyads seen only within the span of the orthonormal rows of `basis`, where the comparator lives.

    The comparator is then given and shown as rows B that stand for BᵀB, so nothing has size n × n.
    """

    def __init__(self, X: Any, geometry: Geometry, n: int, basis: Array) -> None:
        lengths = np.sqrt(squared_sums(X, axis=1))
        super().__init__(X @ matrices.adjoint(basis) / np.where(lengths > 0, lengths, 1.0)[:, None], geometry, n)
        self.basis = basis

    def radius(self) -> float:
        return 1.0

    def read(self, given: Any, run: Run, outputs: int, bias: float) -> Comparator:
        factors = np.asarray(given) @ matrices.adjoint(self.basis)
        return Design.read(self, np.swapaxes(factors, -1, -2) @ factors.conj(), run, outputs, bias)

    def shown(self, comparator: Comparator, run: Run, bias: float) -> Any:
        values, directions = matrices.eigendecomposition(super().shown(comparator, run, 0.0))
        return np.sqrt(np.maximum(values, 0))[..., None] * directions @ self.basis


class Rectangular(Symmetric):
    """Instances (T, m, n), with a geometry of signed weights on the singular values."""

    def start(self) -> Array:
        return np.zeros_like(self.X[0])

    def combination(self, coefficients: Array, rows: slice = slice(None)) -> Array:
        return np.tensordot(coefficients[rows], self.X[rows], 1)

    def weights(self, theta: Array) -> Array:
        left, values, right = np.linalg.svd(theta, full_matrices=False)
        return left * self.geometry.inverse_link(values) @ right

    def spectrum(self, w: Array) -> Array:
        return np.linalg.svd(w, compute_uv=False)

    def contains(self, u: Array) -> bool:
        return Design.contains(self, u)

    def distance(self, u: Array) -> float:
        """At most ln(m + n), that of a dyad among the symmetric matrices that these are embedded in."""
        return float(np.log(sum(u.shape)))

    def read(self, given: Any, run: Run, outputs: int, bias: float) -> Comparator:
        return Design.read(self, given, run, outputs, bias)


def design_of(run: Run, geometry: Geometry, n: int) -> Design:
    """The whole design of a run, for vectors or for symmetric matrices."""
    if "matrices" not in run.recipe.accepts or not hasattr(run.learner.descent.weights, "XXX"):
        return Design(run.X, geometry, n)
    return symmetric_design(run.X, geometry, n)


def symmetric_design(X: Any, geometry: Geometry, n: int) -> Design:
    if X.ndim == 3:
        return Symmetric(X, geometry, n)
    size = 8 * X.shape[1] * (X.shape[0] + X.shape[1])
    require_memory(size, "A certificate for these rows", "Use fewer features.")
    return Dyads(matrices.unit(X if isinstance(X, np.ndarray) else X.toarray()), geometry, n)


def is_factor(comparator: Any, n: int) -> bool:
    """Whether it is fewer than n rows B, which stand for BᵀB."""
    return not isinstance(comparator, tuple) and np.ndim(comparator) == 2 and len(comparator) < n


def leading_directions(X: Any, count: int) -> Array:
    """Orthonormal rows that roughly span the leading eigenvectors of the dyads' sum, by subspace iteration."""
    squares = squared_sums(X, axis=1)[:, None]
    columns = np.random.default_rng(0).standard_normal((X.shape[1], count))
    for _ in range(3):
        columns = np.linalg.qr(X.T @ (X.conj() @ columns / np.where(squares > 0, squares, 1.0))).Q
    return columns.T


def _hermitian_part(A: Array) -> Array:
    return (A + matrices.adjoint(A)) / 2
