"""Losses of an activation a = w·x.

A matching loss is the area under its transfer function h, so that its gradient is simply h(a) − y.
"""

import math
from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, Part, add, compiled, exp, log, x_log_y
from winnow.errors import SettingError, choose
from winnow.geometry.separable import sigmoid
from winnow.parts import require_compiles, require_laws


class Loss(Part):
    """A convex loss. A new matching loss needs `transfer`, which the loop compiles, and `value`."""

    #: The tasks that it suits.
    tasks: ClassVar[tuple[str, ...]] = ("regress",)
    #: The range of its targets. A classifier's targets are 1, and the larger of `lowest` and −1.
    lowest: ClassVar[float] = -math.inf
    highest: ClassVar[float] = math.inf
    #: Z, the steepest slope of the transfer function.
    steepness: ClassVar[float] = math.inf
    #: Whether a classifier's activations are log-odds.
    probabilistic: ClassVar[bool] = False
    #: Whether the outputs share an `offset`.
    coupled: ClassVar[bool] = False
    #: Whether what its learners are judged by is the number of mistakes.
    counts_mistakes: ClassVar[bool] = False

    def transfer(self, a: Any) -> Any:
        """The prediction h(a)."""
        return a

    def value(self, a: Any, y: Any) -> Any:
        """The loss, elementwise."""
        raise NotImplementedError

    def gradient(self, a: Any, y: Any) -> Any:
        """The derivative of the loss in a."""
        return self.transfer(a) - y

    def offset(self, activations: Array) -> float:
        """What to subtract from each of a row's activations before `gradient`."""
        return 0.0

    def residual(self, s: float, a: float, y: float, rate: float) -> float:
        """Increasing in s, and 0 when s is the implicit step, given the activation a that it leads to."""
        return s - rate * self.gradient(a, y)

    def require_compiles(self) -> None:
        """Raise a `SettingError` if the loop cannot compile it."""
        require_compiles(self, "transfer or gradient", _probe)


@compiled
def _probe(loss: Loss, x: Array) -> float:
    return add(0.0, loss.gradient(x[0], x[0]))


class Square(Loss):
    """½(a − y)². A classifier's targets are ±1."""

    tasks: ClassVar[tuple[str, ...]] = ("regress", "classify")
    steepness: ClassVar[float] = 1.0

    def value(self, a: Any, y: Any) -> Any:
        return np.square(np.subtract(a, y)) / 2


class Logistic(Loss):
    """The relative entropy from y in [0, 1] to σ(a)."""

    tasks: ClassVar[tuple[str, ...]] = ("regress", "classify")
    lowest: ClassVar[float] = 0.0
    highest: ClassVar[float] = 1.0
    steepness: ClassVar[float] = 0.25
    probabilistic: ClassVar[bool] = True

    def transfer(self, a: Any) -> Any:
        return sigmoid(a)

    def value(self, a: Any, y: Any) -> Any:
        return y * np.logaddexp(0, -a) + (1 - y) * np.logaddexp(0, a) + x_log_y(y, y) + x_log_y(1 - y, 1 - y)


class Poisson(Loss):
    """The relative entropy from a count y to the rate e^a."""

    lowest: ClassVar[float] = 0.0

    def transfer(self, a: Any) -> Any:
        return exp(a)

    def value(self, a: Any, y: Any) -> Any:
        return np.exp(a) - y * a + x_log_y(y, y) - y


class Softmax(Loss):
    """The relative entropy from a distribution y to softmax(a), over the last axis."""

    tasks: ClassVar[tuple[str, ...]] = ("classify",)
    lowest: ClassVar[float] = 0.0
    highest: ClassVar[float] = 1.0
    steepness: ClassVar[float] = 0.5
    probabilistic: ClassVar[bool] = True
    coupled: ClassVar[bool] = True

    def transfer(self, a: Any) -> Any:
        return np.exp(log_softmax(a))

    def value(self, a: Any, y: Any) -> Any:
        return np.sum(x_log_y(y, y) - y * log_softmax(a), axis=-1)

    def offset(self, activations: Array) -> float:
        peak, total = -np.inf, 0.0
        for a in activations:
            peak = max(peak, a)
        for a in activations:
            total += exp(a - peak)
        return peak + log(total) if peak < np.inf else peak

    def gradient(self, a: Any, y: Any) -> Any:
        return exp(a) - y


class Hinge(Loss):
    """(margin − y·a)₊ for y = ±1."""

    margin: float = 1.0

    tasks: ClassVar[tuple[str, ...]] = ("classify",)
    lowest: ClassVar[float] = -1.0
    highest: ClassVar[float] = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.margin < math.inf:
            raise SettingError(f"The hinge's margin must be 0 or more, not {self.margin}.")

    def value(self, a: Any, y: Any) -> Any:
        return np.maximum(self.margin - y * a, 0.0)

    def gradient(self, a: Any, y: Any) -> Any:
        return -y * (y * a <= self.margin)

    def residual(self, s: float, a: float, y: float, rate: float) -> float:
        return y * self.margin - a  # The step ends at the kink, or short of it if the rate is too small.


class Mistake(Hinge):
    """The hinge at margin 0, with a tie read as +1: it learns from mistakes and from nothing else."""

    margin: float = 0.0

    counts_mistakes: ClassVar[bool] = True

    def gradient(self, a: Any, y: Any) -> Any:
        return -y * ((a >= 0) != (y > 0))


class LogLikelihood(Loss):
    """−y·ln a, for y counts of an outcome that has probability a. It is convex but not a matching loss."""

    lowest: ClassVar[float] = 0.0

    def value(self, a: Any, y: Any) -> Any:
        return -x_log_y(y, a)

    def gradient(self, a: Any, y: Any) -> Any:
        return -y / np.maximum(a, 1e-300)


def log_softmax(a: Any) -> Array:
    """a − ln Σe^a, over the last axis."""
    shifted = a - np.max(a, axis=-1, keepdims=True)
    return shifted - np.log(np.sum(np.exp(shifted), axis=-1, keepdims=True))


def check_laws(loss: Loss, trials: int = 100, seed: int = 0) -> None:
    """Raise an `AssertionError` naming the first law that the loss breaks at random points."""
    loss.require_compiles()
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, trials, 3))
    matching = loss.coupled or type(loss).gradient is Loss.gradient
    y = loss.transfer(c) if matching else np.clip(c, loss.lowest, loss.highest)

    def gradient(a: Array) -> Array:
        return loss.transfer(a) - y if loss.coupled else loss.gradient(a, y)

    def summed(table: Array) -> Array:
        return table.reshape(trials, -1).sum(axis=1)

    def value(a: Array) -> Array:
        return summed(loss.value(a, y))

    with np.errstate(all="ignore"):
        a, b = (np.where(np.isfinite(value(x))[:, None], x, np.abs(x)) for x in (a, b))  # It may need a > 0.
    d = a * b  # A step in proportion to a stays small beside a pole at 0.
    slope, rise = (value(a + 1e-7 * d) - value(a - 1e-7 * d)) / 2e-7, summed((gradient(a) - gradient(b)) * (a - b))
    laws = {
        "the gradient is the derivative of the value": np.allclose(slope, summed(gradient(a) * d), 1e-5, 1e-6),
        "the loss is convex": (rise >= -1e-9).all(),
        "the steepness bounds the slope": (rise <= loss.steepness * summed((a - b) ** 2) + 1e-9).all(),
    }
    if matching:
        laws["the predictions are in the range of the targets"] = loss.lowest <= y.min() and y.max() <= loss.highest
        laws["a perfect prediction costs nothing"] = np.allclose(value(c), 0.0, atol=1e-9)
    require_laws(loss, laws)


LOSSES: dict[str, type[Loss]] = {
    "square": Square,
    "logistic": Logistic,
    "hinge": Hinge,
    "poisson": Poisson,
    "softmax": Softmax,
    "log_likelihood": LogLikelihood,
}


def as_loss(loss: str | Loss) -> Loss:
    """The loss itself, or the one of that name with its default settings."""
    return loss if isinstance(loss, Loss) else LOSSES[choose("loss", loss, LOSSES)]()
