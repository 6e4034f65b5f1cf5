"""The stored rows, followed by those of the block in hand: as they were given, and as the kernel sees them."""

from typing import Any

import numpy as np

from winnow._jit import Array, Struct, compiled, direct
from winnow.learners.arrays import padded
from winnow.learners.batch import Rows
from winnow.learners.kernel.expansion import Expansion
from winnow.learners.kernel.metric import as_sparse, rescaled


class DensePool(Struct):
    """The kernel sees (row − `centre`)·`factors`. The arrays have room to spare."""

    rows: Array
    scaled: Array
    centre: Array
    factors: Array

    @classmethod
    def of(cls, rows: Any, centre: Array, factors: Array) -> "DensePool":
        rows = padded(np.array(rows) if isinstance(rows, np.ndarray) else rows.toarray(), rows.shape[0], len(centre))
        return cls(rows, rescaled(rows, centre, factors), centre, factors)

    def admit(self, X: Rows, count: int, room: int) -> None:
        """Put the block after the first `count` rows."""
        if room > len(self.rows):
            self.rows, self.scaled = (padded(rows, room, len(self.centre)) for rows in (self.rows, self.scaled))
        _admit(self, X, count)

    def keep(self, expansion: Expansion) -> None:
        """Move each row that is now stored to its place."""
        _keep(self, expansion)


@direct
@compiled
def _admit(pool: DensePool, X: Rows, count: int) -> None:
    for t in range(len(X.starts) - 1):
        row, scaled, (slots, values) = pool.rows[count + t], pool.scaled[count + t], X.row(t)
        for j in range(len(row)):
            row[j] = 0.0
        for k in range(len(values)):
            row[k if X.dense else np.int64(slots[k])] = values[k]
        for j in range(len(row)):
            scaled[j] = (row[j] - pool.centre[j]) * pool.factors[j]


@direct
@compiled
def _keep(pool: DensePool, expansion: Expansion) -> None:
    for place in range(expansion.count):
        column = expansion.columns[place]
        for j in range(len(pool.centre) if column != place else 0):
            pool.rows[place, j], pool.scaled[place, j] = pool.rows[column, j], pool.scaled[column, j]


class SparsePool:
    """The same for wide sparse rows, which are not centred."""

    def __init__(self, rows: Any, centre: Array, factors: Array) -> None:
        self.rows, self.centre, self.factors = as_sparse(rows, len(centre)), centre, factors
        self.scaled = rescaled(self.rows, centre, factors)

    def admit(self, X: Rows, count: int, room: int) -> None:
        from scipy.sparse import vstack

        self.rows = vstack([self.rows[:count], as_sparse(X.to_scipy(), len(self.centre))], format="csr")
        self.scaled = rescaled(self.rows, self.centre, self.factors)

    def keep(self, expansion: Expansion) -> None:
        self.rows = self.rows[expansion.columns[: expansion.count]]
