"""For each learner, what its users would otherwise run: on arrays, and on one dict at a time."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from river import linear_model as river_linear
from river.preprocessing import StandardScaler as RiverScaler
from sklearn import linear_model
from sklearn.decomposition import IncrementalPCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import winnow
from benchmarks import textbook


class Peer(NamedTuple):
    name: str
    new: Callable


class Match(NamedTuple):
    new: Callable
    on_arrays: Peer
    on_dicts: Peer | None


_ONE_PASS = {"max_iter": 1, "tol": None, "shuffle": False}
_classifier = partial(linear_model.SGDClassifier, "log_loss", **_ONE_PASS)
_regressor = partial(linear_model.SGDRegressor, learning_rate="constant", eta0=1e-4, **_ONE_PASS)


def _numpy(new: Callable) -> Peer:
    return Peer("NumPy", new)


def _scaled(sgd: Callable, river: Callable) -> tuple[Peer, Peer]:
    return (
        Peer("scaler and SGD", lambda: make_pipeline(StandardScaler(with_mean=False), sgd())),
        Peer("river's scaler and linear model", lambda: RiverScaler() | river()),
    )


def _kernel(sgd: Callable) -> tuple[Peer, Peer]:
    return Peer("Nystroem and SGD", lambda: make_pipeline(Nystroem(n_components=1000), sgd())), _numpy(textbook.Kernel)


_PEERS = {
    "AutoClassifier": _scaled(_classifier, river_linear.LogisticRegression),
    "AutoRegressor": _scaled(_regressor, river_linear.LinearRegression),
    "MirrorClassifier": (Peer("SGD", _classifier), Peer("river", river_linear.LogisticRegression)),
    "MirrorRegressor": (Peer("SGD", _regressor), Peer("river", river_linear.LinearRegression)),
    "Perceptron": (Peer("SGD", partial(linear_model.Perceptron, **_ONE_PASS)), Peer("river", river_linear.Perceptron)),
    "ForwardRegressor": (_numpy(textbook.Forward), Peer("river", river_linear.BayesianLinearRegression)),
    "KernelClassifier": _kernel(_classifier),
    "KernelRegressor": _kernel(_regressor),
    "AutoMatrixClassifier": (Peer("pairs and SGD", lambda: make_pipeline(PolynomialFeatures(), _classifier())), None),
    "OnlinePCA": (Peer("IncrementalPCA", partial(IncrementalPCA, 2, batch_size=50)), None),
    "AdaBoost": (Peer("scikit-learn", partial(AdaBoostClassifier, n_estimators=200)), None),
    "Aggregator": (_numpy(textbook.MLPoly),) * 2,
    "DensityEstimator": (_numpy(textbook.Gaussian),) * 2,
}


def matches() -> dict[str, Match]:
    found = {}
    for name in winnow.learners.LEARNER_OF:
        found[name] = Match(getattr(winnow, name), *_PEERS.get(name) or (_numpy(getattr(textbook, name)),) * 2)
    capped = partial(winnow.OnlinePCA, method="capped", radius=10)
    return found | {"OnlinePCA, capped": Match(capped, _numpy(partial(textbook.CappedPCA, 10)), None)}
