"""Weights in a kernel's feature space, as a combination of at most `budget` rows."""

import numpy as np

from winnow._jit import Array, Struct, compiled, direct, dot, scratch
from winnow._jit.words import at
from winnow.learners.arrays import aligned_zeros, pad_fields, padded, with_outputs
from winnow.learners.batch import Batch, Rows
from winnow.learners.kernels import Kernel


class Expansion(Struct):
    """The `Weights` of `descent.py` for w_c = Σ α_cj·φ(x_j). It sees the rows of a block through their `products`.

    Those have a column for each stored row, then one for each row of the block.
    """

    kernel: Kernel
    alpha: Array  # (outputs, room)
    budget: int = scratch()
    pending: Array = scratch()  # The coefficients of the row in hand, until `settle` finds them a place.
    activations: Array = scratch()
    k: Array = scratch()  # Its kernel with each stored row.
    masses: Array = scratch()
    # Of the block in hand: each stored row's column, and for each column x·x and k(x, x).
    columns: Array = scratch()
    squares: Array = scratch()
    diagonal: Array = scratch()
    products: Array = scratch()
    learns: bool = scratch(default=False)
    size: float = scratch(default=1.0)  # It divides the kernel.
    before: int = scratch(default=0)  # The number of columns before the block's own.
    count: int = scratch(default=0)
    own: int = scratch(default=0)  # The column of the row in hand.

    @classmethod
    def start(cls, kernel: Kernel, budget: int) -> "Expansion":
        none, columns, one = np.zeros(0), np.zeros(0, np.int64), np.zeros((2, 1))
        return cls(kernel, np.zeros((1, 0)), budget, one[0], one[1], none, none, columns, none, none, np.zeros((0, 0)))

    def reserve(self, rows: int, room: int) -> None:
        """For blocks of so many rows, and so many columns."""
        self.alpha = padded(self.alpha, len(self.alpha), max(min(room, self.budget), self.alpha.shape[1]))
        pad_fields(self, "k masses columns squares diagonal", room)
        self.products = aligned_zeros((rows, room))

    def look(self, X: Rows, t: int) -> None:
        self.settle()
        self.own = own = self.before + t
        kernel, row, squares, square, size = self.kernel, self.products[t], self.squares, self.squares[own], self.size
        for i in range(own if self.learns else self.before):
            row[i] = kernel.of_products(row[i], square, squares[i]) / size
        for j in range(self.count):
            self.k[j] = row[at(self.columns[j])]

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
            other = self.diagonal[at(self.columns[j])]
            cost = min(size * own, masses[j] * other) * (1 - self.k[j] * self.k[j] / (own * other))
            if cost < least:
                best, least = j, cost
        return best, masses[best] * self.diagonal[self.columns[best]] < size * own

    def grow(self, width: int, outputs: int) -> None:
        for name in ("alpha", "pending", "activations"):
            setattr(self, name, with_outputs(getattr(self, name), outputs))

    def coefficients(self) -> Array:
        return self.alpha[:, : self.count]


@direct
@compiled
def begin(expansion: Expansion, block: Batch, learn: bool) -> int:
    """Get ready for a block, whose `squares` are in place. Gives the number of its rows before any that overflows."""
    count, squares, diagonal, size = expansion.count, expansion.squares, expansion.diagonal, expansion.size
    expansion.before, expansion.learns = count, learn
    for j in range(count + len(block.y)):
        expansion.columns[j] = j
    for j in range(0 if learn else count, count + len(block.y)):
        diagonal[at(j)] = expansion.kernel.of_products(squares[at(j)], squares[at(j)], squares[at(j)]) / size
    for t in range(len(block.y)):
        if not abs(diagonal[count + t]) < np.inf:
            return t
    return len(block.y)


@direct
@compiled
def finish(expansion: Expansion, block: Batch) -> int:
    """Store the block's last step. Gives the number of its rows that were there to learn from."""
    expansion.settle()
    for j in range(expansion.count):
        expansion.squares[j] = expansion.squares[at(expansion.columns[j])]
    learned = 0
    for t in range(len(block.y)):
        learned += (block.weight[t] > 0) & (not np.isnan(block.y[t]))
    return learned
