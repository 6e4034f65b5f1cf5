"""One sigmoid neuron, two rows: the square loss has two minima, and the matching loss is convex."""

import matplotlib.pyplot as plt
import numpy as np

from winnow.losses import Logistic

loss = Logistic()
x = np.array([4.0, 0.25])
y = loss.transfer(x * [0.3, 6.0])  # One row asks for the weight 0.3, and the other for 6.
w = np.linspace(-0.3, 10, 1000)
activations = np.outer(w, x)
curves = {
    "Square loss of the sigmoid": np.sum((loss.transfer(activations) - y) ** 2 / 2, axis=1),
    "Its matching loss": np.sum(loss.value(activations, y), axis=1),
}

figure, axes = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
for ax, (title, total) in zip(axes, curves.items(), strict=True):
    minima = 1 + np.flatnonzero((total[1:-1] < total[:-2]) & (total[1:-1] < total[2:]))
    ax.plot(w, total)
    ax.plot(w[minima], total[minima], "C3o")
    ax.set(title=title, xlabel="weight", ylabel="total loss", ylim=(0, None))
axes[0].set_ylim(top=0.08)

if __name__ == "__main__":
    plt.show()
