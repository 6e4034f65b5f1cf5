"""Two workers against one process, for time and for held-out loss, and the bytes that a round sends."""

import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics import log_loss

import winnow
from benchmarks.harness import Context, Result, winnow_command
from benchmarks.suites.quality import CLASSIFY, load
from winnow import dask


def dense(rows: int, columns: int, classes: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    scores = X @ rng.normal(size=(columns, classes)) * 2 / columns**0.5
    return X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def words(rows: int, vocabulary: int = 20_000) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    slots = rng.zipf(1.15, 30 * rows) % vocabulary
    X = csr_array((np.ones(len(slots)), slots, np.arange(rows + 1) * 30), (rows, vocabulary))
    X.sum_duplicates()
    X.data[:] = 1
    weights = 1.5 * rng.normal(size=vocabulary) * (rng.random(vocabulary) < 0.3)
    return X, (X @ weights > rng.logistic(size=rows)).astype(int)


def split(X: Any, y: Any, count: int) -> list[tuple[Any, Any]]:
    cuts = np.linspace(0, len(y), count + 1).astype(int)
    return [(X[a:b], y[a:b]) for a, b in zip(cuts, cuts[1:], strict=False)]


def quality(context: Context, client: Any) -> Iterator[Result]:
    streams = {"dense": dense(context.size(40_000), 100, 2), "words": words(context.size(60_000))}
    for name in filter(context.file, ("a9a.svm", "sms.tsv", "digits.csv.gz", "mnist5k.csv.gz")):
        streams[name] = load(context.file(name), CLASSIFY[name])
    for name, (X, y) in streams.items():
        if context.only not in (work := f"held-out log loss, {name}"):
            continue
        cut = len(y) * 3 // 4
        for cls in winnow.AutoClassifier, winnow.MirrorClassifier:
            models = {1: cls().fit(X[:cut], y[:cut])}
            models |= {k: dask.fit(cls(), split(X[:cut], y[:cut], k), client=client, streams=k) for k in (2, 16)}
            losses = {k: log_loss(y[cut:], m.predict_proba(X[cut:]), labels=m.classes_) for k, m in models.items()}
            for k in 2, 16:
                yield Result(f"{work}, {cls.__name__}, {k} streams", losses[k], "", "one process", losses[1], "≤ 1.02")
            size = len(pickle.dumps(models[2].model_.learner.state(), protocol=5))
            yield Result(f"model as sent, {name}, {cls.__name__}", size / 1e3, "kB")


def run(context: Context) -> Iterator[Result | None]:
    with dask.local_cluster(2) as client:
        yield from quality(context, client)
        for name, cls, rows, columns, classes in (
            ("auto, 100 columns, 10 classes, long", winnow.AutoClassifier, 1_600_000, 100, 10),
            ("auto, 100 columns, 10 classes", winnow.AutoClassifier, 400_000, 100, 10),
            ("auto, 100 columns, tiny", winnow.AutoClassifier, 4_000, 100, 2),
            ("Matrix Winnow, n = 64", winnow.MatrixWinnow, 2_000_000, 64, 2),
        ):
            if context.only in (work := f"two workers, {name}"):
                X, y = dense(context.size(rows), columns, classes)
                parts = client.scatter(split(X, y, 2), hash=False)
                yield context.race(
                    work,
                    lambda cls=cls, parts=parts: dask.fit(cls(), parts, client=client),
                    "one process",
                    lambda cls=cls, X=X, y=y: cls().fit(X, y),
                    "" if "tiny" in name else "1.6×",
                )
    if context.only in (work := "train --workers 2, with the start of the cluster"):
        paths = [context.scratch / f"part{k}.npz" for k in range(2)]
        for path, (X, y) in zip(paths, split(*dense(context.size(1_000_000), 100, 10), 2), strict=True):
            np.savez(path, X=X.astype(np.float32), y=y)
        line = "train", *paths, "--task", "classify"
        yield context.race(
            work, lambda: winnow_command(*line, "--workers", 2), "one process", lambda: winnow_command(*line), "1.6×"
        )
