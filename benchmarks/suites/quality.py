"""Progressive loss of the default learners, beside Vowpal Wabbit at its default rate and at its best in hindsight."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer

import winnow
from benchmarks.harness import Context, Result
from benchmarks.streams import run_vw, vw_labels, write_vw

DEFAULT_RATE = 0.5
RATES = (DEFAULT_RATE, 0.01, 0.03, 0.1, 0.3, 1, 2, 3, 5, 10, 30, 100, 1000, 10_000)
CLASSIFY = {
    "sms.tsv": "label",
    "rcv1.vw": None,
    "a9a.svm": None,
    "agaricus.svm": None,
    "phishing.csv": "is_phishing",
    "elec.csv": "class",
    "genes-allaml.csv.gz": "label",
    "genes-colon.csv.gz": "label",
    "digits.csv.gz": "label",
    "mnist5k.csv.gz": "label",
}
REGRESS = {"chicks.csv": "weight", "weekly-load.csv": "Load"}


def load(path: Path, label: str | None) -> tuple:
    if label is None:
        return load_svmlight_file(io.BytesIO(re.sub(rb"\|\w*", b"", path.read_bytes())))
    if path.suffix == ".tsv":
        table = pd.read_csv(path, sep="\t", quoting=3)
        return CountVectorizer().fit_transform(table.text), table[label].to_numpy()
    table = pd.read_csv(path)
    return table.drop(columns=label).to_numpy(float), table[label].to_numpy()


def vw_scores(folder: Path, X, labels, options: list[str]) -> Iterator[np.ndarray]:
    """VW's progressive predictions at each rate."""
    data, out = write_vw(folder / "rows.vw", X, labels), folder / "predictions"
    for rate in RATES:
        run_vw("-d", data, "-p", out, "-l", rate, *options)
        yield np.loadtxt(io.StringIO(re.sub(r"\d+:", "", out.read_text())))


def vw_log_losses(folder: Path, X, y) -> list[float]:
    classes, y = np.unique(y, return_inverse=True)
    labels, options = vw_labels(y, len(classes))
    if len(classes) == 2:
        return [np.logaddexp(0, -labels * scores).mean() for scores in vw_scores(folder, X, labels, options)]
    runs = vw_scores(folder, X, labels, [*options, "--probabilities"])
    return [-np.log(np.maximum(chances[np.arange(len(y)), y], 1e-15)).mean() for chances in runs]


def our_loss(X, y, classify: bool) -> float:
    losses = winnow.progressive(winnow.AutoClassifier() if classify else winnow.AutoRegressor(), X, y).losses
    return losses.mean() if classify else np.sqrt(2 * losses.mean())


def run(context: Context) -> Iterator[Result]:
    changes = []
    for files, measure, targets in (CLASSIFY, "log loss", ("≤ 0.58", "≤ 0.80")), (REGRESS, "RMSE", ("", "≤ 0.75")):
        ratios, classify = [], files is CLASSIFY
        for name in filter(context.file, files):
            X, y = load(context.file(name), files[name])
            if classify:
                theirs = vw_log_losses(context.scratch, X, y)
            else:
                theirs = [np.sqrt(np.mean((p - y) ** 2)) for p in vw_scores(context.scratch, X, y, [])]
            ours = our_loss(X, y, classify)
            ratios.append((ours / theirs[0], ours / min(theirs)))
            yield Result(f"{measure}, {name}", ours, "", f"VW {theirs[0]:.4g}; tuned", min(theirs), "≤ 1.05")
            if isinstance(X, np.ndarray) and X.shape[1] < 100:
                changes += [abs(loss / ours - 1) for loss in in_other_units(X, y, classify)]
        for peer, column, target in zip(("VW", "VW tuned"), np.transpose(ratios), targets, strict=False):
            yield Result(f"{measure} ÷ {peer}, geometric mean", gmean(column), "", target=target)
    if changes:
        yield Result("largest change of loss in other units", 100 * max(changes), "%", target="≤ 1%")
    X, y = winnow.datasets.majority(3000, 5000, 5)
    labels, options = vw_labels((y > 0).astype(int), 2)
    theirs = min(np.sum((scores >= 0) != (y > 0)) for scores in vw_scores(context.scratch, X, labels, options))
    ours = winnow.progressive(winnow.AutoClassifier(), X, y).mistakes
    yield Result("mistakes, majority of 5 among 5,000", ours, "", "VW tuned", theirs, "≤ 0.08")


def in_other_units(X: np.ndarray, y: np.ndarray, classify: bool) -> Iterator[float]:
    """The loss with each of the first ten columns, and the target, multiplied by 1e9 or 1e-9, or shifted by 1e6."""
    for scale, shift in (1e9, 0), (1e-9, 0), (1, 1e6):
        for column in np.eye(X.shape[1], dtype=bool)[:10]:
            yield our_loss(np.where(column, X * scale + shift, X), y, classify)
        if not classify and not shift:
            yield our_loss(X, y * scale, classify) / scale
