"""A bounded memory of rows, and the experts that look at those nearest to a query."""

import dataclasses
import math
from typing import Any

import numpy as np

from winnow._jit import Array, Struct, four_dots, larger, scratch
from winnow._jit.vectors import splat, store
from winnow._jit.words import at
from winnow.learners.arrays import pad_fields, padded
from winnow.learners.auto_matrix.algebra import SYSTEM, eliminate, products
from winnow.learners.auto_matrix.selection import Selector

#: A local subspace is spanned by this many rows (a multiple of 4, at most 12), and is worked out for this many classes.
SPAN, CONTENDERS = 12, 4
#: The nearest rows that vote.
VOTERS = 32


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
    #: The nearest rows in order: by angle for one class, and by distance overall.
    span: Array = scratch()
    voters: Array = scratch()
    #: For the selector: keys and items, in a stretch for each contender and a spare one that is written over. Each
    #: class's next entry goes to its `ends`, which moves on by its `steps`.
    keys: Array = scratch()
    items: Array = scratch()
    ends: Array = scratch()
    steps: Array = scratch()
    contenders: Array = scratch()
    selector: Selector = scratch()
    system: Array = scratch()

    @classmethod
    def start(cls) -> "Neighbours":
        """A memory with no room, for `grow` to shape."""
        empty: dict[str, Any] = {field.name: np.zeros(0) for field in dataclasses.fields(cls)}
        shaped: dict[str, Any] = {
            "units": np.zeros((0, 0)),
            "labels": np.zeros(0, np.uint32),
            "count": 0,
            "columns": np.zeros((0, 0)),
            "span": np.zeros(SPAN, int),
            "voters": np.zeros(VOTERS, int),
            "items": np.zeros(0, np.int32),
            "ends": np.zeros(0, int),
            "steps": np.zeros(0, int),
            "contenders": np.zeros(CONTENDERS, int),
            "selector": Selector.start(0, 0),
            "system": np.zeros((SPAN + 1, SYSTEM)),
        }
        return cls(**empty | shaped)

    def grow(self, room: int, width: int, classes: int) -> None:
        self.units, self.columns = padded(self.units, room, width), padded(self.columns, width, room)
        pad_fields(self, "lengths labels weights times cosines", room)
        self.sizes = padded(self.sizes, classes)
        (self.sines, self.distances), (self.ends, self.steps) = np.zeros((2, classes)), np.zeros((2, classes), int)
        stretch = max(room, classes) + 2 * VOTERS
        self.keys, self.items = np.zeros((CONTENDERS + 1) * stretch), np.zeros((CONTENDERS + 1) * stretch, np.int32)
        self.selector = Selector.start(stretch, VOTERS)

    def search(self, slots: Array, values: Array, length: float) -> None:
        """Compare every row with the query, which is `length` times the unit vector with these non-zeros."""
        cosines, sines, distances, count = self.cosines[: self.count], self.sines, self.distances, self.count
        keys, items = self.keys, self.items
        products(self.columns, slots, values, cosines)
        for c in range(len(sines)):
            sines[c], distances[c] = 1.0, 1e300
        for k in range(count):  # The latest rows come first, and so win a tie.
            i = at(count - 1 - k)
            other, items[k] = self.lengths[i], i
            keys[k] = (length - other) * (length - other) + 2 * length * other * max(1 - cosines[i], 0.0)
        for k in range(count):
            i = at(count - 1 - k)
            c = self.labels[i]
            sines[c], distances[c] = min(sines[c], 1 - cosines[i] * cosines[i]), min(distances[c], keys[k])
        self.selector.smallest(keys, items, count, self.voters)

    def fit_subspaces(self) -> None:
        """For the nearest classes, lower `sines` to what is left outside the span of their nearest rows."""
        keys, items, ends, steps, sines = self.keys, self.items, self.ends, self.steps, self.sines
        room = len(keys) // (CONTENDERS + 1)
        for c in range(len(sines)):
            keys[c], items[c], ends[c], steps[c] = sines[c], c, CONTENDERS * room + c, 0
        self.selector.smallest(keys, items, len(sines), self.contenders)
        for place, c in enumerate(self.contenders):
            if c >= 0:
                ends[c], steps[c] = place * room, 1
        for k in range(self.count):
            i = at(self.count - 1 - k)
            label, sine = self.labels[i], 1 - self.cosines[i] * self.cosines[i]
            end = ends[label]
            keys[at(end)], items[at(end)], ends[label] = sine, i, end + steps[label] * (sine < 1)
        for place, c in enumerate(self.contenders):
            if c >= 0 and ends[c] > place * room:
                self.selector.smallest(keys[place * room :], items[place * room :], ends[c] - place * room, self.span)
                sines[c] = self.residual(self.span, max(sines[c], 1e-12) / 2)

    def residual(self, span: Array, ridge: float) -> float:
        """The least of ‖x − Σa·row‖² + ridge·Σa²/weight, over the rows in `span`."""
        units, system, size = self.units, self.system, 0
        while size < SPAN and span[size] >= 0:
            size += 1
        for i in range(size):
            row, last = units[span[i]], size - 1
            store(system[i], 0, splat(system, 0.0, 16))
            for j in range(i + 1, size, 4):
                a, b, c, d = span[j], span[min(j + 1, last)], span[min(j + 2, last)], span[min(j + 3, last)]
                system[i, j], system[i, j + 1], system[i, j + 2], system[i, j + 3] = four_dots(
                    row, units[a], units[b], units[c], units[d]
                )
            system[i, i], system[i, -1] = 1 + ridge / max(self.weights[span[i]], 1e-100), self.cosines[span[i]]
        eliminate(system, size)
        left = 1.0
        for i in range(size):
            left -= system[i, -1] * system[i, -1] * system[size, i]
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
            sizes, labels, times, largest, earliness, i = self.sizes, self.labels, self.times, 0, -np.inf, i - 1
            for c in range(len(sizes)):
                largest = c if sizes[c] > sizes[largest] else largest
            for j in range(len(labels)):
                earliness = larger(earliness, -times[j] if labels[j] == largest else -np.inf)
            for j in range(len(labels)):
                i = min(i, j if (-times[j] == earliness) & (labels[j] == largest) else len(labels) - 1)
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
