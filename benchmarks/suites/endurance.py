"""Very long streams with drift, constant stretches and outliers of 1e12.

A stream has ten parts. In each the label follows another column. The first and the last are clean, and those between
take turns at the troubles. A learner ends well if its state is finite, it learns the last part, and neither its memory
nor its time for a row has grown.

Only the default learners promise all of that. A textbook algorithm takes an outlier at its word: a step of 1e12 takes
as many rows to undo, and a self-tuned rate never rises again. Those that end badly are run again without the outliers.
"""

import dataclasses
import time
from pathlib import Path

import numpy as np
from sklearn.base import clone

import winnow
from benchmarks.harness import Result
from winnow.errors import DataError
from winnow.geometry import GEOMETRIES
from winnow.learners.experts.recipes import RULES

WIDTH, CHUNK, OUTLIER = 10, 50_000, 1e12
TROUBLES = ["", "constant", "features", "", "targets", "constant", "features", "targets", "", ""]
WITHOUT_OUTLIERS = [trouble if trouble == "constant" else "" for trouble in TROUBLES]


def learners():
    """By name, each learner and the rows of its stream."""
    found = {name: (getattr(winnow, name)(), 10**8) for name in ("AutoClassifier", "AutoRegressor")}
    for name in ("Perceptron", "Winnow", "NormalizedWinnow", "BalancedWinnow", "ForwardRegressor", "Portfolio"):
        found[name] = getattr(winnow, name)(), 10**7
    for name in ("MirrorClassifier", "MirrorRegressor"):
        found |= {f"{name} {geometry}": (getattr(winnow, name)(geometry), 10**7) for geometry in GEOMETRIES}
    return found | {f"Aggregator {rule}": (winnow.Aggregator(rule), 10**7) for rule in RULES}


def chunks(model, part, rows, trouble, seed=0):
    """The rows of one part, in the learner's domain."""
    rng = np.random.default_rng([seed, part])
    for start in range(0, rows, CHUNK):
        count = min(CHUNK, rows - start)
        X = 2.0 * rng.integers(0, 2, (count, WIDTH), np.int8) - 1
        y = X[:, part] > 0 if model.task == "classify" else X[:, part] + 0.1 * rng.standard_normal(count)
        if isinstance(model, winnow.Winnow):
            X = (X + 1) / 2
        if is_portfolio := isinstance(model, winnow.Portfolio):
            X, y = 1 + 0.02 * X + 0.05 * (np.arange(WIDTH) == part), None
        struck = rng.integers(0, count, 3)
        if trouble == "constant":
            X[:], y = 1.0, None if is_portfolio else np.ones_like(y)
        elif trouble == "features":
            X[struck, rng.integers(0, WIDTH, 3)] *= OUTLIER
        elif trouble == "targets" and model.task == "regress":
            y[struck] *= OUTLIER
        elif trouble == "targets" and model.task == "classify":
            y[struck] = ~y[struck]
        yield X, y


def arrays(state):
    """Every number of a saved state."""
    if isinstance(state, dict | list):
        for value in state.values() if isinstance(state, dict) else state:
            yield from arrays(value)
    elif np.asarray(state).dtype.kind in "biufc":
        yield np.asarray(state)


def error(model, X, y):
    """The share of mistakes, the RMSE, or the share of wealth outside the best asset. Guessing scores 0.5, 1 or 0.9."""
    if y is None:
        return 1 - model.coef_[-1]
    return np.mean(model.predict(X) != y) if model.task == "classify" else np.sqrt(np.mean((model.predict(X) - y) ** 2))


def resident_megabytes():
    statm = Path("/proc/self/statm")
    return int(statm.read_text().split()[1]) * 4096 / 2**20 if statm.exists() else np.nan


@dataclasses.dataclass
class Ending:
    #: The numbers in the state that are NaN or infinite, and the chunks that the learner gave up on, with an error.
    not_finite: int
    refused: int
    #: On the last concept: the learner's error, and that of a new one that has seen only the last part.
    error: float
    new_error: float
    #: From the end of the first part to the end of the last.
    state_growth: int
    memory_growth: float
    slowdown: float

    def recovered(self):
        return self.error < min(2 * self.new_error + 0.02, 0.25)


def endure(model, rows, troubles=TROUBLES):
    model, new, marks, refused = clone(model), clone(model), [], 0
    for X, y in chunks(model, len(troubles) - 1, rows // 10, ""):  # This also does the compiling.
        new.partial_fit(X, y)
    for part, trouble in enumerate(troubles):
        seconds = 0.0
        for X, y in chunks(model, part, rows // 10, trouble):
            start = time.perf_counter()
            try:
                model.partial_fit(X, y)
            except DataError:
                refused += 1
            seconds += time.perf_counter() - start
        state = list(arrays(model.model_.learner.state()))
        marks.append((sum(array.nbytes for array in state), resident_megabytes(), seconds))
    first, last = marks[0], marks[-1]
    X, y = next(chunks(model, len(troubles) - 1, 2000, "", seed=1))
    not_finite = sum(int(np.sum(~np.isfinite(array))) for array in state)
    errors = error(model, X, y), error(new, X, y)
    return Ending(not_finite, refused, *errors, last[0] - first[0], last[1] - first[1], last[2] / first[2])


def run(context):
    for name, (model, usual) in learners().items():
        if context.only in name:
            rows = max(context.size(usual), 1000)
            ending, name = endure(model, rows), f"{name}, {rows:.0e} rows"
            yield Result(f"{name}: state that is not finite", ending.not_finite, "numbers", target="0")
            if ending.refused:
                yield Result(f"{name}: stopped with an error", ending.refused, "chunks")
            beside = ("a new model", ending.new_error) if ending.new_error else ()
            yield Result(f"{name}: error on the last concept", ending.error, "", *beside, target="as a new model")
            if not ending.recovered():
                yield Result(
                    f"{name}: the same without outliers", endure(model, rows, WITHOUT_OUTLIERS).error, "", *beside
                )
            yield Result(f"{name}: memory growth", ending.memory_growth, "MB", target="flat")
            yield Result(f"{name}: time of the last tenth over the first", ending.slowdown, "×", target="about 1")
