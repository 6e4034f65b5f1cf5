"""One relevant column among n: exponentiated gradient pays about ln n, and gradient descent n, until a rotation."""

import matplotlib.pyplot as plt
import numpy as np

from winnow import MirrorRegressor, datasets, progressive

n = 128
figure, axes = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True, layout="constrained")
for ax, rotated in zip(axes, (False, True), strict=True):
    X, y = datasets.hadamard(n, rotated)
    # Each rate is 1/B, for the geometry's curvature B on these rows.
    for name, geometry, rate, line in ("GD", "euclidean", 1 / n, "-"), ("EG±", "l1_ball", 1 / X.max() ** 2, "--"):
        model = MirrorRegressor(geometry=geometry, step="explicit", learning_rate=rate, fit_intercept=False)
        errors = np.cumsum((progressive(model, X, y).predictions - y) ** 2)
        ax.plot(np.arange(1, n + 1), errors, line, linewidth=2, label=f"{name}: {errors[-1]:.1f}")
    ax.set(title="The same rows, rotated" if rotated else "Hadamard rows", xlabel="rows")
    ax.legend(frameon=False)
axes[0].set_ylabel("sum of squared errors")

if __name__ == "__main__":
    plt.show()
