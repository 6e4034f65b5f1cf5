"""Four lanes that learn linear combinations of the others."""

import numpy as np

from winnow._jit import Array, Struct, scratch
from winnow._jit.vectors import Vector, fourfold, load, part, slide, splat, store, total
from winnow.learners.auto.full import FullLanes
from winnow.learners.auto.lanes import LANES, SECOND_ORDER, SPARE, STACKED, Design

_LOST = 100.0


class Stack(Struct):
    """Its activation is the mean of the other lanes', plus a second-order correction from their differences."""

    belief: FullLanes  # Coordinate 0 is the intercept, which moves the lanes before the spare one up by one.
    evenly: Array = scratch()
    #: How much of the mean is taken out of the inputs. With all of it out, the stack could not rescale the mean.
    centring: float = scratch()

    @classmethod
    def start(cls, design: Design) -> "Stack":
        evenly = (np.arange(LANES) < STACKED) & (np.arange(LANES) != SPARE)
        return cls(
            FullLanes.of(design.stacked, STACKED - 1), (evenly / evenly.sum()).astype(np.float32), design.centring
        )

    def show(self, activations: Vector, level: float, deviation: float, bias: float) -> float:
        """Make one output's activations the instance, measured from `level` in `deviation`s. Returns their mean."""
        x, mean = self.belief.x, total(activations * load(self.evenly, 0, 16))
        inputs = (activations - level - (mean - np.float32(level)) * np.float32(self.centring)) * (1 / deviation)
        store(x, 0, fourfold(slide(splat(x, bias, 8), part(inputs, 0, 8))))
        store(x, 4 * SECOND_ORDER, fourfold(part(inputs, SECOND_ORDER, 4)))
        return mean

    def activation(self, activations: Vector, level: float, deviation: float, bias: float) -> Vector:
        mean = self.show(activations, level, deviation, bias)
        return self.belief.activation(0) * deviation + mean

    def restart_lost(self, activations: Array, y: float, deviation: float) -> None:
        """Start afresh any lane that has missed y by far more than the plain mean has.

        Its intercept is kept in deviations, which a constant stretch shrinks a millionfold. Once they recover, such a
        lane's errors would raise the deviation, and so its own errors, without end.
        """
        mean, belief = total(load(activations, 0, 16) * load(self.evenly, 0, 16)), self.belief
        for lane in range(LANES - STACKED):
            if abs(y - activations[STACKED + lane]) > _LOST * max(deviation, abs(y - mean)):
                belief.restart(lane)
                activations[STACKED + lane] = mean

    def unfold(self, shares: Array, level: float, deviation: float, bias: float) -> tuple[Array, float]:
        """A blend of all the lanes, as a blend of those that are not stacked, and a constant."""
        weights = self.belief.mean[0].astype(float) @ shares[STACKED:]
        direct = np.r_[weights[1 : SPARE + 1], 0.0, weights[SPARE + 1 :]]
        of_mean = shares[STACKED:].sum() - self.centring * direct.sum()
        constant = weights[0] * bias * deviation - (1 - self.centring) * direct.sum() * level
        return shares[:STACKED] + direct + of_mean * self.evenly[:STACKED], constant
