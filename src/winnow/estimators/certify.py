"""`certify`."""

from typing import Any

from winnow.certificates import Certificate, certify_examples
from winnow.errors import whole
from winnow.estimators.base import Estimator, declare_classes


def certify(model: Estimator, X: Any, y: Any = None, comparator: Any = None, sample_weight: Any = None) -> Certificate:
    """Run a fresh copy of the model over the rows, and give its relative loss bound with numbers.

    Each assumption of the theorem is checked on the data. If one fails, the certificate says which and claims nothing.
    Without a `comparator`, a good one is found in hindsight. The model itself is left as it is.

    >>> import winnow
    >>> X, y, relevant = winnow.datasets.disjunction(n=200, k=3, return_comparator=True)
    >>> certificate = winnow.certify(winnow.Winnow(k=3), X, y, relevant)
    >>> round(certificate.bound, 1), certificate.holds
    (45.2, True)
    """
    fresh = model._new_model()
    examples = model._examples(fresh, X, y, sample_weight, learn=True)
    declare_classes(fresh, examples)
    return certify_examples(fresh, [examples] * whole("passes", model.passes), comparator)
