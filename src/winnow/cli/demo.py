"""`winnow demo`."""

import importlib.util
import math
from pathlib import Path

import numpy as np

from winnow import datasets
from winnow._jit import Array
from winnow.cli.terminal import show, table
from winnow.evaluate import Evaluation, Summary
from winnow.features.examples import Examples
from winnow.learners import recipe_class
from winnow.learners.tuning import winnow_progress, winnow_tuning
from winnow.model import Model

_LEVELS = (1, 0)


def demo() -> None:
    _digits()
    _irrelevant_features()
    _high_rank()
    show("Next, your own data:  winnow train data.csv --label COLUMN --model my.model --report run.html")


def _digits() -> None:
    # Found without importing scikit-learn, which would take longer than the learning.
    spec = importlib.util.find_spec("sklearn")
    assert spec and spec.origin
    data = np.loadtxt(Path(spec.origin).parent / "datasets/data/digits.csv.gz", delimiter=",")
    show(f"1. Handwritten digits: {len(data):,} images of 8 x 8 pixels, each predicted before it is learned.")
    show("   The default learner has nothing to tune or scale.", "")
    summary = _run("AutoClassifier", data[:, :-1], data[:, -1].astype(int))
    points = [point for point in summary.curve if point.rows >= 64] + [summary.now()]
    rows = [
        [point.rows, f"{point.figure('model', 'error_rate'):.1%}", f"{point.figure('model', 'error_rate', last):.1%}"]
        for last, point in zip([None, *points], points, strict=False)
    ]
    show(*table([["rows", "error rate", "since last"], *rows], text_columns=0))
    show("", f"   Always guessing the commonest digit errs on {summary.figures('constant')['error_rate']:.1%}.", "")


def _irrelevant_features(rows: int = 4000, n: int = 1000, k: int = 3) -> None:
    show(f"2. The label is 1 if any of {k} hidden bits is on, among {n:,} random ones ({rows:,} rows).")
    show("   The Perceptron's mistakes grow with the number of features, and Winnow's with its logarithm.", "")
    X, y = datasets.disjunction(rows, n, k)
    # With an intercept of -1, weights of 2 on the hidden bits separate the classes by 1 (Novikoff's theorem).
    perceptron_bound = (np.square(X).sum(axis=1).max() + 1) * (4 * k + 1)
    _duel(
        ("Winnow", _run("Winnow", X, y, k=k, levels=_LEVELS), _winnow_bound(n, k)),
        ("Perceptron", _run("Perceptron", X, y, fit_intercept=True), perceptron_bound),
    )


def _high_rank(rows: int = 1500, n: int = 48, k: int = 2) -> None:
    show(f"3. The same with {n} x {n} matrices of high rank, labelled by a hidden subspace of dimension {k}.")
    show(f"   Matrix Winnow finds it in any basis ({rows:,} matrices).", "")
    X, y = datasets.high_rank_family(rows, n, k)
    size = float(np.square(X).sum(axis=(1, 2)).max())
    _duel(
        ("Matrix Winnow", _run("MatrixWinnow", X, y, rank=k, levels=_LEVELS), _winnow_bound(n, k)),
        ("matrix Perceptron", _run("MatrixPerceptron", X, y, levels=_LEVELS, scale=math.sqrt(size)), 4 * k * size),
    )


def _winnow_bound(n: int, k: int) -> float:
    return k * math.log(n / k) / winnow_progress(winnow_tuning(_LEVELS), _LEVELS)


def _run(recipe: str, X: Array, y: Array, **settings: object) -> Summary:
    model = Model(recipe_class(recipe)(**settings))
    model.classes.declare(np.unique(y))
    evaluation = Evaluation(recipe, model)
    for _ in evaluation.run(Examples(model.features.encode(X, grow=True), y), learn=True):
        pass
    return evaluation.summary


def _duel(*results: tuple[str, Summary, float]) -> None:
    rows = [[name, summary.mistakes, math.floor(bound)] for name, summary, bound in results]
    show(*table([["", "mistakes", "proven bound"], *rows]), "")
