"""An explicit step overshoots once its rate is too high. An implicit step never passes the target, at any rate."""

import matplotlib.pyplot as plt
import numpy as np

from winnow import MirrorRegressor, progressive
from winnow.errors import WinnowError

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 10))
y = X @ rng.normal(size=10) + 0.3 * rng.normal(size=300)
rates = np.geomspace(1e-3, 100, 41)


def error(step, rate):
    model = MirrorRegressor(step=step, learning_rate=rate, fit_intercept=False)
    try:
        return np.abs(progressive(model, X, y).predictions - y).mean()
    except WinnowError:  # A learner that diverges says so.
        return np.nan


figure, ax = plt.subplots(figsize=(5.5, 3.4), layout="constrained")
for step in "explicit", "implicit":
    ax.plot(rates, [error(step, rate) for rate in rates], label=step)
ax.set(xscale="log", xlabel="learning rate", ylabel="mean absolute error", ylim=(0, 3))
ax.legend(frameon=False)

if __name__ == "__main__":
    plt.show()
