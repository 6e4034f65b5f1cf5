"""How a booster moves its distribution d on the examples, given each new hypothesis's margins m.

Both updates are projections in relative entropy, with d ∝ start·exp(−Σ α_q·m_q) for the multipliers α.
"""

import math

import numpy as np

from winnow._jit import Array
from winnow.geometry import Simplex
from winnow.limits import require_memory
from winnow.projections import InfeasibleError, project_intersection


class Corrective:
    """Projects the last distribution onto d·m = 0, where the last hypothesis is no better than chance."""

    #: An edge that is not worth a round.
    useless = 1e-12

    def __init__(self, theta: Array) -> None:
        self.theta, self.d, self.alphas = theta, Simplex().inverse_link(theta), np.zeros(0)

    def add(self, margins: Array, edge: float) -> bool:
        """Take a hypothesis with a positive edge, and say whether another could help."""
        wrong = -margins.min()
        if wrong < 0:  # Its α is infinite. A finite one that outvotes all the others makes the same predictions.
            self.alphas = np.append(self.alphas, 2 * self.alphas.sum() + math.log(len(margins) + 1))
            return False
        error = max(float(self.d @ (margins < 0)), 1e-300)
        alpha = math.log((1 - error) / (error * wrong)) / (1 + wrong)
        self.theta = self.theta - alpha * margins
        self.d, self.alphas = Simplex().inverse_link(self.theta), np.append(self.alphas, alpha)
        return True


class TotallyCorrective(Corrective):
    """Projects the first distribution onto d·m ≤ γ for every hypothesis so far.

    With a `precision`, γ is that much below the least edge so far. Without, it is just above 0: at 0 itself some
    multipliers are infinite as soon as the hypotheses can single out rows of one class.
    """

    useless = 2e-6

    def __init__(self, theta: Array, precision: float | None, rounds: int) -> None:
        require_memory(32 * rounds * len(theta), "The margins", "Lower n_estimators, or use update='corrective'.")
        super().__init__(theta)
        self.start, self.precision, self.least_edge, self.margins = self.d, precision, 1.0, np.zeros((0, len(theta)))

    def add(self, margins: Array, edge: float) -> bool:
        self.margins, self.alphas = np.vstack([self.margins, margins]), np.append(self.alphas, 0.0)
        self.least_edge = min(self.least_edge, edge)
        bound = self.useless / 2 if self.precision is None else self.least_edge - self.precision
        bounds = np.full(len(self.alphas), bound)
        try:
            self.d, self.alphas = project_intersection(
                self.start, self.margins, bounds, Simplex(), multipliers=self.alphas
            )
        except InfeasibleError:
            shares, margin = largest_margin(self.margins)
            if margin > 1e-9:
                self.alphas = shares * math.log(len(margins) + 1) / margin
            return False
        return True


def largest_margin(margins: Array) -> tuple[Array, float]:
    """The convex combination of hypotheses, one in each row of `margins`, whose least margin is largest; and that."""
    from scipy.optimize import linprog

    count, examples = len(margins), np.unique(margins.T, axis=0)
    constraints = np.c_[-examples, np.ones(len(examples))]
    total, bounds = [[1.0] * count + [0.0]], [(0, None)] * count + [(None, None)]
    best = linprog(np.r_[np.zeros(count), -1], constraints, np.zeros(len(examples)), total, [1], bounds).x
    return best[:-1], float(best[-1])
