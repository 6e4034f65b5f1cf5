"""One divergence in the primal and in the dual space, a matching loss as an area, and the Pythagorean theorem."""

import matplotlib.pyplot as plt

from winnow import plot

figure, ((primal, dual), (area, triangle)) = plt.subplots(2, 2, figsize=(8, 7), layout="constrained")
plot.divergence(3.0, 0.7, "entropy", primal).set_title("A divergence is a gap above a tangent")
plot.divergence(3.0, 0.7, "entropy", dual, dual=True).set_title("The same gap in the dual space")
plot.matching_loss(2.0, 0.25, "logistic", area).set_title("A matching loss is an area")
plot.pythagoras([2.6, 0.6], [0.5, 0.7], [1, 2], "entropy", triangle).set_title("Δ(u, w) = Δ(u, v) + Δ(v, w)")

if __name__ == "__main__":
    plt.show()
