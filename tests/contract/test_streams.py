"""A stream gives the same model however it is cut, copied, saved or questioned on the way."""

import copy
import itertools
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from contract.subjects import (
    COLUMNS,
    DEFAULTS,
    NEEDS_WIDTH,
    ROWS,
    answers,
    as_dicts,
    cut,
    every,
    learn,
    reloaded,
    saved,
)
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import winnow
from winnow.errors import DataError, ModelFileError

CUTS = [0, 1, 2, 5, 6, 31, 64, 65, ROWS]
COPIES = {"file": reloaded, "pickle": lambda model: pickle.loads(pickle.dumps(model)), "deepcopy": copy.deepcopy}


def declared(subject, y):
    return {"classes": np.unique(y)} if subject.task == "classify" else {}


def in_pieces(subject, X, y, cuts, between=lambda model: model):
    model, weights = subject.new(), np.linspace(0.5, 2, len(X))
    for rows in itertools.starmap(slice, itertools.pairwise(cuts)):
        model = between(model).partial_fit(X[rows], cut(y, rows), sample_weight=weights[rows], **declared(subject, y))
    return model


@every(DEFAULTS)
def test_the_constructor_needs_no_arguments(subject):
    X, y = subject.stream()
    model = getattr(winnow, subject.name)()
    assert repr(model) == f"{subject.name}()" and model.__doc__
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert len(model.fit(X, y).predict(X)) == model.n_rows_seen_ == ROWS


@every(online=True)
@pytest.mark.parametrize("classes", [2, 3])
def test_batches_do_not_matter(subject, classes):
    X, y = subject.stream(classes)
    whole = subject.new().fit(X, y, sample_weight=np.linspace(0.5, 2, ROWS))
    subject.agree(answers(in_pieces(subject, X, y, CUTS), X), answers(whole, X))


@every(online=True)
def test_a_long_stream_may_be_cut_and_resumed_anywhere(subject):
    """Long enough to pass the learners' periodic refreshes and to fill their buffers."""
    X, y = subject.stream(2, rows=1300)
    pieces = in_pieces(subject, X, y, [0, 255, 257, 700, 1025, 1300], reloaded)
    subject.agree(answers(pieces, X[:50]), answers(in_pieces(subject, X, y, [0, 1300]), X[:50]))


@every(online=True)
@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_goes_on_as_the_original_would(subject, copied):
    X, y = subject.stream()
    resumed = in_pieces(subject, X, y, CUTS, COPIES[copied])
    subject.agree(answers(resumed, X), answers(in_pieces(subject, X, y, CUTS), X))
    assert resumed.n_rows_seen_ == ROWS


@every(online=True, form="rows", but=NEEDS_WIDTH)
@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_goes_on_with_dicts(subject, copied):
    X, y = subject.stream()
    rows, model = as_dicts(X), subject.new()
    for t, row in enumerate(rows):
        model = COPIES[copied](model) if t in CUTS else model
        model.learn_one(row, cut(y, t))
    subject.agree(answers(model, rows), answers(subject.new().partial_fit(rows, y), rows))


@every()
def test_a_copy_is_whole_and_apart(subject):
    X, y = subject.stream()
    model = subject.new().fit(X, y)
    before, expected = saved(model), answers(model, X)
    for copied in COPIES.values():
        other = copied(model)
        assert other.get_params() == model.get_params()
        subject.agree(answers(other, X), expected)
        if subject.recipe.online:
            other.partial_fit(X, y).learn_one(X[0], cut(y, 0))
    assert saved(model) == before


@every()
def test_fit_and_clone_start_afresh(subject):
    X, y = subject.stream()
    used, expected = subject.new().fit(*subject.stream(2, seed=1)), saved(subject.new().fit(X, y))
    with pytest.raises(NotFittedError):
        clone(used).predict(X)
    assert saved(clone(used).fit(X, y)) == saved(used.fit(X, y)) == expected


def check_row_by_row(subject, X, y):
    """From the sixth row on, every way to ask gives what `progressive` predicted."""
    first, rest = slice(6), slice(6, None)
    model, whole = (learn(subject.new(), X[first], cut(y, first)) for _ in range(2))
    trace = winnow.progressive(whole, X[rest], cut(y, rest))
    for t, x in enumerate(X[rest]):
        subject.agree(model.predict_one(x), trace.predictions[t])
        subject.agree(model.predict(X[6 + t : 7 + t])[0], trace.predictions[t])
        if trace.probabilities is not None:
            expected = dict(zip(model.classes_, trace.probabilities[t], strict=True))
            assert model.predict_proba_one(x) == pytest.approx(expected)
            subject.agree(model.predict_proba(X[6 + t : 7 + t])[0], trace.probabilities[t])
        model.learn_one(x, cut(y, 6 + t))
    subject.agree(answers(model, X), answers(whole, X))
    assert model.n_rows_seen_ == whole.n_rows_seen_ == ROWS
    if subject.task == "classify":
        assert trace.mistakes == np.sum(trace.predictions != y[rest])


@every(online=True)
@pytest.mark.parametrize("classes", [2, 3])
def test_one_array_at_a_time(subject, classes):
    check_row_by_row(subject, *subject.stream(classes))


@every(online=True, form="rows", but=NEEDS_WIDTH)
def test_one_dict_at_a_time(subject):
    X, y = subject.stream(2)
    rows = as_dicts(X)
    check_row_by_row(subject, [row if t % 5 else dict(reversed(row.items())) for t, row in enumerate(rows)], y)


def untidy_dicts(subject, X):
    """Keys that come and go, with missing values, and words if the learner takes them."""
    rng, rows = np.random.default_rng(2), []
    for t, row in enumerate(as_dicts(X)):
        row = {key: value for key, value in row.items() if t < 30 or rng.random() < 0.8} | {f"new {t // 20}": 0.2}
        row |= {"a": (None, np.nan)[t % 2]} if t % 7 == 6 else {}
        words = {
            "colour": rng.choice(["red", " red", "NA", f"shade {t}"]).item(),
            "note": "so it " * t + f"goes{t % 9}",
        }
        rows.append(row if subject.recipe.numeric_only else row | words)
    return rows


@every(online=True, form="rows", but=NEEDS_WIDTH | {"Portfolio": "Every asset needs a price in every row."})
def test_any_dict_alone_is_learned_as_in_a_batch(subject):
    X, y = subject.stream(2)
    rows, wanted = untidy_dicts(subject, X), {"text": "note", "n_features": 1000}
    settings = {key: value for key, value in wanted.items() if key in subject.new().get_params()}
    model, whole = subject.new(**settings), subject.new(**settings).partial_fit(rows, y)
    for t, row in enumerate(rows):
        if t > 1:
            subject.agree(model.predict_one(row), model.predict([row])[0])
        model.learn_one(row, cut(y, t))
    subject.agree(answers(model, rows), answers(whole, rows))
    assert (model.n_missing_, model.model_.width) == (whole.n_missing_, whole.model_.width)
    before = saved(model)
    with pytest.raises(DataError, match="infinity"):
        model.learn_one({"another": 0.3, "b": np.inf}, cut(y, 0))
    assert saved(model) == before


@every(DEFAULTS)
def test_threads_may_share_a_model(subject):
    X, y = subject.stream(2, rows=600)
    model = subject.new().fit(X, y)

    def ask(rows):
        return answers(model, rows), [model.predict_one(x) for x in rows[:40]]

    parts = [X[k::3] for k in range(3)] * 4
    with ThreadPoolExecutor(4) as threads:
        for together, alone in zip(list(threads.map(ask, parts)), map(ask, parts), strict=True):
            subject.agree(together[0], alone[0])
            subject.agree(together[1], alone[1])


def test_a_row_of_a_frame_goes_by_its_names():
    frame = pd.DataFrame({"a": np.arange(50.0), "b": np.arange(50.0) % 7, "colour": ["red", "blue"] * 25})
    model = winnow.AutoRegressor().fit(frame, frame.a - frame.b)
    assert model.predict_one(frame.iloc[9][::-1]) == model.predict(frame)[9]


@every()
def test_predicting_changes_nothing(subject):
    X, y = subject.stream()
    model, other = subject.new().fit(X, y), subject.new().fit(X, y)
    before, unseen = saved(model), subject.stream(seed=1)[0]
    together = answers(model, unseen)
    subject.agree(np.concatenate([answers(model, x[None]) for x in unseen[::-9]]), together[::-9])
    for name in dir(model):  # Reading a fitted attribute is a question too.
        getattr(model, name, None) if name.endswith("_") and name[0] != "_" else None
    model.predict_one(unseen[0])
    assert saved(model) == before
    if subject.recipe.online:
        subject.agree(answers(learn(model, X, y), X), answers(learn(other, X, y), X))


@every(form="rows", but=NEEDS_WIDTH)
def test_predicting_does_not_add_features(subject):
    X, y = subject.stream()
    rows = as_dicts(X)
    model = subject.new().fit(rows, y)
    before = saved(model)
    subject.agree(answers(model, [row | {"new": 0.3} for row in rows]), answers(model, rows))
    subject.agree(model.predict_one(rows[0] | {"new": 0.3}), model.predict_one(rows[0]))
    assert saved(model) == before


@every(online=True)
def test_one_row_calls_work_before_learning(subject):
    X, y = subject.stream()
    takes_dicts = subject.form == "rows" and str(subject) not in NEEDS_WIDTH
    for x in [X[0], dict(zip(COLUMNS, X[0], strict=True))][: 1 + takes_dicts]:
        model = subject.new()
        if subject.task == "classify":
            assert model.predict_one(x) is None
            assert not hasattr(model, "predict_proba_one") or model.predict_proba_one(x) == {}
        else:
            assert np.isfinite(model.predict_one(x)).all()
        assert saved(model) == saved(subject.new())
        model.learn_one(x, cut(y, 0))
        assert model.predict_one(x) == y[0] if subject.task == "classify" else np.isfinite(model.predict_one(x)).all()


@every()
@pytest.mark.parametrize("size", [1e12, 1e-12, 1e200])
def test_nothing_diverges_in_silence(subject, size):
    """After a constant stretch and an outlier, the answers are finite, or the row has been refused by its number."""
    X, y = subject.stream(rows=300)
    X[100:200], X[220] = X[100], X[220] * size
    if subject.task == "regress":
        y[100:200], y[240] = y[100], y[240] * size
    try:
        model = subject.new().fit(X, y)
    except DataError as error:
        assert re.match(r"Row 2[2-9]\d: ", str(error))
    else:
        assert np.isfinite(answers(model, X[250:])).all()


@every(DEFAULTS)
def test_a_cut_or_altered_file_is_refused(subject, tmp_path):
    whole = saved(subject.new().fit(*subject.stream()))
    middle = len(whole) // 2
    for damaged in whole[:middle], whole[:-1], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]:
        (tmp_path / "model").write_bytes(damaged)
        with pytest.raises(ModelFileError):
            winnow.load(tmp_path / "model")
