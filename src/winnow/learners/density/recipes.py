"""The density estimator's settings."""

import math
import numbers
from typing import ClassVar

from winnow.errors import SettingError, choose, positive, whole
from winnow.families import Bernoulli, Categorical, Family, Gamma, Gaussian, as_family
from winnow.learners.base import Learner, Recipe, Task
from winnow.learners.batch import Space
from winnow.learners.density.learner import DensityLearner
from winnow.learners.density.rules import LastStep, MinimaxBernoulli, MinimaxGaussian, Rule, Shrunk

#: Each rule, and the families that it is defined for.
RULES: dict[str, tuple[type[Family], ...]] = {
    "maximum_likelihood": (Family,),
    "forward": (Family,),
    "laplace": (Bernoulli, Categorical),
    "krichevsky_trofimov": (Bernoulli, Categorical),
    "last_step_minimax": (Gaussian, Bernoulli, Categorical),
    "minimax": (Gaussian, Bernoulli),
}
_ALIASES = {"ml": "maximum_likelihood", "kt": "krichevsky_trofimov", "last_step": "last_step_minimax", "nml": "minimax"}


class DensityEstimator(Recipe):
    """Predicts the mean of the next row in an exponential family, and pays −ln p(row).

    `family` is gaussian (unit variance), bernoulli, poisson or gamma (of known `shape`), each with independent columns,
    or categorical. That takes one-hot rows, or with `n_categories` one column of codes from 0 or of words. A missing
    value, or a key absent from a dict, is not observed.

    `rule`, with its regret against the best mean in hindsight over T rows:

    - maximum_likelihood: the average, after `prior_count` imagined outcomes at `prior_mean`. Without any, its loss is
      infinite on an outcome that it has never seen.
    - forward: imagines one more. For Gaussian rows of norm up to X, ½X²(1 + ln T) (Azoury and Warmuth 2001).
    - laplace and krichevsky_trofimov: add 1, or ½, to each count. For bits, ln(T + 1) and ½ ln T + ln 2.
    - last_step_minimax: plays as if each row were the last. For bits, ½ ln(T + 1) + ½ (Takimoto and Warmuth 2000).
    - minimax: the least possible worst case over exactly `horizon` rows (Shtarkov 1987; Takimoto and Warmuth 2000).
    """

    family: str | Family = "gaussian"
    rule: str = "forward"
    horizon: int | None = None
    prior_mean: float | None = None
    prior_count: float = 0.0
    shape: float = 1.0
    n_categories: int | None = None

    task: ClassVar[Task] = "unsupervised"
    keeps_missing: ClassVar[bool] = True

    def start(self, space: Space) -> Learner:
        family = Gamma(positive("shape", self.shape)) if self.family == "gamma" else as_family(self.family)
        categories = self._categories(space) if isinstance(family, Categorical) else 0
        return DensityLearner(family, self._rule(family, categories), space, categories)

    def _categories(self, space: Space) -> int:
        width = space.dimension(1)
        if self.n_categories is None and width == 1:
            raise SettingError("The categorical family needs n_categories, unless the rows are a one-hot array.")
        return width if self.n_categories is None else whole("n_categories", self.n_categories, 2)

    def _rule(self, family: Family, categories: int) -> Rule:
        name = choose("rule", _ALIASES.get(str(self.rule), self.rule), RULES)
        if not isinstance(family, RULES[name]):
            suited = " or ".join(kind.__name__.lower() for kind in RULES[name])
            raise SettingError(f"The {name} rule needs the {suited} family. The forward rule suits them all.")
        mean, count = (
            self._prior_mean(family, categories),
            self.prior_count and positive("prior_count", self.prior_count),
        )
        if name in ("maximum_likelihood", "forward"):
            return Shrunk(mean, count + (name == "forward"))
        if count or (self.prior_mean is not None and not isinstance(family, Gaussian)):
            raise SettingError(f"The {name} rule has a prior of its own. Set one with rule='forward'.")
        if name in ("laplace", "krichevsky_trofimov"):
            return Shrunk(mean, (categories or 2) * (1.0 if name == "laplace" else 0.5))
        if name == "last_step_minimax":
            return Shrunk(mean, 1.0) if isinstance(family, Gaussian) else LastStep(bool(categories))
        horizon = whole("horizon, the number of rows that the minimax rule plays for,", self.horizon)
        return MinimaxGaussian.over(horizon, mean) if isinstance(family, Gaussian) else MinimaxBernoulli.over(horizon)

    def _prior_mean(self, family: Family, categories: int) -> float:
        if self.prior_mean is None:
            return family.centre(categories)
        if categories:
            raise SettingError("The categorical family's prior is uniform, and takes no prior_mean.")
        low, high = -math.inf if isinstance(family, Gaussian) else 0, 1 if isinstance(family, Bernoulli) else math.inf
        if not (isinstance(self.prior_mean, numbers.Real) and low < self.prior_mean < high):
            raise SettingError(f"prior_mean must be a number between {low} and {high}, not {self.prior_mean!r}.")
        return float(self.prior_mean)
