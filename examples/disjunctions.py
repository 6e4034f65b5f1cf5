"""A disjunction of k features among n: the Perceptron's mistakes grow with n, and Winnow's with ln n."""

import matplotlib.pyplot as plt
import numpy as np

from winnow import Perceptron, Winnow, datasets, progressive

k, widths = 3, np.array([16, 32, 64, 128, 256, 512])
streams = [datasets.disjunction(rows=5000, n=n, k=k) for n in widths]

figure, ax = plt.subplots(figsize=(5.5, 3.4), layout="constrained")
ax.plot(
    widths, [progressive(Perceptron(fit_intercept=True), X, y).mistakes for X, y in streams], "o-", label="Perceptron"
)
ax.plot(widths, [progressive(Winnow(k=k), X, y).mistakes for X, y in streams], "o-", label="Winnow")
ax.plot(widths, 3.592 * k * np.log(widths / k), "C1:", label="Winnow's bound")
ax.set(xlabel=f"features, of which {k} matter", ylabel="mistakes in 5,000 rows")
ax.legend(frameon=False)

if __name__ == "__main__":
    plt.show()
