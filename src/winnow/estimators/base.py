"""What all estimators share. Each one is a recipe, for its settings, mixed with a class from here, for its methods."""

import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils.metaestimators import available_if

from winnow._jit import Array
from winnow.errors import DataError, whole
from winnow.features.encoder import Encoding
from winnow.features.examples import Examples
from winnow.features.labels import distinct, unlabelled
from winnow.learners import LEARNER_OF, recipe_class
from winnow.learners.base import Learner, Recipe
from winnow.learners.batch import Space
from winnow.losses import log_softmax
from winnow.model import Model
from winnow.one_row import OneRow
from winnow.trace import Trace


class Estimator(Recipe, BaseEstimator):
    """`fit` starts afresh and makes `passes` passes in row order. `verbose` shows a progress bar."""

    passes: int = dataclasses.field(default=1, kw_only=True)
    verbose: bool = dataclasses.field(default=False, kw_only=True)

    #: Whether one pass with the default settings falls short on scikit-learn's small test problems.
    _poor_score: ClassVar[bool] = False
    _short_cut = None  # type: OneRow | None

    def __init_subclass__(cls, **options: Any) -> None:
        doc = cls.__doc__
        super().__init_subclass__(**options)
        if cls.__name__ in LEARNER_OF:
            cls.__doc__ = doc or recipe_class(cls.__name__).__doc__

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Forget everything, then learn the rows in order."""
        model, passes = self._new_model(), whole("passes", self.passes)
        examples = self._examples(model, X, y, sample_weight, learn=True)
        if not len(examples):
            raise DataError("Found array with 0 sample(s) while a minimum of 1 is required.")
        if examples.weights is not None and not examples.weights.any():
            raise DataError("The sample weights are all zero, so there is nothing to learn from.")
        _require_labels(examples)
        declare_classes(model, examples)
        for done in range(1, passes + 1):
            self._follow(model.learn(examples), model, len(examples))
            model.revisit(done < passes)
        self._adopt(model)
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None) -> Self:
        """Go on learning. A call that is refused leaves the model as it was. New classes may appear at any row."""
        self._advance(X, y, sample_weight, classes, traced=False)
        return self

    def learn_one(self, x: Any, y: Any = None, sample_weight: float = 1.0) -> None:
        """Learn one row, a dict or an array."""
        if not (self._short_cut and self._short_cut.learn(x, y, sample_weight)):
            self._advance(_one_row(x), np.fromiter([y], object), [sample_weight], None, traced=False)

    def predict_one(self, x: Any) -> Any:
        """The prediction for one row. A classifier that has seen no class yet gives None."""
        if self._short_cut and (prediction := self._short_cut.predict(x)) is not None:
            return prediction
        prediction = self._trace_one(x).predictions[0]
        return prediction.item() if isinstance(prediction, np.generic) else prediction

    def predict(self, X: Any) -> Array:
        return self._ask(Model.predict, X)

    @property
    def n_features_in_(self) -> int:
        features = self._fitted().features
        if (count := features.positions if features.columns is None else len(features.columns)) is None:
            raise AttributeError("The model was trained on an open-ended stream of features.")
        return count

    @property
    def feature_names_in_(self) -> Array:
        if (columns := self._fitted().features.columns) is None:
            raise AttributeError("The model was not trained on a table.")
        return np.array(columns, object)

    @property
    def n_rows_seen_(self) -> int:
        return self._fitted().rows

    @property
    def n_missing_(self) -> int:
        return self._fitted().missing

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = "rows" in self.accepts
        tags.input_tags.three_d_array = "matrices" in self.accepts
        return tags

    def _new_model(self) -> Model:
        name = next(cls.__name__ for cls in type(self).__mro__ if cls.__name__ in LEARNER_OF)
        return Model(recipe_class(name).take_from(self), Encoding.take_from(self))

    def _adopt(self, model: Model) -> None:
        self.model_, self._short_cut = model, OneRow(model)

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} has learned nothing yet. Call fit or partial_fit first.")
        return self.model_

    def _learner(self) -> Any:
        return self._fitted().learner

    def _examples(self, model: Model, X: Any, y: Any, sample_weight: Any, learn: bool) -> Examples:
        if learn and y is None and self.task != "unsupervised":
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        examples = model.features.examples(X, grow=learn)
        if y is not None and self.task != "unsupervised":
            examples.labels = _column("y", y, len(examples))
        if np.isscalar(sample_weight):
            sample_weight = np.full(len(examples), sample_weight)
        if sample_weight is not None:
            examples.weights = _column("sample_weight", sample_weight, len(examples))
        return examples

    def _advance(self, X: Any, y: Any, sample_weight: Any, classes: Any, traced: bool) -> list[Any]:
        """Learn, going on from the model's state. When traced, the classes are taken from `y`."""
        model = vars(self).get("model_") or self._new_model()
        with model.lock:
            return self._advance_or_undo(model, X, y, sample_weight, classes, traced)

    def _advance_or_undo(
        self, model: Model, X: Any, y: Any, sample_weight: Any, classes: Any, traced: bool
    ) -> list[Any]:
        mark, known, accepted = model.features.mark(), model.classes.copy(), model.accepted
        try:
            examples = self._examples(model, X, y, sample_weight, learn=True)
            if self.task == "classify" and classes is not None:
                model.classes.declare(classes)
            if traced:
                declare_classes(model, examples)
            else:
                _require_labels(examples)
            return self._follow(model.run(examples, True) if traced else model.learn(examples), model, len(examples))
        except BaseException:
            if model.accepted == accepted:
                model.features.undo(mark)
                model.classes = known
            raise
        finally:
            if model.learner and not self._short_cut:
                self._adopt(model)

    def _follow(self, stretches: Iterator[Any], model: Model, count: int | None) -> list[Any]:
        """Run the stretches, with a progress bar if asked for. `count` is their rows, if that is known."""
        if not self.verbose:
            return list(stretches)
        from rich.console import Console
        from rich.progress import Progress

        done, first = [], model.rows
        with Progress(console=Console(stderr=True)) as progress:
            bar = progress.add_task(type(self).__name__, total=count)
            for stretch in stretches:
                done.append(stretch)
                progress.update(bar, completed=model.rows - first)
        return done

    def _trace(self, X: Any, model: Model | None = None) -> Trace:
        return self._ask(lambda model, examples: Trace.join(list(model.run(examples, learn=False))), X, model)

    def _ask(self, question: Callable[[Model, Examples], Any], X: Any, model: Model | None = None) -> Any:
        model = model or self._fitted()
        with model.lock:
            return question(model, self._examples(model, X, None, None, learn=False))

    def _trace_one(self, x: Any) -> Trace:
        if (model := vars(self).get("model_")) is None:
            model = self._new_model()
            model.features.encode(_one_row(x), grow=True)
        return self._trace(_one_row(x), model)


class Classifier(ClassifierMixin, Estimator):
    """An estimator whose labels are classes of any kind."""

    @property
    def classes_(self) -> Array:
        return self._fitted().classes.ordered()[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self._poor_score
        return tags

    def _is_probabilistic(self) -> bool:
        model = vars(self).get("model_")
        learner: Learner = model.learner if model else self.start(Space((2,)))
        return learner.probabilistic

    def decision_function(self, X: Any) -> Array:
        """With two classes, one score a row, which favours `classes_[1]` when positive. Otherwise one a class."""
        scores = self._ask(Model.class_scores, X)
        return scores if scores.shape[1] > 2 else scores[:, -1] - scores[:, 0]

    @available_if(_is_probabilistic)
    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_`."""
        return np.exp(log_softmax(self._ask(Model.class_scores, X)))

    @available_if(_is_probabilistic)
    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """The probability of each class seen so far."""
        if self._short_cut and (probabilities := self._short_cut.probabilities(x)):
            return probabilities
        trace = self._trace_one(x)
        return dict(zip(np.asarray(trace.classes).tolist(), np.asarray(trace.probabilities)[0].tolist(), strict=True))


class Regressor(RegressorMixin, Estimator):
    """An estimator whose labels are numbers."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self._poor_score
        return tags


class Linear(Estimator):
    """An estimator with one weight for each feature."""

    def _coefficients(self) -> tuple[Any, Any]:
        found = self._fitted().coefficients()
        assert found is not None
        return found if self.task == "classify" else (found[0][0], float(found[1][0]))

    @property
    def coef_(self) -> Array:
        """The weights in the user's units: (features,) for a regressor, (1 or classes, features) for a classifier."""
        return self._coefficients()[0]

    @property
    def intercept_(self) -> Any:
        return self._coefficients()[1]

    @property
    def weights_(self) -> dict[str, Any]:
        """`coef_` by the name of the feature: a number, or with more than two classes a list in their order."""
        columns = np.atleast_2d(self.coef_).T
        values = columns[:, 0] if columns.shape[1] == 1 else columns
        return dict(zip(self._fitted().features.names(range(len(columns))), values.tolist(), strict=True))


def declare_classes(model: Model, examples: Examples) -> None:
    """Take a classifier's classes from the labels."""
    if model.recipe.task == "classify" and examples.labels is not None:
        labels = distinct(examples.labels)
        if fractions := [
            label for label in labels if isinstance(label, float) and not label % 1 == 0 and label == label
        ]:
            raise DataError(f"Unknown label type: {fractions[0]} is continuous or infinity. Use a regressor.")
        model.classes.declare(labels)


def _require_labels(examples: Examples) -> None:
    """Only `progressive` has a use for a row without a label, which it scores."""
    if examples.labels is not None and (missing := unlabelled(examples.labels)).any():
        raise DataError(f"Row {missing.argmax()}: y is missing (NaN or None), so there is nothing to learn from it.")


def _one_row(x: Any) -> Any:
    if isinstance(x, Mapping):
        return [x]
    if hasattr(x, "iloc") and x.ndim == 1 and all(isinstance(name, str) for name in x.index):
        return x.to_frame().T.infer_objects()  # A row of a pandas frame.
    return x.reshape(1, -1) if hasattr(x, "tocsr") else np.asarray(x)[None]


def _column(name: str, values: Any, count: int) -> Array:
    column = np.asarray(values)
    if column.dtype.kind == "U" and isinstance(values, list | tuple):
        column = np.array(values, object)  # Keep numbers as numbers among words.
    if column.shape == (count, 1) and name == "y":
        warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, stacklevel=4)
        column = column[:, 0]
    if column.dtype.kind == "c":
        raise DataError(f"Complex data not supported in {name}.")
    if column.shape != (count,):
        raise DataError(f"{name} should be a 1d array with an entry for each of {count} rows, not {column.shape}.")
    return column
