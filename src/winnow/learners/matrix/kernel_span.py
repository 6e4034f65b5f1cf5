"""The `Span` in a kernel's feature space, where a basis can only be a combination of stored rows."""

import math
from typing import Any

import numpy as np
from scipy import linalg, sparse

from winnow._jit import Array
from winnow.errors import ModelFileError
from winnow.learners.arrays import padded
from winnow.learners.base import State
from winnow.learners.batch import Instances, Rows
from winnow.learners.kernels import Kernel

# Added to the diagonal of the Gram matrix, so that rounding cannot make it indefinite. Scores move by about as much.
_JITTER = 1e-12


class KernelSpan:
    """The stored `points`, the Cholesky factor L of their unit vectors' Gram matrix, and a rotation V.

    The coordinates of x are Vᵀ·L⁻¹·k(points, x). Solving with L is stable where multiplying by its inverse is not.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.width = kernel, 0
        self.points: Any = np.zeros((0, 0))
        self.point_lengths, self.L, self.V = np.zeros(0), np.zeros((0, 0)), np.zeros((0, 0))

    @property
    def rank(self) -> int:
        return len(self.L)

    height = rank

    def grow(self, width: int) -> None:
        if width > self.width:
            self.width, self.points = width, sparse.csr_array(self.points)
            self.points.resize((self.rank, width))

    def entries(self, X: Instances, rank: int, width: int) -> int:
        row = 2 * int(np.diff(X.starts).max(initial=0)) if isinstance(X, Rows) else width
        return rank * (2 * row + 3 * rank)

    def _rows(self, X: Instances) -> Any:
        """X as the kernel takes it, with the points in the same format."""
        if isinstance(X, Rows):
            self.points = self.points if sparse.issparse(self.points) else sparse.csr_array(self.points)
            return X.replace(width=self.width).to_scipy()
        self.points = self.points.toarray() if sparse.issparse(self.points) else self.points
        return padded(X, len(X), self.width)

    def lengths(self, X: Instances) -> Array:
        with np.errstate(all="ignore"):  # A row that overflows is refused by its number.
            return np.sqrt(np.maximum(self.kernel.diagonal(self._rows(X)), 0.0))

    def coordinates(self, X: Instances) -> Array:
        if not self.rank:
            return np.zeros((len(X), 0))
        rows = self._rows(X)
        gram = self.kernel(rows, self.points) / self.point_lengths
        return linalg.solve_triangular(self.L, gram.T, lower=True, check_finite=False).T @ self.V

    def along(self, X: Instances, V: Array) -> Array:
        return self.coordinates(X) @ V

    def extend(self, X: Instances, Z: Array, lengths: Array) -> Array | None:
        rows, unrotated = self._rows(X), self.V @ Z[0]
        outside = 1 - Z[0] @ Z[0]
        if outside < 1e-8:
            # The jitter puts even a combination of the points outside their span, by a known amount.
            combination = linalg.solve_triangular(self.L, unrotated, lower=True, trans="T", check_finite=False)
            if outside - _JITTER * combination @ combination < 1e-14:
                return None
        norm = math.sqrt(outside + _JITTER)
        column = (self.kernel(rows, rows[:1])[:, 0] / (lengths * lengths[0]) - Z @ Z[0]) / norm
        stack: Any = sparse.vstack if sparse.issparse(rows) else np.vstack
        self.points, self.point_lengths = stack([self.points, rows[:1]]), np.append(self.point_lengths, lengths[0])
        self.L, self.V = np.pad(self.L, (0, 1)), np.pad(self.V, (0, 1))
        self.L[-1, :-1], self.L[-1, -1], self.V[-1, -1], column[0] = unrotated, norm, 1.0, norm
        return column

    def rotate(self, V: Array) -> None:
        self.V = self.V @ V

    def reduce(self, importance: Array, rank: int) -> Array:
        Z = self.L @ self.V
        kept = linalg.qr((Z * importance).T, mode="r", pivoting=True)[1][:rank]
        basis, R = np.linalg.qr(Z[kept].T)
        self.points, self.point_lengths = self.points[kept], self.point_lengths[kept]
        self.L, self.V = R.T.copy(), np.eye(rank)
        return basis

    def directions(self, V: Array, width: int) -> Array:
        raise AttributeError("With a kernel the weights are in its feature space. Use transform to see along them.")

    def state(self) -> State:
        points = sparse.csr_array(self.points)
        stored = {"values": points.data, "slots": points.indices, "starts": points.indptr}
        return {**stored, "lengths": self.point_lengths, "L": self.L, "V": self.V}

    def restore(self, state: State) -> None:
        self.point_lengths, self.L, self.V = (np.array(state[name], float) for name in ("lengths", "L", "V"))
        if not self.L.shape == self.V.shape == self.point_lengths.shape * 2:
            raise ModelFileError("The saved basis does not fit the learner.")
        self.points = sparse.csr_array(
            (state["values"], state["slots"], state["starts"]), (self.rank, self.width), copy=True
        )
        self.points.check_format()
