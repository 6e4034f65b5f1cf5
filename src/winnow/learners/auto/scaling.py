"""From a row in the user's units to the lanes' instances, whose entries are of about unit size."""

import math

import numpy as np

from winnow._jit import Struct, larger, scratch
from winnow.learners.auto.columns import Columns
from winnow.learners.auto.diagonal import COLUMN, INVERSE_SCALE, DiagonalLanes
from winnow.learners.auto.full import FullLanes
from winnow.learners.batch import Rows

# A sparse feature's scale moves to any size that is so many times larger. A value counts as so many scales at most.
_SPARSE_SLACK, _SPARSE_REACH = 1.25, 4.0
# After the first rows, the columns are measured on one row in so many, and whenever they surprise.
_EARLY_ROWS, _STRIDE, _SURPRISING = 256, 13, 8.0


class Scaled(Struct):
    """The lanes that see features, and the scales that they see them in.

    Columns are centred, so they cost time even where they are zero. All other features are sparse. The second-order
    lanes cover all the columns or none.
    """

    columns: Columns
    diagonal: DiagonalLanes
    full: FullLanes
    rows: int = 0
    #: Of the row in hand: how many of the diagonal lanes' entries come before those that are also second-order,
    tail: int = scratch(default=0)
    #: whether a sparse feature is new or larger than ever, and the largest distance of a column from its centre.
    novel: bool = scratch(default=False)
    surprise: float = scratch(default=0.0)

    def read(self, X: Rows, t: int) -> None:
        count = self.read_sparse(X, t)
        columns, diagonal, full = self.columns, self.diagonal, self.full
        reach, surprise = min(columns.farthest, 1.5 + math.sqrt(self.rows) / 2), 0.0
        for i in range(len(columns.slots)):
            z = columns.standardized(i)
            wakes = (columns.inverse[i] == 0) & (columns.values[i] != columns.centre[i])
            surprise = larger(surprise, _SURPRISING + 1 if wakes else abs(z))
            diagonal.z[np.uint64(count + i)] = min(max(z, -reach), reach)
            diagonal.slots[np.uint64(count + i)] = columns.slots[i] + 1
        for i in range(full.size - 1):
            full.set(i + 1, diagonal.z[np.uint64(count + i)])
        full.set(0, 1.0)
        count += len(columns.slots)
        diagonal.slots[count], diagonal.z[count] = 0, 1.0
        self.surprise, self.tail, diagonal.count = surprise, count + 1 - full.size, count + 1

    def read_sparse(self, X: Rows, t: int) -> int:
        """Scale the row's sparse features, and count them. The values of columns are put aside."""
        diagonal, put_aside, (slots, values) = self.diagonal, self.columns.values, X.row(t)
        count, novel, table, spare = np.uint64(0), False, diagonal.table, np.uint32(len(put_aside) - 1)
        all_columns = X.dense and len(values) == spare == len(table) - 1
        for i in range(spare):
            put_aside[i] = values[self.columns.slots[i]] if all_columns else 0.0
        # There is no branch, since columns and other features come in any order.
        for k in range(0 if all_columns else len(values)):
            row, value = (np.uint32(k) if X.dense else slots[k]) + np.uint32(1), values[k]
            column, z = np.uint32(table[row, 0, COLUMN]), value * table[row, 0, INVERSE_SCALE]
            put_aside[min(np.uint32(column - np.uint32(1)), spare)] = value
            diagonal.slots[count], diagonal.z[count] = row, min(max(z, -_SPARSE_REACH), _SPARSE_REACH)
            is_sparse = (value != 0) & (column == 0)
            novel |= is_sparse & ((z == 0) | (abs(z) > _SPARSE_SLACK))
            count += np.uint64(is_sparse)
        self.novel = novel
        return int(count)

    def is_outlier(self) -> bool:
        """Whether the row is so far out that it should move nothing but the scales."""
        return self.surprise > self.columns.farthest and self.rows > _EARLY_ROWS

    def measure_columns(self, resting: bool) -> bool:
        """Let the columns' frames learn from the row. Returns whether any moved."""
        columns, moved = self.columns, False
        routine = self.rows < _EARLY_ROWS or (self.rows % _STRIDE == 0 and not resting)
        for i in range(len(columns.slots) if routine or self.surprise > _SURPRISING else 0):
            if routine or columns.inverse[i] == 0 or abs(columns.standardized(i)) > _SURPRISING:
                changed, shift, ratio = columns.observe(i, True)
                if changed and ratio:
                    self.diagonal.rescale(columns.slots[i] + 1, shift, ratio)
                    if i + 1 < self.full.size:
                        self.full.reframe(i + 1, shift, ratio)
                moved |= changed
        return moved

    def measure_sparse(self, X: Rows, t: int) -> tuple[int, bool]:
        """Let the sparse features' scales learn from the row. Returns how many are new, and whether any other moved."""
        diagonal, table, (slots, values) = self.diagonal, self.diagonal.table, X.row(t)
        entry, new, moved = 0, 0, False
        for k in range(len(values)):
            row, value = 1 + (k if X.dense else int(slots[k])), values[k]
            if value == 0 or table[row, 0, COLUMN]:
                continue
            inverse = table[row, 0, INVERSE_SCALE]
            size = abs(value * inverse)
            if inverse == 0:
                table[row, 0, INVERSE_SCALE] = inverse = min(max(1 / abs(value), 1e-37), 1e37)
                diagonal.z[entry], new = min(max(value * inverse, -1.0), 1.0), new + 1
            elif size > _SPARSE_SLACK:
                table[row, 0, INVERSE_SCALE] = max(inverse / min(size, _SPARSE_REACH), 1e-37)
                diagonal.rescale(row, 0.0, min(size, _SPARSE_REACH))
                moved = True
            entry += 1
        return new, moved
