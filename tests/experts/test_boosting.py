import math
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import winnow
from winnow import AdaBoost
from winnow.errors import ModelFileError, SettingError
from winnow.learners.boosting.updates import Corrective, TotallyCorrective
from winnow.projections import project_hyperplane


def problem(rng, classes=2, noise=0.3, rows=300):
    X = rng.normal(size=(rows, 4)).round(1) * (rng.random((rows, 4)) < 0.7)
    return X, (X @ rng.normal(size=(4, classes)) + noise * rng.normal(size=(rows, classes))).argmax(axis=1)


def test_reference_values():
    first, second = np.array([1.0, 1, 1, -1]), np.array([1.0, -1, 1, 1])
    (update := Corrective(np.zeros(4))).add(first, 0.5)
    assert update.alphas == pytest.approx([0.549306144334], abs=1e-10)
    assert np.exp(update.theta).mean() == pytest.approx(0.866025403784, abs=1e-10)
    assert update.d == pytest.approx([1 / 6, 1 / 6, 1 / 6, 0.5], abs=1e-10)
    # Adding 0.1 to the second margins turns its bound of 0.1 into the shared one of 0.2.
    update = TotallyCorrective(np.zeros(4), 0.3, 2)
    assert update.add(first, 0.5) and update.add(second + 0.1, 0.5)
    assert update.alphas == pytest.approx([0.836988216786, 0.895879734614], abs=1e-10)
    assert update.d == pytest.approx([0.075, 0.45, 0.075, 0.4], abs=1e-10)


@pytest.mark.parametrize("wrong", [-1, -0.25])
def test_the_corrective_update_is_a_projection(rng, wrong):
    update, margins = Corrective(rng.normal(size=30)), np.where(rng.random(30) < 0.8, 1.0, wrong)
    expected = project_hyperplane(update.d, margins, 0, "simplex")
    update.add(margins, update.d @ margins)
    assert update.d == pytest.approx(expected)


@pytest.mark.parametrize("noise", [0.0, 100.0])
def test_training_error_bound(rng, noise):
    X, y = problem(rng, noise=noise)
    model = AdaBoost(40).fit(X, y)
    exponential_loss = np.exp(-(2 * y - 1) * model.decision_function(X) / 2).mean()
    assert 1 - model.score(X, y) <= exponential_loss == pytest.approx(np.sqrt(1 - model.edges_**2).prod())


@pytest.mark.parametrize("classes", [2, 4])
def test_same_votes_as_scikit_learn(rng, classes):
    X, y = problem(rng, classes)
    weights = rng.uniform(0.5, 2, len(y))
    theirs = AdaBoostClassifier(n_estimators=25).fit(X, y, weights)
    for rows, estimator in ((X, None), (sparse.csr_array(X), None), (X, DecisionTreeClassifier(max_depth=1))):
        ours = AdaBoost(25, estimator=estimator).fit(rows, y, weights)
        assert ours.estimator_weights_ == pytest.approx(theirs.estimator_weights_)
        assert np.array_equal(ours.predict(rows), theirs.predict(X))


def test_totally_corrective_starts_with_the_largest_edge_and_loses_less(rng):
    X, y = problem(rng, noise=1.0)
    total, plain, signs = AdaBoost(15, "totally_corrective").fit(X, y), AdaBoost(15).fit(X, y), 2 * y - 1
    edges = [abs(np.mean(signs * np.where(x > cut, 1, -1))) for x in X.T for cut in np.unique(x)]
    assert total.edges_[0] == pytest.approx(max(edges))
    total_loss, plain_loss = (np.exp(-signs * model.decision_function(X) / 2).mean() for model in (total, plain))
    assert total_loss < plain_loss


def test_precision_finds_a_large_margin_in_few_rounds(rng):
    X = rng.choice([-1.0, 1.0], (200, 12))
    y = np.sign(X[:, :3].sum(axis=1))  # The best margin is at least 1/3.
    model = AdaBoost(2000, "totally_corrective", precision=0.1).fit(X, y)
    assert len(model.edges_) <= 2 * math.log(200) / 0.1**2
    assert (y * model.decision_function(X)).min() / model.estimator_weights_.sum() >= 1 / 3 - 0.1


@pytest.mark.parametrize("update", ["corrective", "totally_corrective"])
def test_perfect_and_useless_hypotheses_end_the_run(update):
    model = AdaBoost(update=update).fit([[-2.0], [-1.0], [3.0]], ["a", "a", "b"])
    assert len(model.edges_) == 1 and model.predict([[0.9], [1.1]]).tolist() == ["a", "b"]
    assert AdaBoost(update=update).fit(np.zeros((4, 2)), [0, 1, 0, 1]).predict_proba([[0, 0]]).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("update", ["corrective", "totally_corrective"])
def test_many_classes_save_and_go_on(rng, update, tmp_path):
    X, y = problem(rng, 3, noise=0.0)
    model = AdaBoost(20, update).fit(X, y)
    winnow.save(model, tmp_path / "m")
    assert np.array_equal(winnow.load(tmp_path / "m").predict_proba(X), model.predict_proba(X))
    assert model.score(X, y) > 0.8
    if update == "corrective":
        assert AdaBoost(10, passes=2).fit(X, y).estimator_weights_ == pytest.approx(model.estimator_weights_)


def test_a_foreign_classifier_pickles_and_is_not_saved(rng, tmp_path):
    X, y = problem(rng)
    model = AdaBoost(3, estimator=KNeighborsClassifier()).fit(X, y)
    assert pickle.loads(pickle.dumps(model)).score(X, y) > 0.85
    with pytest.raises(ModelFileError, match="Pickle"):
        winnow.save(model, tmp_path / "m")


def test_it_does_not_pretend_to_be_online(rng):
    assert not hasattr(AdaBoost(), "partial_fit") and not hasattr(AdaBoost(), "learn_one")
    with pytest.raises(SettingError, match="batch method"):
        winnow.progressive(AdaBoost(), *problem(rng))
