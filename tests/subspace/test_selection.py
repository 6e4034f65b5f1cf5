import numpy as np
import pytest

from winnow._jit import compiled
from winnow.learners.auto_matrix.algebra import SYSTEM, eliminate
from winnow.learners.auto_matrix.selection import Selector


@compiled
def smallest(selector, keys, items, count, best):
    selector.smallest(keys, items, count, best)


@pytest.mark.parametrize("wanted", [4, 12, 32])
@pytest.mark.parametrize("count", [0, 1, 5, 37, 97, 1000])
def test_selection_is_a_stable_sort(rng, count, wanted):
    ranks = np.arange(count)
    for keys in (rng.random(count), rng.integers(3, size=count), 0 * ranks, ranks, -ranks, ranks % (2 * wanted)):
        room, best = np.append(keys, np.zeros(2 * wanted)), np.zeros(wanted, int)
        smallest(Selector.start(count, wanted), room, np.arange(len(room)), count, best)
        assert best.tolist() == [*np.argsort(keys, kind="stable"), *[-1] * wanted][:wanted]


def test_elimination_leaves_a_triangular_system_with_the_same_solution(rng):
    A, b, system = np.cov(rng.normal(size=(12, 40))), rng.normal(size=12), np.zeros((13, SYSTEM))
    system[:12, :12], system[:12, -1] = np.triu(A), b
    compiled(eliminate)(system, 12)
    assert np.linalg.solve(np.triu(system[:12, :12]), system[:12, -1]) == pytest.approx(np.linalg.solve(A, b))
    assert system[12, :12] == pytest.approx(1 / system.diagonal()[:12])
