"""Weight matrices in any geometry: W = f⁻¹(Θ), with the inverse link applied to the eigenvalues of Θ."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, compiled, dot, inlined, prefetch
from winnow.errors import ModelFileError
from winnow.geometry import Euclidean, Geometry
from winnow.learners.arrays import with_outputs
from winnow.learners.base import State
from winnow.learners.batch import Instances, Rows
from winnow.learners.linear.weights import within_domain
from winnow.limits import require_memory
from winnow.matrices import adjoint, decompose, dyad, recompose


class MatrixWeights:
    """The `Weights` of `descent.py` for symmetric or Hermitian instances, of which it reads the lower triangles.

    Θ is the only state. It is decomposed when W is next needed, and in the Euclidean geometry, where W is Θ, never.
    """

    def __init__(self, geometry: Geometry, shape: tuple[int, ...], complex: bool = False) -> None:
        self.geometry, self.origin = geometry, geometry.origin(shape[1])
        self.additive = type(geometry) is Euclidean
        #: How `inner` is to read the matrices.
        self.parts = 1 + complex
        self._require(shape, 1)
        self.theta = np.zeros((1, *shape), np.complex128 if complex else np.float64)
        self._reset(range(1))

    def _require(self, shape: tuple[int, ...], outputs: int) -> None:
        # Θ, its eigenvectors and W for each output, and LAPACK's working space.
        size = 8 * max(self.parts, 1) * math.prod(shape) * (3 * outputs + 4)
        require_memory(
            size, f"Weight matrices of {shape[0]:,} × {shape[1]:,}", "Reduce the dimension of the instances."
        )

    def _reset(self, outputs: Any) -> None:
        """Put these outputs at the start."""
        self.W = self.theta if self.additive else np.zeros_like(self.theta)
        self.factors: dict[int, Any] = {}
        self.current: set[int] = set()  # The outputs whose W is up to date.
        for c in outputs:
            np.fill_diagonal(self.theta[c], self.origin)
            self.factors[c] = self._starting_factors()

    def _starting_factors(self) -> Any:
        n = self.theta.shape[-1]
        return np.full(n, self.origin), np.eye(n)

    def _compose(self, c: int) -> Array:
        values, vectors = self.decomposed(c)
        return recompose(self.geometry.inverse_link(values), vectors)

    def decomposed(self, c: int) -> Any:
        """The eigenvalues and eigenvectors of Θ."""
        if c not in self.factors:
            self.factors[c] = decompose(self.theta[c])
        return self.factors[c]

    def spectrum(self, c: int) -> tuple[Array, Array]:
        """The eigenvalues of W, largest first, and its eigenvectors as columns."""
        values, vectors = self.decomposed(c)
        return self.geometry.inverse_link(values)[::-1], vectors[:, ::-1]

    def matrix(self, c: int) -> Array:
        if not self.additive and c not in self.current:
            known = c in self.factors or np.isfinite(self.theta[c]).all()
            self.W[c] = self._compose(c) if known else np.nan
            self.current.add(c)
        return self.W[c]

    def look(self, X: Instances, t: int) -> None:
        x = X[t : t + 1].to_dense(self.theta.shape[-1])[0] if isinstance(X, Rows) else X[t]
        self.x = np.asarray(dyad(x) if x.ndim == 1 else x, self.theta.dtype, order="C")
        self.eigenvalues: Array | None = None

    def activation(self, c: int) -> float:
        return _inner(self.matrix(c).view(float), self.x.view(float), self.parts)

    def activation_after(self, c: int, s: float) -> float:
        if self.additive:
            return self.activation(c) - s * self.curvature(c)
        if not np.isfinite(moved := self.theta[c] - s * self.x).all():
            return -s * math.inf
        values, vectors = decompose(moved)
        along = np.einsum("ij,ij->j", vectors.conj(), self.x @ vectors).real
        return np.nansum(self.geometry.inverse_link(values) * along)  # An infinite weight may be off the instance.

    def curvature(self, c: int) -> float:
        if self.additive:
            return _inner(self.x.view(float), self.x.view(float), self.parts)
        if self.eigenvalues is None:
            self.eigenvalues = np.linalg.eigvalsh(self.x)
        values, vectors = self.decomposed(c)
        if self.geometry.smooth:
            return _curvature(self.geometry, self.eigenvalues, values)
        # The Hessian weighs entry (i, j) of X, in the eigenbasis, by a slope between those at eigenvalues i and j.
        local = np.sum(self.geometry.slope(values) * np.linalg.norm(self.x @ vectors, axis=0) ** 2)
        return max(local, self.geometry.grown_slope() * np.abs(self.eigenvalues).max() ** 2)

    def move(self, c: int, s: float) -> float:
        if (ceiling := self.geometry.ceiling) < math.inf:
            # Seen from the eigenbasis scaled by the room under the ceiling, every direction has a room of 1.
            values, vectors = self.decomposed(c)
            scaled = vectors / np.sqrt(ceiling - values)
            x = np.linalg.eigvalsh(adjoint(scaled) @ self.x @ scaled)
            s = within_domain(self.geometry, np.full(len(x), ceiling - 1), x, s)
        self.theta[c] -= s * self.x
        self.factors.pop(c, None)
        self.current.discard(c)
        return s

    def shrink(self, c: int, ratio: float) -> None:
        self.theta[c] *= ratio
        np.fill_diagonal(self.theta[c], self.theta[c].diagonal() + (1 - ratio) * self.origin)
        self.factors.pop(c, None)
        self.current.discard(c)

    def grow(self, width: int, outputs: int) -> None:
        if outputs > (have := len(self.theta)):
            self._require(self.theta.shape[1:], outputs)
            self.theta = with_outputs(self.theta, outputs)
            self._reset([0, *range(2, outputs)] if have == 1 else range(have, outputs))

    def duals(self) -> Array:
        """Θ, as (outputs, n, n)."""
        return self._whole(self.theta)

    def set_duals(self, theta: Array) -> None:
        self.theta[...] = theta
        self._reset(())

    def coefficients(self) -> Array:
        return self._whole(np.array([self.matrix(c) for c in range(len(self.theta))]))

    def _whole(self, A: Array) -> Array:
        """The matrices that the lower triangles stand for."""
        lower = np.tril(A, -1)
        return lower + adjoint(lower) + A.real * np.eye(A.shape[-1])

    def state(self) -> State:
        return {"theta": self.theta.view(float)}

    def restore(self, state: State) -> None:
        if state["theta"].shape != self.theta.view(float).shape:
            raise ModelFileError("The saved weights do not fit the learner.")
        self.set_duals(np.array(state["theta"], float).view(self.theta.dtype))


@inlined
def inner(W: Array, X: Array, parts: int) -> float:
    """tr(WᵀX), from lower triangles with `parts` floats to an entry, or from whole real matrices if `parts` is 0."""
    total = 0.0
    for i in range(len(W)):
        for j in range(0, (i + 4) * parts, 8):  # The processor's own guesses stop at the gaps between the rows.
            prefetch(X[i], 4 * X.shape[1] + j)
        if parts == 0:
            total += dot(W[i], X[i])
        else:
            total += 2 * dot(W[i, : i * parts], X[i]) + W[i, i * parts] * X[i, i * parts]
    return total


@compiled
def _inner(W: Array, X: Array, parts: int) -> float:
    return inner(W, X, parts)


@compiled
def _curvature(geometry: Geometry, x: Array, theta: Array) -> float:
    return geometry.curvature(x, theta)
