"""A symmetric matrix as a mixture of dyads, as variances along directions, and as a classifier of directions."""

import matplotlib.pyplot as plt

from winnow import matrices, plot

weights, directions = [0.5, 0.3, 0.2], [[1, 0.1], [1, 1], [0.2, 1]]
W = matrices.mixture(weights, directions)
W3 = matrices.mixture([0.6, 0.25, 0.15], [[1, -0.1, 0.5], [0, 1, 0], [0, 0, 1]])

figure = plt.figure(figsize=(10.5, 6.6), layout="constrained")
flat = [figure.add_subplot(2, 3, place) for place in (1, 2, 3)]
solid = [figure.add_subplot(2, 3, place, projection="3d") for place in (4, 5, 6)]
plot.mixture(weights, directions, flat[0]).set_title("Three dyads and their mixture W")
plot.ellipse(W, flat[1])
plot.variance(W, flat[1]).set_title("The variance along each direction")
plot.threshold_region(W, 0.5, flat[2]).set_title("Where it passes a threshold")
plot.ellipse(W3, solid[0])
plot.variance(W3, solid[1])
plot.threshold_region(W3, 0.5, solid[2])
for ax in solid:
    ax.set_axis_off()
    ax.set_box_aspect(ax.get_box_aspect(), zoom=1.3)

if __name__ == "__main__":
    plt.show()
