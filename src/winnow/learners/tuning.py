"""The rates and thresholds that the mistake bounds call for. Vector and matrix learners share them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from winnow.errors import SettingError, positive
from winnow.roots import find_root


class Tuning(NamedTuple):
    rate: float
    threshold: float

    def overridden(self, learning_rate: float | None, threshold: float | None = None) -> "Tuning":
        """The same, but for what the user has set."""
        if threshold is not None and not (isinstance(threshold, int | float) and math.isfinite(threshold)):
            raise SettingError(f"threshold must be a number, not {threshold!r}.")
        rate = self.rate if learning_rate is None else positive("learning_rate", learning_rate)
        return Tuning(rate, self.threshold if threshold is None else threshold)


def checked_levels(levels: Sequence[float]) -> tuple[float, float]:
    """(a, b): a good comparator scores at least a on positives and at most b on negatives."""
    try:
        a, b = map(float, levels)
    except (TypeError, ValueError):
        a = b = math.nan
    if not 0 <= b < a < math.inf:
        raise SettingError(f"levels must be a pair (a, b) with a > b ≥ 0, not {levels!r}.")
    return a, b


def winnow_tuning(levels: Sequence[float], learning_rate: float | None = None) -> Tuning:
    """The rate that is best without noise, unless one is given, and the best threshold for that rate."""
    a, b = checked_levels(levels)
    gap = (a - b) / (a + b)
    best = find_root(lambda r, _: math.tanh(r / 2) + r / 2 / math.cosh(r / 2) ** 2 - gap, None, 0.0, -gap, 1.28)
    rate = best if learning_rate is None else positive("learning_rate", learning_rate)
    return Tuning(rate, rate * (a + b) / (2 * math.sinh(min(rate, 700))))


def winnow_progress(tuning: Tuning, levels: Sequence[float]) -> float:
    """g, the least that a mistake lowers the divergence to a comparator with these levels: M ≤ (D + ηH)/g."""
    (rate, threshold), (a, b) = tuning, checked_levels(levels)
    return min(rate * a - math.expm1(rate) * threshold, -math.expm1(-rate) * threshold - rate * b)


def normalized_tuning(levels: Sequence[float]) -> Tuning:
    """For normalised weights and instances between 0 and 1. It makes g at least (a − b)²/2."""
    a, b = checked_levels(levels)
    return Tuning(2 * (a - b), (a + b) / 2)


def margin_tuning(margin: float, scale: float) -> Tuning:
    """For normalised weights, threshold 0, and instances of size `scale` that a comparator separates by `margin`."""
    ratio = positive("margin", margin) / positive("scale", scale)
    if ratio >= 1:
        raise SettingError(f"margin must be below scale, the size of the instances, but {margin} ≥ {scale}.")
    return Tuning(math.atanh(ratio) / scale, 0.0)


def normalized_progress(tuning: Tuning, levels: Sequence[float]) -> float:
    """The g of `winnow_progress` for normalised weights, at a threshold between 0 and 1."""
    (rate, threshold), (a, b) = tuning, checked_levels(levels)
    if not 0 < threshold < 1:
        return -math.inf
    up = rate + math.log(threshold + (1 - threshold) * math.exp(-rate))
    return min(rate * a - up, -rate * b - math.log1p(threshold * math.expm1(-rate)))


def margin_progress(rate: float, margin: float, scale: float) -> float:
    """g = ηγ − ln cosh(ηX), for normalised weights at threshold 0."""
    return rate * (margin - scale) - math.log1p(math.expm1(-2 * rate * scale) / 2)


def noisy_winnow_tuning(levels: Sequence[float], hinge: float, divergence: float) -> Tuning:
    """For a comparator with total hinge loss H, within divergence D of the start: k·ln(n/k) for k features.

    With γ = (a − b)/2, m = (a + b)/2 and s = √(1 + 2γH/(mD)), the mistakes are at most H/γ + (1 + s)·mD/γ².
    """
    a, b = checked_levels(levels)
    gap = (a - b) / (a + b)
    s = math.sqrt(1 + 2 * gap * _loss_limit("hinge", hinge) / positive("divergence", divergence))
    return winnow_tuning(levels, 2 * gap / (1 + s))


def hedge_rate(divergence: float, rounds: int) -> float:
    """η = √(8D/T), for losses in [0, 1]. The regret is then at most √(TD/2), with D = ln n for n experts."""
    return math.sqrt(8 * positive("divergence", divergence) / positive("rounds", rounds))


def small_loss_rate(divergence: float, loss: float) -> float:
    """η = ln(1 + √(2D/L)), for Hedge or capped PCA if the best loss is at most L. The regret is at most √(2LD) + D."""
    return math.log1p(math.sqrt(2 * positive("divergence", divergence) / positive("loss", loss)))


def square_loss_rate(curvature: float, divergence: float, loss: float = 0.0) -> float:
    """For explicit steps on the square loss, if b(x) ≤ B and a comparator within D of the start has loss at most L.

    The regret is then at most 2√(L·BD) + BD.
    """
    B, D = positive("curvature", curvature), positive("divergence", divergence)
    return 1 / (B + math.sqrt(_loss_limit("loss", loss) * B / D))


def gradient_rate(divergence: float, curvatures: float) -> float:
    """η = √(2D/G), for any convex loss if the gradients have Σb(g) ≤ G. The regret is then at most √(2DG)."""
    return math.sqrt(2 * positive("divergence", divergence) / positive("curvatures", curvatures))


def _loss_limit(name: str, value: float) -> float:
    return 0.0 if value == 0 else positive(f"{name}, unless 0,", value)
