"""What every learner makes of labels, features and bad input."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from contract.subjects import COLUMNS, NEEDS_WIDTH, ROWS, WIDTH, answers, as_dicts, cut, every, learn, saved
from scipy import sparse

import winnow
from winnow.errors import DataError

LABELS = [[0, 1], [-1, 1], [1, 2], [2.0, 1.0], [True, False], ["spam", "ham"], ["b", "é", "a"], [7, -3, 10**12]]
NEEDS_PRICES = {"Portfolio": "A period without a price has no return, so it is refused."}


@every(tasks=["classify"])
def test_labels_come_back_as_given(subject):
    for labels in LABELS:
        X, y = subject.stream(len(labels))
        given = np.array(labels)[y]
        model = subject.new().fit(X, given)
        assert model.classes_.tolist() == sorted(labels)
        assert model.predict(X).dtype.kind in given.dtype.kind + "O"
        assert type(model.predict_one(X[0])) is type(labels[0])
        numbered = subject.new().fit(X, np.searchsorted(model.classes_, given))
        subject.agree(model.predict(X), model.classes_[numbered.predict(X)])


@every(online=True, tasks=["classify"])
def test_a_class_may_appear_at_any_row(subject):
    X, y = subject.stream(4)
    y = np.array(["m", "z", "a", "k"])[np.minimum(y, np.arange(ROWS) // 15)]
    whole, single = subject.new().partial_fit(X, y), subject.new()
    for x, label in zip(X, y.tolist(), strict=True):
        single.learn_one(x, label)
    assert whole.classes_.tolist() == single.classes_.tolist() == ["a", "k", "m", "z"]
    assert np.isfinite(scores := answers(whole, X)).all() and scores.shape == (ROWS, 4)
    subject.agree(scores, answers(single, X))


@every(online=True, form="rows", but=NEEDS_WIDTH | {"Portfolio": "Its wealth is invested in a fixed set of assets."})
def test_a_named_feature_may_appear_at_any_row(subject):
    X, y = subject.stream(2)
    rows = [dict(list(row.items())[: 2 + t // 12]) for t, row in enumerate(as_dicts(X))]
    whole, single = subject.new().partial_fit(rows, y), subject.new()
    for t, row in enumerate(rows):
        single.learn_one(row, cut(y, t))
    subject.agree(answers(whole, rows), answers(single, rows))
    without = subject.new().partial_fit([{"a": row["a"], "b": row["b"]} for row in rows], y)
    assert not np.array_equal(answers(whole, rows), answers(without, rows))


@every()
def test_another_width_is_an_error(subject):
    X, y = subject.stream()
    model = subject.new().fit(X, y)
    before = saved(model)
    for width in WIDTH - 1, WIDTH + 1:
        other = np.full((ROWS, *[width] * (X.ndim - 1)), 0.1)
        calls = [(model.predict, other), (model.predict_one, other[0])]
        if subject.recipe.online:
            calls += [(model.partial_fit, other, y), (model.learn_one, other[0], cut(y, 0))]
        for method, *arguments in calls:
            with pytest.raises(DataError, match=f"{width} features"):
                method(*arguments)
    assert saved(model) == before


@every(form="rows", but=NEEDS_PRICES)
def test_a_missing_value_is_absent_and_counted(subject):
    X, y = subject.stream()
    holes = X.copy()
    holes[[7, 8, 40], [0, 3, 3]] = np.nan
    model = subject.new().fit(holes, y)
    assert model.n_missing_ == 3 and np.isnan(holes).sum() == 3
    assert np.isfinite(answers(model, holes)).all() and model.n_missing_ == 3
    if not subject.recipe.keeps_missing:
        subject.agree(answers(model, holes), answers(subject.new().fit(np.nan_to_num(holes), y), np.nan_to_num(holes)))


@every(online=True, form="rows", but=NEEDS_PRICES)
def test_none_and_an_absent_key_are_missing_values(subject):
    X, y = subject.stream()
    X[20::3, 1] = np.nan
    expected = answers(subject.new().fit(pd.DataFrame(X, columns=COLUMNS), y), X)
    nones = [{key: None if value != value else value for key, value in row.items()} for row in as_dicts(X)]
    for rows in nones, [{key: value for key, value in row.items() if value is not None} for row in nones]:
        model = learn(subject.new(), pd.DataFrame(X[:20], columns=COLUMNS), cut(y, slice(20)))
        for t in range(20, ROWS):
            model.learn_one(rows[t], cut(y, t))
        subject.agree(answers(model, rows), expected, exact=False)
        assert rows is not nones or model.n_missing_ == np.isnan(X).sum()


@every()
def test_infinity_is_refused_with_its_row(subject):
    X, y = subject.stream()
    model, bad = subject.new().fit(X, y), X.copy()
    before, bad[61, 2] = saved(model), -np.inf
    forms = [bad, sparse.csr_array(bad), as_dicts(bad, range(WIDTH))] if subject.form == "rows" else [bad]
    for rows in forms:
        with pytest.raises(DataError, match="Row 61.*infinity"):
            model.partial_fit(rows, y) if subject.recipe.online else model.fit(rows, y)
        with pytest.raises(DataError, match="Row 61.*infinity"):
            model.predict(rows)
    if subject.recipe.online:
        with pytest.raises(DataError, match="infinity"):
            model.learn_one(bad[61], cut(y, 61))
    assert saved(model) == before


@every(online=True)
def test_a_failed_call_changes_nothing(subject):
    X, y = subject.stream(2)
    uses_names = subject.form == "rows" and str(subject) not in NEEDS_WIDTH
    rows = as_dicts(X) if uses_names else X
    model, untouched = (learn(subject.new(), rows, y) for _ in range(2))
    # The calls bring a new class and a new feature, which must go with them.
    later = [row | {"new": 0.1} for row in rows] if uses_names else X
    labels, last = y + 1 if subject.task == "classify" else y, np.arange(ROWS) == ROWS - 1
    faults = [(labels, np.where(last, weight, 1.0)) for weight in (-1.0, np.nan, np.inf)] + [(labels, np.ones(3))]
    if y is not None:
        faults += [(labels[:-1], None), (np.where(last, np.nan, labels), None), (np.where(last, np.inf, labels), None)]
    for bad_labels, weights in faults:
        with pytest.raises(DataError):
            model.partial_fit(later, bad_labels, sample_weight=weights)
        assert saved(model) == saved(untouched)
    subject.agree(answers(learn(model, rows, y), rows), answers(learn(untouched, rows, y), rows), exact=True)


@every(online=True)
def test_a_failed_first_call_leaves_a_new_model(subject):
    X, y = subject.stream()
    model = subject.new()
    with pytest.raises(DataError, match="infinity"):
        model.partial_fit(np.full((ROWS, *[3] * (X.ndim - 1)), np.inf), y)
    assert saved(learn(model, X, y)) == saved(learn(subject.new(), X, y))


FORMS = {
    "fortran": np.asfortranarray,
    "lists": np.ndarray.tolist,
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "pandas": lambda X: pd.DataFrame(X, columns=COLUMNS),
    "polars": lambda X: pl.DataFrame(X, COLUMNS, orient="row"),
}


@every(form="rows")
@pytest.mark.parametrize("classes", [2, 3])
def test_arrays_sparse_matrices_and_frames_agree(subject, classes):
    X, y = subject.stream(classes)
    model = subject.new().fit(X, y)
    for name, form in FORMS.items():
        other, exact = subject.new().fit(form(X), y), None if name not in ("csr", "csc") else False
        subject.agree(answers(other, form(X)), answers(model, X), exact)
        subject.agree(answers(model, form(X)), answers(model, X), exact)


@every(form="rows", but=NEEDS_WIDTH)
def test_dicts_agree_with_arrays(subject):
    X, y = subject.stream()
    expected, rows = answers(subject.new().fit(X, y), X), as_dicts(X)
    subject.agree(answers(subject.new().fit(rows, y), rows), expected, exact=False)
    if not subject.recipe.keeps_missing:
        rows = [{key: value for key, value in row.items() if value} for row in rows]
        subject.agree(answers(subject.new().fit(rows, y), rows), expected, exact=False)


@every()
def test_the_input_is_left_as_it_was(subject):
    X, y = subject.stream()
    weights = np.linspace(0.5, 2, ROWS)
    model = subject.new().fit(X, y, sample_weight=weights)
    expected = answers(model, X)
    np.testing.assert_array_equal(X, subject.stream()[0])
    np.testing.assert_array_equal(y, subject.stream()[1])
    np.testing.assert_array_equal(weights, np.linspace(0.5, 2, ROWS))
    X[...] = 0.1  # Nor may the model hold a view of it.
    subject.agree(answers(model, subject.stream()[0]), expected, exact=True)


@every()
def test_zero_rows(subject):
    X, y = subject.stream()
    model = subject.new().fit(X, y)
    before, none = saved(model), slice(0)
    assert answers(model, X[none]).shape == (0, *answers(model, X).shape[1:])
    with pytest.raises(DataError, match="0 sample"):
        subject.new().fit(X[none], cut(y, none))
    if subject.recipe.online:
        assert len(winnow.progressive(model.partial_fit(X[none], cut(y, none)), X[none], cut(y, none))) == 0
        assert saved(model) == before
        started_empty = subject.new().partial_fit(X[none], cut(y, none))
        subject.agree(answers(learn(started_empty, X, y), X), answers(model, X))


@every(but={"Portfolio-True": "Each row of prices is the base of the next one's returns, whatever its weight."})
def test_a_row_of_weight_zero_teaches_nothing(subject):
    X, y = subject.stream()
    kept = (np.arange(ROWS) % 4 != 3) | (np.arange(ROWS) < 3)
    weighted = subject.new().fit(X, y, sample_weight=1.0 * kept)
    subject.agree(answers(weighted, X), answers(subject.new().fit(X[kept], cut(y, kept)), X), exact=False)
