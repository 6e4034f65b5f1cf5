"""How well a model does on a stream, beside the trivial baselines, in memory that does not grow with the stream."""

import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.features.examples import Examples
from winnow.model import Model
from winnow.trace import Trace

_CURVE_POINTS = 128
_CONFIDENCE_BINS = 20
_RESIDUALS = 1500
_SPREAD = "constant", "rmse"


class Mean:
    """A weighted mean, of which a copy can later be subtracted."""

    def __init__(self, total: float = 0.0, weight: float = 0.0) -> None:
        self.total, self.weight = total, weight

    def __add__(self, other: "Mean") -> "Mean":
        return Mean(self.total + other.total, self.weight + other.weight)

    def __sub__(self, other: "Mean") -> "Mean":
        return Mean(self.total - other.total, self.weight - other.weight)

    @property
    def value(self) -> float:
        return max(self.total / self.weight, 0.0) if self.weight > 0 else math.nan


@dataclasses.dataclass
class Point:
    """The means after some rows, by who predicted ("model", "constant" or "previous") and by measure."""

    rows: int = 0
    means: dict[tuple[str, str], Mean] = dataclasses.field(default_factory=dict)
    #: How the learner shared its trust among its experts then.
    shares: dict[Any, float] | None = None

    def figure(self, who: str, measure: str, since: "Point | None" = None) -> float:
        """A measure over all the rows so far, or over those after an earlier point. NaN if there is none."""
        mean = self.means.get((who, measure), Mean()) - (since or Point()).means.get((who, measure), Mean())
        return math.sqrt(mean.value) if measure == "rmse" else mean.value


class Summary:
    """Running figures from a model's traces. Rows count by their importance, and not at all without a label.

    The constant baseline is the best one in hindsight. `curve` has a point after 1, 2, 4, 8... rows. If `detailed`, it
    has evenly spaced points as well, and calibration or a sample of the residuals is kept.
    """

    def __init__(self, task: str, detailed: bool = False) -> None:
        self.task, self.detailed = task, detailed
        self.measures = {"classify": ("error_rate", "log_loss"), "regress": ("rmse", "mae")}.get(task, ("loss",))
        self.rows = self.labelled = self.mistakes = 0
        self.curve: list[Point] = []
        #: For each bin of the predicted class's probability: the weight, and the weighted probability and hits.
        self.calibration = np.zeros((3, _CONFIDENCE_BINS))
        #: The row number, prediction and residual of evenly spaced rows.
        self.residuals = np.zeros((0, 3))
        self._means: dict[tuple[str, str], Mean] = {}
        self._class_weights = np.zeros(2)
        self._average_target = 0.0
        self._last_target = np.zeros(0)

    def add(self, trace: Trace) -> None:
        start = 0
        while start < len(trace):
            due = self.rows_to_next_point()
            end = min(start + due, len(trace))
            with np.errstate(all="ignore"):
                self._add(trace, start, end)
            self.rows += end - start
            if end - start == due:
                stride = self._stride(_CURVE_POINTS)
                self.curve = [p for p in self.curve if p.rows % stride == 0 or p.rows.bit_count() == 1] + [self.now()]
            start = end

    def absorb(self, other: "Summary") -> None:
        """Add the totals and baselines of rows that were scored elsewhere. They have no place on the curve."""
        self.rows, self.labelled = self.rows + other.rows, self.labelled + other.labelled
        self.mistakes += other.mistakes
        mine, theirs = (each._means.get(_SPREAD, Mean()).weight for each in (self, other))
        for key, mean in other._means.items():
            self._means[key] = self._means.get(key, Mean()) + mean
        if other._class_weights.any():
            self._count_classes(np.arange(len(other._class_weights)), other._class_weights)
        if theirs:
            gap, share = other._average_target - self._average_target, theirs / (mine + theirs)
            self._means[_SPREAD] += Mean(gap * mine * gap * share)
            self._average_target += gap * share

    def rows_to_next_point(self) -> int:
        stride = self._stride(_CURVE_POINTS if self.detailed else 1)
        return stride - self.rows % stride

    def now(self) -> Point:
        return Point(self.rows, dict(self._means))

    def figures(self, who: str = "model") -> dict[str, float]:
        return {measure: self.now().figure(who, measure) for measure in self.measures}

    def baselines(self) -> dict[str, dict[str, float]]:
        return {} if self.task == "unsupervised" else {who: self.figures(who) for who in ("constant", "previous")}

    def _stride(self, most: int) -> int:
        """The least power of two that fits fewer than `most` times into the rows so far."""
        return 1 << (self.rows // most).bit_length()

    def _add(self, trace: Trace, start: int, end: int) -> None:
        rows: Any = slice(start, end)
        unlabelled = np.isnan(trace.losses[rows] if self.task == "unsupervised" else trace.targets[rows])
        self.labelled += end - start - int(np.count_nonzero(unlabelled))
        if trace.wrong is not None:
            self.mistakes += int(np.count_nonzero(trace.wrong[rows]))
        if self.detailed and self.task == "regress":
            self._sample_residuals(trace, start, end)
        if (left_out := unlabelled | (trace.weights[rows] == 0)).any():
            rows = start + np.flatnonzero(~left_out)
        y, weights = trace.targets[rows], trace.weights[rows]
        if not len(y):
            return
        self._count("model", "loss", trace.losses[rows], weights)
        # The very first label has none before it, so that baseline begins at the second.
        history = np.concatenate([self._last_target, y])
        changes, later = np.diff(history), weights[1 - len(self._last_target) :]
        self._last_target = history[-1:]
        if trace.wrong is not None:
            self._count("model", "error_rate", trace.wrong[rows], weights)
            self._count("previous", "error_rate", changes != 0, later)
            self._count_classes(y, weights)
            if trace.probabilities is not None:
                self._means["model", "log_loss"] = self._means["model", "loss"]
                if self.detailed and trace.probabilities.shape[1] > 1:
                    self._calibrate(trace.probabilities[rows].max(axis=1), ~trace.wrong[rows], weights)
        elif self.task == "regress":
            for who, errors, importance in (
                ("model", trace.predictions[rows] - y, weights),
                ("previous", changes, later),
            ):
                self._count(who, "rmse", np.square(errors), importance)
                self._count(who, "mae", np.abs(errors), importance)
            self._count_spread(y, weights)

    def _count(self, who: str, measure: str, values: Array, weights: Array) -> None:
        mean = Mean(float((weights * values).sum()), float(weights.sum()))
        self._means[who, measure] = self._means.get((who, measure), Mean()) + mean

    def _count_classes(self, y: Array, weights: Array) -> None:
        totals: Array = np.bincount(y.astype(np.intp), weights, len(self._class_weights))
        totals[: len(self._class_weights)] += self._class_weights
        self._class_weights, seen, weight = totals, totals[totals > 0], float(totals.sum())
        self._means["constant", "error_rate"] = Mean(weight - float(totals.max()), weight)
        self._means["constant", "log_loss"] = Mean(float(seen @ np.log(weight / seen)), weight)

    def _count_spread(self, y: Array, weights: Array) -> None:
        """Welford's update for a block of rows, which loses nothing to a large offset in the targets."""
        spread = self._means.get(_SPREAD, Mean())
        before, weight = self._average_target if spread.weight else y[0], float(weights.sum())
        self._average_target = before + (weights * (y - before)).sum() / (spread.weight + weight)
        self._count(*_SPREAD, (y - before) * (y - self._average_target), weights)

    def _calibrate(self, confidence: Array, right: Array, weights: Array) -> None:
        bins = np.minimum((confidence * _CONFIDENCE_BINS).astype(np.intp), _CONFIDENCE_BINS - 1)
        self.calibration += [np.bincount(bins, weights * v, _CONFIDENCE_BINS) for v in (1.0, confidence, right)]

    def _sample_residuals(self, trace: Trace, start: int, end: int) -> None:
        stride = self._stride(_RESIDUALS)
        rows = np.arange(start + -self.rows % stride, end, stride)
        predictions = trace.predictions[rows]
        new = np.column_stack([rows - start + self.rows, predictions, trace.targets[rows] - predictions])
        self.residuals = np.concatenate([self.residuals[self.residuals[:, 0] % stride == 0], new])


class Evaluation:
    """A model, and the summary of the rows that have gone through it."""

    def __init__(self, name: str, model: Model, detailed: bool = False) -> None:
        self.name, self.model, self.summary = name, model, Summary(model.recipe.task, detailed)
        self._follows_shares = detailed and model.recipe.online

    def run(self, examples: Examples, learn: bool) -> Iterator[Trace]:
        """As `Model.run`."""
        start = 0
        while start < len(examples):
            # Shares are read off the learner, so it has to pause at each point of the curve.
            end = start + self.summary.rows_to_next_point() if self._follows_shares else len(examples)
            for trace in self.model.run(examples[start:end], learn):
                self.summary.add(trace)
                yield trace
            if self._follows_shares and end <= len(examples) and self.model.learner:
                shares = self.summary.curve[-1].shares = self.model.learner.describe().get("shares")
                self._follows_shares = shares is not None
            start = end
