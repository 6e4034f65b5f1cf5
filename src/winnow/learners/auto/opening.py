"""The first rows of a stream, kept until it is clear which features should be columns."""

import numpy as np

from winnow._jit import Array
from winnow.errors import ModelFileError
from winnow.learners.base import State
from winnow.learners.batch import Batch, Rows

OPENING_ROWS = 256


def present(X: Rows, t: int) -> tuple[Array, Array]:
    """The slots and the values of row t that are not zero."""
    slots, values = X.row(t)
    where = np.flatnonzero(values)
    return (where.astype(np.uint32) if X.dense else slots[where]), values[where]


class Opening:
    def __init__(self, is_over: bool = False) -> None:
        self.is_over = is_over
        self.slots: list[Array] = []
        self.values: list[Array] = []
        #: The label, weight and base of each row.
        self.labels: list[list[float]] = []

    def __len__(self) -> int:
        return len(self.labels)

    def keep(self, batch: Batch, first: int, count: int) -> None:
        """Add the first `count` rows that were learned from, starting at row `first`."""
        learned = first + np.flatnonzero(~np.isnan(batch.y[first:]) & (batch.weight[first:] > 0))
        for t in learned[:count].tolist():
            slots, values = present(batch.X, t)
            self.slots.append(slots)
            self.values.append(values)
            self.labels.append([batch.y[t], batch.weight[t], batch.base[t]])

    def frequent(self, share: float) -> Array:
        """The slots that at least this share of the rows have, in the order in which they appeared."""
        slots, firsts, counts = np.unique(np.concatenate(self.slots), return_index=True, return_counts=True)
        order = np.argsort(firsts)
        return slots[order][counts[order] >= share * len(self)]

    def batch(self, width: int, outputs: int) -> Batch:
        starts = np.cumsum([0, *map(len, self.slots)])
        X = Rows(np.concatenate(self.values), np.concatenate(self.slots), starts, width)
        y, weight, base = np.array(self.labels).T.copy()
        return Batch(X, y, weight, base, np.empty((len(self), outputs)))

    def state(self) -> State:
        return {"slots": self.slots, "values": self.values, "labels": self.labels}

    def restore(self, state: State) -> None:
        self.slots, self.values, self.labels = state["slots"], state["values"], state["labels"]
        if list(map(len, self.slots)) != list(map(len, self.values)) or len(self.slots) != len(self):
            raise ModelFileError("The saved first rows do not fit together.")
