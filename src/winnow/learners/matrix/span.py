"""An orthonormal basis for the rows that have been learned from. Outside it, Θ is still at its start."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, add_multiple, compiled, inlined
from winnow.errors import ModelFileError
from winnow.learners.base import State
from winnow.learners.batch import Instances, Rows
from winnow.learners.lengths import row_lengths
from winnow.limits import require_memory

# A unit vector that is this near to the span lies in it.
_TOLERANCE = 1e-11


def as_block(X: Instances) -> Instances:
    """Dense rows as an array, for BLAS. Sparse rows stay as they are."""
    return X.to_dense() if isinstance(X, Rows) and X.dense else X


def require_budget(size: float) -> None:
    require_memory(size, "The directions learned so far", "Set `budget`, or lower it, to keep only that many.")


def kept_of(budget: float) -> int:
    """How many directions stay when there are too many."""
    return math.ceil(0.75 * budget)


class Span:
    """The basis, as the columns of `Q`. It has entries only for `slots`, the features that those rows have had."""

    def __init__(self, complex: bool = False) -> None:
        self.store: Array = np.zeros((0, 0), np.complex128 if complex else np.float64)
        self.rank = 0
        self.slots = np.zeros(0, np.int64)
        self.places = np.zeros(0, np.int32)  # For each feature, 1 + its place in `slots`, or 0.
        self.in_order = True

    @property
    def Q(self) -> Array:
        return self.store[: len(self.slots), : self.rank]

    @property
    def height(self) -> int:
        """How many numbers make up a direction."""
        return len(self.slots)

    def grow(self, width: int) -> None:
        if width > len(self.places):
            self.places = np.zeros(max(width, 2 * len(self.places)), np.int32)
            self.places[self.slots] = np.arange(1, len(self.slots) + 1)

    def entries(self, X: Instances, rank: int, width: int) -> int:
        """The most numbers that a basis of this rank takes, once it has learned from X."""
        return 3 * rank * (min(len(self.slots) + len(X.stored()), width) if isinstance(X, Rows) else width)

    lengths = staticmethod(row_lengths)

    def coordinates(self, X: Instances) -> Array:
        """The products of the rows with the basis."""
        return self._products(X, self.store[: len(self.slots)], self.rank)

    def along(self, X: Instances, V: Array) -> Array:
        """Their products with the columns of Q·V."""
        return self._products(X, self.Q @ V, V.shape[1]) if len(X) > self.height else self.coordinates(X) @ V.conj()

    def _products(self, X: Instances, store: Array, rank: int) -> Array:
        if isinstance(X, Rows):
            Z = np.zeros((len(X), rank), store.dtype)
            _add_products(X, self.places, store, Z)
            return Z.conj()
        if self.in_order and X.shape[1] >= len(self.slots):
            X = X[:, : len(self.slots)]
        else:
            X = np.where(self.slots < X.shape[1], X.take(self.slots, axis=1, mode="clip"), 0.0)
        return (X.conj() @ store[:, :rank]).conj()

    def extend(self, X: Instances, Z: Array, lengths: Array) -> Array | None:
        """Take in the first row of X, and give every row's new coordinate, or None if the span held it already.

        Z has the coordinates so far, of at least that row. They and the result are of rows divided by their `lengths`.
        """
        slots, values = X.row(0) if isinstance(X, Rows) else (np.arange(X.shape[1]), X[0])
        self._add_slots(slots[self.places[slots] == 0])
        if self.rank == len(self.slots):
            return None
        Q, residual = self.Q, np.zeros(len(self.slots), self.store.dtype)
        residual[self.places[slots] - 1] = values / lengths[0]
        residual -= Q @ Z[0]
        if np.linalg.norm(residual) < 0.9:  # Where the subtraction cancels, a second one restores orthogonality.
            residual -= Q @ (residual.conj() @ Q).conj()
        if (norm := np.linalg.norm(residual)) <= _TOLERANCE:
            return None
        residual /= norm
        self._reserve(len(self.slots), self.rank + 1)
        self.store[: len(residual), self.rank] = residual
        self.rank += 1
        return self._products(X, residual[:, None], 1)[:, 0] / lengths

    def _add_slots(self, slots: Array) -> None:
        if len(slots):
            places = np.arange(len(self.slots), len(self.slots) + len(slots))
            self._reserve(places[-1] + 1, self.rank)
            self.in_order = self.in_order and np.array_equal(slots, places)
            self.places[slots] = places + 1
            self.slots = np.append(self.slots, slots)

    def _reserve(self, slots: int, rank: int) -> None:
        rows, columns = self.store.shape
        if slots > rows or rank > columns:
            rows = rows if slots <= rows else max(slots, min(rows * 3 // 2, len(self.places)))
            store = np.zeros((rows, columns if rank <= columns else rank + rank // 4 + 7), self.store.dtype)
            store[: len(self.slots), : self.rank] = self.Q
            self.store = store

    def rotate(self, V: Array) -> None:
        """Make the columns of Q·V the basis."""
        self.store[: len(self.slots), : V.shape[1]] = self.Q @ V
        self.rank = V.shape[1]

    def reduce(self, importance: Array, rank: int) -> Array:
        """Keep this many dimensions, to hold as much as they can of the important directions. Gives the new basis."""
        V = np.eye(self.rank)[:, np.argsort(-importance, kind="stable")[:rank]]
        self.rotate(V)
        return V

    def directions(self, V: Array, width: int) -> Array:
        """The vectors that have the columns of V for coordinates, as columns."""
        vectors = np.zeros((width, V.shape[1]), self.store.dtype)
        vectors[self.slots] = self.Q @ V
        return vectors

    def assign(self, Q: Array, slots: Any = None) -> None:
        """Start again from this basis."""
        self.store, self.rank = np.array(Q, self.store.dtype, order="C"), Q.shape[1]
        self.slots = np.arange(len(Q)) if slots is None else np.array(slots, np.int64)
        self.in_order = np.array_equal(self.slots, np.arange(len(Q)))
        width, self.places = len(self.places), self.places[:0]
        self.grow(width)

    def state(self) -> State:
        return {"Q": np.ascontiguousarray(self.Q).view(float), "slots": self.slots}

    def restore(self, state: State) -> None:
        Q, slots = np.array(state["Q"], float).view(self.store.dtype), state["slots"]
        if Q.ndim != 2 or slots.shape != Q.shape[:1] or (slots < 0).any():
            raise ModelFileError("The saved basis does not fit the learner.")
        self.assign(Q, slots)


@inlined
def add_products(X: Rows, t: int, places: Array, Q: Array, z: Array) -> None:
    """Add the products of row t with the basis to z."""
    slots, values = X.row(t)
    for k in range(len(values)):
        place = places[k if X.dense else np.int64(slots[k])] - 1
        if place >= 0:
            add_multiple(z, values[k], Q[place], len(z))


@compiled
def _add_products(X: Rows, places: Array, Q: Array, Z: Array) -> None:
    for t in range(len(Z)):
        add_products(X, t, places, Q, Z[t])
