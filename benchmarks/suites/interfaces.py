"""Every learner through every interface, on a tiny input, a usual one and one ten times that."""

import os
import time
from collections.abc import Callable, Iterator
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse

import winnow
from benchmarks.harness import Context, Result, seconds, winnow_command
from benchmarks.streams import labels_for
from winnow.learners import LEARNER_OF

COLUMNS = 30


def stream(task: str, rows: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Rows that suit every learner, even a portfolio."""
    X = np.random.default_rng(0).uniform(0.5, 1.5, (rows, COLUMNS))
    return X, {"classify": labels_for(X - 1), "regress": X[:, :3].mean(axis=1), "unsupervised": None}[task]


def jobs(name: str, rows: int) -> dict[str, Callable]:
    new = getattr(winnow, name)
    X, y = stream(new.task, rows)
    frame, fitted = pd.DataFrame(X).add_prefix("x"), new().fit(X, y)
    forms = {"array": X, "float32": X.astype(np.float32), "sparse": sparse.csr_array(X), "frame": frame}
    dicts = frame.to_dict("records")

    def one_by_one() -> None:
        model = new()
        for row, label in zip(dicts, [None] * rows if y is None else y.tolist(), strict=True):
            model.predict_one(row)
            model.learn_one(row, label)

    found = {form: lambda data=data: new().fit(data, y) for form, data in forms.items()}
    return found | {"predict": lambda: fitted.predict(X)} | ({"one dict": one_by_one} if new.online else {})


def in_python(context: Context, name: str) -> Iterator[Result]:
    rows = context.size(5000)
    tiny, usual, large = (jobs(name, count) for count in (50, rows, 10 * rows))
    for interface in usual:
        times = [seconds(each[interface], budget=0.5) for each in (tiny, usual, large)]
        growth = (
            f"50 rows take {1e3 * times[0]:.2g} ms; ten times the rows take {times[2] / times[1]:.1f} times as long"
        )
        yield Result(f"{name}, {interface}", 1e6 * times[2] / (10 * rows), "µs a row", target=growth)
    model, path = usual["array"](), context.scratch / "model"
    yield Result(f"{name}, save and load", seconds(lambda: (winnow.save(model, path), winnow.load(path))))


def on_the_command_line(context: Context, name: str) -> Iterator[Result]:
    task, path = getattr(winnow, name).task, context.scratch / "rows.csv"
    X, y = stream(task, 1000)
    pd.DataFrame(X).add_prefix("x").assign(**{} if y is None else {"y": y}).to_csv(path, index=False)
    line = ["train", path, "--learner", LEARNER_OF[name], *([] if y is None else ["--label", "y", "--task", task])]
    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(context.scratch / name)):
        start = time.perf_counter()
        winnow_command(*line)
        yield Result(f"{name}, first command", time.perf_counter() - start, target="15 s")
        yield Result(f"{name}, later command", seconds(lambda: winnow_command(*line), budget=1), target="1 s")


def run(context: Context) -> Iterator[Result]:
    for name in LEARNER_OF:
        if context.only in name:
            yield from in_python(context, name)
            yield from on_the_command_line(context, name)
