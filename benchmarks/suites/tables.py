"""Tables, frames and dicts, against Vowpal Wabbit, scikit-learn's vectorisers and river."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from river import compose, feature_extraction, linear_model, preprocessing
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import OneHotEncoder

import winnow
from benchmarks.harness import Context, Result, vw_command, winnow_command
from winnow.features.encoder import Encoding, Features


def numeric(rows: int, columns: int) -> pd.DataFrame:
    """Vowpal Wabbit finds the label by this name."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)).round(6)
    return (
        pd.DataFrame(X).add_prefix("x").assign(_label=np.where(X[:, :5].sum(axis=1) > rng.logistic(size=rows), 1, -1))
    )


def categories(rows: int, distinct: int) -> pd.DataFrame:
    draws = np.random.default_rng(0).integers(distinct, size=(5, rows))
    return pd.DataFrame({f"c{j}": np.char.add("v", column.astype(str)) for j, column in enumerate(draws)})


def labelled(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(_label=np.random.default_rng(1).choice([-1, 1], len(frame)))


def mixed(rows: int) -> pd.DataFrame:
    return pd.concat([categories(rows, 30), numeric(rows, 8)], axis=1)


def gappy(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.mask(np.random.default_rng(2).random(frame.shape) < 0.9).assign(_label=frame["_label"])


def texts(rows: int) -> list[str]:
    words = np.char.add("Word", (np.random.default_rng(0).zipf(1.2, (rows, 100)) % 50_000).astype(str))
    return list(map(" ".join, words.tolist()))


def repeated(path: Path, frame: pd.DataFrame, size: int) -> Path:
    """A CSV file of about `size` bytes, and of the whole frame at least."""
    header, body = frame.to_csv(index=False).encode().split(b"\n", 1)
    with path.open("wb") as file:
        file.writelines([header + b"\n", *[body] * max(size // len(body), 1)])
    return path


def run(context: Context) -> Iterator[Result | None]:
    yield from files(context)
    yield from in_memory(context)
    yield from one_row(context)


def files(context: Context) -> Iterator[Result | None]:
    path, model = context.scratch / "table.csv", context.scratch / "table.model"

    def train() -> float:
        return winnow_command("train", path, "--label", "_label", "--model", model)

    def vw() -> float:
        return vw_command("--csv", "-d", path, "--loss_function", "logistic", "-f", model.with_suffix(".vw"))

    for name, rows, size, target in [
        ("1,000 rows", 1000, 0, "1 s"),
        ("100 MB", 50_000, 10**8, ""),
        ("1 GB", 50_000, 10**9, "1.5×"),
    ]:
        if context.only in (work := f"CSV of 20 numbers to a saved model, {name}"):
            repeated(path, numeric(context.size(rows), 20), context.size(size))
            yield context.race(work, train, "vw --csv", vw, target)
            yield Result(f"{work}: peak memory", train(), "MB", target="flat")
    for name, make, size in [
        ("5,000 numbers", lambda: numeric(context.size(200), 5000), 10**9),
        ("20 numbers, 90% missing", lambda: gappy(numeric(context.size(50_000), 20)), 4 * 10**8),
        ("5 categories and 8 numbers", lambda: mixed(context.size(50_000)), 5 * 10**8),
        ("a million categories", lambda: labelled(categories(context.size(10**6), 200_000)), 4 * 10**8),
    ]:
        if context.only in (work := f"CSV of {name} to a saved model, {size / 1e6:.0f} MB"):
            repeated(path, make(), context.size(size))
            train()  # Compiling is not timed.
            yield context.race(work, train, "vw --csv", vw)


def in_memory(context: Context) -> Iterator[Result | None]:
    def encode(X: object, **settings: object) -> None:
        Features(Encoding(**settings)).encode(X, grow=True)

    for rows in 100, context.size(20_000), context.size(200_000):
        frame, notes = categories(rows, 1000), pd.DataFrame({"note": texts(max(rows // 10, 1))})
        dicts = json.loads(frame.assign(x=np.arange(rows)).to_json(orient="records"))
        for work, X, settings, peer, data in [
            (f"Encode a frame of categories, {rows:,} rows", frame, {}, OneHotEncoder(), frame),
            (f"Encode dicts, {rows:,} rows", dicts, {}, DictVectorizer(), dicts),
            (f"Encode text, {len(notes):,} rows", notes, {"text": "note"}, CountVectorizer(), notes.note),
        ]:
            ours, theirs = lambda X=X, s=settings: encode(X, **s), lambda peer=peer, data=data: peer.fit_transform(data)
            yield context.race(work, ours, type(peer).__name__, theirs, "2×")


def one_row(context: Context) -> Iterator[Result | None]:
    def follow(model: object, rows: list[dict]) -> None:
        for t, row in enumerate(rows):
            model.predict_one(row)
            model.learn_one(row, t % 3 == 0)

    count = context.size(2000)
    for kind, rows, settings, vectoriser in [
        ("categories", categories(count, 100).to_dict("records"), {}, preprocessing.OneHotEncoder),
        ("word counts", [dict(Counter(text.split())) for text in texts(count)], {}, preprocessing.MaxAbsScaler),
        ("text", [{"t": text} for text in texts(count)], {"text": "t"}, lambda: feature_extraction.BagOfWords(on="t")),
    ]:
        yield context.race(
            f"Predict and learn one dict of {kind}, {count:,} times",
            lambda rows=rows, settings=settings: follow(winnow.AutoClassifier(**settings), rows),
            "river",
            lambda rows=rows, make=vectoriser: follow(
                compose.Pipeline(make(), linear_model.LogisticRegression()), rows
            ),
            "1×",
        )
