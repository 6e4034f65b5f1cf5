"""Rules that turn the sums and counts of past outcomes into the next means."""

import math

import numpy as np

from winnow._jit import Array, Struct, add, compiled, exp, inlined, larger, log_gamma, x_log_y
from winnow.limits import require_memory


class Rule(Struct):
    def rounds(self) -> float:
        """The number that it is defined for."""
        return math.inf

    def predict(self, sums: Array, counts: Array, means: Array) -> None:
        raise NotImplementedError


class Shrunk(Rule):
    """The average, had `count` outcomes with this mean come first."""

    mean: float
    count: float

    def predict(self, sums: Array, counts: Array, means: Array) -> None:
        mean, count = self.mean, self.count
        for j in range(len(means)):
            means[j] = (count * mean + sums[j]) / (count + counts[j]) if count + counts[j] > 0 else mean


class LastStep(Rule):
    """An outcome seen k times has probability ∝ (k + 1)^(k+1)/k^k, the gain in the best likelihood if it comes next."""

    categorical: bool

    def predict(self, sums: Array, counts: Array, means: Array) -> None:
        total = 0.0
        for j in range(len(means)):
            means[j] = _gain(sums[j])
            total += means[j]
        for j in range(len(means)):
            means[j] /= total if self.categorical else means[j] + _gain(counts[j] - sums[j])


@inlined
def _gain(k: float) -> float:
    k = max(k, 1e-300)
    return (k + 1) * math.exp(k * math.log1p(1 / k))


class MinimaxGaussian(Rule):
    """μ_t = c_t·(the sum so far), with c_T = 1/T and c_{t−1} = c_t + c_t²."""

    factors: Array
    mean: float

    @classmethod
    def over(cls, horizon: int, mean: float = 0.0) -> "MinimaxGaussian":
        require_memory(8 * horizon, "The table of shrinkage factors", "Lower horizon, or use rule='forward'.")
        _fill_factors(factors := np.empty(horizon))
        return cls(factors, mean)

    def rounds(self) -> float:
        return len(self.factors)

    def predict(self, sums: Array, counts: Array, means: Array) -> None:
        for j in range(len(means)):
            factor = self.factors[_within(counts[j], len(self.factors) - 1)]
            means[j] = self.mean + factor * (sums[j] - counts[j] * self.mean)


@inlined
def _within(count: float, most: int) -> int:
    return int(min(count, most)) if count > 0 else 0


@compiled
def _fill_factors(factors: Array) -> None:
    c = 1 / len(factors)
    for t in range(len(factors) - 1, -1, -1):
        factors[t] = c
        c += c * c


class MinimaxBernoulli(Rule):
    """Normalised maximum likelihood: a sequence of T bits has probability in proportion to its best likelihood."""

    log_best: Array
    log_factorials: Array
    terms: Array

    @classmethod
    def over(cls, horizon: int) -> "MinimaxBernoulli":
        require_memory(64 * horizon, "The table of likelihoods", "Lower horizon, or use rule='last_step_minimax'.")
        ones = np.arange(horizon + 1.0)
        best = x_log_y(ones, ones / horizon)
        return cls(best + best[::-1], log_gamma(ones + 1), np.empty(horizon + 1))

    def rounds(self) -> float:
        return len(self.terms) - 1

    def predict(self, sums: Array, counts: Array, means: Array) -> None:
        """Given j ones among the m bits to come, the next is one with chance j/m. Average that over j, in O(T)."""
        terms, factorials = self.terms, self.log_factorials
        for at in range(len(means)):
            played = _within(counts[at], len(terms) - 2)
            left, ahead = len(terms) - 1 - played, self.log_best[_within(sums[at], played) :]
            top, total, expected = -np.inf, 0.0, 0.0
            for j in range(left + 1):
                terms[j] = ahead[j] - factorials[j] - factorials[left - j]
                top = larger(top, terms[j])
            for j in range(left + 1):
                term = exp(terms[j] - top)
                total, expected = add(total, term), add(expected, j * term)
            means[at] = expected / (left * total)
