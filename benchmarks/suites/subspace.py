"""OnlinePCA against IncrementalPCA, and AutoMatrixClassifier against Vowpal Wabbit with -q and pyRiemann."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import IncrementalPCA
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import Result, seconds
from benchmarks.streams import run_vw
from winnow import AutoMatrixClassifier, OnlinePCA, progressive

#: For each set of images: the components, the PCA targets in file order and sorted by class, and the error target.
IMAGES = {"digits": (10, 0.9, 0.6, 0.031), "mnist5k": (20, 1.0, 0.9, 0.065)}


def run(context):
    for section in (pca_speed, images, generated_rows, recordings, generated_covariances):
        yield from filter(None, section(context))


def subspaces(rows, n, classes=10, rank=8):
    rng = np.random.default_rng(0)
    frames, y = rng.standard_normal((classes, rank, n)), rng.integers(classes, size=rows)
    X = 2 * rng.standard_normal((rows, n))
    for c, frame in enumerate(frames):
        X[y == c] += rng.standard_normal((np.count_nonzero(y == c), rank)) @ frame
    return X, y


def covariances(rows, n, classes=2):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(rows) % classes)
    loudness = np.exp(0.2 * rng.standard_normal((rows, n)) + 0.4 * np.eye(n)[y])
    signals = rng.standard_normal((n, n)) @ (loudness[..., None] * rng.standard_normal((rows, n, 4 * n)))
    return signals @ signals.swapaxes(1, 2), y


def incremental_errors(X, k):
    """Each batch of 50 is reconstructed before it is learned, from the second on."""
    model, errors = IncrementalPCA(k), []
    for start in range(50, len(X), 50):
        model.partial_fit(X[start - 50 : start])
        rows = X[start : start + 50]
        errors.append(np.square(rows - model.inverse_transform(model.transform(rows))).sum(axis=1))
    return np.concatenate(errors)


def one_by_one(model, X, y=None):
    for t, x in enumerate(X):
        model.predict_one(x)
        model.learn_one(x, None if y is None else y[t])


def incremental_one_by_one(X, k):
    model = IncrementalPCA(k).partial_fit(X[:k])
    for x in X[k:, None]:
        model.inverse_transform(model.transform(x))
        model.partial_fit(x)


def pca_speed(context):
    for rows, n, k in [(100, 784, 20), (5000, 784, 20), (50_000, 784, 20), (5000, 784, 50), (20_000, 64, 10)]:
        X = subspaces(max(context.size(rows), 100), n)[0]
        ours, theirs = lambda X=X, k=k: OnlinePCA(k).fit(X), partial(IncrementalPCA(k, batch_size=50).fit, X)
        yield context.race(f"PCA, {len(X):,} × {n}, k = {k}", ours, "IncrementalPCA", theirs, "2×" * (n == 784))
    X = subspaces(20 + context.size(1000), 784)[0]
    ours, theirs = lambda: one_by_one(OnlinePCA(20), X), partial(incremental_one_by_one, X, 20)
    yield context.race("PCA row by row, 784 columns", ours, "IncrementalPCA", theirs, "10×")


def images(context):
    for name, (k, in_order, by_class, error) in IMAGES.items():
        if not (path := context.file(f"{name}.csv.gz")):
            continue
        table = pd.read_csv(path, nrows=max(context.size(5000), 100))
        y = table.pop("label").to_numpy()
        X = np.ascontiguousarray(table.to_numpy(float) / table.to_numpy().max())
        for order, rows, target in [("", X, in_order), (", sorted", X[np.argsort(y, kind="stable")], by_class)]:
            if context.only in (work := f"PCA error, {name}{order}"):
                ours, theirs = progressive(OnlinePCA(k), rows).losses[50:], incremental_errors(rows, k)
                yield Result(work, ours.mean(), "", "IncrementalPCA", theirs.mean(), f"≤ {target}")
        if context.only in (work := f"Subspace error, {name}"):
            run_vw(*quadratic(context, X, y), "-p", predictions := context.scratch / "predictions")
            ours, theirs = progressive(AutoMatrixClassifier(), X, y).wrong, np.loadtxt(predictions) != y + 1
            yield Result(work, ours.mean(), "", "VW -q", theirs.mean(), f"≤ {error}")
        yield race_quadratic(context, f"Subspaces, {name}", X, y)


def quadratic(context, X, y):
    """Write the rows for Vowpal Wabbit, and give its options."""
    path = context.scratch / "rows.vw"
    features = (" ".join(f"{j}:{x[j]:.4g}" for j in np.flatnonzero(x)) for x in X)
    path.write_text("".join(f"{label + 1} |x {row}\n" for label, row in zip(y, features, strict=True)))
    return "--oaa", 10, "-q", "xx", "-b", 22, "-d", path


def race_quadratic(context, work, X, y):
    if context.only not in work:
        return None
    theirs = partial(run_vw, *quadratic(context, X, y))
    return context.race(work, lambda: progressive(AutoMatrixClassifier(), X, y), "VW -q", theirs, "1×")


def generated_rows(context):
    for rows in (100, 2000, 20_000):
        X, y = subspaces(context.size(rows), 64)
        yield race_quadratic(context, f"Subspaces, {len(X):,} × 64", X, y)
    X, y = subspaces(context.size(1000), 64)
    if context.only in (work := "Subspaces row by row"):
        yield Result(work, seconds(lambda: one_by_one(AutoMatrixClassifier(), X, y)))


def refitted_mistakes(X, y):
    """Whether pyRiemann's tangent-space classifier, refitted every 10 rows, errs on each row from the 20th."""
    from pyriemann.tangentspace import TangentSpace

    wrong = []
    for t in range(20, len(y), 10):
        tangent = TangentSpace()
        model = LogisticRegression().fit(tangent.fit_transform(X[:t]), y[:t])
        wrong.append(model.predict(tangent.transform(X[t : t + 10])) != y[t : t + 10])
    return np.concatenate(wrong)


def covariance_results(context, name, X, y):
    def ours():
        return progressive(AutoMatrixClassifier(), X, y).wrong

    theirs, half = partial(refitted_mistakes, X, y), len(y) // 2
    if context.only in (work := f"Covariance error, second half, {name}"):
        yield Result(work, ours()[-half:].mean(), "", "pyRiemann", theirs()[-half:].mean(), "≤ 1 on average")
    yield context.race(f"Covariances, {name}", ours, "pyRiemann", theirs, "10×")


def recordings(context):
    for name in ("erp", "motor1", "motor2", "motor3"):
        if path := context.file(f"{name}.npz"):
            with np.load(path) as data:
                X, y = (data[key][: max(context.size(1000), 40)] for key in "Xy")
            yield from covariance_results(context, name, X, y)


def generated_covariances(context):
    for rows, n in [(40, 8), (200, 22), (200, 64)]:
        X, y = covariances(max(context.size(rows), 40), n)
        yield from covariance_results(context, f"{len(y)} of {n} × {n}", X, y)
    X, y = covariances(context.size(2000), 22)
    if context.only in (work := f"Covariances, {len(y):,} of 22 × 22"):
        yield Result(work, seconds(lambda: progressive(AutoMatrixClassifier(), X, y)))
    if context.only in (work := "Covariances row by row"):
        yield Result(work, seconds(lambda: one_by_one(AutoMatrixClassifier(), X[:200], y)))
