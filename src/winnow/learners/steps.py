"""Step rules: how far the dual weights move along the row. Each works on the `Descent` of `descent.py`."""

from typing import Any, ClassVar

from winnow._jit import Part, shared
from winnow.errors import choose
from winnow.roots import find_root


class Explicit(Part):
    """θ ← θ − η·g, with the gradient g taken at the old weights.

    With `averages` it is dual averaging, θ = θ₁ − η·Σg: when the rate drops, every past step shrinks with it.
    """

    averages: bool = False

    #: Whether too large a rate makes it diverge.
    overshoots: ClassVar[bool] = True

    def adjust(self, descent: Any, shift: float, weight: float) -> None:
        """Turn the explicit steps in `descent.steps` into this rule's."""


class Implicit(Explicit):
    """The gradient is taken at the new weights, so a prediction moves towards its label and never past it."""

    overshoots: ClassVar[bool] = False

    def adjust(self, descent: Any, shift: float, weight: float) -> None:
        row = (descent, shift, weight)
        if not descent.loss.coupled:
            _solve_outputs(0.0, row)
            return
        # The outputs are tied only by their offset: find the one that their separate steps lead back to.
        near = descent.loss.offset(descent.activations)
        gap = reach = _solve_outputs(near, row)
        while _solve_outputs(near + reach, row) * gap > 0:
            reach *= 2
        _solve_outputs(find_root(_solve_outputs, row, near, gap, near + reach), row)


@shared
def _activation(descent: Any, c: int, s: float, shift: float) -> float:
    return descent.weights.activation_after(c, s) + descent.intercepts[c] - s * descent.bias + shift


@shared
def _residual(s: float, output: Any) -> float:
    descent, c, shift, rate = output
    return descent.loss.residual(s, _activation(descent, c, s, shift), descent.targets[c], rate)


@shared
def _solve_outputs(offset: float, row: Any) -> float:
    """Set each output's implicit step for this offset, and return how far the resulting offset is from it."""
    descent, shift, weight = row
    for c in range(len(descent.steps)):
        a, y, rate = descent.activations[c] - offset, descent.targets[c], descent.rates[c] * weight
        s = max(min(rate * descent.loss.gradient(a, y), 1e300), -1e300)  # The root is between 0 and the explicit step.
        if s != 0:
            s = find_root(_residual, (descent, c, shift - offset, rate), 0.0, descent.loss.residual(0.0, a, y, rate), s)
        descent.steps[c] = s
        if descent.loss.coupled:
            descent.trials[c] = _activation(descent, c, s, shift)
    return descent.loss.offset(descent.trials) - offset


STEPS = {"explicit": Explicit(), "implicit": Implicit(), "dual_averaging": Explicit(averages=True)}


def as_step(step: str) -> Explicit:
    return STEPS[choose("step", step, STEPS)]
