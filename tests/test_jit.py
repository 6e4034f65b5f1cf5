"""Compiled arithmetic against NumPy's, and structs as compiled code sees them."""

import numpy as np
import pytest

from winnow._jit import Array, Struct, compiled, direct, exp, log, sinh


@compiled
def elementary(x, out):
    for i in range(len(x)):
        out[0, i], out[1, i], out[2, i] = exp(x[i]), log(abs(x[i])), sinh(x[i])


def test_elementary_functions_match_numpy(rng):
    x = np.r_[rng.uniform(-700, 700, 2000), rng.normal(size=2000), 10.0 ** rng.uniform(-300, 0, 500), 800, -800]
    found = np.empty((3, len(x)))
    elementary(x, found)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(found[0], np.exp(x), rtol=1e-15)
        np.testing.assert_allclose(found[1], np.log(abs(x)), rtol=1e-15)
        np.testing.assert_allclose(found[2], np.sinh(x), rtol=1e-13)


class Tally(Struct):
    values: Array
    total: float = 0.0
    calls: int = 0


@direct
@compiled
def add_up(tally, other, factor):
    tally.total += factor * other.values[-1]
    tally.calls += 1


def test_a_loop_sees_replaced_arrays_and_each_type_of_struct():
    tally, other = Tally(np.zeros(1)), Tally(np.array([1.0, 2.0]))
    add_up(tally, other, 1.0)
    other.values = np.array([5.0, 6.0, 7.0])
    add_up(tally, other, 10.0)
    add_up(tally, Tally(np.array([3], np.int32)), 100.0)
    assert (tally.total, tally.calls) == (372.0, 3)


@pytest.mark.parametrize("wrong", [np.zeros(3, np.float32), np.zeros((3, 1)), np.zeros(6)[::2], None])
def test_an_array_that_compiled_code_would_misread_is_refused(wrong):
    with pytest.raises(TypeError):
        Tally(np.zeros(3)).values = wrong
