"""Centres and scales for the features that are followed as columns, and for the target."""

import math
from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, Struct, scratch, shared

# The fields of a gauge, which follows the mean and the typical deviation of a sequence of values.
_COUNT, _MEAN, _ABSOLUTE, _SQUARED, _REACH, _CHANGES, _LAST = range(7)
_MEMORY = 1e4


@shared
def _spread(gauge: Array) -> float:
    """E[d²]/E|d|, the size of a deviation when there is one. Unlike the standard deviation it suits rare events."""
    return gauge[_SQUARED] / gauge[_ABSOLUTE] if gauge[_ABSOLUTE] > 0 else 0.0


@shared
def _observe(gauge: Array, value: float) -> None:
    """A deviation counts as 8 spreads at most, so an outlier leaves little trace. The limit doubles while it is hit."""
    gauge[_COUNT] += 1
    changed = value != gauge[_LAST]
    gauge[_CHANGES] += changed
    gauge[_LAST] = value
    if gauge[_COUNT] == 1:
        gauge[_MEAN] = value
        return
    deviation, limit = value - gauge[_MEAN], 8 * _spread(gauge) * (1 + gauge[_REACH])
    far = 0 < limit < abs(deviation)
    gauge[_REACH] = 2 * gauge[_REACH] + 1 if far else 0.0
    size = min(limit if far else abs(deviation), 1e150)
    gauge[_MEAN] += math.copysign(size, deviation) / min(gauge[_COUNT], _MEMORY)
    # Once the mean has caught up with a constant stretch, the spread is kept, or it would shrink to a rounding error.
    if size > 1e-150 and (changed or size * gauge[_ABSOLUTE] > 1e-5 * gauge[_SQUARED]):
        keep = 1 - 1 / min(gauge[_COUNT], _MEMORY)
        gauge[_ABSOLUTE] = keep * gauge[_ABSOLUTE] + size
        gauge[_SQUARED] = keep * gauge[_SQUARED] + size * size


class Columns(Struct):
    """Column i is seen as z = (x − centre)/scale. That frame moves only when the column has moved well away from it.

    Absent and missing values arrive as zeros. Where the other values of a column vary freely and lie far from zero, a
    zero stands for no value, and is seen as the centre.
    """

    slots: Array
    centre: Array
    inverse: Array  # 1/scale, or 0 while the column has been constant.
    gaps: Array  # Whether zero means missing.
    gauges: Array  # (columns, 2, fields): of all the values, and of those that are not zero.
    values: Array = scratch()  # The row in hand, and a last place for what is no column.

    #: No value counts as more than this many scales from its centre.
    farthest: ClassVar[float] = 32.0

    @classmethod
    def start(cls, slots: Any, rows: int) -> "Columns":
        """Columns that have been zero for this many rows."""
        n = len(slots)
        gauges = np.zeros((n, 2, 7))
        gauges[:, 0, _COUNT] = rows
        return cls(np.array(slots, np.uint32), np.zeros(n), np.zeros(n), np.zeros(n, bool), gauges, np.zeros(n + 1))

    def joined(self, other: "Columns") -> "Columns":
        arrays = {name: np.concatenate([mine, getattr(other, name)]) for name, mine in self.fields().items()}
        return Columns(**arrays | {"values": arrays["values"][1:]})

    def standardized(self, i: int) -> float:
        missing = self.gaps[i] & (self.values[i] == 0)
        return 0.0 if missing else (self.values[i] - self.centre[i]) * self.inverse[i]

    def observe(self, i: int, may_have_gaps: bool) -> tuple[bool, float, float]:
        """Measure the row's value. Returns whether the frame moved, and if so how: old z = shift + ratio·new z."""
        value, everything, nonzero = self.values[i], self.gauges[i, 0], self.gauges[i, 1]
        _observe(everything, value)
        if value != 0:
            _observe(nonzero, value)
        count = nonzero[_COUNT]
        varies = may_have_gaps and count >= 4 and nonzero[_CHANGES] > 0.8 * count
        self.gaps[i] = varies and abs(nonzero[_MEAN]) > _spread(nonzero) * (2.4 if self.gaps[i] else 2.8 + 20 / count)
        gauge = nonzero if self.gaps[i] else everything
        scale, inverse = _spread(gauge), self.inverse[i]
        shift, ratio = (gauge[_MEAN] - self.centre[i]) * inverse, scale * inverse
        if scale == 0:
            self.centre[i] = gauge[_MEAN]
        if scale == 0 or (0.75 < ratio < 1.33 and abs(shift) < 0.01 + 1 / math.sqrt(min(gauge[_COUNT], 100))):
            return False, 0.0, 1.0
        self.centre[i], self.inverse[i] = gauge[_MEAN], 1 / scale
        return True, shift, ratio
