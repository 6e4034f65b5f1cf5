"""The matrix learners, against the same algorithms with a decomposition after every update."""

import tracemalloc

import numpy as np

from benchmarks.harness import Result, seconds
from winnow import MatrixEG, MatrixPerceptron, MatrixWinnow, datasets, matrices, progressive
from winnow.learners.tuning import winnow_tuning


def textbook_winnow(X, y, rank, levels=(0.5, 0)):
    """Only the products and the decompositions, with no checks. Gives the predictions."""
    (rate, threshold), n = winnow_tuning(levels), X.shape[1]
    theta, W, predictions = np.log(rank / n) * np.eye(n), rank / n * np.eye(n), []
    for x, label in zip(X, y.tolist(), strict=True):
        predictions.append(1 if (x @ W @ x if x.ndim == 1 else np.vdot(W, x)) >= threshold else -1)
        if predictions[-1] != label:
            theta += rate * label * (np.outer(x, x) if x.ndim == 1 else x)
            values, V = np.linalg.eigh(theta)
            W = (V * np.exp(values)) @ V.T
    return np.array(predictions)


def textbook_eg(X, y, rate, theta):
    """The scores, going on from this Θ."""
    scores = []
    for x, target in zip(X, y, strict=True):
        values, V = np.linalg.eigh(theta)
        weights = np.exp(values - values[-1])
        scores.append((x @ V) ** 2 @ weights / weights.sum())
        theta = theta - rate * (scores[-1] - target) * np.outer(x, x)
    return np.array(scores)


def race_winnow(context, work, X, y, target, levels=(0.5, 0)):
    return context.race(
        work,
        lambda: progressive(MatrixWinnow(rank=2, levels=levels), X, y),
        "eigh after each mistake",
        lambda: textbook_winnow(X, y, 2, levels),
        target,
    )


def dyads(context):
    for rows, sizes in ((3000, (8, 16, 64, 256, 1024)), (100, (8, 64)), (30_000, (8, 64))):
        for n in sizes:
            for noise, most in ((0.0, "100×"), (0.05, "50×")):
                X, y = datasets.hidden_subspace(context.size(rows), n, 2, noise)
                work = f"Matrix Winnow, {len(X):,} dyads, n = {n}, {noise:.0%} noise"
                yield race_winnow(context, work, X, y, most if n == 1024 else "1×")


def one_row(context):
    X, y = datasets.hidden_subspace(context.size(1000), 256, 2, 0.05)

    def by_row():
        model = MatrixWinnow(rank=2)
        for x, label in zip(X, y, strict=True):
            model.predict_one(x)
            model.learn_one(x, label)

    work = "Matrix Winnow, one row at a time, n = 256, 5% noise"
    yield context.race(work, by_row, "eigh after each mistake", lambda: textbook_winnow(X, y, 2), "1×")


def huge(context):
    if context.only in (work := "Matrix Winnow, n = 65,536, separable"):
        X, y = datasets.hidden_subspace(context.size(1000), 65_536, 2)
        yield Result(work, seconds(lambda: MatrixWinnow(rank=2).fit(X, y)), target="under 3 s")
        tracemalloc.start()
        MatrixWinnow(rank=2).fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield Result(f"{work}: memory beyond the input", peak / 1e6, "MB", target="under 500 MB")


def high_rank(context):
    if context.only in (work := "Matrix Winnow, high rank, n = 256"):
        X, y = datasets.high_rank_family(context.size(1000), 256, 2)
        models = MatrixWinnow(rank=2, levels=(1, 0)), MatrixPerceptron(levels=(1, 0))
        ours, theirs = (progressive(model, X, y).mistakes for model in models)
        yield Result(work, ours, "mistakes", "matrix Perceptron", theirs, "at most 0.1")
        yield race_winnow(context, work, X, y, "0.83×", (1, 0))


def density_matrix(context):
    if context.only in (work := "MatrixEG, dyads, n = 1024, an update every row"):
        X, _, basis = datasets.hidden_subspace(context.size(2000), 1024, 2, return_comparator=True)
        y = np.sum((X @ basis.T) ** 2, axis=1) / 2
        ours = seconds(lambda: progressive(MatrixEG(learning_rate=2), X, y))
        # A decomposition costs the same at any row, so the peer does the last ten, from the exact Θ before them.
        scores = progressive(MatrixEG(learning_rate=2), X, y).predictions
        theta = X[:-10].T * (2 * (y - scores)[:-10]) @ X[:-10]
        theirs = seconds(lambda: textbook_eg(X[-10:], y[-10:], 2, theta)) * len(X) / 10
        yield Result(work, ours, "s", "eigh on every row, scaled from ten rows", theirs, "20×")
        gap = np.abs(scores[-10:] / textbook_eg(X[-10:], y[-10:], 2, theta) - 1).max()
        yield Result(f"{work}: last ten scores", gap, "relative error", target="1e-8")


def tomography(context):
    if (path := context.file("tomography.npz")) and context.only in (work := "MatrixEG, tomography, 200 passes"):
        X, y, bell = np.load(path)["X"], np.load(path)["y"], [1, 0, 0, 1]
        best = np.eye(4) / 4
        for _ in range(2000):  # The RρR iteration for maximum likelihood.
            R = matrices.mixture(y / matrices.variance(best, X), X)
            best = R @ best @ R / np.trace(R @ best @ R).real
        ours, theirs = matrices.variance([MatrixEG("log_likelihood", passes=200).fit(X, y).coef_, best], bell)
        yield Result(work, ours, "fidelity", "maximum likelihood", theirs, "within 0.002")


def run(context):
    for part in (dyads, one_row, huge, high_rank, density_matrix, tomography):
        yield from part(context)
