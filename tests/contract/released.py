"""Small saved models of every learner and kind of state, which every later release must open and continue.

Run `PYTHONPATH=tests python -m contract.released` to write the cases that have no files yet. It never replaces one:
a file that no longer passes is a model that users can no longer open.
"""

import json
from pathlib import Path

import numpy as np
from contract.subjects import SUBJECTS, Subject, answers

import winnow
from winnow.store import FORMAT_VERSION

FOLDER = Path(__file__).parent / "models"
LEARNED, CONTINUED, ASKED = 150, 30, 5


def records(X):
    """Dicts with numbers, a missing value, a category and text."""
    words = np.array(["north", "süd", "east", "west", "centre"])
    return [
        {
            "size": 1000 + x[0],
            "weight": x[1] or None,
            "region": str(words[np.argmax(x)]),
            "note": " ".join(words[np.argsort(x)[:3]]),
        }
        for x in X.tolist()
    ]


def wide(X, period):
    """Dicts whose keys change from row to row. A long period brings more than the second-order lanes take."""
    return [{f"{j}-{t % period}": value for j, value in enumerate(x)} for t, x in enumerate(X.tolist())]


def cases():
    """The name, new model, instances and labels of each case."""
    rows = LEARNED + CONTINUED + ASKED
    rules = [Subject("Aggregator", settings={"rule": rule}) for rule in ("hedge", "adahedge", "weighted_majority")]
    geometries = [Subject("MirrorRegressor", settings={"geometry": name}) for name in winnow.geometry.GEOMETRIES]
    for subject in SUBJECTS + rules + geometries:
        yield str(subject), subject.new(), *subject.stream(2, rows)
        if subject.task == "classify" and not subject.settings:
            X, y = subject.stream(4, rows)
            yield f"{subject}-classes", subject.new(), X, np.array(["d", "a", "c", "b"])[y]
    encodings = {
        "categories": {"ignore": ["note"]},
        "text": {"text": ["note"], "word_pairs": True},
        "interactions": {"interactions": ["size*region"]},
        "hashed": {"text": ["note"], "bits": 4},
    }
    for subject in Subject("AutoClassifier"), Subject("AutoRegressor"):
        X, y = subject.stream(2, rows)
        for name, settings in encodings.items():
            yield f"{subject}-{name}", subject.new(**settings), records(X), y
    for name, period in {"AutoClassifier": 60, "Winnow": 4, "MatrixWinnow": 4, "OnlinePCA": 4, "Aggregator": 4}.items():
        X, y = Subject(name).stream(2, rows)
        yield f"{name}-dicts", Subject(name).new(), wide(X, period), y


def replay(path, X, y):
    """The answers of the saved model on the last rows, before and after it learns the others."""
    model, asked = winnow.load(path), X[-ASKED:]
    found = {"before": answers(model, asked).tolist()}
    if model.online:
        found["after"] = answers(model.partial_fit(X[:-ASKED], y and y[:-ASKED]), asked).tolist()
    return found


def write(folder):
    """Beside each model go the rows to continue with, so that the test depends on no generator."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, model, X, y in cases():
        if not (path := folder / f"{name}.model").exists():
            X = X if isinstance(X, list) else X.round(4).tolist()
            first, rest = (None, None) if y is None else (y[:LEARNED], y[LEARNED:].tolist())
            winnow.save(model.fit(X[:LEARNED], first), path)
            sequel = {"X": X[LEARNED:], "y": rest, "answers": replay(path, X[LEARNED:], rest)}
            path.with_suffix(".json").write_text(json.dumps(sequel, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    write(FOLDER / f"v{FORMAT_VERSION}")
