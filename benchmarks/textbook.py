"""The algorithms that no library has, in plain NumPy and with no checks. Labels are 0 and 1."""

import numpy as np
from scipy import sparse

from winnow.learners.tuning import margin_tuning, winnow_tuning


def dense(X):
    return X.toarray() if sparse.issparse(X) else np.asarray(X, float)


def signed(theta):
    """sinh(θ)/Σcosh(θ), without overflow."""
    top = np.abs(theta).max()
    plus, minus = np.exp(theta - top), np.exp(-theta - top)
    return (plus - minus) / (plus + minus).sum()


class Textbook:
    """`start(n)` makes the state, `score` takes one row or many, and `learn` takes one with its score."""

    started = False

    def fit(self, X, y=None):
        X = dense(X)
        self.start(X.shape[-1])
        for x, label in zip(X, [None] * len(X) if y is None else y.tolist(), strict=True):
            self.step(x, label)
        return self

    def step(self, x, y):
        self.learn(x, y, score := self.score(x))
        return score

    def predict(self, X):
        return self.score(dense(X))

    def predict_one(self, row):
        return self.score(self._vector(row))

    def learn_one(self, row, y):
        self.step(self._vector(row), y)

    def _vector(self, row):
        if not self.started:
            self.start(len(row))
            self.started = True
        return np.fromiter(row.values(), float, len(row))


class Winnow(Textbook):
    rate, threshold = winnow_tuning((1, 0))

    def start(self, n):
        self.theta = np.full(n, -np.log(n))
        self.w = self.weights()

    def weights(self):
        return np.exp(self.theta)

    def score(self, x):
        return x @ self.w - self.threshold

    def learn(self, x, y, score):
        if (score >= 0) != y:
            self.theta += self.rate * (2 * y - 1) * self.instance(x)
            self.w = self.weights()

    def instance(self, x):
        return x


class NormalizedWinnow(Winnow):
    rate, threshold = margin_tuning(0.25, 1.0)

    def weights(self):
        w = np.exp(self.theta - self.theta.max())
        return w / w.sum()


class BalancedWinnow(NormalizedWinnow):
    def start(self, n):
        self.theta, self.w = np.zeros((2, n))

    def weights(self):
        return signed(self.theta)


class MatrixWinnow(Winnow):
    """A row stands for the dyad of its unit vector."""

    rate, threshold = winnow_tuning((0.5, 0))

    def start(self, n):
        self.theta, self.w = -np.log(n) * np.eye(n), np.eye(n) / n

    def weights(self):
        values, V = np.linalg.eigh(self.theta)
        return (V * np.exp(values)) @ V.T

    def score(self, x):
        return np.vecdot(x @ self.w, x) / (np.vecdot(x, x) + 1e-300) - self.threshold

    def instance(self, x):
        return np.outer(x, x / (x @ x + 1e-300))


class MatrixPerceptron(MatrixWinnow):
    rate, threshold = 0.25, 0.25

    def start(self, n):
        self.theta = self.w = np.zeros((n, n))

    def weights(self):
        return self.theta


class RectangularWinnow(MatrixPerceptron):
    rate, threshold = margin_tuning(0.25, 1.0)

    def weights(self):
        U, sigma, V = np.linalg.svd(self.theta)
        return (U * signed(sigma)) @ V


class MatrixEG(MatrixWinnow):
    rate, threshold = 1.0, 0.0

    def learn(self, x, y, score):
        self.theta -= self.rate * (score - y) * self.instance(x)
        values, V = np.linalg.eigh(self.theta)
        weights = np.exp(values - values[-1])
        self.w = (V * weights / weights.sum()) @ V.T


class CappedPCA(MatrixWinnow):
    """Two components. It scores a row by its expected loss, and so is spared the draw of a subspace."""

    def __init__(self, radius=1.0):
        self.rate = radius**-2

    def score(self, x):
        return (len(self.w) - 2) * np.vecdot(x @ self.w, x)

    def learn(self, x, y, score):
        values, V = np.linalg.eigh(self.theta - self.rate * np.outer(x, x))
        d, cap = len(x) - 2, -np.log(len(x) - 2)
        shifts = np.log(1 - np.arange(d) / d) - np.logaddexp.accumulate(values)[::-1][:d]  # With so many at the cap.
        logs = np.minimum(values + shifts[np.argmax(values[::-1][:d] + shifts <= cap + 1e-9)], cap)
        self.theta, self.w = (V * logs) @ V.T, (V * np.exp(logs)) @ V.T


class Forward(Textbook):
    def start(self, n):
        self.w, self.P = np.zeros(n), np.eye(n)

    def score(self, x):
        return x @ self.w / (1 + np.vecdot(x @ self.P, x))

    def learn(self, x, y, score):
        gain = self.P @ x
        scaled = gain / (1 + gain @ x)
        self.w += (y - x @ self.w) * scaled
        self.P -= np.outer(gain, scaled)


class Kernel(Textbook):
    """Gradient descent with a Gaussian kernel. A new row takes the place of the oldest of 1,000."""

    def start(self, n):
        self.rows, self.squares, self.alpha, self.count = np.zeros((1000, n)), np.zeros(1000), np.zeros(1000), 0

    def score(self, x):
        distances = self.squares + np.vecdot(x, x)[..., None] - 2 * x @ self.rows.T
        return np.exp(distances / -x.shape[-1]) @ self.alpha

    def learn(self, x, y, score):
        j, self.count = self.count % 1000, self.count + 1
        self.rows[j], self.squares[j], self.alpha[j] = x, x @ x, (y - score) / 10


class MLPoly(Textbook):
    def start(self, n):
        self.regrets, self.squares, self.peak = np.zeros(n), np.zeros(n), 1e-300

    def score(self, x):
        w = np.maximum(self.regrets, 0) / (self.peak + self.squares)
        return x @ w / total if (total := w.sum()) else x.mean(axis=-1)

    def learn(self, x, y, score):
        regret = (score - y) * (score - x)
        square = regret * regret
        self.regrets += regret
        self.squares += square
        self.peak = max(self.peak, square.max())


class Portfolio(Textbook):
    def start(self, n):
        self.w = np.full(n, 1 / n)

    def score(self, x):
        return x @ self.w

    def learn(self, x, y, score):
        w = self.w * np.exp(0.05 * x / score)
        self.w = w / w.sum()

    def predict(self, X):
        return np.tile(self.w, (len(X), 1))


class Gaussian(Textbook):
    """The forward rule, which needs no loop over an array's rows."""

    def start(self, n):
        self.sums, self.count = np.zeros(n), 1

    def fit(self, X, y=None):
        X = dense(X)
        sums = np.cumsum(X, axis=0)
        means = (sums - X) / np.arange(1, len(X) + 1)[:, None]
        self.losses = (np.square(X - means) + np.log(2 * np.pi)).sum(axis=1) / 2
        self.sums, self.count = sums[-1], len(X) + 1
        return self

    def score(self, x):
        return np.broadcast_to(self.sums / self.count, x.shape).copy()

    def learn(self, x, y, score):
        self.loss = (np.square(x - score) + np.log(2 * np.pi)).sum() / 2
        self.sums, self.count = self.sums + x, self.count + 1
