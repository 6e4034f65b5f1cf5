"""Generated rows, and the same rows as Vowpal Wabbit wants them."""

from pathlib import Path

import numpy as np
from scipy import sparse


def labels_for(X, classes: int = 2) -> np.ndarray:
    """Noisy labels of a linear rule."""
    rng = np.random.default_rng(1)
    scores = X @ rng.normal(size=(X.shape[1], classes))
    return (3 * scores / scores.std() + rng.gumbel(size=scores.shape)).argmax(axis=1)


def dense_rows(rows: int, columns: int, classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    X = np.random.default_rng(0).normal(size=(rows, columns))
    return X, labels_for(X, classes)


def sparse_rows(rows: int, columns: int, per_row: int, classes: int = 2, zipf: bool = False) -> tuple:
    """Features drawn evenly, or as unevenly as words are."""
    rng = np.random.default_rng(0)
    draws = rng.random(rows * per_row)
    slots = (columns**draws - 1 if zipf else columns * draws).astype(np.int32)
    starts = np.arange(rows + 1, dtype=np.int32) * per_row
    X = sparse.csr_array((rng.random(rows * per_row), slots, starts), (rows, columns))
    X.sum_duplicates()
    return X, labels_for(X, classes)


def write_vw(path: Path, X, labels) -> Path:
    X = sparse.csr_array(X)
    tokens = np.char.add(np.char.add(X.indices.astype(str), ":"), np.char.mod("%.9g", X.data)).tolist()
    rows = zip(labels, X.indptr, X.indptr[1:], strict=False)
    path.write_text("".join(f"{label} | {' '.join(tokens[start:end])}\n" for label, start, end in rows))
    return path


def vw_labels(y: np.ndarray, classes: int) -> tuple[np.ndarray, list[str]]:
    """Class numbers in VW's convention, and the options that make it a logistic classifier."""
    if classes == 2:
        return 2 * y - 1, ["--loss_function", "logistic"]
    return y + 1, ["--loss_function", "logistic", "--oaa", str(classes)]


def run_vw(*arguments: object) -> None:
    """One whole pass inside this process, so that starting Python does not count against VW."""
    import vowpalwabbit

    vowpalwabbit.Workspace(arg_list=["--quiet", *map(str, arguments)]).finish()


def positive_rows(task: str, rows: int, columns: int = 30, classes: int = 2) -> tuple[np.ndarray, np.ndarray | None]:
    """Rows that suit every learner, even a portfolio."""
    X = np.random.default_rng(0).uniform(0.5, 1.5, (rows, columns))
    return X, {"classify": labels_for(X - 1, classes), "regress": X[:, :3].mean(axis=1), "unsupervised": None}[task]
