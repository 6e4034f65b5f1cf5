"""Portfolios: assets are the experts, and the loss of a period is −ln(w·x)."""

import math
from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, compiled, direct
from winnow.errors import DataError, RowError
from winnow.learners.arrays import lengthened
from winnow.learners.batch import Batch, Instances, Rows
from winnow.learners.experts.charges import Tangent
from winnow.learners.experts.exponential import Exponential
from winnow.learners.experts.panel import ExpertLearner, Round
from winnow.losses import LogLikelihood


@direct
@compiled
def _is_priced(state: Round, X: Rows) -> bool:
    """Whether each row has a positive number for each of the portfolio's assets, and for no other."""
    count, rows, assets = 0, len(X.starts) - 1, len(state.panel.x) or X.width
    values = X.values[X.starts[0] : X.starts[-1]]
    for i in range(len(values)):
        count += values[i] > 0
    return rows == 0 or (0 < X.width <= assets and count == assets * rows)


@direct
@compiled
def _invest(state: Round, batch: Batch, learn: bool, log_wealth: float) -> float:
    for t in range(len(batch.y)):
        state.play(batch, t, 1.0, 0.0, learn)
        log_wealth += math.log(batch.scores[t, 0]) if learn else 0.0
    return log_wealth


class PortfolioLearner(ExpertLearner):
    """EG on the log-likelihood of one count a row. The scores are the growth, then the weights that were held."""

    saved: ClassVar[tuple[str, ...]] = ("round", "log_wealth", "last_prices")

    def __init__(self, rate: float | None, prices: bool) -> None:
        super().__init__(Exponential.start(rate), Tangent(LogLikelihood()), open_ended=False, trace_weights=True)
        self.prices, self.log_wealth, self.last_prices = prices, 0.0, np.zeros(0)

    def grow(self, width: int, classes: int) -> None:
        super().grow(width, classes)
        self.last_prices = lengthened(self.last_prices, width)

    def check(self, X: Instances, y: Array) -> None:
        if _is_priced(self.round, X):
            return
        if 0 < self.width < X.width:
            raise RowError(0, f"the portfolio has {self.width} assets, and cannot take on new ones")
        if not X.width:
            raise RowError(0, "there are no assets")
        values = X.to_dense(max(X.width, self.width))
        row, asset = np.argwhere(~(values > 0))[0]
        value = values[row, asset]
        what = "price" if self.prices else "price relative (1.02 for a gain of 2%)"
        zero = "zero" if X.dense else "zero, or absent from a sparse row"
        found = f"{value:g}" if value < 0 else "missing (NaN)" if math.isnan(value) else zero
        lead = "Negative values in data: " if value < 0 else ""
        raise RowError(row, f"{lead}every asset needs a positive {what}, but that of asset {asset} is {found}")

    def run(self, batch: Batch, learn: bool) -> None:
        if self.prices and len(batch):
            prices = batch.X.to_dense()
            last = self.last_prices if self.last_prices.any() else prices[0]
            batch = batch.replace(X=Rows.from_dense(prices / (np.vstack([last, prices[:-1]]) if learn else last)))
            if learn:
                self.last_prices = prices[-1].copy()
        self.log_wealth = _invest(self.round, batch, learn, float(self.log_wealth))

    def predictions(self, scores: Array) -> Array:
        return scores[:, 1:]

    def losses(self, scores: Array, y: Array) -> Array:
        return -np.log(scores[:, 0])

    def wealth(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_wealth))

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"wealth": self.wealth()}


def best_constant_rebalanced(relatives: Any) -> tuple[Array, float]:
    """The fixed weights that would have earned most on these price relatives, and the wealth that they make of 1."""
    from scipy.optimize import minimize

    X = np.asarray(relatives, float)
    if X.ndim != 2 or not X.size or not ((X > 0) & np.isfinite(X)).all():
        raise DataError("Price relatives must be positive and finite, with a row a period and a column an asset.")
    periods, assets = X.shape

    def objective(w: Array) -> tuple[float, Array]:
        # Σw − mean ln(w·x) is least on the simplex, so only the bounds are left as constraints.
        growth = np.maximum(X @ w, 1e-300)
        return w.sum() - np.log(growth).mean(), 1 - (1 / growth) @ X / periods

    options = {"ftol": 0.0, "gtol": 1e-12, "maxcor": 30}
    w = minimize(objective, np.full(assets, 1 / assets), jac=True, bounds=[(0, None)] * assets, options=options).x
    w /= w.sum()
    return w, float(np.exp(np.log(X @ w).sum()))
