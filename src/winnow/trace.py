"""What a model predicted for each row, and what that cost."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from winnow._jit import Array
from winnow.features.labels import Classes
from winnow.learners.base import Learner
from winnow.learners.batch import Batch
from winnow.losses import log_softmax


@dataclasses.dataclass
class Trace:
    """One entry for each row, made before the row was learned. Losses are unweighted, and NaN without a label."""

    predictions: Array
    losses: Array
    #: The targets, or for a classifier the model's own numbers for the labels.
    targets: Array
    weights: Array
    #: For classifiers: which rows were mistakes, and a score for each of `classes`.
    wrong: Array | None = None
    classes: Array | None = None
    scores: Array | None = None
    probabilities: Array | None = None
    #: What else a learner that does not classify reports for each row, such as the weights of its experts.
    details: Array | None = None

    def __len__(self) -> int:
        return len(self.losses)

    @property
    def mistakes(self) -> int | None:
        return None if self.wrong is None else int(self.wrong.sum())

    @staticmethod
    def join(traces: Sequence["Trace"]) -> "Trace":
        """Consecutive traces as one. Before a class appears it has probability 0."""
        if len(traces) == 1:
            return traces[0]
        last = traces[-1]
        fields: dict[str, Array] = {}
        for name, absent in {"scores": -np.inf, "probabilities": 0.0}.items():
            if getattr(last, name) is not None:
                fields[name] = np.concatenate([trace.by_class(name, last.classes, absent) for trace in traces])
        for name in ("predictions", "losses", "targets", "weights", "wrong", "details"):
            if getattr(last, name) is not None:
                fields[name] = np.concatenate([getattr(trace, name) for trace in traces])
        return dataclasses.replace(last, **fields)

    def by_class(self, name: str, classes: Array | None, absent: float) -> Array:
        """`scores` or `probabilities` with one column for each of `classes`, which include the trace's own."""
        assert classes is not None and self.classes is not None
        if len(classes) == len(self.classes):
            return getattr(self, name)
        columns = np.full((len(self), len(classes)), absent)
        columns[:, list(map(classes.tolist().index, self.classes.tolist()))] = getattr(self, name)
        return columns


def plain_trace(learner: Learner, batch: Batch) -> Trace:
    """The trace of a learner that does not classify."""
    predictions, losses = learner.predictions(batch.scores), learner.losses(batch.scores, batch.y)
    if losses is None:
        losses = np.square(predictions - batch.y) / 2
    return Trace(predictions, losses, batch.y, batch.weight, details=batch.scores[:, 1:])


def _margins(batch: Batch) -> Array:
    """Of two classes, how far number 1 is ahead."""
    return batch.scores[:, 0] if batch.scores.shape[1] == 1 else batch.scores[:, 1] - batch.scores[:, 0]


def class_scores(batch: Batch, numbers: Array) -> Array:
    """A score for each of the classes with these numbers. The array is in column order, which NumPy reduces faster."""
    if batch.scores.shape[1] > 2:
        return batch.scores[:, numbers]
    scores = np.zeros((len(numbers), len(batch)))
    scores[numbers == 1] = _margins(batch)
    return scores.T


def best_classes(batch: Batch, numbers: Array) -> Array:
    """The number of each row's predicted class, or −1 if there is none."""
    if len(numbers) < 2:  # There is no choice yet.
        return np.full(len(batch), numbers[0] if len(numbers) else -1)
    return batch.scores.argmax(axis=1) if batch.scores.shape[1] > 2 else (_margins(batch) >= 0).astype(np.intp)


def _places(numbers: Array) -> Array:
    """From the number of a class to its place among `numbers`. The last entry, −1, is for any that is not there."""
    places = np.full(max(len(numbers), 2) + 1, -1)
    places[numbers] = np.arange(len(numbers))
    return places


def labels_of(best: Array, labels: Array, numbers: Array) -> Array:
    return labels[_places(numbers)].take(best) if len(labels) else np.full(len(best), None)


def class_trace(learner: Learner, batch: Batch, classes: Classes) -> Trace:
    """The trace of a classifier. A row of a class that it does not know is a mistake, and costs a uniform guess."""
    (labels, numbers), y, unlabelled = classes.ordered(), batch.y, np.isnan(batch.y)
    scores, best = class_scores(batch, numbers), best_classes(batch, numbers)
    losses, wrong, probabilities = learner.losses(batch.scores, y), (best != y) & ~unlabelled, None
    if learner.probabilistic:
        logs = log_softmax(scores) if len(labels) else scores
        probabilities = np.exp(logs)
        if losses is None:
            places = _places(numbers)
            truth = places.take(np.fmin(y, len(places) - 1).astype(np.intp))
            losses = -logs.T.ravel().take(truth * len(y) + np.arange(len(y))) if len(labels) else np.zeros(len(y))
            losses[truth < 0] = math.log(len(labels) + 1)
    losses = np.where(unlabelled, np.nan, wrong if losses is None else losses)
    return Trace(labels_of(best, labels, numbers), losses, y, batch.weight, wrong, labels, scores, probabilities)
