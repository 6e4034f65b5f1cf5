"""Every learner trains, resumes, predicts and is inspected on the command line, and shares its file with Python."""

import json

import numpy as np
import pandas as pd
import pytest
from contract.subjects import COLUMNS, DEFAULTS, ON_MATRICES, ROWS, answers, as_dicts, cut, every
from typer.testing import CliRunner

import winnow
from winnow.cli.app import app
from winnow.learners import LEARNER_OF


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def write(name, X, y):
    if X.ndim == 3:
        np.savez(name, X=X, y=y)
        return f"{name}.npz"
    pd.DataFrame(X, columns=COLUMNS).assign(**{} if y is None else {"y": y}).to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


def options(subject, table=True):
    chosen = ["--learner", LEARNER_OF[subject.name]]
    if subject.task != "unsupervised":
        chosen += ["--task", subject.task] + ["--label", "y"] * (table and subject.form == "rows")
    return chosen + ["--classes", "0,1,2"] * (subject.task == "classify")


@every(DEFAULTS + ON_MATRICES)
def test_train_predict_and_inspect(subject):
    X, y = subject.stream()
    data, expected = write("all", X, y), getattr(winnow, subject.name)().fit(X, y)
    summary = json.loads(run("train", data, *options(subject), "--model", "m", "--predictions", "seen.csv", "--json"))
    assert summary["rows"] == len(pd.read_csv("seen.csv")) == ROWS
    assert type(model := winnow.load("m")) is type(expected)
    subject.agree(answers(model, X), answers(expected, X))

    winnow.save(expected, "from-python")
    for path in "m", "from-python":
        unlabelled = data if X.ndim == 3 else write("unlabelled", X, None)
        run("predict", unlabelled, "--model", path, "--output", "out.csv")
        written = pd.read_csv("out.csv", dtype=str).filter(like="prediction")
        subject.agree(written.to_numpy().astype(float), expected.predict(X).reshape(ROWS, -1))
        assert LEARNER_OF[subject.name] in run("inspect", path)
        assert json.loads(run("inspect", path, "--json"))["rows"] == ROWS


@every(DEFAULTS + ON_MATRICES, online=True)
def test_resuming_and_several_files_give_the_same_model(subject):
    X, y = subject.stream()
    first, second = (write(f"part{i}", X[rows], cut(y, rows)) for i, rows in enumerate([slice(37), slice(37, None)]))
    run("train", first, second, *options(subject), "--model", "both")
    run("train", first, *options(subject), "--model", "resumed")
    run("train", second, "--resume", "resumed", "--model", "resumed")
    expected = answers(getattr(winnow, subject.name)().fit(X, y), X)
    for path in "both", "resumed":
        subject.agree(answers(winnow.load(path), X), expected)


@every(DEFAULTS, form="rows")
@pytest.mark.parametrize("format", ["svm", "vw", "jsonl"])
def test_sparse_text_agrees_with_dicts(subject, format, tmp_path):
    """Its zeros are written out, and to some learners they are not the same as absent features."""
    X, y = subject.stream()
    rows, lines = as_dicts(X, "12345"), []
    for row, label in zip(rows, [0] * ROWS if y is None else y.tolist(), strict=True):
        pairs, record = (
            " ".join(f"{key}:{value}" for key, value in row.items()),
            row | ({} if y is None else {"y": label}),
        )
        lines.append({"svm": f"{label} {pairs}", "vw": f"{label} | {pairs}", "jsonl": json.dumps(record)}[format])
    (tmp_path / f"data.{format}").write_text("\n".join(lines) + "\n")
    run("train", f"data.{format}", *options(subject, table=format == "jsonl"), "--model", "m")
    expected = getattr(winnow, subject.name)().fit(rows, y)
    subject.agree(answers(winnow.load("m"), rows), answers(expected, rows), exact=False)


@every([subject for subject in DEFAULTS if subject.recipe.keeps_missing and not subject.positive_only])
def test_an_absent_index_is_missing_to_a_model_of_arrays(subject, tmp_path):
    X, y = subject.stream()
    model = subject.new().fit(X, y)
    winnow.save(model, "m")
    (tmp_path / "more.svm").write_text("0.3 0:0 1:0.5 4:nan\n")
    run("train", "more.svm", "--resume", "m", "--model", "m")
    model.learn_one(np.array([0, 0.5, np.nan, np.nan, np.nan]), 0.3)
    subject.agree(answers(winnow.load("m"), X), answers(model, X))
    assert winnow.load("m").n_missing_ == model.n_missing_ == 3
