"""What a certificate says."""

import dataclasses
import math
from typing import Any, Self

# The share of the sums involved that rounding may account for.
ROUNDING = 1e-9


@dataclasses.dataclass
class Certificate:
    """A run's total loss beside a comparator's, and what the theorems allow it to be.

    `bound` and `holds` are None, and nothing is claimed, if an assumption fails or the learner has no bound.
    """

    #: The learner's total, weighted by the sample weights. For a mistake bound, the number of mistakes.
    loss: float
    #: The same for the comparator. For a mistake bound, its total hinge loss.
    comparator_loss: float | None = None
    #: The least of `bounds`.
    bound: float | None = None
    #: Whether the loss is within the bound. False means that the learner did not do what its theorem describes.
    holds: bool | None = None
    #: Each precondition, and whether the data and the settings meet it.
    assumptions: dict[str, bool] = dataclasses.field(default_factory=dict)
    #: The bound on `loss` from each theorem that applies.
    bounds: dict[str, float] = dataclasses.field(default_factory=dict)
    #: The quantities in those theorems, as measured.
    terms: dict[str, float] = dataclasses.field(default_factory=dict)
    notes: list[str] = dataclasses.field(default_factory=list)
    #: What `loss` counts.
    measure: str = "loss"
    #: The comparator, in a form that `certify` takes.
    comparator: Any = dataclasses.field(default=None, repr=False, compare=False)

    @property
    def regret(self) -> float | None:
        return None if self.comparator_loss is None else self.loss - self.comparator_loss

    @property
    def failed(self) -> list[str]:
        """The assumptions that are not met."""
        return [statement for statement, met in self.assumptions.items() if not met]

    def assume(self, statement: str, met: Any) -> bool:
        """Record a precondition, and return whether all so far are met."""
        self.assumptions[statement] = bool(met)
        return not self.failed

    def conclude(self, bounds: dict[str, Any], size: float = 0.0) -> Self:
        """Set the loss against these bounds, if the assumptions are met. Terms as large as `size` cancelled in them."""
        if not self.failed:
            self.bounds = {name: float(value) for name, value in bounds.items() if not math.isnan(value)}
            self.bound = min(self.bounds.values(), default=math.inf)
            self.holds = bool(self.loss <= self.bound + ROUNDING * (abs(self.loss) + size))
            if self.holds:  # An exact bound may be met with equality, and then rounding should not put it below.
                self.bound = max(self.bound, self.loss)
        return self

    def refute(self, reason: str) -> None:
        """Record that the run contradicts its theorem in some other way than by its loss."""
        self.holds = False
        self.notes.append(reason)

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON, without the comparator. A number that is not finite becomes None."""
        return {field.name: _plain(getattr(self, field.name)) for field in dataclasses.fields(self) if field.repr}

    def __str__(self) -> str:
        verdicts = {
            True: "The bound holds.",
            False: "The certificate FAILS: the run is not what its theorem describes.",
            None: "Nothing is claimed" + (f", as this is not met: {'; '.join(self.failed)}." if self.failed else "."),
        }
        rival = "comparator's hinge loss" if self.measure == "mistakes" else "comparator's loss"
        numbers = {self.measure: self.loss, rival: self.comparator_loss, "bound": self.bound}
        numbers |= {f"  {name}": value for name, value in self.bounds.items()} | self.terms
        width = max(map(len, numbers))
        lines = [f"  {name:{width}}  {value:.6g}" for name, value in numbers.items() if value is not None]
        lines += [f"  {'met' if met else 'NOT MET'}: {statement}" for statement, met in self.assumptions.items()]
        return "\n".join([verdicts[self.holds], *lines, *self.notes])


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
