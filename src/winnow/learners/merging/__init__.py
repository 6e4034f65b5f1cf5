"""One learner from copies of it that each went on with rows of their own. All have the same features and classes."""

from collections.abc import Callable, Sequence
from typing import Any

from winnow._jit import Array
from winnow.errors import SettingError
from winnow.learners import LEARNER_OF
from winnow.learners.base import Learner, Recipe

#: Sets the merged weights: at 0 the copies' moves are averaged, and at 1 they are added up. Adding is right for moves
#: that mend different errors, and overshoots where every copy has mended the same one.
Blend = Callable[[float], None]

_REFUSED = {
    "kernel": "each copy would keep other rows",
    "aggregator": "it follows the order of time",
    "portfolio": "it follows the order of time",
    "adaboost": "it takes all the rows at once",
    "density": "its rules follow the order of the rows",
}


def share_added(boldness: float, activity: Array) -> Array | float:
    """How far each weight goes from the average to the sum, given its activity as a share of the greatest.

    Frequent features come together in the same rows, so it is their moves that overshoot. A rare one's add up.
    """
    return boldness / (boldness + (1 - boldness) * activity) if boldness else 0.0


def require_mergeable(recipe: Recipe) -> None:
    name, settings = LEARNER_OF[type(recipe).__name__], recipe.settings()
    reason = _REFUSED.get(name)
    if settings.get("kernel") is not None:
        reason = f"with a kernel, {_REFUSED['kernel']}"
    if settings.get("average"):
        reason = "the mean of its past weights is the mean along one path"
    if settings.get("method") == "capped":
        reason = "the capped method projects after every row, so its steps do not add up"
    if reason:
        raise SettingError(f"{type(recipe).__name__} cannot be merged across workers: {reason}. Use one process.")


def prepare(learner: Learner) -> bool:
    """Settle what the copies must not each decide for themselves. False if that takes more rows first."""
    from winnow.learners.auto.learner import AutoLearner
    from winnow.learners.merging.auto import prepare_lanes

    return prepare_lanes(learner) if isinstance(learner, AutoLearner) else True


def merge(learner: Any, copies: Sequence[Any], rows: Sequence[int], fresh: Callable[[], Learner]) -> Blend | None:
    """Move `learner` on by what the copies learned from so many rows each. It is whole once any blend is called.

    The copies are used up. `fresh` makes a learner of the same size that has seen nothing.
    """
    from winnow.learners.auto.learner import AutoLearner
    from winnow.learners.linear.forward import ForwardLearner
    from winnow.learners.merging.auto import merge_lanes
    from winnow.learners.merging.beliefs import pool
    from winnow.learners.merging.duals import merge_duals

    if hasattr(learner, "merge"):
        return learner.merge(copies)
    if isinstance(learner, ForwardLearner):
        pool(learner.belief, [copy.belief for copy in copies])
        return None
    if isinstance(learner, AutoLearner):
        return merge_lanes(learner.lanes, [copy.lanes for copy in copies])
    return merge_duals(learner, copies, rows, fresh())
