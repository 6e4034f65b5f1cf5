"""Blending forecasts, portfolios, density estimation, kernels and boosting, on real data and the usual shapes."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file, make_hastie_10_2
from sklearn.ensemble import AdaBoostClassifier

import winnow
from benchmarks import textbook
from benchmarks.harness import Result


def numpy_ml_poly(X, y):
    rule = textbook.MLPoly()
    rule.start(X.shape[1])
    return np.array(list(map(rule.step, X, y)))


def numpy_kt(bits):
    ones, loss = 0.0, 0.0
    for t, bit in enumerate(bits[:, 0], 1):
        chance = (ones + 0.5) / t
        loss -= np.log(chance if bit else 1 - chance)
        ones += bit
    return loss


def forecasts(rng, rows, experts):
    truth = np.cumsum(rng.normal(size=rows))
    return truth[:, None] + rng.normal(size=(rows, experts)) * rng.uniform(0.5, 3, experts), truth


def rmse(predictions, y):
    return float(np.sqrt(np.mean((predictions - y) ** 2)))


def quality(context):
    for experts, target in ((65, "≤ 1,000"), (3, "≤ 1,458")):
        if path := context.file(f"load-{experts}-experts.csv"):
            table = pd.read_csv(path).select_dtypes("number")
            y, X = table.pop("Load").to_numpy(), table.to_numpy()
            ours = rmse(winnow.progressive(winnow.Aggregator(), X, y).predictions, y)
            yield Result(f"{experts} load forecasts", ours, "RMSE", "ML-Poly", rmse(numpy_ml_poly(X, y), y), target)
    for market, target in (("msci", "0.9260"), ("nyse-o", "27.095")):
        if path := context.file(f"{market}-relatives.csv.gz"):
            X = pd.read_csv(path).to_numpy()
            best = winnow.Portfolio.best_constant_rebalanced(X)[1]
            yield Result(f"Portfolio, {market}", winnow.Portfolio().fit(X).wealth_, "×", "best constant", best, target)
    if path := context.file("banana.svm"):
        trace = winnow.progressive(winnow.KernelClassifier(), *load_svmlight_file(path))
        yield Result("KernelClassifier, banana", 100 * trace.wrong.mean(), "% wrong", target="≤ 12%")


def boosting(context, name, X, y):
    cut = 2 * len(y) // 3
    ours, theirs = winnow.AdaBoost(200), AdaBoostClassifier(n_estimators=200)
    train = X[:cut], y[:cut]
    if race := context.race(f"AdaBoost, {name}", lambda: ours.fit(*train), "sklearn", lambda: theirs.fit(*train), "5×"):
        yield race
        errors = [100 * (1 - model.score(X[cut:], y[cut:])) for model in (ours, theirs)]
        yield Result(f"AdaBoost, {name}, held out", errors[0], "% wrong", "sklearn", errors[1], "within 0.3 points")


def blending(context, X, y):
    return context.race(
        f"Aggregator, {len(y):,} × {X.shape[1]}",
        lambda: winnow.progressive(winnow.Aggregator(), X, y),
        "NumPy ML-Poly",
        lambda: numpy_ml_poly(X, y),
        "20×",
    )


def run(context):
    rng = np.random.default_rng(0)
    yield from quality(context)
    for rows, experts in ((400, 65), (20_000, 3), (20_000, 65), (200_000, 65)):
        yield blending(context, *forecasts(rng, context.size(rows), experts))

    bits, coin = 1.0 * (rng.random((context.size(200_000), 1)) < 0.3), winnow.DensityEstimator("bernoulli", "kt")
    yield context.race("DensityEstimator, bits", lambda: coin.fit(bits), "Python loop", lambda: numpy_kt(bits))

    sample = make_hastie_10_2(context.size(30_000), random_state=0)
    yield from boosting(context, "10 normal columns", *sample)
    if path := context.file("a9a.svm"):
        X, y = load_svmlight_file(path)
        yield from boosting(context, "a9a", X[: context.size(len(y))].toarray(), y[: context.size(len(y))])
