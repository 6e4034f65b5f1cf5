"""What a certificate, averaging and a projection cost."""

import numpy as np
from scipy import optimize, sparse

import winnow
from winnow import datasets, projections


def certificates(context, name, model, X, y, comparator):
    def plain():
        winnow.progressive(type(model)(**model.get_params()), X, y)

    def given():
        winnow.certify(model, X, y, comparator)

    yield context.race(f"certify {name}, comparator given", given, "progressive", plain, "under 5 times its time")
    yield context.race(f"certify {name}, in hindsight", lambda: winnow.certify(model, X, y), "progressive", plain)


def averaging(context, name, X, y):
    for geometry in ("euclidean", "simplex"):
        on, off = (winnow.MirrorRegressor(geometry, average=average) for average in (True, False))
        yield context.race(
            f"averaged {geometry}, {name}",
            lambda model=on: model.fit(X, y),
            "not averaged",
            lambda model=off: model.fit(X, y),
            "under 3 times its time",
        )


def projection(context, n, rng):
    w, A = rng.normal(size=n), rng.normal(size=(10, n))
    constraint = optimize.LinearConstraint(A, ub=0)
    return context.race(
        f"projection onto 10 half-spaces, n = {n}",
        lambda: projections.project_intersection(w, A, np.zeros(10)),
        "SLSQP",
        lambda: optimize.minimize(lambda v: ((v - w) @ (v - w) / 2, v - w), w, jac=True, constraints=constraint),
    )


def run(context):
    rng = np.random.default_rng(0)
    for rows in (20, context.size(20_000), context.size(200_000)):
        X, y, u = datasets.disjunction(rows, 100, 3, return_comparator=True)
        yield from certificates(context, f"Winnow, {rows:,} rows", winnow.Winnow(3), X, y, u)
        yield from certificates(context, f"MirrorRegressor, {rows:,} rows", winnow.MirrorRegressor(), X, y, u)
        yield from averaging(context, f"{rows:,} dense rows", X, y)
    rows = context.size(100_000)
    X, u = sparse.random_array((rows, 100_000), density=3e-4, rng=rng, format="csr"), rng.normal(size=100_000)
    yield from certificates(context, "MirrorClassifier, sparse", winnow.MirrorClassifier(), X, X @ u > 0, u)
    yield from averaging(context, "sparse rows", X, X @ u)
    X, y, basis = datasets.hidden_subspace(context.size(1000), 4096, 2, return_comparator=True)
    yield from certificates(context, "MatrixWinnow, n = 4,096", winnow.MatrixWinnow(2), X, y, basis)
    for n in (20, context.size(500)):
        yield projection(context, n, rng)
