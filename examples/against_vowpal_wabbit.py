"""The untuned AutoClassifier beside Vowpal Wabbit at seven learning rates, on three generated streams.

It needs the bench extra: pip install '.[bench]'
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import expit
from vowpalwabbit import Workspace

from winnow import AutoClassifier, progressive

ROWS = 10_000
DEFAULT_RATE, OTHER_RATES = 0.5, (0.1, 1, 3, 10, 30, 100)


def unscaled(rng):
    """Twenty columns, each with a unit and a zero of its own. Vowpal Wabbit adapts to the units, not the zeros."""
    Z = rng.normal(size=(ROWS, 20))
    return (Z + rng.uniform(0, 10, 20)) * 10 ** rng.uniform(-3, 3, 20), Z @ rng.normal(size=20)


def few_relevant(rng):
    """Five hundred columns of signs, of which five matter."""
    X = rng.choice([-1.0, 1.0], (ROWS, 500))
    return X, 2 * X[:, rng.choice(500, 5, replace=False)].sum(axis=1)


def drift(rng):
    """Twenty columns, whose weights turn through a half circle."""
    X, (first, second) = rng.normal(size=(ROWS, 20)), rng.normal(size=(2, 20))
    angle = np.linspace(0, np.pi, ROWS)
    return X, np.cos(angle) * (X @ first) + np.sin(angle) * (X @ second)


def vowpal_wabbit(lines, y, rate):
    """The log loss of each row, predicted before it is learned."""
    workspace = Workspace(arg_list=["--quiet", "--loss_function", "logistic", "--learning_rate", str(rate)])
    margins = []
    for line in lines:
        example = workspace.parse(line)
        workspace.learn(example)
        margins.append(example.get_simplelabel_prediction())
        workspace.finish_example(example)
    workspace.finish()
    return np.logaddexp(0, -y * np.array(margins))


figure, axes = plt.subplots(1, 3, figsize=(11, 3.7), sharey=True, layout="constrained")
streams = {
    "Unscaled, uncentred columns": unscaled,
    "5 relevant features among 500": few_relevant,
    "Drifting weights": drift,
}
rows = np.arange(1, ROWS + 1)
for ax, (title, stream) in zip(axes, streams.items(), strict=True):
    rng = np.random.default_rng(0)
    X, log_odds = stream(rng)
    y = np.where(rng.random(ROWS) < expit(log_odds), 1, -1)
    lines = [
        f"{label} | " + " ".join(f"{j}:{value:.7g}" for j, value in enumerate(x))
        for x, label in zip(X.tolist(), y, strict=True)
    ]
    theirs = {rate: vowpal_wabbit(lines, y, rate).cumsum() / rows for rate in (*OTHER_RATES, DEFAULT_RATE)}
    ours = progressive(AutoClassifier(), X, y).losses.cumsum() / rows
    best = min(theirs, key=lambda rate: theirs[rate][-1])
    print(
        f"{title}: winnow {ours[-1]:.3f}, Vowpal Wabbit {theirs[DEFAULT_RATE][-1]:.3f} by default "
        f"and {theirs[best][-1]:.3f} at rate {best}"
    )
    others = [ax.plot(rows, theirs[rate], color="0.72", linewidth=1)[0] for rate in OTHER_RATES]
    handles = [
        *ax.plot(rows, ours, "C0", linewidth=2.6, zorder=3),
        *ax.plot(rows, theirs[DEFAULT_RATE], "C1"),
        others[0],
    ]
    ax.set(title=title, xlabel="generated rows", xlim=(0, ROWS), ylim=(0.2, 0.8))
    ax.spines[["top", "right"]].set_visible(False)
axes[0].set_ylabel("mean log loss so far (lower is better)")
names = ["winnow, untuned", "Vowpal Wabbit, default", "Vowpal Wabbit, six other rates from 0.1 to 100"]
figure.legend(handles, names, loc="outside upper center", ncols=3, frameon=False, fontsize=11)

if __name__ == "__main__":
    plt.show()
