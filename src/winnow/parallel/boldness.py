"""How boldly to add the copies' moves, judged on rows that none of them has learned."""

import math

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError
from winnow.features.examples import Examples
from winnow.learners.merging import Blend
from winnow.model import Model

_USUAL, _OTHERS = 0.3, (0.0, 0.01, 0.06, 1.0)
# Another choice must win by this many standard errors, or a few lucky rows would pick a sum that overshoots.
_DOUBT = 1.5


def choose_boldness(model: Model, blend: Blend, held: list[Examples]) -> float:
    """With no rows to judge on, it is the plain average."""
    if not any(map(len, held)):
        return 0.0
    with np.errstate(all="ignore"):
        usual, best, choice = _losses(model, blend, _USUAL, held), 0.0, _USUAL
        if not np.isfinite(usual).all():
            return 0.0
        for boldness in _OTHERS:
            excess = _losses(model, blend, boldness, held) - usual
            if (bound := excess.mean() + _DOUBT * excess.std() / math.sqrt(len(excess))) < best:
                best, choice = bound, boldness
    return choice


def _losses(model: Model, blend: Blend, boldness: float, held: list[Examples]) -> Array:
    blend(boldness)
    try:
        traces = [trace for examples in held for trace in model.run(examples, learn=False)]
    except DataError:  # The weights overflow. If a row is at fault instead, learning it will say so.
        return np.full(1, np.inf)
    return np.concatenate([np.where(np.isnan(trace.targets), 0.0, trace.losses * trace.weights) for trace in traces])
