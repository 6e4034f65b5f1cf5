"""The aggregator of forecasts and the portfolio."""

import math
from typing import Any, ClassVar

from winnow.errors import SettingError, choose, positive
from winnow.learners.base import Learner, Recipe, Task
from winnow.learners.batch import Space
from winnow.learners.experts.charges import Disagreement, OwnLoss, Pinball, Tangent
from winnow.learners.experts.default import Stack
from winnow.learners.experts.exponential import Exponential, Majority
from winnow.learners.experts.panel import ExpertLearner, Rule
from winnow.learners.experts.polynomial import Polynomial
from winnow.learners.experts.portfolio import PortfolioLearner
from winnow.losses import Square

RULES = ("auto", "hedge", "weighted_majority", "fixed_share", "adahedge", "ml_poly", "eg")


class Aggregator(Recipe):
    """Blends forecasts of the target, one in each column, with weights that follow how each has done.

    `rule` is one of these, with the regret against the best of n experts over T rounds for losses in [0, 1]:

    - auto: ML-Poly over a steady ML-Poly, a forgetful one and a Kalman filter. It has nothing to tune and no units.
      Its weights sum to 1, and some may be negative. It recovers from outliers, and an expert sleeps while it is a
      thousand times further from the last target than both the target's usual step and the nearest expert.
    - hedge: w ∝ exp(−η·loss so far). Regret is at most (ln n)/η + ηT/8 (Freund and Schapire 1997).
    - eg: Hedge with the gradient trick (Kivinen and Warmuth 1997).
    - fixed_share: Hedge that spreads a share `alpha` of the weight evenly each round, and so follows a best expert
      that changes (Herbster and Warmuth 1998).
    - adahedge: Hedge that tunes its own rate, for any losses (de Rooij, van Erven, Grünwald and Koolen 2014).
    - ml_poly: a rate for each expert (Gaillard, Stoltz and van Erven 2014). Its bound needs the `loss_range`; by
      default the largest regret so far stands in.
    - weighted_majority: for votes. It multiplies a wrong expert's weight by `beta` (Littlestone and Warmuth 1994).

    `learning_rate` is the η of hedge, eg and fixed_share: a constant, in units of 1/loss, or "auto". `loss` is square,
    absolute, or pinball at `quantile`. With `gradient` experts pay the loss's tangent at the blend, which then
    competes with every fixed mixture. By default auto, eg and ml_poly use it.

    An expert sleeps when its forecast is missing or its key is absent from a dict, and new ones may join a stream.
    When all sleep, the prediction is the last target. `trace_weights` puts each row's weights in `trace.details`.
    """

    rule: str = "auto"
    loss: str = "square"
    learning_rate: float | str = "auto"
    gradient: bool | None = None
    quantile: float = 0.5
    alpha: float = 0.01
    beta: float = 0.5
    loss_range: float | None = None
    trace_weights: bool = False

    task: ClassVar[Task] = "regress"
    keeps_missing: ClassVar[bool] = True
    numeric_only: ClassVar[bool] = True

    def start(self, space: Space) -> Learner:
        choose("rule", self.rule, RULES)
        charge = self.charge()
        return ExpertLearner(self._rule(charge), charge, not space.shape, bool(self.trace_weights))

    def charge(self) -> OwnLoss:
        """What the experts pay."""
        name, quantile = choose("loss", self.loss, ("square", "absolute", "pinball")), _share("quantile", self.quantile)
        if quantile != 0.5 and name != "pinball":
            raise SettingError(f"The {name} loss has no quantile. Use loss='pinball'.")
        if self.gradient not in (None, True, False):
            raise SettingError(f"gradient must be True, False or None, not {self.gradient!r}.")
        if self.rule == "weighted_majority":
            return OwnLoss(Disagreement())
        loss = Square() if name == "square" else Pinball() if name == "absolute" else Pinball(quantile, 1 - quantile)
        gradient = self.rule in ("auto", "eg", "ml_poly") if self.gradient is None else self.gradient
        return Tangent(loss) if gradient else OwnLoss(loss)

    def _rule(self, charge: OwnLoss) -> Rule:
        rate = _rate(self.learning_rate)
        if self.rule in ("hedge", "eg"):
            return Exponential.start(rate)
        if self.rule == "fixed_share":
            return Exponential.start(rate, switching=0.0 if self.alpha == 0 else _share("alpha", self.alpha))
        if rate:
            raise SettingError(f"The {self.rule} rule takes no learning_rate. Hedge, eg and fixed_share do.")
        if self.rule == "adahedge":
            return Exponential.start(None, by_gap=True)
        if self.rule == "weighted_majority":
            return Majority(Exponential.start(-math.log(_share("beta", self.beta))))
        if self.rule == "ml_poly":
            return Polynomial.start(0.0 if self.loss_range is None else positive("loss_range", self.loss_range))
        return Stack.start(charge)


class Portfolio(Recipe):
    """Splits wealth among assets, one in each column, by the EG update w ← w·exp(η·x/(w·x)), normalised.

    The rows are price relatives (1.02 for a gain of 2%), or prices with `prices=True`; then the first row is the day
    of purchase. A row's prediction is the weights held during it, which depend on earlier rows only, and its loss is
    minus the logarithm of the growth. Trading costs are ignored. `learning_rate` is a constant or "auto".

    If on every row the least relative is at least r times the greatest, log-wealth trails that of the best constant
    rebalanced portfolio by at most (ln n)/η + ηT/(8r²) (Helmbold, Schapire, Singer and Warmuth 1998).
    """

    learning_rate: float | str = 0.05
    prices: bool = False

    task: ClassVar[Task] = "unsupervised"
    keeps_missing: ClassVar[bool] = True
    numeric_only: ClassVar[bool] = True

    def start(self, space: Space) -> Learner:
        if self.prices not in (True, False):
            raise SettingError(f"prices must be True or False, not {self.prices!r}.")
        return PortfolioLearner(_rate(self.learning_rate), bool(self.prices))


def _rate(value: Any) -> float | None:
    return None if value == "auto" else positive("learning_rate, unless 'auto',", value)


def _share(setting: str, value: Any) -> float:
    if positive(setting, value) >= 1:
        raise SettingError(f"{setting} must be between 0 and 1, not {value!r}.")
    return float(value)
