"""What is drawn is the mathematics that it claims to be."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import sparse

from winnow import MatrixEG, MatrixWinnow, Perceptron, datasets, matrices, plot
from winnow.errors import WinnowError
from winnow.geometry import as_geometry
from winnow.losses import as_loss

W = np.array([[0.35, 0.15], [0.15, 0.65]])
W3 = matrices.mixture([0.6, 0.3, 0.1], [[1, 1, 0], [0, 1, 1], [1, 0, 3]])
GEOMETRIES = ["euclidean", "entropy", "binary_entropy", "burg", "hyperbolic"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def line(ax, label):
    (found,) = [line for line in ax.lines if line.get_label().startswith(label)]
    return found.get_xydata()


def area(corners):
    x, y = corners.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def test_ellipse_is_the_image_of_the_unit_circle():
    points = line(plot.ellipse(W, label="W"), "W")
    assert np.linalg.norm(np.linalg.solve(W, points.T), axis=0) == pytest.approx(1)
    assert area(points) == pytest.approx(np.pi * np.linalg.det(W), rel=1e-3)


def test_radius_of_the_figure_eight_is_the_variance():
    points = plot.variance(W).lines[0].get_xydata()
    assert np.linalg.norm(points, axis=1) == pytest.approx(matrices.variance(W, points))


def test_mixture_draws_its_sum_and_each_weighted_dyad():
    ax = plot.mixture([0.75, 0.25], [[2, 0], [0, -5]], label="sum")
    assert line(ax, "sum").max(axis=0) == pytest.approx([0.75, 0.25])
    tips = np.array([segment.get_xydata()[1] for segment in ax.lines[-2:]])
    assert tips == pytest.approx(np.diag([0.75, -0.25]))


@pytest.mark.parametrize("threshold", [-1, 0.3, 0.5, 0.7, 2])
def test_shaded_directions_pass_the_threshold(threshold, rng):
    shaded = plot.threshold_region(W, threshold).patches[0].get_path()
    x = matrices.unit(rng.normal(size=(300, 2)))
    excess = matrices.variance(W, x) - threshold
    clear = abs(excess) > 0.005
    assert np.array_equal(shaded.contains_points(0.5 * x)[clear], excess[clear] > 0)


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: plot.ellipse(W3, ax),
        lambda ax: plot.variance(W3, ax),
        lambda ax: plot.dyad([1, 0, 0], ax=ax),
        lambda ax: plot.mixture([0.5, 0.5], np.eye(2, 3), ax),
        lambda ax: plot.threshold_region(W3, 0.4, ax),
        lambda ax: plot.threshold_region(W3, 2, ax),
    ],
)
def test_three_dimensions_need_such_axes(draw):
    ax = plt.figure().add_subplot(projection="3d")
    assert draw(ax) is ax and ax.has_data()
    ax.figure.draw_without_rendering()
    with pytest.raises(WinnowError, match="with projection='3d'"):
        draw(plt.figure().add_subplot())


@pytest.mark.parametrize("dual", [False, True])
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_gap_above_the_tangent_is_the_divergence(geometry, dual):
    ax = plot.divergence(0.9, 0.1, geometry, dual=dual)
    (at, foot), (_, top) = line(ax, "Δ")
    assert top - foot == pytest.approx(as_geometry(geometry).divergence([0.9], [0.1]))
    curve, tangent = line(ax, "F"), line(ax, "tangent")
    assert np.interp(at, *tangent.T) == pytest.approx(foot)
    assert np.nanmin(curve[:, 1] - tangent[:, 1]) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("a", [-3, 0.4, 2])
@pytest.mark.parametrize("loss", ["square", "logistic", "poisson"])
def test_shaded_area_is_the_matching_loss(loss, a):
    corners = plot.matching_loss(a, 0.4, loss).collections[0].get_paths()[0].vertices
    assert area(corners) == pytest.approx(as_loss(loss).value(a, 0.4), rel=1e-3)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_drawn_triangle_obeys_pythagoras(geometry):
    ax = plot.pythagoras([0.8, 0.3], [0.2, 0.25], [1, 2], geometry)
    (w, v), u = line(ax, "Δ(v, w)")[[0, -1]], line(ax, "Δ(u, v)")[0]
    divergence = as_geometry(geometry).divergence
    assert divergence(v, w) > 0.01 and divergence(u, v) > 0.01
    assert divergence(u, w) == pytest.approx(divergence(u, v) + divergence(v, w))


@pytest.mark.parametrize("container", [np.asarray, sparse.coo_array])
def test_spectrum_ends_at_the_fitted_eigenvalues_and_leaves_the_model_alone(container):
    X, y = datasets.hidden_subspace(rows=100, n=6, k=2)
    model = MatrixWinnow(rank=2)
    *curves, threshold = plot.spectrum(model, container(X), y, points=10).lines
    assert not hasattr(model, "classes_")
    model.fit(X, y)
    assert [curve.get_ydata()[-1] for curve in curves] == pytest.approx(np.linalg.eigvalsh(model.coef_[0]))
    assert threshold.get_ydata()[0] == -model.intercept_[0]


def test_spectrum_of_a_density_matrix_sums_to_one(rng):
    X = rng.normal(size=(30, 3))
    ax = plot.spectrum(MatrixEG(), X, matrices.variance(W3, X), points=5)
    assert sum(curve.get_ydata() for curve in ax.lines) == pytest.approx(1)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.ellipse(np.eye(4)), "2 × 2 or 3 × 3"),
        (lambda: plot.ellipse(W + 0j), "real"),
        (lambda: plot.variance([[1, 2], [0, 1]]), "not symmetric"),
        (lambda: plot.variance([[1, 0], [0, np.nan]]), "NaN"),
        (lambda: plot.mixture([1], np.eye(2)), "one weight for each"),
        (lambda: plot.threshold_region(W, np.nan), "finite"),
        (lambda: plot.divergence(-1, 1), "inside the domain"),
        (lambda: plot.divergence(0.2, 0.4, "simplex"), "ties its weights"),
        (lambda: plot.matching_loss(0, 1), "strictly between 0 and 1"),
        (lambda: plot.matching_loss(0, 0.5, "hinge"), "no rising transfer"),
        (lambda: plot.pythagoras([1, 1], [2, 1], [0, 0]), "not both 0"),
        (lambda: plot.spectrum(MatrixWinnow(), np.eye(2), [1]), "a label in y for each"),
        (lambda: plot.spectrum(MatrixWinnow(), np.eye(2), [0, 1], output=1), "from 0 to 0"),
        (lambda: plot.spectrum(Perceptron(), np.eye(2), [0, 1]), "symmetric matrix"),
    ],
)
def test_bad_input_is_explained_before_a_figure_opens(draw, message):
    with pytest.raises(WinnowError, match=message):
        draw()
    assert not plt.get_fignums()


def test_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install '\.\[plot\]'"):
        plot.ellipse(W)
