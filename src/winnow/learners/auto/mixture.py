"""The lanes' losses, and the expert algorithm that weighs them."""

import math

import numpy as np

from winnow._jit import Array, Struct, scratch
from winnow._jit.vectors import Vector, exp, load, log, minimum, splat, store, total, widen
from winnow.learners.auto.lanes import LANES, SECOND_ORDER, SPARE, STACKED


class Mixture(Struct):
    """Bayes' rule over the lanes, with a share 1/(t + 1) of the prior mixed back in after row t (fixed share)."""

    shares: Array
    #: The total loss of each lane and of the mixture, in the units of the guarantee.
    losses: Array
    prior: Array = scratch()
    loss: float = 0.0
    rows: int = 0
    heaviest: float = 0.0

    @classmethod
    def start(cls) -> "Mixture":
        prior = np.where(np.arange(LANES) < STACKED, 0.5 / (STACKED - 1), 0.5 / (LANES - STACKED)).astype(np.float32)
        prior[SPARE] = 0.0
        return cls(prior.copy(), np.zeros(LANES), prior)

    def mean(self, values: Vector) -> float:
        return float(total(load(self.shares, 0, 16) * values))

    def sees_drift(self) -> bool:
        """Whether the second-order lane that drifts fastest has done better than the steady one."""
        return self.losses[STACKED - 1] < self.losses[SECOND_ORDER]

    def relative(self, weight: float) -> float:
        """A row's weight as a share of the largest so far. The guarantee needs it to be at most 1."""
        self.heaviest = max(self.heaviest, weight)
        return weight / self.heaviest

    def learn_probabilities(self, likelihoods: Vector, weight: float) -> None:
        weight, losses = self.relative(weight), 0 - log(likelihoods)
        own = -total(log(splat(self.shares, self.mean(likelihoods), 1)))
        self.reweigh(losses * weight, own * weight, likelihoods if weight == 1 else exp(losses * -weight))

    def learn_errors(self, errors: Vector, weight: float, noise: float) -> None:
        """The loss is η·e². η starts at 1/(2·noise), and is lowered until the mean prediction does as well as Bayes."""
        own = self.mean(errors) ** 2
        rate = self.relative(weight) / (2 * max(noise, own))
        for _ in range(40):
            losses = minimum(errors * errors * rate, 80.0)
            likelihoods = exp(0 - losses)
            if self.mean(likelihoods) <= math.exp(-rate * own) + 3e-7:
                break
            rate /= 3
        self.reweigh(losses, rate * own, likelihoods)

    def reweigh(self, losses: Vector, own: float, likelihoods: Vector) -> None:
        self.rows += 1
        self.loss += own
        store(self.losses, 0, load(self.losses, 0, 16) + widen(losses))
        posterior, share = load(self.shares, 0, 16) * likelihoods, 1 / (self.rows + 1)
        store(self.shares, 0, posterior * ((1 - share) / total(posterior)) + load(self.prior, 0, 16) * share)

    def guarantee(self) -> tuple[float, float, float]:
        """The mixture's loss, its best lane's, and the bound: that lane's loss − ln(its prior) + ln(rows + 1)."""
        best = min(np.flatnonzero(self.prior), key=self.losses.__getitem__)
        return self.loss, self.losses[best], self.losses[best] + math.log((self.rows + 1) / float(self.prior[best]))
