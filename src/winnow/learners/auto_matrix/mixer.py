"""Calibrated probabilities from the scores that several experts give each class."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from winnow._jit import Array, Struct, compiled, dot, scratch
from winnow.learners.arrays import pad_fields, padded
from winnow.learners.auto_matrix.algebra import SYSTEM, eliminate

#: The mixer forgets this share of its certainty with each row, so that it keeps up with experts that improve.
FORGETTING = 1 / 2000


class Mixer(Struct):
    """Softmax regression by online Newton steps, with one weight for each expert and one bias for each class.

    The weights are common to all classes, so there are few to learn and a new class is served at once.
    """

    weights: Array  # (experts,)
    precision: Array  # (experts, experts), of which only the lower triangle is kept up.
    spreads: Array  # (experts,): the running variance of an expert's scores across classes.
    biases: Array  # (classes,)
    bias_precisions: Array
    seen: Array  # (classes,): how many rows each has had.
    count: int
    total_weight: float
    bias_prior: float = scratch()
    prior: Array = scratch()
    #: The experts' scores for the present row, (classes, experts), and what `predict` works out from them.
    opinions: Array = scratch()
    probabilities: Array = scratch()
    new_spreads: Array = scratch()
    mean: Array = scratch()
    step: Array = scratch()
    system: Array = scratch()

    @classmethod
    def start(cls, weights: Sequence[float], firmness: float, bias_firmness: float) -> "Mixer":
        """Begin at these weights. The prior holds their size loosely, and the rest with the precisions given."""
        w, n = np.array(weights, float), len(weights)
        prior = np.linalg.inv(np.eye(n) / firmness + np.outer(w, w) / 4)
        return cls(
            weights=w,
            precision=prior.copy(),
            spreads=np.zeros(n),
            biases=np.zeros(0),
            bias_precisions=np.zeros(0),
            seen=np.zeros(0),
            count=0,
            total_weight=0.0,
            bias_prior=bias_firmness,
            prior=prior,
            opinions=np.zeros((0, n)),
            probabilities=np.zeros(0),
            new_spreads=np.zeros(n),
            mean=np.zeros(n),
            step=np.zeros(n),
            system=np.zeros((n + 1, SYSTEM)),
        )

    def grow(self, classes: int) -> None:
        pad_fields(self, "biases bias_precisions seen probabilities", classes)
        self.opinions = padded(self.opinions, classes, len(self.weights))

    def shares(self, names: Sequence[str]) -> dict[str, float]:
        return dict(zip(names, (np.abs(self.weights) / np.abs(self.weights).sum()).tolist(), strict=True))

    def merge(self, others: Sequence[Self]) -> None:
        rows = np.array([other.count - self.count for other in others])
        for name in ("weights", "precision", "spreads", "biases", "bias_precisions"):
            setattr(self, name, np.average([getattr(other, name) for other in others], 0, rows))
        for name in ("seen", "count", "total_weight"):
            own = getattr(self, name)
            setattr(self, name, own + sum(getattr(other, name) - own for other in others))

    def relative(self, weight: float) -> float:
        """A sample weight over the mean one, so that their unit does not matter."""
        return weight / (self.total_weight + weight) * (self.count + 1)

    def standardise(self) -> None:
        """Centre each expert's scores over the classes seen, and divide them by their usual spread."""
        opinions, known = self.opinions, 0
        for c in range(len(opinions)):
            known += self.seen[c] > 0
        for e in range(len(self.weights)):
            mean = variance = 0.0
            for c in range(len(opinions)):
                mean += opinions[c, e] if self.seen[c] > 0 else 0.0
            mean /= max(known, 1)
            for c in range(len(opinions)):
                opinions[c, e] = opinions[c, e] - mean if self.seen[c] > 0 else 0.0
                variance += opinions[c, e] * opinions[c, e]
            rate = 1 / min(1 + self.count / 2, 500) if self.spreads[e] > 0 else 1.0
            self.new_spreads[e] = (1 - rate) * self.spreads[e] + rate * variance / max(known, 1)
            scale = 1 / math.sqrt(self.new_spreads[e] + 1e-20)
            for c in range(len(opinions)):
                opinions[c, e] *= scale

    def predict(self, scores: Array, base: float) -> None:
        """Turn `opinions` into log-probabilities. A class with no rows yet gets the share of about one row."""
        self.standardise()
        top, total = -1e300, 1e-300
        for c in range(len(scores)):
            scores[c] = dot(self.opinions[c], self.weights) + self.biases[c] + (base if c == 1 else 0.0)
            top = max(top, scores[c]) if self.seen[c] > 0 else top
        for c in range(len(scores)):
            self.probabilities[c] = math.exp(scores[c] - top) if self.seen[c] > 0 else 0.0
            total += self.probabilities[c]
        log_total, unseen = top + math.log(total), -math.log(1.0 + self.count)
        for c in range(len(scores)):
            self.probabilities[c] /= total
            scores[c] = scores[c] - log_total if self.seen[c] > 0 else unseen

    def learn(self, label: int, weight: float) -> None:
        """Learn from the row last predicted."""
        if self.seen[label] > 0:
            self.newton_step(label, self.relative(weight))
        for e in range(len(self.spreads)):
            self.spreads[e] = self.new_spreads[e]
        self.seen[label] += 1
        self.count += 1
        self.total_weight += weight

    def newton_step(self, label: int, weight: float) -> None:
        opinions, mean, step, A, n = self.opinions, self.mean, self.step, self.precision, len(self.weights)
        system = self.system
        for e in range(n):
            mean[e] = 0.0
            for c in range(len(opinions)):
                mean[e] += self.probabilities[c] * opinions[c, e]
            step[e] = weight * (opinions[label, e] - mean[e])
        for c in range(len(opinions)):
            # The curvature is half the Hessian and half the squared gradient. On a confident mistake the Hessian
            # vanishes, and alone it would let the step overshoot.
            p, hit = self.probabilities[c], 1.0 if c == label else 0.0
            curvature = weight * (p * (1 - p) + (hit - p) * (hit - p)) / 2
            self.bias_precisions[c] += curvature - FORGETTING * self.bias_precisions[c]
            self.biases[c] += weight * (hit - p) / (self.bias_precisions[c] + self.bias_prior)
            if p + hit > 1e-4:
                for e in range(n):
                    factor = weight * (p + hit) / 2 * (opinions[c, e] - mean[e])
                    for f in range(e + 1):
                        A[e, f] += factor * (opinions[c, f] - mean[f])
        for e in range(n):
            for f in range(e + 1):
                A[e, f] += FORGETTING * (self.prior[e, f] - A[e, f])
                system[f, e], system[e, f] = A[e, f], A[e, f]
            system[e, -1] = step[e]
        eliminate(system, n)
        for e in range(n - 1, -1, -1):
            rest = system[e, -1]
            for f in range(e + 1, n):
                rest -= system[e, f] * step[f]
            step[e] = rest * system[n, e]
            self.weights[e] += step[e]


@compiled
def mix(mixer: Mixer, opinions: Array, y: Array, weight: Array, base: Array, scores: Array) -> None:
    """Predict each row from its opinions, (rows, classes, experts), and learn from it if it has any weight.

    The opinions estimate the probability of each class. They lose its frequency first: the mixer magnifies them, and
    would magnify that too.
    """
    for t in range(len(y)):
        for c in range(opinions.shape[1]):
            for e in range(opinions.shape[2]):
                mixer.opinions[c, e] = opinions[t, c, e] - mixer.seen[c] / (mixer.count + 1)
        mixer.predict(scores[t], base[t])
        if weight[t] > 0:
            mixer.learn(int(y[t]), weight[t])
