"""A bounded memory of rows, and the experts that look at those nearest to a query."""

import dataclasses
from typing import Any

import numpy as np

from winnow._jit import Array, Struct, four_dots, larger, log, scratch
from winnow._jit.vectors import splat, store
from winnow._jit.words import at
from winnow.learners.arrays import pad_fields, padded
from winnow.learners.auto_matrix.algebra import SYSTEM, eliminate
from winnow.learners.auto_matrix.cosines import Cosines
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
    cosines: Cosines = scratch()
    #: The rows by class, and within one by falling number. Those of class c are from `bounds[c]` to `bounds[c + 1]`.
    order: Array = scratch()
    bounds: Array = scratch()
    #: For the query: the least squared sine and distance in each class.
    sines: Array = scratch()
    distances: Array = scratch()
    #: The nearest rows in order: by angle for one class, and by distance overall.
    span: Array = scratch()
    voters: Array = scratch()
    #: For the selector.
    keys: Array = scratch()
    items: Array = scratch()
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
            "cosines": Cosines.of(np.zeros((0, 0))),
            "order": np.zeros(0, np.uint32),
            "bounds": np.zeros(1, int),
            "span": np.zeros(SPAN, int),
            "voters": np.zeros(VOTERS, int),
            "items": np.zeros(0, np.int32),
            "contenders": np.zeros(CONTENDERS, int),
            "selector": Selector.start(0, 0),
            "system": np.zeros((SPAN + 1, SYSTEM)),
        }
        return cls(**empty | shaped)

    def grow(self, room: int, width: int, classes: int) -> None:
        if self.units.shape != (room, width):
            self.units = padded(self.units, room, width)
            self.cosines = Cosines.of(self.units)
        pad_fields(self, "lengths labels weights times order", room)
        self.sizes, self.bounds = (
            padded(self.sizes, classes),
            np.pad(self.bounds, (0, classes - len(self.sizes)), "edge"),
        )
        self.sines, self.distances = np.zeros((2, classes))
        most = max(room, classes) + 2 * VOTERS
        self.keys, self.items = np.zeros(most), np.zeros(most, np.int32)
        self.selector = Selector.start(most, VOTERS)

    def index(self) -> None:
        """Work out again what follows from the saved rows."""
        labels = self.labels[: self.count]
        self.cosines, self.sizes[:] = Cosines.of(self.units), np.bincount(labels, minlength=len(self.sizes))
        self.order[: self.count], self.bounds[1:] = np.lexsort((-np.arange(self.count), labels)), np.cumsum(self.sizes)

    def search(self, cosines: Array, length: float) -> None:
        """Compare every row with a query of this length."""
        keys, items, count = self.keys, self.items, self.count
        for k in range(count):  # The latest rows come first, and so win a tie.
            i = at(count - 1 - k)
            other, items[k] = self.lengths[i], i
            keys[k] = (length - other) * (length - other) + 2 * length * other * max(1 - cosines[i], 0.0)
        for c in range(len(self.sines)):
            cosine, closeness = 0.0, -1e300
            for i in self.order[self.bounds[c] : self.bounds[c + 1]]:
                cosine, closeness = larger(cosine, abs(cosines[i])), larger(closeness, -keys[at(count - 1 - i)])
            self.sines[c], self.distances[c] = 1 - cosine * cosine, -closeness
        self.selector.smallest(keys, items, count, self.voters)

    def fit_subspaces(self, cosines: Array) -> None:
        """For the nearest classes, lower `sines` to what is left outside the span of their nearest rows."""
        keys, items, sines = self.keys, self.items, self.sines
        for c in range(len(sines)):
            keys[c], items[c] = sines[c], c
        self.selector.smallest(keys, items, len(sines), self.contenders)
        for c in self.contenders:
            if c >= 0 and sines[c] < 1:
                end = 0
                for i in self.order[self.bounds[c] : self.bounds[c + 1]]:
                    keys[at(end)], items[at(end)] = 1 - cosines[i] * cosines[i], i
                    end += 1 - cosines[i] * cosines[i] < 1
                self.selector.smallest(keys, items, end, self.span)
                sines[c] = self.residual(cosines, self.span, max(sines[c], 1e-12) / 2)

    def residual(self, cosines: Array, span: Array, ridge: float) -> float:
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
            system[i, i], system[i, -1] = 1 + ridge / max(self.weights[span[i]], 1e-100), cosines[span[i]]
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
                votes[c, e] = log(votes[c, e])

    def remember(self, slots: Array, values: Array, length: float, label: int, weight: float, time: float) -> None:
        """Keep a row. When there is no room it replaces the oldest of the largest class, so rare classes stay."""
        i, units = self.count, self.units
        if i == len(self.labels):
            i = self.forget()
        else:
            self.count += 1
        for s in range(len(slots)):
            units[i, slots[s]] = values[s]
            self.cosines.put(i, slots[s], values[s])
        self.cosines.compare_again(i, units[i])
        self.lengths[i], self.labels[i], self.weights[i], self.times[i] = length, label, weight, time
        place = self.bounds[label]
        for other in self.order[self.bounds[label] : self.bounds[label + 1]]:
            place += other > i
        for k in range(self.count - 1, place, -1):
            self.order[at(k)] = self.order[at(k - 1)]
        self.order[place] = i
        self.resize(label, 1)

    def forget(self) -> int:
        """Clear the oldest row of the largest class, and give its number."""
        sizes, order, largest = self.sizes, self.order, 0
        for c in range(len(sizes)):
            largest = c if sizes[c] > sizes[largest] else largest
        place, earliest = 0, np.inf
        for k in range(self.bounds[largest + 1] - 1, self.bounds[largest] - 1, -1):
            if self.times[order[k]] < earliest:
                place, earliest = k, self.times[order[k]]
        i = int(order[place])
        for k in range(place, self.count - 1):
            order[at(k)] = order[at(k + 1)]
        self.resize(largest, -1)
        for j in range(self.units.shape[1]):
            if self.units[i, j] != 0:
                self.units[i, j] = 0.0
                self.cosines.put(i, j, 0.0)
        return i

    def resize(self, label: int, change: int) -> None:
        self.sizes[label] += change
        for c in range(label + 1, len(self.bounds)):
            self.bounds[c] += change
