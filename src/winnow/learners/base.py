"""The two halves of every algorithm: a recipe holds its settings, and starts a learner that holds its state."""

import dataclasses
from typing import Any, ClassVar, Literal, dataclass_transform

import numpy as np

from winnow._jit import Array, Part, Struct
from winnow.errors import ModelFileError, positive
from winnow.learners.batch import Batch, Instances, Space

Task = Literal["classify", "regress", "unsupervised"]
#: Arrays, numbers, strings, None, and lists and dicts of these.
State = dict[str, Any]

N_FEATURES = 2**20


@dataclass_transform(eq_default=False)
class Settings:
    """Keyword settings, stored as given. Subclasses are dataclasses."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclasses.dataclass(cls, eq=False, repr=False)

    @classmethod
    def take_from(cls, other: Any) -> Any:
        """An instance with the values of `other`, wherever it has them."""
        return cls(**{f.name: getattr(other, f.name) for f in dataclasses.fields(cls) if hasattr(other, f.name)})

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}


class Recipe(Settings):
    """A named algorithm. The estimator, the command line and the model file all share its fields and its docstring."""

    task: ClassVar[Task]
    #: Which of "rows", "matrices" and "complex" it learns from.
    accepts: ClassVar[tuple[str, ...]] = ("rows",)
    #: Whether a missing value reaches the learner as NaN. Otherwise it is absent, which is to say zero.
    keeps_missing: ClassVar[bool] = False
    #: Whether every column of a table must be a number.
    numeric_only: ClassVar[bool] = False
    #: Whether new named features may join a stream that began with a fixed width.
    widens: ClassVar[bool] = False
    #: False for a batch method, which is handed all the rows at once.
    online: ClassVar[bool] = True

    def start(self, space: Space) -> "Learner":
        """Check the settings, and make a learner that has seen nothing."""
        raise NotImplementedError


class Learner:
    """State as plain arrays, and the loop that moves it.

    Its results must not depend on how the rows are cut into batches, nor on how early it is told to `grow`.
    """

    #: The attributes that hold its state: arrays, numbers, structs, or objects with `state` and `restore`.
    saved: ClassVar[tuple[str, ...]] = ()
    #: The saved arrays whose shapes do not follow from the settings and from `grow`.
    variable: ClassVar[tuple[str, ...]] = ()
    #: The columns of `Batch.scores`. With one, a classifier's score is for class 1, and 0 or more predicts it.
    outputs: int = 1
    #: Whether a classifier's scores are log-odds, or log-probabilities up to a constant.
    probabilistic: bool = False
    #: Whether `run` raises at any row with NaN or infinity, so that a long input need not be read for those first.
    trips: bool = False
    #: The most rows to hand it at once, so that a call ends within a fraction of a second.
    batch_rows: int = 2**14
    #: The same when it only predicts, if that may be more.
    scoring_rows: int = 0
    #: The width and the classes that its model last asked it to `grow` to.
    grown_to: tuple[int, int] | None = None

    def grow(self, width: int, classes: int) -> None:
        """Make room for features 0 to `width` − 1 and for this many classes (0 unless classifying, else 2 or more)."""

    def check(self, X: Instances, y: Array) -> None:
        """Raise a `RowError` for input outside the learner's domain. It runs before any state changes.

        `y` is empty if there are no labels.
        """

    def screens(self, X: Instances) -> bool:
        """Whether `check` refuses NaN and infinity in such input, so that the model need not read it for that."""
        return False

    def run(self, batch: Batch, learn: bool) -> None:
        """Score each row, then learn from it if asked to and if it has a label.

        If it cannot go on, it raises a `RowError`, having learned exactly the rows before that one.
        """
        raise NotImplementedError

    def revisit(self, again: bool) -> None:
        """Be told whether the rows to come have been learned before, in an earlier pass."""

    def predictions(self, scores: Array) -> Array:
        """What the scores predict, unless the learner is a classifier."""
        return scores[:, 0]

    def losses(self, scores: Array, y: Array) -> Array | None:
        """The learner's own loss, if not the usual one: log loss, mistakes, or half the squared error."""
        return None

    def coefficients(self) -> tuple[Array, Array] | None:
        """The weights (outputs, width) and intercepts (outputs,) in the user's units, if the learner is linear."""
        return None

    def describe(self) -> dict[str, Any]:
        """Further facts for people, as plain data: a "spectrum" (a list), or the "shares" of its experts (a dict)."""
        return {}

    def state(self) -> State:
        return {name: _snapshot(getattr(self, name)) for name in self.saved}

    def restore(self, state: State) -> None:
        """Take over a saved state. The learner has been started and grown as the saved one was."""
        _restore(self, self.saved, state, self.variable)


def _saved_fields(struct: Struct) -> tuple[str, ...]:
    fields = (field for field in dataclasses.fields(struct) if not field.metadata.get("scratch"))
    return tuple(field.name for field in fields if not isinstance(getattr(struct, field.name), Part))


def _snapshot(value: Any) -> Any:
    if hasattr(value, "restore"):
        return value.state()
    if isinstance(value, Struct):
        return {name: _snapshot(getattr(value, name)) for name in _saved_fields(value)}
    return value


def _restore(target: Any, names: tuple[str, ...], state: State, variable: tuple[str, ...]) -> None:
    for name in names:
        current, saved = getattr(target, name), state[name]
        if hasattr(current, "restore"):
            current.restore(saved)
        elif isinstance(current, Struct):
            _restore(current, _saved_fields(current), saved, variable)
        elif not isinstance(current, np.ndarray):
            setattr(target, name, saved)
        elif saved.dtype == current.dtype and saved.shape == current.shape:
            current[...] = saved
        elif saved.dtype == current.dtype and saved.ndim == current.ndim and name in variable:
            setattr(target, name, np.array(saved))
        else:
            raise ModelFileError(f"The saved array {name!r} does not fit the learner.")


def constant_rate(learning_rate: Any) -> float | None:
    """The setting as a float, or None if it is "auto"."""
    return None if learning_rate == "auto" else positive("learning_rate, unless 'auto',", learning_rate)
