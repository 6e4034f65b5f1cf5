import inspect
import sys

import pytest
from river import base, checks, datasets, evaluate, metrics, preprocessing

import winnow
from winnow import river

MODELS = [cls for name, cls in vars(river).items() if inspect.isclass(cls) and name in winnow.__all__]


@pytest.mark.parametrize("cls", MODELS)
def test_rivers_checks(cls):
    assert issubclass(cls, base.Estimator)
    checks.check_estimator(cls())


def test_a_pipeline_in_progressive_validation():
    model = preprocessing.StandardScaler() | river.OnlinePCA(6) | river.AutoClassifier()
    assert evaluate.progressive_val_score(datasets.Phishing(), model, metrics.ROCAUC()).get() > 0.85
    assert evaluate.progressive_val_score(datasets.TrumpApproval(), river.AutoRegressor(), metrics.MAE()).get() < 0.5
    assert evaluate.progressive_val_score(datasets.Phishing(), river.Perceptron(True), metrics.Accuracy()).get() > 0.8


def test_it_is_the_estimator_with_the_same_settings():
    ours, adapted = winnow.MirrorClassifier("l1_ball", n_features=9), river.MirrorClassifier("l1_ball", n_features=9)
    for x, y in datasets.Phishing().take(50):
        assert adapted.predict_proba_one(x) == pytest.approx(ours.predict_proba_one(x))
        ours.learn_one(x, y, 0.5)
        adapted.learn_one(x, y, w=0.5)


@pytest.mark.parametrize(("extra", "module"), [("river", "river.base"), ("dask", "dask")])
def test_a_missing_extra_gives_the_install_command(extra, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, f"winnow.{extra}")
    with pytest.raises(ModuleNotFoundError, match=rf"pip install '.\[{extra}\]'"):
        __import__(f"winnow.{extra}")
