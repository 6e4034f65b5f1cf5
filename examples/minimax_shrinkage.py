"""Predicting a Gaussian mean: shrinking the average towards 0 lowers the regret in the worst case."""

import matplotlib.pyplot as plt
import numpy as np

from winnow import DensityEstimator, progressive

horizon = 100
t = np.arange(1, horizon + 1)
X = (-1.0) ** t[:, None]  # Each outcome lies opposite the average so far.
best_loss = np.array([stop * (X[:stop].var() + np.log(2 * np.pi)) / 2 for stop in t])  # The best mean in hindsight.

figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
for rule in "maximum_likelihood", "forward", "minimax":
    # On a stream of ones the average is 1, so the prediction is the factor that shrinks it.
    factors = progressive(DensityEstimator(rule=rule, horizon=horizon), np.ones((horizon, 1))).predictions
    left.plot(t[1:], factors[1:], label=rule.replace("_", " "))
    regret = progressive(DensityEstimator(rule=rule, horizon=horizon), X).losses.cumsum() - best_loss
    right.plot(t, regret, label=f"{regret[-1]:.2f}")
left.set(xscale="log", xlabel="row", ylabel="prediction / average so far")
right.set(xlabel="row", ylabel="regret on alternating signs")
left.legend(frameon=False)
right.legend(frameon=False, ncols=3, loc="lower right")

if __name__ == "__main__":
    plt.show()
