import numba
import numpy as np
import pytest

from fullbore.core.parallel.machine_code import traits_of


def traits(function, *types):
    kernel = numba.njit(types)(function)
    return traits_of(kernel.overloads[types])


def halvings(x):
    count = 0
    while x > 1:
        x, count = x / 2, count + 1
    return count


@pytest.mark.parametrize(
    ("function", "is_even"), [(lambda x: x * x if x > 0 else 1 / x, True), (halvings, False)]
)
def test_only_a_kernel_without_loops_is_even(function, is_even):
    found = traits(function, numba.float64)
    assert (found.is_even, found.may_call_blas, found.is_self_contained) == (is_even, False, True)


def test_a_matrix_product_is_seen_to_call_blas():
    assert traits(lambda m: np.dot(m, m), numba.float64[:, ::1]).may_call_blas
