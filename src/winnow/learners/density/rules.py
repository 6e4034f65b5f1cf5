"""Rules that turn the sums and counts of past outcomes into the next mean, elementwise."""

import dataclasses
import math

import numpy as np

from winnow._jit import Array, add, compiled, exp, larger
from winnow.geometry.separable import x_log_y
from winnow.limits import require_memory


class Rule:
    #: The number of rounds that it is defined for.
    horizon: float = math.inf

    def means(self, sums: Array, counts: Array) -> Array:
        raise NotImplementedError


@dataclasses.dataclass
class Shrunk(Rule):
    """The average, had `count` outcomes with this mean come first."""

    mean: float
    count: float

    def means(self, sums: Array, counts: Array) -> Array:
        total = self.count + counts
        return np.divide(self.count * self.mean + sums, total, out=np.full(sums.shape, self.mean), where=total > 0)


@dataclasses.dataclass
class LastStep(Rule):
    """An outcome seen k times has probability ∝ (k + 1)^(k+1)/k^k, the gain in the best likelihood if it comes next."""

    categorical: bool

    def means(self, sums: Array, counts: Array) -> Array:
        gains = _gain(sums)
        return gains / (gains.sum(axis=1, keepdims=True) if self.categorical else gains + _gain(counts - sums))


def _gain(k: Array) -> Array:
    k = np.maximum(k, 1e-300)
    return (k + 1) * np.exp(k * np.log1p(1 / k))


class MinimaxGaussian(Rule):
    """μ_t = c_t·(the sum so far), with c_T = 1/T and c_{t−1} = c_t + c_t²."""

    def __init__(self, horizon: int, mean: float = 0.0) -> None:
        require_memory(8 * horizon, "The table of shrinkage factors", "Lower horizon, or use rule='forward'.")
        self.horizon, self.mean, self.factors = horizon, mean, np.empty(horizon)
        _fill_factors(self.factors)

    def means(self, sums: Array, counts: Array) -> Array:
        return self.mean + self.factors.take(counts.astype(int), mode="clip") * (sums - counts * self.mean)


@compiled
def _fill_factors(factors: Array) -> None:
    c = 1 / len(factors)
    for t in range(len(factors) - 1, -1, -1):
        factors[t] = c
        c += c * c


class MinimaxBernoulli(Rule):
    """Normalised maximum likelihood: a sequence of T bits has probability in proportion to its best likelihood."""

    def __init__(self, horizon: int) -> None:
        from scipy.special import gammaln

        require_memory(64 * horizon, "The table of likelihoods", "Lower horizon, or use rule='last_step_minimax'.")
        ones = np.arange(horizon + 1.0)
        best = x_log_y(ones, ones / horizon)
        self.horizon, self.log_best, self.log_factorials = horizon, best + best[::-1], gammaln(ones + 1)

    def means(self, sums: Array, counts: Array) -> Array:
        rounds = counts.clip(0, self.horizon - 1).astype(np.int64).ravel()
        ones, means = sums.astype(np.int64).ravel().clip(0, rounds), np.empty(sums.size)
        _chances_of_one(ones, rounds, self.log_best, self.log_factorials, np.empty(len(self.log_best)), means)
        return means.reshape(sums.shape)


@compiled
def _chances_of_one(ones: Array, rounds: Array, best: Array, factorials: Array, terms: Array, out: Array) -> None:
    """Given j ones among the m bits to come, the next is one with chance j/m. Average that over j, in O(T)."""
    for at in range(len(out)):
        left, ahead = len(best) - 1 - rounds[at], best[ones[at] :]
        top, total, expected = -np.inf, 0.0, 0.0
        for j in range(left + 1):
            terms[j] = ahead[j] - factorials[j] - factorials[left - j]
            top = larger(top, terms[j])
        for j in range(left + 1):
            term = exp(terms[j] - top)
            total, expected = add(total, term), add(expected, j * term)
        out[at] = expected / (left * total)
