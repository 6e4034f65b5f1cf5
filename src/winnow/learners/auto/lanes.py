"""The sixteen lanes and their constants.

Lanes 0 to 6 keep one weight and one precision for each feature (lane 7 is where the feature's scale is kept). Lanes 8
to 11 are second-order. Lanes 12 to 15 learn linear combinations of the others. All see features of about unit size and
errors in units of the noise, so that no constant depends on the data's units.
"""

from typing import NamedTuple

import numpy as np

from winnow._jit import Array

LANES = 16
SPARE, SECOND_ORDER, STACKED = 7, 8, 12
#: The first-order lanes whose steps shrink as those of a belief about fixed weights do.
STEADY = 1, 2, 3, 5, 6
#: The most columns that the second-order lanes take on, since their cost grows as the square.
MOST_SECOND_ORDER = 128


class Diagonal(NamedTuple):
    """A first-order lane. Its rate for a feature of precision V is `newton`/V + `adaptive`/√V."""

    name: str
    #: The precision of a feature that has not been seen.
    prior: float
    newton: float
    adaptive: float
    #: The share of its precision that a feature loses each time it is seen.
    forgetting: float
    #: log₂ of the prior odds that a feature matters. Below 0, a weight grows exponentially with its evidence.
    odds: float = 0.0
    #: Precision gained on every sight of a feature, however well the row was predicted.
    wear: float = 0.0


class Full(NamedTuple):
    """A second-order lane: a weight's prior variance, and what a row adds to a weight's and to the intercept's."""

    name: str
    prior: float
    drift: float
    intercept_drift: float


class Design(NamedTuple):
    diagonal: tuple[Diagonal, ...]
    full: tuple[Full, ...]
    stacked: tuple[Full, ...]
    centring: float

    def names(self) -> list[str]:
        return [*(lane.name for lane in self.diagonal), "", *(lane.name for lane in self.full + self.stacked)]


def constants(lanes: tuple[Diagonal, ...] | tuple[Full, ...], field: str, unused: float = 0.0) -> Array:
    """One constant of each lane, padded to a whole vector."""
    values = [getattr(lane, field) for lane in lanes]
    return np.array(values + [unused] * (-len(values) % 4), np.float32)


CLASSIFY = Design(
    (
        Diagonal("bold", 1.0, 0.0, 10.0, 1e-5, 0, 1.0),
        Diagonal("steady", 1.0, 1.0, 0.02, 1e-5, 0, 0.003),
        Diagonal("cautious", 10.0, 1.0, 0.01, 1e-5),
        Diagonal("very cautious", 200.0, 1.0, 0.0, 1e-5),
        Diagonal("tracking", 1.0, 0.0, 1.0, 1e-2),
        Diagonal("entropic", 0.15, 1.0, 0.0, 1e-4, -7.0),
        Diagonal("sparse entropic", 1.0, 1.0, 0.05, 1e-4, -11.0),
    ),
    (
        Full("second-order", 0.5, 0.0, 1e-8),
        Full("second-order, bold", 20.0, 1e-6, 1e-6),
        Full("second-order, drifting", 2.0, 1e-3, 1e-3),
        Full("second-order, drifting fast", 30.0, 3e-2, 1.0),
    ),
    (
        Full("stack", 0.05, 1e-8, 1e-8),
        Full("stack, bold", 0.5, 1e-6, 1e-6),
        Full("stack, drifting", 0.1, 1e-4, 1e-4),
        Full("stack, drifting fast", 0.3, 1e-2, 1e-1),
    ),
    0.6,
)

REGRESS = Design(
    (
        Diagonal("bold", 0.1, 1.0, 0.1, 1e-5, 0.0, 0.3),
        Diagonal("steady", 2.0, 1.0, 0.02, 1e-5),
        Diagonal("cautious", 30.0, 1.0, 0.01, 1e-5),
        Diagonal("very cautious", 500.0, 1.0, 0.0, 1e-5),
        Diagonal("tracking", 1.0, 0.0, 1.0, 1e-2),
        Diagonal("entropic", 1.0, 1.0, 0.0, 1e-4, -7.0),
        Diagonal("sparse entropic", 0.5, 1.0, 0.0, 1e-4, -11.0),
    ),
    (
        Full("second-order", 0.3, 0.0, 1e-8),
        Full("second-order, bold", 100.0, 1e-8, 1e-6),
        Full("second-order, drifting", 3.0, 1e-3, 3e-2),
        Full("second-order, drifting fast", 10.0, 3e-3, 10.0),
    ),
    (
        Full("stack", 0.05, 1e-8, 1e-8),
        Full("stack, bold", 0.5, 1e-6, 1e-6),
        Full("stack, drifting", 0.02, 1e-4, 1e-4),
        Full("stack, drifting fast", 0.005, 1e-3, 1.0),
    ),
    0.9,
)
