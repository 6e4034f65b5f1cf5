"""Designs whose instances and weights are matrices."""

from typing import Any

import numpy as np

from winnow import matrices
from winnow._jit import Array
from winnow.certificates.design import Comparator, Design, squared_sums
from winnow.certificates.run import Run
from winnow.geometry import Geometry, L1Ball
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

    def whole_spectrum(self, w: Array, fill: float) -> Array:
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

    def affordable(self, iterations: int) -> int:
        return max(int(iterations * min(128 / min(self.start().shape), 1) ** 2), 15)

    def contains(self, u: Array) -> bool:
        return np.allclose(u, matrices.adjoint(u), atol=1e-9 * np.abs(u).max()) and super().contains(u)

    def read(self, given: Any, run: Run, outputs: int, bias: float) -> Comparator:
        return super().read(_product(np.asarray(given)) if is_factor(given, run.width) else given, run, outputs, bias)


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
    """Dyads seen only within the subspace where the comparator lives, so that nothing has size n × n.

    X holds the coordinates of their unit vectors along the orthonormal rows of `basis`, which a kernel cannot show.
    """

    def __init__(self, X: Array, geometry: Geometry, n: int, basis: Array | None) -> None:
        super().__init__(X, geometry, n)
        self.basis = basis

    def radius(self) -> float:
        return 1.0

    def read(self, given: Any, run: Run, outputs: int, bias: float) -> Comparator:
        return Design.read(self, _product(np.asarray(given) @ matrices.adjoint(self.basis)), run, outputs, bias)

    def shown(self, comparator: Comparator, run: Run, bias: float) -> Any:
        """Rows B that stand for BᵀB, if the comparator has that form."""
        values, directions = matrices.eigendecomposition(super().shown(comparator, run, 0.0))
        if self.basis is None or values.min() < -matrices.RANK_TOLERANCE * values.max():
            return None
        return np.sqrt(np.maximum(values, 0))[..., None] * directions @ self.basis


class Rectangular(Symmetric):
    """Instances with two sides that sum to `n`, and a geometry of signed weights on the singular values."""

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
        """That of a density matrix which stands for u in the symmetric embedding. It is at most ln n."""
        values = self.spectrum(u)
        return self.geometry.divergence(values, 0 * values) + float(np.log(self.n / (2 * len(values))))

    def read(self, given: Any, run: Run, outputs: int, bias: float) -> Comparator:
        return Design.read(self, given, run, outputs, bias)


class Pairs(Rectangular):
    """Rows u of X and v of V that stand for the instances uvᵀ."""

    def __init__(self, X: Array, V: Array, n: int) -> None:
        require_memory(400 * X.shape[1] * V.shape[1], "A certificate for these pairs", "Use fewer features.")
        super().__init__(X, L1Ball(), n)
        self.V = V

    def start(self) -> Array:
        return np.zeros((self.X.shape[1], self.V.shape[1]))

    def activations(self, w: Array) -> Array:
        return np.einsum("ij,ij->i", self.X @ w, self.V)

    def combination(self, coefficients: Array, rows: slice = slice(None)) -> Array:
        return self.X[rows].T * coefficients[rows] @ self.V[rows]

    def extremes(self) -> tuple[float, float]:
        return 0.0, self.radius()

    def radius(self) -> float:
        return float(np.sqrt(squared_sums(self.X, axis=1) * squared_sums(self.V, axis=1)).max())


def symmetric_design(X: Any, geometry: Geometry, n: int) -> Design:
    if X.ndim == 3:
        return Symmetric(X, geometry, n)
    size = 8 * X.shape[1] * (3 * X.shape[0] + 50 * X.shape[1])
    require_memory(size, "A certificate for these rows", "Use fewer features.")
    return Dyads(matrices.unit(X if isinstance(X, np.ndarray) else X.toarray()), geometry, n)


def is_factor(comparator: Any, n: int) -> bool:
    """Whether it is fewer than n rows B, which stand for BᵀB."""
    shape: tuple[int, ...] = () if isinstance(comparator, tuple) else np.shape(comparator)
    return len(shape) >= 2 and shape[-2] < shape[-1] == n


def _product(factor: Array) -> Array:
    return np.swapaxes(factor, -1, -2) @ factor.conj()


def _hermitian_part(A: Array) -> Array:
    return (A + matrices.adjoint(A)) / 2
