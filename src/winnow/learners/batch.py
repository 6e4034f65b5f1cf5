"""What a learner is handed: numbered features, numbered classes, and room for its answers."""

from typing import Any, NamedTuple

import numpy as np

from winnow._jit import Array, Struct, prefetch
from winnow.learners.arrays import padded

_NO_SLOTS = np.zeros(0, np.uint32)
_AHEAD = 512  # Values.


class Space(NamedTuple):
    """What the instances of a stream look like."""

    #: (n,) for rows of a fixed width, (m, n) for matrices, and () where new features may appear at any row.
    shape: tuple[int, ...] = ()
    complex: bool = False

    def dimension(self, n_features: int) -> int:
        """The n that a start or a tuning should use."""
        return self.shape[-1] if self.shape else n_features


class Rows(Struct):
    """Rows of float64, dense or sparse. Row t is `values[starts[t]:starts[t + 1]]`.

    If sparse, the same stretch of `slots` says which features those are: each at most once, in any order, and all
    below `width`. If dense, they are features 0 to `width` − 1.
    """

    values: Array
    slots: Array  # uint32
    starts: Array  # int64, not necessarily from 0
    width: int
    dense: bool = False

    @classmethod
    def from_dense(cls, X: Array) -> "Rows":
        count, width = X.shape
        values = np.ascontiguousarray(X, np.float64).reshape(-1)
        return cls(values, _NO_SLOTS, np.arange(count + 1) * width, width, True)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: slice) -> "Rows":
        first, last, _ = rows.indices(len(self))
        return Rows(self.values, self.slots, self.starts[first : max(first, last) + 1], self.width, self.dense)

    def row(self, t: int) -> tuple[Array, Array]:
        """The slots (none if dense) and the values of row t."""
        start, end = self.starts[t], self.starts[t + 1]
        return self.slots[start:end], self.values[start:end]

    def prefetch(self, t: int) -> None:
        """Start to fetch as many values as row t has, from a little further on."""
        ahead = max(_AHEAD, self.starts[t + 1] - self.starts[t])
        for k in range(self.starts[t] + ahead, self.starts[t + 1] + ahead, 8):
            prefetch(self.values, k)
            if not self.dense:
                prefetch(self.slots, k)

    def stored(self) -> Array:
        """The values of all these rows."""
        return self.values[self.starts[0] : self.starts[-1]]

    def row_of(self, position: int) -> int:
        """The row that holds `stored()[position]`."""
        return int(np.searchsorted(self.starts, self.starts[0] + position, "right")) - 1

    def to_dense(self, width: int | None = None) -> Array:
        """A (rows, width) array, which is a view if the rows are dense already."""
        width = self.width if width is None else width
        if self.dense:
            return padded(self.stored().reshape(len(self), self.width), len(self), width)
        X = np.zeros((len(self), width))
        rows = np.arange(len(self)).repeat(self.starts[1:] - self.starts[:-1])
        X[rows, self.slots[self.starts[0] : self.starts[-1]]] = self.stored()
        return X

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        if self.dense:
            return csr_array(self.to_dense())
        slots = self.slots[self.starts[0] : self.starts[-1]].astype(np.int32)
        return csr_array((self.stored().copy(), slots, self.starts - self.starts[0]), (len(self), self.width))


#: `Rows`, or an array of matrices (T, m, n) or of complex rows (T, n), in double precision.
Instances = Any


class Batch(Struct):
    """Consecutive examples. Every value is finite, unless the recipe `keeps_missing`."""

    X: Instances
    y: Array  # The target or the number of the class. NaN means predict only; a learner without labels sees 0.
    weight: Array  # It multiplies the row's loss.
    base: Array  # It is added to the row's activation.
    scores: Array  # (T, outputs), filled by the learner before it learns from the row.

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice) -> "Batch":
        return Batch(self.X[rows], self.y[rows], self.weight[rows], self.base[rows], self.scores[rows])
