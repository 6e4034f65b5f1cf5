"""Every learner through every Python interface, beside its peer: a tiny input, a usual one and one ten times that."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import winnow
from benchmarks.harness import Context, Result, seconds
from benchmarks.peers import Match, matches
from benchmarks.streams import positive_rows

TINY = 50
# Every asset needs a price, the radius is for 30 columns, and the peer's pairs would not fit in memory.
_UNSUITED = {("Portfolio", "mostly absent"), ("OnlinePCA, capped", "wide"), ("AutoMatrixClassifier", "wide")}


def gappy(X: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(X * (np.random.default_rng(2).random(X.shape) < 0.1))


#: What `fit` is given: the columns, the classes, and the form of the rows.
FORMS = {
    "array": (30, 2, np.asarray),
    "float32": (30, 2, np.float32),
    "sparse": (30, 2, sparse.csr_array),
    "frame": (30, 2, lambda X: pd.DataFrame(X).add_prefix("x")),
    "wide": (500, 2, np.asarray),
    "mostly absent": (100, 2, gappy),
    "100 classes": (30, 100, np.asarray),
}


def fitting(form: str, new: Callable, task: str, rows: int) -> Callable:
    columns, classes, convert = FORMS[form]
    X, y = positive_rows(task, rows, columns, classes)
    X = convert(X)
    return lambda: new().fit(X, y)


def predicting(new: Callable, task: str, rows: int) -> Callable:
    X, y = positive_rows(task, rows)
    model = new().fit(X[:5000], None if y is None else y[:5000])
    if hasattr(model, "predict"):
        return partial(model.predict, X)
    return lambda: np.square(X - model.inverse_transform(model.transform(X))).sum(axis=1)


def following(new: Callable, task: str, rows: int) -> Callable:
    X, y = positive_rows(task, rows)
    stream = list(
        zip(
            pd.DataFrame(X).add_prefix("x").to_dict("records"),
            y.tolist() if y is not None else [None] * rows,
            strict=True,
        )
    )

    def follow() -> None:
        model = new()
        for row, label in stream:
            model.predict_one(row)
            model.learn_one(row, label)

    return follow


def race(context: Context, work: str, job: Callable, match: Match, peer: tuple[str, Callable]) -> Result:
    """Take ten times the rows until either side needs a fifth of a second, and compare there."""
    task, rows, times = match.new().task, TINY, []
    while not times or (max(times[-1]) < 0.2 and rows <= context.size(500_000 if "wide" not in work else 50_000)):
        times.append([seconds(job(new, task, rows), budget=0.1) for new in (match.new, peer[1])])
        rows *= 10
    notes = f"{rows // 10:,} rows; on {TINY}, {times[0][1] / times[0][0]:.2g}× as fast"
    if len(times) > 1:
        notes += f"; the last tenfold takes {times[-1][0] / times[-2][0]:.1f} times as long"
    return Result(work, times[-1][0], "s", peer[0], times[-1][1], notes)


def storing(context: Context, work: str, match: Match) -> Result | None:
    model, path = fitting("array", match.new, match.new().task, 2000)(), context.scratch / "model"
    return context.race(
        work,
        lambda: (winnow.save(model, path), winnow.load(path)),
        "pickling it",
        lambda: (path.write_bytes(pickle.dumps(model)), pickle.loads(path.read_bytes())),
    )


def suits(name: str, match: Match, form: str) -> bool:
    if form == "100 classes":  # The NumPy versions take two.
        return match.new().task == "classify" and match.on_arrays.name != "NumPy"
    return (name, form) not in _UNSUITED


def run(context: Context) -> Iterator[Result | None]:
    warnings.filterwarnings("ignore", module="sklearn")
    for name, match in matches().items():
        jobs = {form: (partial(fitting, form), match.on_arrays) for form in FORMS if suits(name, match, form)}
        for interface, (job, peer) in (
            jobs | {"predict": (predicting, match.on_arrays), "one dict": (following, match.on_dicts)}
        ).items():
            if peer and context.only in (work := f"{name}, {interface}"):
                yield race(context, work, job, match, peer)
        if context.only in (work := f"{name}, save and load"):
            yield storing(context, work, match)
