"""Many classes for the learners that have one output."""

from collections.abc import Callable
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import ModelFileError, RowError
from winnow.learners.base import Learner, State
from winnow.learners.batch import Batch, Instances
from winnow.learners.matrix.full import largest
from winnow.learners.matrix.span import require_budget


class OneAgainstRest(Learner):
    """A learner for each class, or a single one for two classes. Each has a span of its own mistakes only."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self.start, self.members = start, [start()]
        self.batch_rows, self.scoring_rows = self.members[0].batch_rows, self.members[0].scoring_rows

    @property
    def threshold(self) -> float:
        return self.members[0].threshold

    def grow(self, width: int, classes: int) -> None:
        if classes > max(self.outputs, 2):
            if self.outputs == 1:
                self.members.insert(0, self.start())
            self.members += [self.start() for _ in range(classes - len(self.members))]
            self.outputs = classes
        for member in self.members:
            member.grow(width, 2)

    def check(self, X: Instances, y: Array) -> None:
        self.members[0].check(X, y)

    def run(self, batch: Batch, learn: bool) -> None:
        if self.outputs == 1:
            self.members[0].run(batch, learn)
            return
        if learn:
            require_budget(sum(member.size_after(batch.X) for member in self.members))
        own = batch.replace(y=np.empty(len(batch)), scores=np.empty((len(batch), 1)))
        refusal = None
        for c, member in enumerate(self.members):
            own.y[:] = np.where(np.isnan(batch.y), np.nan, batch.y == c)
            try:
                member.run(own, learn, exact=True)  # The highest score wins, so its sign alone is not enough.
            except RowError as error:  # The others must learn the rows before it too.
                refusal = error
            batch.scores[:, c] = own.scores[:, 0]
        if refusal:
            raise refusal

    def spectrum(self, c: int) -> Array:
        return self.members[c].spectrum()

    def components(self, c: int, count: int) -> Array:
        return self.members[c].components(0, count)

    def transform(self, X: Instances, c: int, count: int) -> Array:
        return self.members[c].transform(X, 0, count)

    def describe(self) -> dict[str, Any]:
        spectra = [member.spectrum() for member in self.members]
        return {"spectrum": largest(spectra), "directions": max(map(len, spectra))}

    def matrices(self) -> Array:
        return np.concatenate([member.matrices() for member in self.members])

    def duals(self) -> Array:
        """Θ, with the outputs along the first axis."""
        return np.concatenate([member.duals() for member in self.members])

    def set_duals(self, theta: Array) -> None:
        for member, own in zip(self.members, theta, strict=True):
            member.set_duals(own[None])

    def state(self) -> State:
        return {"members": [member.state() for member in self.members]}

    def restore(self, state: State) -> None:
        if len(state["members"]) != self.outputs:
            raise ModelFileError("The saved weights do not fit the classes.")
        for member, saved in zip(self.members, state["members"], strict=True):
            member.restore(saved)
