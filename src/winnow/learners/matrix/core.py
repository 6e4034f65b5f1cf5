"""Θ for dyads, in the coordinates of an earlier eigenbasis: a diagonal, plus the updates that have come since."""

import math

import numpy as np

from winnow._jit import Array, Struct, add, dot, scratch
from winnow.geometry.separable import SATURATION
from winnow.learners.arrays import aligned_zeros, padded
from winnow.learners.base import State
from winnow.learners.matrix.quadrature import gauss, radau_gap

_MOST_STEPS = 96
# Lanczos' method has converged when it is within this share of tr exp Θ.
_TOLERANCE = 1e-16
# A larger update than this is not worth bounding, and calls for a decomposition.
_LARGEST_UPDATE = 8.0
# The fixed cost of a Lanczos step, in multiplications.
_STEP_WORK = 1000


class Core(Struct):
    """The `Weights` of `descent.py` for one output: Θ = origin·I + diag(values) + Σ alphas[i]·dyad(pending[i]).

    An instance is the first `size` coordinates of a unit vector. What is left of its length lies outside the basis,
    and is one more coordinate. A complex coordinate is `parts` = 2 real ones, and its dyad the sum of two real dyads.

    Compiled code cannot lengthen the basis or decompose. When either is due the next activation is NaN, which stops
    `descend` before that row, and `DyadLearner` does it.
    """

    exponential: bool = scratch()  # Whether W is exp Θ. Otherwise it is Θ.
    normalized: bool = scratch()
    origin: float = scratch()
    parts: int = scratch()
    #: A score is refined only until its side of this is certain. NaN asks for exact scores.
    cut: float = scratch(default=math.nan)
    size: int = 0
    full: bool = False  # Whether the basis spans everything.
    count: int = 0  # Of pending updates.
    values: Array = scratch(default=None)
    alphas: Array = scratch(default=None)
    pending: Array = scratch(default=None)
    #: The diagonal of W, in units of e^(origin + top), while nothing is pending.
    diagonal: Array = scratch(default=None)
    #: ln tr exp(Θ − origin·I) if normalized, and otherwise a bound on it within the basis. Either bounds the spectrum.
    top: float = 0.0
    highest_top: float = 0.0
    #: Decomposing is due when the work on pending updates has come to its price, which at most doubles the best cost.
    work: int = 0
    price: int = 0
    stale: bool = False
    unplaced: bool = False  # Whether the last update has a part outside the basis.
    # The row in hand: its vector and two of Lanczos', their tridiagonal matrix, and the most that its score can be.
    vectors: Array = scratch(default=None)
    tridiagonal: Array = scratch(default=None)
    converged_steps: int = 0
    upper: float = 0.0

    def reserve(self, size: int) -> None:
        """Make room for a basis of this size, and one more coordinate."""
        if size + 2 > len(self.values):
            length = (size + size // 4) // 8 * 8 + 16
            rows = 66 + length // 2
            pending = aligned_zeros((rows, length))
            pending[: self.count, : len(self.values)] = self.pending[: self.count]
            self.pending, self.alphas = pending, padded(self.alphas, rows)
            self.values, self.vectors = padded(self.values, length), aligned_zeros((4, length))
            self.diagonal = np.resize(self.diagonal, length)

    @classmethod
    def start(cls, exponential: bool, normalized: bool, origin: float, complex: bool) -> "Core":
        arrays: State = {name: np.zeros(0) for name in ("values", "alphas", "diagonal")}
        arrays |= {name: np.zeros((0, 0)) for name in ("pending", "vectors")}
        return cls(exponential, normalized, origin, 1 + complex, tridiagonal=np.zeros((5, _MOST_STEPS)), **arrays)

    def look(self, X: Array, t: int) -> None:
        x, z = self.vectors[0], X[t, : self.size]
        inside = dot(z, z)
        outside = 0.0 if self.full else max(1 - inside, 0.0)
        scale = 1 / math.sqrt(max(inside + outside, 1e-300))
        for i in range(len(z)):
            x[i] = scale * z[i]
        x[len(z)], x[len(z) + 1] = math.sqrt(outside), 0.0
        self.converged_steps = 0

    def lanczos(self, cut: float) -> float:
        """xᵀ·exp(Θ)·x in units of e^(origin + top): exact, or a lower bound on the same side of `cut`."""
        length = self.size + self.parts
        x, v, previous, w = self.vectors[0], self.vectors[1, :length], self.vectors[2], self.vectors[3, :length]
        a, b, space = self.tridiagonal[0], self.tridiagonal[1], self.tridiagonal[2:]
        for i in range(length):
            v[i], previous[i] = x[i], 0.0
        tried = math.inf
        for k in range(1, _MOST_STEPS + 1):
            self.work += 2 * length * (self.count + 2) + _STEP_WORK
            for i in range(length):
                w[i] = self.values[i] * v[i] - previous[i]
            for j in range(self.count):
                p = self.pending[j]
                along = self.alphas[j] * dot(v, p)
                for i in range(length):
                    w[i] += along * p[i]
            mean = a[k - 1] = dot(v, w)
            if not self.exponential:
                return mean
            for i in range(length):
                w[i] -= mean * v[i]
            norm = b[k - 1] = math.sqrt(dot(w, w))
            gap = radau_gap(a, b, k, self.top)
            if gap <= _TOLERANCE or (gap < tried / 4 and not math.isnan(cut)):
                lower, tried = gauss(a, b, k, 0.0, self.top, space)[0], gap
                self.converged_steps = k if gap <= _TOLERANCE else 0
                self.upper = lower + gap
                if self.converged_steps or not lower < cut <= self.upper:
                    return lower
            inverse = 1 / norm
            for i in range(length):
                previous[i], v[i] = norm * v[i], inverse * w[i]
        self.stale = True
        return math.nan

    def activation(self, c: int) -> float:
        if self.unplaced or self.stale or self.work > self.price:
            return math.nan
        unit = self.origin + self.top if self.exponential and not self.normalized else 0.0
        if self.count:
            score = self.lanczos(self.cut * math.exp(-unit))
        else:
            x = self.vectors[0]
            score = 0.0
            for i in range(self.size + 1):
                score = add(score, self.diagonal[i] * x[i] * x[i])
            self.upper = score
        return score * math.exp(unit) if unit < SATURATION else math.exp(min(math.log(score) + unit, SATURATION))

    def curvature(self, c: int) -> float:
        return 0.25 if self.normalized else 1.0

    def shrink(self, c: int, ratio: float) -> None:
        for i in range(self.size):
            self.values[i] *= ratio
        for j in range(self.count):
            self.alphas[j] *= ratio
        self.stale = True

    def move(self, c: int, s: float) -> float:
        if self.exponential:
            self.move_top(-s)
        x, length = self.vectors[0], self.size + self.parts
        for part in range(self.parts):
            p = self.pending[self.count]
            for i in range(len(p)):
                p[i] = x[i] if i < length else 0.0
            for i in range(0, part * length, 2):  # The second real dyad is that of i·x.
                p[i], p[i + 1] = -x[i + 1], x[i]
            self.alphas[self.count] = -s
            self.count += 1
        self.unplaced = not self.full
        self.stale = self.stale or self.count >= 64 + self.size // 2
        return s

    def move_top(self, alpha: float) -> None:
        """Follow the trace through the update Θ + alpha·xxᵀ."""
        if self.stale or abs(alpha) > _LARGEST_UPDATE:
            self.stale = True
        elif not self.normalized:
            self.top += math.log1p(max(math.expm1(alpha), 0.0) * self.upper)  # By the Golden–Thompson inequality.
        elif self.converged_steps or not math.isnan(self.lanczos(math.nan)):
            # The update leaves the Krylov space of x as it is, and adds alpha to the corner of its matrix.
            a, b, space, k = self.tridiagonal[0], self.tridiagonal[1], self.tridiagonal[2:], self.converged_steps
            self.top += math.log1p(gauss(a, b, k, alpha, self.top, space)[1] - gauss(a, b, k, 0.0, self.top, space)[1])
            self.highest_top = max(self.highest_top, self.top)
            self.stale = not self.top > self.highest_top - 3  # What is left of a sum that cancels is inexact.
