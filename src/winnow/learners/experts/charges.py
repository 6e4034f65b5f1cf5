"""What an expert is charged for a forecast."""

from typing import Any, ClassVar

from winnow._jit import Part
from winnow.losses import Loss


class Pinball(Loss):
    """`under` for each unit that a forecast falls short, and `over` for each that it overshoots.

    It is least at the quantile under/(under + over). With both 1 it is the absolute loss.
    """

    under: float = 1.0
    over: float = 1.0

    def value(self, a: Any, y: Any) -> Any:
        return self.gradient(a, y) * (a - y)

    def gradient(self, a: Any, y: Any) -> Any:
        return self.over * (a > y) - self.under * (a < y)


class Disagreement(Loss):
    """1 for a wrong vote."""

    counts_mistakes: ClassVar[bool] = True

    def value(self, a: Any, y: Any) -> Any:
        return 1.0 * (a != y) + 0.0 * y  # A missing label has no loss.


class OwnLoss(Part):
    """Each expert pays its own loss, so the blend competes with the best expert."""

    loss: Loss

    def of(self, forecast: float, blend: float, y: float) -> float:
        return self.loss.value(forecast, y)


class Tangent(OwnLoss):
    """The gradient trick: experts pay the loss's tangent at the blend, which then competes with every fixed mixture."""

    def of(self, forecast: float, blend: float, y: float) -> float:
        return self.loss.gradient(blend, y) * (forecast - blend)
