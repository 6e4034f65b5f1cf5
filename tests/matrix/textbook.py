"""The matrix learners as the papers state them, with a decomposition after every update."""

import numpy as np

from winnow.learners.tuning import normalized_tuning, winnow_tuning
from winnow.matrices import dyad


def softmax(values):
    w = np.exp(values - values.max())
    return w / w.sum()


def run(X, y, function, origin, step):
    """The activations and the last W. `step(activation, label)` is the multiple of X that is added to Θ."""
    X = dyad(X) if X.ndim == 2 else X
    theta, activations, s = origin * np.eye(X.shape[1], dtype=X.dtype), [], 1
    for x, label in [*zip(X, y, strict=True), (0 * X[0], None)]:
        if s:
            values, V = np.linalg.eigh(theta)
            W = (V * function(values)) @ V.conj().T
        activations.append(np.vdot(W, x).real)
        s = 0 if label is None else step(activations[-1], label)
        theta = theta + s * x
    return np.array(activations[:-1]), W


def mistake_driven(X, y, function, origin, rate, threshold):
    activations, W = run(X, y, function, origin, lambda a, label: rate * label * ((a >= threshold) != (label > 0)))
    return activations - threshold, W


def winnow(X, y, rank=1, start=None):
    return mistake_driven(X, y, np.exp, np.log(start or rank / X.shape[1]), *winnow_tuning((0.5, 0)))


def normalized_winnow(X, y):
    return mistake_driven(X, y, softmax, 0.0, *normalized_tuning((0.5, 0)))


def perceptron(X, y):
    return mistake_driven(X, y, lambda values: values, 0.0, 0.23, 0.25)


def eg(X, y, rate):
    return run(X, y, softmax, 0.0, lambda a, label: rate * (label - a))
