"""When the second-order lanes and the stacks may rest, which is to learn from one row in eight."""

import math

from winnow._jit import Struct
from winnow.learners.auto.lanes import SECOND_ORDER, STACKED, STEADY
from winnow.learners.auto.mixture import Mixture

# The share of the total loss that resting may cost.
_TOLERANCE = 0.003
_LEAST_SHARE = 1 / 8
# Nothing rests until the total loss is this much for each second-order weight.
_TRIAL = 40.0
# Its multiples are spread evenly, and are in step with no period that the rows may have.
_GOLDEN = (math.sqrt(5) - 1) / 2


class Pace(Struct):
    """Whether each group learns from the row in hand. They rest while a steady lane does about as well as the mixture.

    Drift opens a gap between the two, and so wakes them.
    """

    second_order: bool = True
    stack: bool = True

    def set(self, mixture: Mixture, rows: int, weights: int) -> None:
        """`weights` is their number in a second-order lane."""
        turn, first, enough = rows * _GOLDEN, math.inf, (1 + _TOLERANCE) * mixture.loss
        turn -= math.floor(turn)
        for lane in STEADY:
            first = min(first, mixture.losses[lane])
        is_early = mixture.loss < _TRIAL * (weights + STACKED)
        self.stack = turn < _LEAST_SHARE or is_early or min(first, mixture.losses[SECOND_ORDER]) > enough
        # To learn n weights from a share s of the rows adds about n/2s to the total loss.
        self.second_order = self.stack or (first > enough and 2 * _TOLERANCE * turn * mixture.loss < weights)
