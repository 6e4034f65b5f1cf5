"""A bounded memory of rows, and the experts that look at those nearest to a query."""

import dataclasses
import math
from typing import Any

import numpy as np

from winnow._jit import Array, Struct, four_dots, inlined, scratch
from winnow.learners.arrays import pad_fields, padded
from winnow.learners.auto_matrix.algebra import forward_solve, products

#: A local subspace is spanned by this many rows (a multiple of 4), and is worked out for this many classes.
SPAN, CONTENDERS = 12, 4
#: The nearest rows that vote.
VOTERS = 32


@inlined
def _insert(keys: Array, items: Array, key: float, item: int) -> float:
    """Put an item into a list that is sorted by rising key, in place of the last. Returns the new last key."""
    i = len(keys) - 1
    while i > 0 and keys[i - 1] > key:
        keys[i], items[i] = keys[i - 1], items[i - 1]
        i -= 1
    keys[i], items[i] = key, item
    return keys[len(keys) - 1]


class Neighbours(Struct):
    """The first `count` entries are remembered rows: their unit vectors, lengths, classes, weights and times."""

    units: Array  # (room, width)
    lengths: Array
    labels: Array
    weights: Array
    times: Array
    sizes: Array  # (classes,): how many of them each class has.
    count: int
    #: `units` transposed, in which a query meets all the rows at the cost of its non-zeros.
    columns: Array = scratch()
    #: For the query: its cosine with each row, and for each class the least squared sine and distance.
    cosines: Array = scratch()
    sines: Array = scratch()
    distances: Array = scratch()
    #: The sorted lists of nearest rows, by angle for each class and by distance overall, and the key that gets in.
    span_keys: Array = scratch()
    spans: Array = scratch()
    bars: Array = scratch()
    voter_keys: Array = scratch()
    voters: Array = scratch()
    gram: Array = scratch()
    along: Array = scratch()

    @classmethod
    def start(cls) -> "Neighbours":
        """A memory with no room, for `grow` to shape."""
        empty: dict[str, Any] = {field.name: np.zeros(0) for field in dataclasses.fields(cls)}
        shaped: dict[str, Any] = {
            "units": np.zeros((0, 0)),
            "labels": np.zeros(0, np.uint32),
            "count": 0,
            "columns": np.zeros((0, 0)),
            "span_keys": np.zeros((0, SPAN)),
            "spans": np.zeros((0, SPAN), int),
            "voter_keys": np.zeros(VOTERS),
            "voters": np.zeros(VOTERS, int),
            "gram": np.zeros((SPAN, SPAN)),
            "along": np.zeros(SPAN),
        }
        return cls(**empty | shaped)

    def grow(self, room: int, width: int, classes: int) -> None:
        self.units, self.columns = padded(self.units, room, width), padded(self.columns, width, room)
        pad_fields(self, "lengths labels weights times cosines", room)
        self.sizes = padded(self.sizes, classes)
        self.sines, self.distances, self.bars = np.zeros((3, classes))
        self.span_keys, self.spans = np.zeros((classes, SPAN)), np.zeros((classes, SPAN), int)

    def search(self, slots: Array, values: Array, length: float) -> None:
        """Compare every row with the query, which is `length` times the unit vector with these non-zeros."""
        cosines, sines, distances = self.cosines[: self.count], self.sines, self.distances
        products(self.columns, slots, values, cosines)
        for c in range(len(sines)):
            sines[c], distances[c] = 1.0, 1e300
        for i in range(VOTERS):
            self.voter_keys[i], self.voters[i] = 1e300, -1
        bar = 1e300
        # The latest rows are the likeliest to be near, so taking them first saves insertions.
        for i in range(len(cosines) - 1, -1, -1):
            c, cosine, other = self.labels[i], cosines[i], self.lengths[i]
            distance = (length - other) * (length - other) + 2 * length * other * max(1 - cosine, 0.0)
            # These branches are seldom taken, whereas `min` would make each row wait for the store before it.
            if 1 - cosine * cosine < sines[c]:
                sines[c] = 1 - cosine * cosine
            if distance < distances[c]:
                distances[c] = distance
            if distance < bar:
                bar = _insert(self.voter_keys, self.voters, distance, i)

    def fit_subspaces(self) -> None:
        """For the nearest classes, lower `sines` to what is left outside the span of their nearest rows."""
        bars, keys, items = self.bars, self.along[:CONTENDERS], self.spans[0]
        for i in range(CONTENDERS):
            keys[i] = 1.0
        for c in range(len(bars)):
            if self.sines[c] < keys[CONTENDERS - 1]:
                _insert(keys, items, self.sines[c], c)
        for c in range(len(bars)):
            bars[c] = 1.0 if self.sines[c] <= keys[CONTENDERS - 1] else -1.0
            for i in range(SPAN):
                self.span_keys[c, i], self.spans[c, i] = 1.0, -1
        for i in range(self.count - 1, -1, -1):
            label, sine = self.labels[i], 1 - self.cosines[i] * self.cosines[i]
            if sine < bars[label]:
                bars[label] = _insert(self.span_keys[label], self.spans[label], sine, i)
        for c in range(len(bars)):
            if self.spans[c, 0] >= 0:
                self.sines[c] = self.residual(self.spans[c], max(self.sines[c], 1e-12) / 2)

    def residual(self, span: Array, ridge: float) -> float:
        """The least of ‖x − Σa·row‖² + ridge·Σa²/weight, over the rows in `span`."""
        units, gram, along, size = self.units, self.gram, self.along, 0
        while size < SPAN and span[size] >= 0:
            i, row = size, units[span[size]]
            for j in range(0, i, 4):
                a, b, c, d = span[j], span[min(j + 1, i)], span[min(j + 2, i)], span[min(j + 3, i)]
                gram[i, j], gram[i, j + 1], gram[i, j + 2], gram[i, j + 3] = four_dots(
                    row, units[a], units[b], units[c], units[d]
                )
            gram[i, i], along[i] = 1 + ridge / max(self.weights[span[i]], 1e-100), self.cosines[span[i]]
            size += 1
        forward_solve(gram, along, size)
        left = 1.0
        for i in range(size):
            left -= along[i] * along[i]
        return left

    def vote(self, votes: Array, now: int) -> None:
        """Fill three columns with the log votes for each class: of the very nearest, of more, and of the recent."""
        for c in range(len(votes)):
            votes[c, 0], votes[c, 1], votes[c, 2] = 0.25, 0.5, 0.1
        for rank in range(VOTERS):
            i = self.voters[rank]
            if i >= 0:
                c, weight, age = self.labels[i], self.weights[i], (now - self.times[i]) / 64
                votes[c, 0] += weight * max(1 - rank / 8, 0.0)
                votes[c, 1] += weight * (1 - rank / (2 * VOTERS))
                votes[c, 2] += weight / (1 + age * age)
        for c in range(len(votes)):
            for e in range(3):
                votes[c, e] = math.log(votes[c, e])

    def remember(self, slots: Array, values: Array, length: float, label: int, weight: float, time: float) -> None:
        """Keep a row. When there is no room it replaces the oldest of the largest class, so rare classes stay."""
        i = self.count
        if i == len(self.labels):
            sizes, labels, times, largest, oldest, i = self.sizes, self.labels, self.times, 0, 1e300, 0
            for c in range(len(sizes)):
                largest = c if sizes[c] > sizes[largest] else largest
            for j in range(len(labels)):
                if (times[j] < oldest) & (labels[j] == largest):
                    i, oldest = j, times[j]
            sizes[largest] -= 1
            for j in range(len(self.columns)):
                if self.units[i, j] != 0:
                    self.units[i, j] = self.columns[j, i] = 0.0
        else:
            self.count += 1
        self.sizes[label] += 1
        for s in range(len(slots)):
            self.units[i, slots[s]] = self.columns[slots[s], i] = values[s]
        self.lengths[i], self.labels[i], self.weights[i], self.times[i] = length, label, weight, time
