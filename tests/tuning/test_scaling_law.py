import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import FullboreError, fit_scaling

N = np.array([1, 2, 4, 8, 16, 32, 64])


@given(st.floats(1e-3, 1e9), st.floats(0, 0.6), st.floats(1e-4, 0.02))
def test_known_parameters_are_recovered(rate, contention, coherency):
    fit = fit_scaling(N, rate * N / (1 + contention * (N - 1) + coherency * N * (N - 1)))
    assert (fit.contention, fit.coherency) == pytest.approx((contention, coherency), abs=1e-7)
    assert fit.peak_workers == pytest.approx(max(range(1, 200), key=fit.throughput), abs=1)


def test_a_job_that_never_slows_down_has_no_peak():
    for speeds in (3.0 * N, N / (1 + 0.1 * (N - 1)), N**1.1):
        fit = fit_scaling(N, speeds)
        assert (fit.coherency, fit.peak_workers) == (0, math.inf)
        assert fit.contention >= 0


@pytest.mark.parametrize(
    ("workers", "speeds"),
    [
        ([1, 2], [1, 2]),
        ([1, 2, 2], [1, 2, 2]),
        ([1, 2, 3], [1, 2]),
        ([1, 2, 3], [1, 0, 2]),
        ([1, 2, 3], "abc"),
    ],
)
def test_points_that_cannot_be_fitted_are_refused(workers, speeds):
    with pytest.raises(FullboreError):
        fit_scaling(workers, speeds)
