"""The default and the linear learners in memory, beside scikit-learn's SGD, Vowpal Wabbit's cache and river."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from river import linear_model, preprocessing
from sklearn.linear_model import Perceptron, SGDClassifier, SGDRegressor

import winnow
from benchmarks.harness import Context, Result, seconds
from benchmarks.streams import dense_rows, run_vw, sparse_rows, vw_labels, write_vw


def run(context: Context) -> Iterator[Result | None]:
    yield from against_sgd(context)
    yield from width(context)
    yield from against_vw(context)
    yield from one_row(context)
    yield from growth_and_files(context)


def against_sgd(context: Context) -> Iterator[Result | None]:
    shapes = {f"dense, {n:,} columns": lambda n=n: dense_rows(context.size(2 * 10**7 // n), n) for n in (20, 100, 1000)}
    shapes["sparse, 50 of 2¹⁸"] = lambda: sparse_rows(context.size(200_000), 2**18, 50)
    for shape, make in shapes.items():
        X, y = make()
        targets = ("3×", "1.5×", "1.5×") if "dense" in shape else ("2×", "1×", "1×")
        for geometry, target in zip(("euclidean", "simplex", "l1_ball"), targets, strict=True):
            yield sgd_race(context, f"{geometry}, {shape}", winnow.MirrorClassifier, X, y, target, geometry)
    X, y = dense_rows(context.size(200_000), 100)
    frame, tiny = pd.DataFrame(X).add_prefix("x"), dense_rows(100, 20)
    for shape, rows in {"float32": (X.astype(np.float32), y), "frame": (frame, y), "100 rows": tiny}.items():
        yield sgd_race(context, f"euclidean, {shape}", winnow.MirrorClassifier, *rows)
    yield sgd_race(
        context, "euclidean, 100 classes", winnow.MirrorClassifier, *dense_rows(context.size(20_000), 100, 100)
    )
    for geometry in ("entropy", "binary_entropy", "pnorm", "burg", "hyperbolic"):
        yield sgd_race(context, f"{geometry}, dense, 100 columns", winnow.MirrorClassifier, X, y, "", geometry)
    for name in ("Perceptron", "Winnow", "NormalizedWinnow", "BalancedWinnow"):
        ours = getattr(winnow, name)
        yield context.race(
            f"{name}, dense, 100 columns",
            lambda ours=ours: ours().partial_fit(X, y, [0, 1]),
            "scikit-learn's Perceptron",
            lambda: Perceptron().partial_fit(X, y, [0, 1]),
        )
    yield context.race(
        "MirrorRegressor, dense, 100 columns",
        lambda: winnow.MirrorRegressor().partial_fit(X, X[:, 0]),
        "SGDRegressor",
        lambda: SGDRegressor().partial_fit(X, X[:, 0]),
    )
    ours, theirs = winnow.MirrorClassifier().fit(X, y), SGDClassifier("log_loss").partial_fit(X, y, [0, 1])
    yield context.race("predict, dense, 100 columns", lambda: ours.predict(X), "SGD", lambda: theirs.predict(X))


def sgd_race(context: Context, work: str, model, X, y, target: str = "", *settings) -> Result | None:
    classes = np.unique(y)
    return context.race(
        work,
        lambda: model(*settings).partial_fit(X, y, classes),
        "SGDClassifier",
        lambda: SGDClassifier("log_loss").partial_fit(X, y, classes),
        target,
    )


def width(context: Context) -> Iterator[Result]:
    """A pass over all the weights for each row would make the wider stream a thousand times slower."""
    if context.only in (work := "10⁷ features"):
        narrow, wide = (sparse_rows(context.size(200_000), n, 20) for n in (10**4, 10**7))
        for geometry in winnow.geometry.GEOMETRIES:
            times = [
                seconds(lambda g=geometry, rows=rows: winnow.MirrorClassifier(g).fit(*rows)) for rows in (wide, narrow)
            ]
            yield Result(f"{geometry}, 20 of {work}", times[0], "s", "20 of 10⁴", times[1])


def against_vw(context: Context) -> Iterator[Result | None]:
    rows = context.size(200_000)
    for shape, make, classes, target in [
        ("sparse, 50 of 2¹⁸", lambda: sparse_rows(rows, 2**18, 50), 2, "3×"),
        ("sparse, 100 as uneven as words", lambda: sparse_rows(rows, 2**18, 100, zipf=True), 2, "3×"),
        ("sparse, 10 of 2²⁰", lambda: sparse_rows(5 * rows, 2**20, 10), 2, ""),
        ("dense, 20 columns", lambda: dense_rows(2 * rows, 20), 2, ""),
        ("dense, 100 columns", lambda: dense_rows(rows // 2, 100), 2, ""),
        ("dense, 5,000 columns", lambda: dense_rows(max(rows // 100, 5), 5000), 2, ""),
        ("sparse, 100 classes", lambda: sparse_rows(rows // 5, 2**12, 50, 100, zipf=True), 100, ""),
    ]:
        if context.only not in (work := f"AutoClassifier, {shape}"):
            continue
        X, y = make()
        labels, options = vw_labels(y, classes)
        text = write_vw(context.scratch / "rows.vw", X, labels)
        cache = ["-d", text, "--cache_file", context.scratch / "rows.cache", *options]
        run_vw("--kill_cache", *cache)
        yield context.race(
            work, lambda X=X, y=y: winnow.AutoClassifier().fit(X, y), "VW's cache", lambda c=cache: run_vw(*c), target
        )


def one_row(context: Context) -> Iterator[Result | None]:
    def follow(model, rows: list[dict], labels: list) -> None:
        for row, label in zip(rows, labels, strict=True):
            model.predict_one(row)
            model.learn_one(row, label)

    def logistic():
        return preprocessing.StandardScaler() | linear_model.LogisticRegression()

    def linear():
        return preprocessing.StandardScaler() | linear_model.LinearRegression()

    for name, n, peer, target in [
        ("AutoClassifier", 10, logistic, "2×"),
        ("AutoClassifier", 100, logistic, "4×"),
        ("AutoRegressor", 10, linear, ""),
        ("MirrorClassifier", 10, linear_model.LogisticRegression, ""),
        ("Perceptron", 100, linear_model.Perceptron, ""),
        ("ForwardRegressor", 50, linear_model.BayesianLinearRegression, "5×"),
    ]:
        X, y = dense_rows(context.size(20_000), n)
        data = pd.DataFrame(X).add_prefix("x").to_dict("records"), (X[:, 0] + y if "Regr" in name else y > 0).tolist()
        yield context.race(
            f"{name}, predict and learn {len(X):,} dicts of {n}",
            lambda name=name, data=data: follow(getattr(winnow, name)(), *data),
            "river",
            lambda peer=peer, data=data: follow(peer(), *data),
            target,
        )
    yield context.race(
        "ForwardRegressor, the same rows as an array",
        lambda: winnow.progressive(winnow.ForwardRegressor(), X, data[1]),
        "river",
        lambda: follow(linear_model.BayesianLinearRegression(), *data),
        "5×",
    )


def growth_and_files(context: Context) -> Iterator[Result]:
    if context.only in (work := "AutoClassifier, ten times the rows"):
        streams = (sparse_rows(context.size(rows), 2**18, 50) for rows in (10**6, 10**5))
        times = [seconds(lambda rows=rows: winnow.AutoClassifier().fit(*rows)) for rows in streams]
        yield Result(work, times[0] / times[1], "× the time", target="≤ 12")
    if context.only in (work := "a default model of 2²⁰ features"):
        model, path = winnow.AutoClassifier().fit(*sparse_rows(context.size(10**5), 2**20, 50)), context.scratch / "m"
        yield Result(f"save {work}", seconds(lambda: winnow.save(model, path)))
        yield Result(f"load {work}", seconds(lambda: winnow.load(path)), "s", "reading it", seconds(path.read_bytes))
