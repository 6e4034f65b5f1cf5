"""Weights that take notes, so that the learner's own loop yields all that its theorem speaks of."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from winnow._jit import Array, Struct
from winnow.learners.batch import Instances
from winnow.learners.descent import MirrorLearner


@dataclasses.dataclass(eq=False)
class Recorder:
    """Wraps the `Weights` of a descent. Its tables are (rows, outputs). Activations leave out the row's offset."""

    inner: Any
    intercepts: Array
    current_rates: Array
    bias: float
    looks_ahead: bool
    measures: bool
    #: The activation before the row's step, and after it if `looks_ahead`.
    before: Array
    after: Array
    #: The rate when the row arrived, the step s that was taken, and b(x) if `measures`.
    rates: Array
    steps: Array
    curvatures: Array
    row: int

    def look(self, X: Instances, t: int) -> None:
        self.row += 1
        self.inner.look(X, t)

    def activation(self, c: int) -> float:
        a = self.inner.activation(c)
        self.before[self.row, c] = self.after[self.row, c] = a + self.intercepts[c]
        self.rates[self.row, c] = self.current_rates[c]
        if self.measures and c == 0:
            self.curvatures[self.row] = self.inner.curvature(c) + self.bias
        return a

    def activation_after(self, c: int, s: float) -> float:
        return self.inner.activation_after(c, s)

    def curvature(self, c: int) -> float:
        return self.inner.curvature(c)

    def move(self, c: int, s: float) -> float:
        if self.looks_ahead:
            self.after[self.row, c] = self.inner.activation_after(c, s) + self.intercepts[c] - s * self.bias
        self.steps[self.row, c] = self.inner.move(c, s)
        return self.steps[self.row, c]

    def shrink(self, c: int, ratio: float) -> None:
        self.inner.shrink(c, ratio)

    def grow(self, width: int, outputs: int) -> None:
        """The learner has its full size before the recording starts."""


class CompiledRecorder(Struct, Recorder):
    """The same as a struct, which keeps the loop compiled."""


class PlainRecorder(Recorder):
    """The same for weights that run as Python."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)


@contextlib.contextmanager
def recording(learner: MirrorLearner, rows: int, looks_ahead: bool, measures: bool) -> Iterator[Recorder]:
    """Record the next `rows` rows that a fully grown learner sees."""
    d = learner.descent
    fields: dict[str, Any] = {name: np.zeros((rows, learner.outputs)) for name in ("before", "after", "rates", "steps")}
    fields |= {"inner": d.weights, "intercepts": d.intercepts, "current_rates": d.rates, "bias": d.bias, "row": -1}
    fields |= {"looks_ahead": looks_ahead, "measures": measures, "curvatures": np.zeros(rows)}
    is_compiled = isinstance(d.weights, Struct)
    recorder = (CompiledRecorder if is_compiled else PlainRecorder)(**fields)
    learner.descent = d.replace(weights=recorder)
    if not is_compiled:  # Matrix learners have a short cut past the rows that need no step, and we need those too.
        vars(learner)["run"] = functools.partial(MirrorLearner.run, learner)
    try:
        yield recorder
    finally:
        learner.descent = learner.descent.replace(weights=d.weights)
        vars(learner).pop("run", None)
