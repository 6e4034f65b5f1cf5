"""Every estimator is at home in scikit-learn."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from contract.subjects import COLUMNS, DEFAULTS, ROWS, answers, every
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import winnow
from winnow.learners.batch import Rows

ORDER = "An online learner depends on the order of its rows, and one step of weight 2 is not two steps."
ANY_ORDER = (winnow.AdaBoost, winnow.ForwardRegressor, winnow.DensityEstimator)


class ZeroTolerantPortfolio(winnow.Portfolio):
    """Scikit-learn's "positive" data always has a zero, which is no price relative. This lets its checks go on."""

    def _examples(self, *arguments, **options):
        examples = super()._examples(*arguments, **options)
        if isinstance(X := examples.X, Rows):
            examples.X = X.replace(values=np.where(X.values == 0, 1.0, X.values))
        return examples


def expected_failures(estimator):
    failures = {}
    if not isinstance(estimator, ANY_ORDER):
        failures |= {f"check_sample_weight_equivalence_on_{form}_data": ORDER for form in ("dense", "sparse")}
    if isinstance(estimator, winnow.DensityEstimator):
        reason = "It predicts a mean for each column, and the check expects one number for each row."
        failures |= {f"check_estimator_sparse_{form}": reason for form in ("array", "matrix")}
    return failures


ESTIMATORS = [getattr(winnow, subject.name)() for subject in DEFAULTS] + [ZeroTolerantPortfolio()]


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    try:
        check(estimator)
    except (AssertionError, ValueError) as error:
        if type(estimator) is winnow.Portfolio and "is zero." in f"{error} {error.__cause__} {error.__context__}":
            pytest.xfail("A price relative must be above zero.")
        raise


@every(DEFAULTS)
def test_in_a_pipeline_and_a_grid_search(subject):
    X, y = subject.stream()
    pipeline = make_pipeline(MaxAbsScaler(), subject.new())
    scaled = MaxAbsScaler().fit_transform(X)
    subject.agree(pipeline.fit(X, y).predict(X), subject.new().fit(scaled, y).predict(scaled))
    grid = {f"{subject.name.lower()}__passes": [1, 2] if subject.recipe.online else [1]}
    scoring = None if hasattr(pipeline, "score") else lambda fitted, X: fitted[-1].log_wealth_
    search = GridSearchCV(pipeline, grid, cv=2, scoring=scoring, error_score="raise").fit(X, y)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.best_estimator_[-1].n_rows_seen_ == ROWS * search.best_estimator_[-1].passes


@every(DEFAULTS)
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_columns_are_known_by_name(subject, library):
    X, y = subject.stream()
    frame = library.DataFrame(dict(zip(COLUMNS, X.T, strict=True)))
    model = subject.new().fit(frame, None if y is None else library.Series(y))
    assert model.feature_names_in_.tolist() == COLUMNS and model.n_features_in_ == len(COLUMNS)
    subject.agree(answers(model, frame[COLUMNS[::-1]]), answers(model, frame))
    with pytest.raises(ValueError, match="'c'"):
        model.predict(frame[["a", "b", "d", "e"]])
    assert not hasattr(model.fit(X, y), "feature_names_in_")


@every([subject for subject in DEFAULTS if not subject.recipe.numeric_only])
def test_pandas_and_polars_agree_on_categories_and_missing_values(subject):
    X, y = subject.stream()
    sizes = [None if t % 10 == 9 else x for t, x in enumerate(X[:, 0].tolist())]
    colours = [None if t % 30 == 7 else ["red", "green"][int(x > 0.2)] for t, x in enumerate(X[:, 1])]
    frames = [
        pd.DataFrame({"size": pd.array(sizes, "Float64"), "colour": pd.Categorical(colours)}),
        pl.DataFrame({"size": sizes, "colour": pl.Series(colours, dtype=pl.Categorical)}),
    ]
    first, second = (subject.new().fit(frame, y) for frame in frames)
    assert first.n_missing_ == second.n_missing_ == 12
    subject.agree(answers(first, frames[1]), answers(second, frames[0]))


@every([subject for subject in DEFAULTS if hasattr(subject.new(), "transform")])
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_set_output(subject, library):
    X, y = subject.stream()
    model = subject.new().set_output(transform=library.__name__)
    frame = model.fit_transform(library.DataFrame(dict(zip(COLUMNS, X.T, strict=True))), y)
    assert isinstance(frame, library.DataFrame) and list(frame.columns) == model.get_feature_names_out().tolist()
    subject.agree(frame.to_numpy(), subject.new().fit(X, y).transform(X))
