"""Weights in a kernel's feature space, as a combination of at most `budget` rows."""

import numpy as np

from winnow._jit import Array, Struct, compiled, dot, scratch
from winnow.learners.arrays import padded, with_outputs


class Expansion(Struct):
    """The `Weights` of `descent.py` for w_c = Σ α_cj·φ(x_j), whose instances are the rows of a Gram matrix.

    The Gram matrix has a column for each stored row, then one for each row of the block.
    """

    alpha: Array  # (outputs, room)
    budget: int = scratch()
    pending: Array = scratch()  # The coefficients of the row in hand, until `settle` finds them a place.
    activations: Array = scratch()
    k: Array = scratch()  # Its kernel with each stored row.
    masses: Array = scratch()
    # Of the block in hand: each stored row's column, k(x, x) for each column, and the number of columns before its own.
    columns: Array = scratch()
    diagonal: Array = scratch()
    before: int = scratch(default=0)
    count: int = scratch(default=0)
    own: int = scratch(default=0)  # The column of the row in hand.

    @classmethod
    def start(cls, budget: int) -> "Expansion":
        none = np.zeros(0)
        return cls(np.zeros((1, 0)), budget, np.zeros(1), np.zeros(1), none, none, np.zeros(0, np.int64), none)

    def prepare(self, count: int, diagonal: Array) -> None:
        """Get ready for a Gram matrix whose columns have this diagonal, and of which `count` are stored rows."""
        room = min(len(diagonal), self.budget)
        if room > self.alpha.shape[1]:
            self.alpha = padded(self.alpha, len(self.alpha), room)
        self.before = self.count = count
        self.columns, self.diagonal, self.k, self.masses = np.arange(room), diagonal, np.empty(room), np.empty(room)

    def look(self, X: Array, t: int) -> None:
        self.settle()
        k, columns, row = self.k, self.columns, X[t]
        for j in range(self.count):
            k[j] = row[columns[j]]
        self.own = self.before + t

    def activation(self, c: int) -> float:
        self.activations[c] = dot(self.k[: self.count], self.alpha[c])
        return self.activations[c]

    def activation_after(self, c: int, s: float) -> float:
        return self.activations[c] - s * self.diagonal[self.own]

    def curvature(self, c: int) -> float:
        return self.diagonal[self.own]

    def move(self, c: int, s: float) -> float:
        self.pending[c] = -s
        return s

    def shrink(self, c: int, ratio: float) -> None:
        for j in range(self.count):
            self.alpha[c, j] *= ratio

    def settle(self) -> None:
        """Store the last row's step. With no room, merge it with the stored row for which w changes least."""
        alpha, pending, size = self.alpha, self.pending, dot(self.pending, self.pending)
        if size > 0 and self.diagonal[self.own] > 0:
            j, old, new, replaces = self.count, 0.0, 1.0, True
            if j < self.budget:
                self.count += 1
            else:
                j, replaces = self.cheapest_merge(size)
                if replaces:
                    old = self.k[j] / self.diagonal[self.own]
                else:
                    old, new = 1.0, self.k[j] / self.diagonal[self.columns[j]]
            for c in range(len(pending)):
                alpha[c, j] = old * alpha[c, j] + new * pending[c]
            if replaces:
                self.columns[j] = self.own
        for c in range(len(pending)):
            pending[c] = 0.0

    def cheapest_merge(self, size: float) -> tuple[int, bool]:
        """Of two rows, the lighter term is projected onto the other. That loses its squared norm times sin²(angle)."""
        masses, own = self.masses[: self.count], self.diagonal[self.own]
        for j in range(len(masses)):
            masses[j] = 0.0
        for c in range(len(self.alpha)):
            alpha = self.alpha[c]
            for j in range(len(masses)):
                masses[j] += alpha[j] * alpha[j]
        best, least = 0, np.inf
        for j in range(len(masses)):
            other = self.diagonal[self.columns[j]]
            cost = min(size * own, masses[j] * other) * (1 - self.k[j] * self.k[j] / (own * other))
            if cost < least:
                best, least = j, cost
        return best, masses[best] * self.diagonal[self.columns[best]] < size * own

    def grow(self, width: int, outputs: int) -> None:
        for name in ("alpha", "pending", "activations"):
            setattr(self, name, with_outputs(getattr(self, name), outputs))

    def coefficients(self) -> Array:
        return self.alpha[:, : self.count]


@compiled
def settle(expansion: Expansion) -> None:
    expansion.settle()
