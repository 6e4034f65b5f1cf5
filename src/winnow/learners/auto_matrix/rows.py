"""The classifier for rows: local and whole-class subspaces, and distances for data whose offset matters."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from winnow._jit import Array, Struct, compiled, log, scratch
from winnow.errors import ModelFileError
from winnow.learners.auto_matrix.class_subspaces import RANK, ClassSubspaces
from winnow.learners.auto_matrix.cosines import QUERIES
from winnow.learners.auto_matrix.mixer import Mixer
from winnow.learners.auto_matrix.neighbours import Neighbours
from winnow.learners.base import Learner, State
from winnow.learners.batch import Batch, Rows
from winnow.limits import require_memory

#: The experts in the order of the mixer's columns, with their starting weights.
EXPERTS = {
    "class subspace": 0.2,
    "soft class subspace": 0.2,
    "class variance": 0.0,
    "class centre": 0.1,
    "local subspace": 1.0,
    "nearest row": 0.1,
    "nearest votes": 0.1,
    "wide votes": 0.0,
    "recent votes": 0.0,
}
#: The first experts measure how badly a class fits.
_GAPS = 6


class Query(Struct):
    """The present row, as a length and the first `size` non-zeros of a unit vector."""

    #: Lengths are in this unit, the largest value in the first row, so that their squares stay in range.
    unit: float
    slots: Array = scratch()
    values: Array = scratch()
    size: int = scratch(default=0)
    length: float = scratch(default=0.0)

    def take(self, X: Rows, t: int, learns: bool) -> tuple[Array, Array]:
        """Gives the slots and the values of the unit vector."""
        (slots, values), size, peak, total = X.row(t), 0, 0.0, 0.0
        for i in range(len(values)):
            self.slots[size], self.values[size] = i if X.dense else slots[i], values[i]
            size += abs(values[i]) > 1e-300
            peak = max(peak, abs(values[i]))
        for i in range(size):
            self.values[i] /= peak
            total += self.values[i] * self.values[i]
        scale = 1 / math.sqrt(total + 1e-300)
        for i in range(size):
            self.values[i] *= scale
        if learns and size and self.unit == 0:
            self.unit = peak
        self.size, self.length = size, min(peak / self.unit, 1e100) / scale if size and self.unit else 0.0
        return self.slots[:size], self.values[:size]


@compiled
def _run(
    query: Query, near: Neighbours, classes: ClassSubspaces, mixer: Mixer, batch: Batch, first: int, learn: bool
) -> tuple[int, bool]:
    """Run from row `first`. Returns the next row, and whether the class of the one before is due to take in rows."""
    opinions = mixer.opinions
    for t in range(first, len(batch.y)):
        if (t - first) % QUERIES == 0:
            near.cosines.clear()
            for q in range(min(QUERIES, len(batch.y) - t)):
                near.cosines.ask(q, *query.take(batch.X, t + q, False))
            near.cosines.compare(near.count)
        learns = learn and batch.weight[t] > 0 and not math.isnan(batch.y[t])
        (slots, values), cosines = query.take(batch.X, t, learns), near.cosines.table[(t - first) % QUERIES]
        classes.measure(slots, values, query.length, opinions)
        near.search(cosines, query.length)
        near.fit_subspaces(cosines)
        near.vote(opinions[:, _GAPS:], mixer.count)
        for c in range(len(opinions)):
            opinions[c, 4], opinions[c, 5] = near.sines[c], near.distances[c]
        for e in range(_GAPS):
            # The floor keeps an exact match from outweighing all other evidence.
            floor, known = 0.0, 0
            for c in range(len(opinions)):
                if mixer.seen[c] > 0 and opinions[c, e] < 1e300:
                    floor, known = floor + max(opinions[c, e], 0.0), known + 1
            floor = floor / (20 * max(known, 1)) + 1e-300
            for c in range(len(opinions)):
                opinions[c, e] = -log(floor + min(max(opinions[c, e], 0.0), 1e3 * floor))
        if query.size == 0:
            for c in range(len(opinions)):
                for e in range(opinions.shape[1]):
                    opinions[c, e] = 0.0
        mixer.predict(batch.scores[t], batch.base[t])
        if learns and query.size:
            label = int(batch.y[t])
            near.remember(slots, values, query.length, label, mixer.relative(batch.weight[t]), mixer.count + 1.0)
            mixer.learn(label, batch.weight[t])
            if classes.is_due(label, mixer.seen[label]):
                return t + 1, True
    return len(batch.y), False


class RowLearner(Learner):
    """Each row is compared with a memory of recent rows, and with a summary of each class."""

    saved = ("query", "near", "classes", "mixer")
    probabilistic = True
    batch_rows = 2**10

    def __init__(self, n: int | None) -> None:
        self.fixed_width = n is not None
        #: The most rows to remember. For wide rows it is fewer, to bound the work for each.
        self.capacity = min(max(3 * 2**20 // n, 500), 4000) if n else 1000
        self.query = Query(0.0, np.zeros(0, np.uint32), np.zeros(0))
        self.near, self.classes = Neighbours.start(), ClassSubspaces.start(n)
        self.mixer = Mixer.start(list(EXPERTS.values()), firmness=2.0, bias_firmness=8.0)
        self.width = self.outputs = 0

    def grow(self, width: int, classes: int) -> None:
        if width <= self.width and classes <= self.outputs:
            return
        width = max(self.width, width if self.fixed_width else 1 << max(width - 1, 1).bit_length())
        classes = max(classes, self.outputs)
        size = 8 * width * (2 * self.capacity + (RANK + 1) * classes)
        require_memory(size, f"Subspaces of {width:,} features for {classes:,} classes", "Hash features with `bits`.")
        self.width, self.outputs = width, classes
        self.query.slots, self.query.values = np.zeros(width + 1, np.uint32), np.zeros(width + 1)
        self.near.grow(len(self.near.labels), width, classes)
        self.classes.grow(width, classes)
        self.mixer.grow(classes)

    def run(self, batch: Batch, learn: bool) -> None:
        self._make_room(learn * len(batch))
        done = 0
        while done < len(batch):
            done, due = _run(self.query, self.near, self.classes, self.mixer, batch, done, learn)
            if due:
                self._take_in(int(batch.y[done - 1]))

    def _make_room(self, rows: int) -> None:
        if (room := len(self.near.labels)) < min(self.near.count + rows, self.capacity):
            self.near.grow(min(max(2 * room, self.near.count + rows), self.capacity), self.width, self.outputs)

    def _take_in(self, label: int) -> None:
        near, classes = self.near, self.classes
        if (new := np.flatnonzero((near.labels == label) & (near.times > classes.times[label]))).size:
            classes.take_in(label, near.units[new], near.lengths[new], near.weights[new])
        classes.taken[label], classes.times[label] = self.mixer.seen[label], self.mixer.count

    def describe(self) -> dict[str, Any]:
        spectrum = self.mixer.seen @ self.classes.spectra / max(self.mixer.count, 1)
        return {"spectrum": spectrum.tolist(), "shares": self.mixer.shares(list(EXPERTS))}

    def merge(self, others: Sequence[Self]) -> None:
        """Pool copies of this learner that each went on with rows of their own."""
        start = self.mixer.count
        if not (others := [other for other in others if other.mixer.count > start]):
            return
        # The new rows are taken as if the workers had taken turns.
        new = sorted(
            ((time - start) / (other.mixer.count - start), w, i)
            for w, other in enumerate(others)
            for i, time in enumerate(other.near.times)
            if time > start
        )
        if min(start + len(new), self.capacity) > 2 * max(other.mixer.count for other in others):
            # The experts speak on another scale once they know far more rows, so no copy's mixer would suit them.
            # Copies this young still remember every row.
            for _, w, i in new:
                self._learn_remembered(others[w], i)
            return
        self.query.unit = others[0].query.unit
        scales = [other.query.unit / self.query.unit for other in others]
        self.classes.merge([other.classes for other in others], scales)
        self.mixer.merge([other.mixer for other in others])
        self._make_room(len(new))
        for progress, w, i in new:
            near, time = others[w].near, start + progress * (self.mixer.count - start)
            slots = np.flatnonzero(near.units[i]).astype(np.uint32)
            row = slots, near.units[i, slots], near.lengths[i] * scales[w], int(near.labels[i]), near.weights[i], time
            _remember(self.near, *row)
        self.classes.taken[:], self.classes.times[:] = self.mixer.seen, self.mixer.count

    def _learn_remembered(self, other: Self, i: int) -> None:
        near, mixer, one = other.near, other.mixer, slice(i, i + 1)
        X = Rows.from_dense(near.units[one] * near.lengths[i] * other.query.unit)
        weight = near.weights[one] * (mixer.total_weight / mixer.count)
        self.run(Batch(X, near.labels[one].astype(float), weight, np.zeros(1), np.empty((1, self.outputs))), True)

    def restore(self, state: State) -> None:
        self.near.grow(min(len(state["near"]["labels"]), self.capacity), self.width, self.outputs)
        super().restore(state)
        near = self.near
        if not 0 <= near.count <= len(near.labels) or (near.labels >= self.outputs).any():
            raise ModelFileError("The saved rows do not fit the learner.")
        near.index()


@compiled
def _remember(near: Neighbours, slots: Array, values: Array, length: float, c: int, weight: float, time: float) -> None:
    near.remember(slots, values, length, c, weight, time)
