"""The guarantee of a learner that mixes several lanes."""

from typing import Any

from winnow.certificates.certificate import ROUNDING, Certificate
from winnow.certificates.run import Run
from winnow.errors import SettingError


def certify_mixture(run: Run, comparator: Any) -> Certificate:
    """The mixture's own loss against that of its best lane."""
    if comparator is not None:
        raise SettingError(f"{type(run.recipe).__name__} is compared with its best lane, and takes no comparator.")
    certificate = run.certificate()
    certificate.loss, certificate.comparator_loss, bound = map(float, run.learner.guarantee())
    certificate.notes.append("The comparator is the best of the learners that it mixes, under the mixture's own loss.")
    # The lanes work in single precision, which may cost a few parts in 10⁷ on each row.
    return certificate.conclude({"mixture": bound}, 5e-7 * len(run.y) / ROUNDING)
