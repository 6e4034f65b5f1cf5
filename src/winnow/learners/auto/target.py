"""The units in which the lanes see a regression target."""

import math

from winnow._jit import Struct
from winnow.learners.auto.columns import Columns


class Target(Struct):
    """The lanes learn (y − origin)/unit. They are linear in it, so the unit matters only to single precision."""

    column: Columns
    origin: float = 0.0
    unit: float = 0.0  # 0 while the target has been constant, and for a classifier.
    #: The variance of the mixture's recent errors, in the lanes' units.
    noise: float = 1.0

    def level(self) -> float:
        """The typical target."""
        return (self.column.centre[0] - self.origin) / self.unit if self.unit else 0.0

    def scaled(self, y: float) -> float:
        """y for the lanes, and no farther from the targets before it than a column's value may be."""
        column = self.column
        reach = column.farthest / column.inverse[0] if column.inverse[0] else math.inf
        return (min(max(y, column.centre[0] - reach), column.centre[0] + reach) - self.origin) / self.unit

    def misfit(self) -> float:
        """The factor by which the unit has become too large, or 1 if it will do."""
        factor = self.unit * self.column.inverse[0]
        return 1.0 if factor == 0 or 1e-4 < factor < 1e4 else factor

    def observe(self, y: float, first: bool) -> bool:
        """Returns whether the level moved."""
        if first:
            self.origin = y
        if self.unit == 0 and abs(y - self.origin) > 1e-150:
            self.unit = abs(y - self.origin)
        self.column.values[0] = y
        return self.column.observe(0, False)[0]

    def observe_error(self, error: float, share: float) -> None:
        spread = 1 / (self.column.inverse[0] * self.unit)
        self.noise = max(self.noise + (error * error - self.noise) * min(share, 0.5), 1e-12 * spread * spread)
