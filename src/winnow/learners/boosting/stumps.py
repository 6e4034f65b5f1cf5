"""Decision stumps, found exactly in one pass over the presorted non-zeros."""

import itertools
from collections.abc import Callable

import numpy as np

from winnow._jit import Array, Struct, compiled
from winnow.errors import ModelFileError
from winnow.learners.base import State
from winnow.learners.batch import Rows
from winnow.limits import require_memory


class Columns(Struct):
    """The non-zeros of each column in increasing order, and the best stump found in them.

    A threshold has all the zeros on one side. So the other side is a run of negatives from the start of the column, or
    of positives from its end, and the zeros are never visited.
    """

    values: Array
    rows: Array
    starts: Array
    labels: Array
    totals: Array  # The weight of each class,
    side: Array  # and how much of it the run holds.
    by_edge: bool
    merit: float = 0.0
    feature: int = 0
    threshold: float = 0.0
    below: int = 0
    above: int = 0

    def scan(self, d: Array, feature: int, first: int, last: int, sign: int) -> None:
        """Try each threshold from entry `first` towards `last`, while the values have this sign."""
        values, rows, labels, side = self.values, self.rows, self.labels, self.side
        for c in range(len(side)):
            side[c] = 0.0
        for at in range(first, last, -sign):
            value = values[at]
            if sign * value <= 0:
                return
            side[labels[rows[at]]] += d[rows[at]]
            if at - sign != last and values[at - sign] == value:
                continue
            merit = self.split_merit()
            if merit > self.merit + 1e-12:  # Rounding must not break ties.
                following = values[at - sign] if at - sign != last else 0.0
                if last - first != -sign * len(labels) and sign * following < 0:
                    following = 0.0  # The column has zeros.
                self.keep(feature, value, following, merit)

    def split_merit(self) -> float:
        """The weight predicted right by the heaviest class on each side, or else by a class drawn from it (Gini)."""
        side, totals = self.side, self.totals
        near = far = near_mass = far_mass = 0.0
        if self.by_edge:
            for c in range(len(side)):
                near, far = max(near, side[c]), max(far, totals[c] - side[c])
            return near + far
        for c in range(len(side)):
            near, far = near + side[c] ** 2, far + (totals[c] - side[c]) ** 2
            near_mass, far_mass = near_mass + side[c], far_mass + abs(totals[c] - side[c])
        return near / max(near_mass, 1e-100) + far / max(far_mass, 1e-100)

    def keep(self, feature: int, value: float, following: float, merit: float) -> None:
        side, totals, near, far = self.side, self.totals, 0, 0
        for c in range(len(side)):
            near = c if side[c] > side[near] else near
            far = c if totals[c] - side[c] > totals[far] - side[far] else far
        low, high, middle = min(value, following), max(value, following), value / 2 + following / 2
        self.merit, self.feature, self.threshold = merit, feature, middle if low <= middle < high else low
        self.below, self.above = (near, far) if value < following else (far, near)


@compiled
def _search(columns: Columns, d: Array) -> None:
    columns.side[:] = 0.0
    columns.merit, columns.feature, columns.threshold = columns.split_merit(), 0, 0.0
    for j in range(len(columns.starts) - 1):
        start, end = columns.starts[j], columns.starts[j + 1]
        columns.scan(d, j, start, end, -1)
        columns.scan(d, j, end - 1, start - 1, 1)


@compiled
def _vote(X: Rows, splits: Array, thresholds: Array, votes: Array, x: Array, scores: Array) -> None:
    for t in range(len(scores)):
        slots, values = X.row(t)
        for k in range(len(slots)):
            x[slots[k]] = values[k]
        row = values if X.dense else x
        for q in range(len(votes)):
            value = row[splits[q, 0]] if splits[q, 0] < len(row) else 0.0
            scores[t, splits[q, 1 + (value > thresholds[q])]] += votes[q]
        for k in range(len(slots)):
            x[slots[k]] = 0.0


class Stumps:
    """Hypotheses that predict one class if a feature is above a threshold, and another if not.

    The threshold gives the largest edge if `by_edge`, and else the purest sides, as in a decision tree.
    """

    def __init__(self, by_edge: bool) -> None:
        self.by_edge = by_edge
        #: For each: the feature, the class at or below the threshold, and the class above it.
        self.splits, self.thresholds = np.zeros((0, 3), np.int64), np.zeros(0)

    def trainer(self, X: Rows, labels: Array, classes: int, rows: Array) -> Callable[[Array], Array]:
        require_memory(48 * len(X.stored()), "Sorting the rows", "Use fewer rows, or an online learner.")
        matrix = X.to_scipy()[rows].tocsc()
        values, order, starts = matrix.data, matrix.indices.astype(np.uint32), matrix.indptr.astype(np.int64)
        for start, end in itertools.pairwise(np.unique(starts).tolist()):
            places = start + values[start:end].argsort()
            values[start:end], order[start:end] = values[places], order[places]
        columns = Columns(
            values, order, starts, labels.astype(np.uint16), np.zeros(classes), np.zeros(classes), self.by_edge
        )

        def train(d: Array) -> Array:
            columns.totals[:] = np.bincount(labels, d, classes)
            columns.below = columns.above = int(columns.totals.argmax())
            _search(columns, d)
            self.splits = np.vstack([self.splits, [columns.feature, columns.below, columns.above]])
            self.thresholds = np.append(self.thresholds, columns.threshold)
            x, (start, end) = np.zeros(len(d)), starts.take([columns.feature, columns.feature + 1], mode="clip")
            x[order[start:end]] = values[start:end]
            return np.where(x > columns.threshold, columns.above, columns.below)

        return train

    def truncate(self, count: int) -> None:
        self.splits, self.thresholds = self.splits[:count], self.thresholds[:count]

    def vote(self, X: Rows, votes: Array, scores: Array) -> None:
        if len(votes) != len(self.splits) or (self.splits[:, 1:] >= scores.shape[1]).any():
            raise ModelFileError("The saved stumps do not fit the learner.")
        _vote(X, self.splits, self.thresholds, votes, np.zeros(X.width), scores)

    def state(self) -> State:
        return {"splits": self.splits, "thresholds": self.thresholds}

    def restore(self, state: State) -> None:
        self.splits, self.thresholds = np.array(state["splits"], np.int64), np.array(state["thresholds"], float)
        if self.thresholds.ndim != 1 or self.splits.shape != (len(self.thresholds), 3) or (self.splits < 0).any():
            raise ModelFileError("The saved stumps do not fit the learner.")
