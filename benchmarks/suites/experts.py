"""Blending forecasts, portfolios, density estimation, kernels and boosting."""

import numpy as np
import pandas as pd
from river import linear_model
from sklearn.datasets import load_svmlight_file, make_hastie_10_2
from sklearn.ensemble import AdaBoostClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

import winnow
from benchmarks.harness import Result


def numpy_ml_poly(X, y):
    n, predictions = X.shape[1], np.empty(len(y))
    regrets, squares, peak = np.zeros(n), np.zeros(n), 1e-300
    for t, x in enumerate(X):
        w = np.maximum(regrets, 0) / (peak + squares)
        total = w.sum()
        predictions[t] = blend = w @ x / total if total else x.mean()
        regret = (blend - y[t]) * (blend - x)
        square = regret * regret
        regrets += regret
        squares += square
        peak = max(peak, square.max())
    return predictions


def numpy_portfolio(X, rate=0.05):
    w, wealth = np.full(X.shape[1], 1 / X.shape[1]), 1.0
    for x in X:
        growth = w @ x
        wealth *= growth
        w = w * np.exp(rate * x / growth)
        w /= w.sum()
    return wealth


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


def row_by_row(model, rows, y):
    for row, target in zip(rows, y, strict=True):
        model.predict_one(row)
        model.learn_one(row, target)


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

    X, y = forecasts(rng, context.size(2000), 10)
    rows = [dict(zip("abcdefghij", x, strict=True)) for x in X.tolist()]
    yield context.race(
        "Aggregator, one dict at a time",
        lambda: row_by_row(winnow.Aggregator(), rows, y),
        "river LinearRegression",
        lambda: row_by_row(linear_model.LinearRegression(), rows, y),
    )

    relatives = np.exp(rng.normal(0, 0.01, (context.size(20_000), 36)))
    yield context.race(
        "Portfolio, 36 assets", lambda: winnow.Portfolio().fit(relatives), "NumPy", lambda: numpy_portfolio(relatives)
    )
    bits, coin = 1.0 * (rng.random((context.size(200_000), 1)) < 0.3), winnow.DensityEstimator("bernoulli", "kt")
    yield context.race("DensityEstimator, bits", lambda: coin.fit(bits), "Python loop", lambda: numpy_kt(bits))

    sample = make_hastie_10_2(context.size(30_000), random_state=0)
    peer = make_pipeline(
        Nystroem(n_components=min(1000, len(sample[1]))), SGDClassifier("log_loss", max_iter=1, tol=None)
    )
    yield context.race(
        "KernelClassifier, budget 1,000",
        lambda: winnow.KernelClassifier().fit(*sample),
        "Nystroem and SGD",
        lambda: peer.fit(*sample),
    )
    yield from boosting(context, "10 normal columns", *sample)
    if path := context.file("a9a.svm"):
        X, y = load_svmlight_file(path)
        yield from boosting(context, "a9a", X[: context.size(len(y))].toarray(), y[: context.size(len(y))])
