"""Every learner, found by its name, with a small stream that it can learn and ways to compare two models."""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np
import pytest

import winnow
from winnow.learners import CATALOG, LEARNER_OF, recipe_class

ROWS, WIDTH = 90, 5
COLUMNS = list("abcde")
IN_BLOCKS = {"matrix", "auto_matrix", "kernel", "pca"}
NEEDS_WIDTH = {"OnlinePCA-capped": "Its density matrix is n × n from the first row, so it refuses open-ended streams."}


@dataclasses.dataclass
class Subject:
    """A learner, its settings, and whether its instances are "rows" or "matrices"."""

    name: str
    form: str = "rows"
    settings: dict = dataclasses.field(default_factory=dict)

    def __str__(self):
        return "-".join([self.name, *["matrices"] * (self.form == "matrices"), *map(str, self.settings.values())])

    @property
    def recipe(self):
        return recipe_class(self.name)

    @property
    def task(self):
        return self.recipe.task

    @property
    def positive_only(self):
        return self.new().__sklearn_tags__().input_tags.positive_only

    @property
    def exact(self):
        """Whether the rows go through it one by one. Matrix learners, kernels and PCA hand blocks to BLAS."""
        return self.form == "rows" and CATALOG[LEARNER_OF[self.name]][0].partition(".")[0] not in IN_BLOCKS

    def new(self, **settings):
        """An open-ended stream is given the n that an array's width would give."""
        n = {"n_features": WIDTH} if "n_features" in self.recipe().settings() else {}
        return getattr(winnow, self.name)(**n | self.settings | settings)

    def stream(self, classes=3, rows=ROWS, seed=0):
        """Rows in the unit ball with some zeros, or covariance matrices, and noisy labels that begin 0, 1, 2..."""
        rng = np.random.default_rng(seed)
        X = rng.uniform(0.05, 0.44, (rows, WIDTH))
        if not self.positive_only:
            X[1:, 1:] *= rng.random((rows - 1, WIDTH - 1)) < 0.7
        y = (X[:, :classes] + rng.normal(0, 0.05, (rows, classes))).argmax(axis=1)
        y[:classes] = np.arange(classes)
        labels = {"classify": y, "regress": (X[:, 0] + X[:, 1]) / 2 + rng.uniform(0, 0.05, rows), "unsupervised": None}
        if self.form == "matrices":
            X = X[:, :, None] * X[:, None, :] / 2 + X[:, :, None] * np.eye(WIDTH) / 2 + 0.01 * np.eye(WIDTH)
        return X, labels[self.task]

    def agree(self, first, second, exact=None):
        first, second = np.asarray(first), np.asarray(second)
        assert first.shape == second.shape
        if (self.exact if exact is None else exact) or first.dtype.kind not in "fc":
            np.testing.assert_array_equal(first, second)
        else:
            np.testing.assert_allclose(first, second, rtol=1e-7, atol=1e-9)


#: Settings that bring in a loop or a kind of state that the defaults do not.
VARIANTS = [
    Subject("MirrorClassifier", settings={"geometry": "l1_ball", "step": "explicit"}),
    Subject("MirrorRegressor", settings={"geometry": "pnorm", "step": "implicit"}),
    Subject("KernelClassifier", settings={"budget": 16}),
    Subject("MatrixWinnow", settings={"kernel": "gaussian"}),
    Subject("MatrixWinnow", settings={"budget": 3}),
    Subject("OnlinePCA", settings={"method": "capped"}),
    Subject("Aggregator", settings={"rule": "fixed_share"}),
    Subject("Aggregator", settings={"rule": "ml_poly"}),
    Subject("Portfolio", settings={"prices": True}),
]
DEFAULTS = [Subject(name) for name in LEARNER_OF]
ON_MATRICES = [Subject(name, "matrices") for name in LEARNER_OF if "matrices" in recipe_class(name).accepts]
SUBJECTS = DEFAULTS + ON_MATRICES + VARIANTS


def every(among=SUBJECTS, *, online=None, form=None, tasks=None, but=None):
    """Run a test on each subject that fits. `but` gives the reason for each exemption, by the subject's name."""
    but, names = but or {}, {name for subject in SUBJECTS for name in (subject.name, str(subject))}
    assert names >= set(but)
    cases = []
    for subject in among:
        fits = online in (None, subject.recipe.online) and form in (None, subject.form)
        if fits and (tasks is None or subject.task in tasks):
            reason = but.get(str(subject)) or but.get(subject.name)
            cases.append(pytest.param(subject, id=str(subject), marks=[pytest.mark.skip(reason)] if reason else []))
    return pytest.mark.parametrize("subject", cases)


def cut(y, rows):
    return None if y is None else y[rows]


def as_dicts(X, keys=COLUMNS):
    return [dict(zip(keys, row, strict=True)) for row in X.tolist()]


def learn(model, X, y, **options):
    """Go on learning, with the classes declared."""
    classes = {"classes": np.unique(y)} if model.task == "classify" else {}
    return model.partial_fit(X, y, **classes | options)


def answers(model, X):
    """The finest numbers that the model gives for these rows."""
    return model.decision_function(X) if model.task == "classify" else model.predict(X)


def saved(model):
    """The bytes of the model's file, which holds all its state."""
    with tempfile.TemporaryDirectory() as folder:
        winnow.save(model, path := Path(folder, "model"))
        return path.read_bytes()


def reloaded(model):
    with tempfile.TemporaryDirectory() as folder:
        winnow.save(model, path := Path(folder, "model"))
        return winnow.load(path)
