import collections
import datetime
import itertools
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import winnow
from winnow.features.encoder import Encoding, Features
from winnow.learners.batch import Space


def records(count=60):
    rng = np.random.default_rng(0)
    words = ["red", "Green", "naïve", "x", "a_b", "42", "ΟΔΟΣ"]
    return [
        {
            "colour": None if t % 7 == 3 else f"c{rng.integers(9)}",
            "x": float(rng.normal()),
            "when": datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=int(rng.integers(9000))),
            "note": " ".join(rng.choice(words, 4)),
            "flag": bool(t % 2),
            "code": int(rng.integers(3)),
        }
        for t in range(count)
    ]


def stored(rows):
    return [(slots.tolist(), values.tolist()) for slots, values in map(rows.row, range(len(rows)))]


ENCODING = {"text": "note", "word_pairs": True, "categorical": ["code"]}


@pytest.mark.parametrize("more", [{}, {"bits": 6}, {"interactions": ["x*colour", "note*code"]}], ids=str)
def test_every_form_and_batching_gives_the_same_rows(read, named, more):
    rows, frame = records(), pd.DataFrame(records())
    forms = [
        rows,
        frame,
        frame.convert_dtypes().astype({"colour": "category"}),
        pl.DataFrame(rows),
        pl.DataFrame(rows).with_columns(pl.col("colour").cast(pl.Categorical)),
    ]
    first = Features(Encoding(**ENCODING, **more))
    expected = first.examples(frame, True)
    assert expected.missing == 9
    for form in forms:
        whole, pieces = (Features(Encoding(**ENCODING, **more)) for _ in range(2))
        found = whole.examples(form, True)
        assert (named(whole, found.X), found.missing) == (named(first, expected.X), 9)
        assert sum((stored(pieces.encode(form[t : t + 7], True)) for t in range(0, 60, 7)), []) == stored(found.X)
        assert stored(first.encode(form, False)) == stored(expected.X)
    file = read(frame.to_csv(index=False), features=Features(Encoding(**ENCODING, **more)))
    assert stored(file.batches[0].X) == stored(expected.X)


def test_words_are_the_matches_of_the_usual_pattern(named):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("aB_1 -'\n\0éİß中—😀٣²"), 30)) for _ in range(200)]
    texts.append(" ".join(f"word{j}" for j in range(3000)))
    features = Features(Encoding(text="t", word_pairs=True))
    for text, row in zip(texts, named(features, features.encode(pd.DataFrame({"t": texts}), True)), strict=True):
        words = re.findall(r"\b\w\w+\b", text.lower())
        assert row == collections.Counter(
            f"t^{word}" for word in words + list(map(" ".join, itertools.pairwise(words)))
        )


def test_a_numeric_table_gives_one_model_through_every_interface():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 3))
    y, frame = X @ [1, 2, 3], pd.DataFrame(X, columns=["0", "1", "2"])
    dicts = [dict(enumerate(row)) for row in X.tolist()]
    forms = [
        X,
        X.tolist(),
        X.astype(object),
        scipy.sparse.csr_array(X),
        frame,
        pd.DataFrame(X),
        pl.from_pandas(frame),
        dicts,
    ]
    expected = winnow.MirrorRegressor(learning_rate=0.1).fit(X, y).predict(X)
    for trained_on in forms:
        model = winnow.MirrorRegressor(learning_rate=0.1).fit(trained_on, y)
        for form in [*forms, frame[["2", "0", "1"]]]:
            assert model.predict(form) == pytest.approx(expected, rel=1e-12)


def test_spaces_and_column_names():
    X = np.ones((2, 2))
    for form, space, columns in [
        (X, Space((2,)), None),
        (pd.DataFrame(X), Space((2,)), None),
        (pd.DataFrame(X, columns=["a", "b"]), Space((2,)), ["a", "b"]),
        (pd.DataFrame({"c": ["u"], "a": [1]}), Space(), ["c", "a"]),
        ([["u", 1]], Space(), None),
        ([{"a": 1}], Space(), None),
    ]:
        features = Features()
        features.encode(form, True)
        assert (features.space, features.columns) == (space, columns)


def test_input_that_does_not_fit_is_refused():
    features = Features()
    features.encode(pd.DataFrame({"a": [1.0], "b": [2.0]}), True)
    for form, message in [
        (np.ones((1, 3)), "X has 3 features, but winnow is expecting 2 features as input"),
        (pd.DataFrame({"a": [1.0]}), "no column 'b'"),
        (pd.DataFrame({"a": [1.0], "b": ["word"]}), "Row 0: 'word' in column 'b' is not a number"),
        ([{"a": 1}, {"b": "word"}], "Row 1: 'word' in column 'b' is not a number"),
        ([{"c": 1}], "'c' is a new feature"),
    ]:
        with pytest.raises(ValueError, match=message):
            features.encode(form, True)
    with pytest.raises(ValueError, match="Did you mean 'note'"):
        Features(Encoding(text="nte")).encode(pd.DataFrame(records(2)), True)
    features = Features()
    features.encode([{"a": 1}], True)
    with pytest.raises(ValueError, match="shares no column"):
        features.encode(pd.DataFrame({"z": [1]}), False)


def test_a_model_that_widens_takes_new_keys_after_an_array(named):
    features = Features()
    features.widens = True
    features.encode(np.ones((1, 2)), True)
    assert stored(features.encode([{"new": 5, 1: 2}], True)) == [([2, 1], [5, 2])]
    assert named(features, features.encode(np.array([[3.0, 4.0]]), False)) == [{"0": 3, "1": 4}]


def test_a_file_follows_the_kinds_that_dicts_had(read):
    features = Features()
    features.encode([{"zip": "10115", "x": 1}], True)
    assert read("x,zip\n2,10115\n", features=features, grow=False).rows == [{"x": 2, "zip=10115": 1}]


def test_numeric_only_ignores_dates_and_refuses_words(named):
    features = Features()
    features.numeric_only = True
    with pytest.raises(ValueError, match="--ignore 'c'"):
        features.encode(pd.DataFrame({"c": ["u"], "a": [1]}), True)
    rows = features.encode(pd.DataFrame({"day": ["2024-01-01"], "a": [1], "b": [np.nan]}), True)
    assert rows.dense and features.space == Space((2,)) and features.describe()["day"].startswith("ignored")
    assert named(features, features.encode([{"day": "2024-01-02", "a": None, "b": 2}], True)) == [{"a": "nan", "b": 2}]


def test_slot_of_key():
    features = Features(Encoding(**ENCODING))
    features.encode(pd.DataFrame(records(5)), True)
    assert list(map(features.slot_of_key, ["x", "flag", "code", "colour", "when", "new"])) == [0, 1, *[None] * 4]
    hashed = Features(Encoding(bits=4))
    hashed.encode([{"x": 1}], True)
    assert hashed.slot_of_key("x") is None


def test_saving_undoing_and_predicting_keep_the_features():
    rows, features = records(), Features(Encoding(**ENCODING))
    width = features.encode(pd.DataFrame(rows[:10]), True).width
    names, mark = features.names(range(width)), features.mark()
    assert features.encode(rows, False).width == width
    expected = stored(features.encode(rows[30:], True))
    restored = Features(Encoding(**ENCODING))
    restored.restore(features.state(width))
    features.undo(mark)
    for each in pickle.loads(pickle.dumps(features)), restored, features:
        assert each.names(range(len(each.vocabulary))) == names
        assert stored(each.encode(rows[30:], True)) == expected


def test_sparse_matrices_are_hashed_and_multiplied_as_arrays_are(named):
    X = np.random.default_rng(0).integers(0, 2, (20, 6)) * np.arange(1.0, 7)
    for encoding in Encoding(bits=2), Encoding(interactions="0*3"), Encoding(categorical=[1], ignore=2):
        dense, sparse = Features(encoding), Features(encoding)
        assert named(dense, dense.encode(X, True)) == named(sparse, sparse.encode(scipy.sparse.csr_array(X), True))
        with pytest.raises(ValueError, match="X has 5 features"):
            sparse.encode(X[:, :5], False)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_bare_strings_are_the_cells_of_a_lone_text_column(named, form):
    features = Features(Encoding(text="note"))
    rows = features.encode(form(["Arrived late", "late"]), True)
    assert named(features, rows) == [{"note^arrived": 1, "note^late": 1}, {"note^late": 1}]
    with pytest.raises(ValueError, match="bare strings"):
        Features().encode(form(["Arrived late", "late"]), True)


def test_sentences_in_a_frame_that_no_setting_names_get_a_warning():
    with pytest.warns(UserWarning, match="text='note'"):
        Features().encode(pd.DataFrame({"note": [f"it came late on day {t}" for t in range(30)]}), True)
