import zlib

import numpy as np
import pytest

from fullbore.core import FullboreError, job, run, start
from fullbore.core.jobs.kinds.kernel.workloads import built_in
from fullbore.core.runs.events import Sample

FACTORIES = """
import numba
import numpy as np

def squares():
    return (lambda a, b: a * b), (np.arange(1000), np.arange(1000))

def failing():
    return (lambda x: 1 / x), np.arange(1000) - 700

def only_a_kernel():
    return squares

def lopsided():
    # The first half takes hours, and the second no time.
    @numba.njit
    def kernel(steps):
        x = 0.3
        for _ in range(steps):
            x = 3.9 * x * (1 - x)
        return x

    return kernel, [np.repeat([10**7, 0], 500_000)]
"""


@pytest.fixture
def factories(tmp_path):
    (tmp_path / "mine.py").write_text(FACTORIES)
    return tmp_path / "mine.py"


def checksum(values):
    return f"{zlib.crc32(np.asarray(values).tobytes()):08x}"


def mean_of_draws(seed, d):
    mask, total = 2**64 - 1, 0.0
    state = (seed + 1) * 0x9E3779B97F4A7C15 & mask
    for _ in range(d * d):
        state ^= state << 13 & mask
        state ^= state >> 7
        state ^= state << 17 & mask
        total += (state >> 11) / 2**53
    return total / d**2


@pytest.mark.parametrize("schedule", ["dynamic", "guided", "prange", "split"])
def test_every_schedule_computes_the_built_in_kernel_exactly(schedule):
    result = run(job("kernel", schedule=schedule, costs="random", items=41, workers=3))
    sizes = built_in("random", 41).arrays[1].tolist()
    assert (result.status, result.items) == ("finished", 41)
    assert result.details["checksum"] == checksum([mean_of_draws(i, d) for i, d in enumerate(sizes)])
    assert (result.audit.expected, result.audit.missed, result.audit.repeated) == (41, 0, 0)
    assert {"compiling", "computing"} <= result.phases.keys()


@pytest.mark.parametrize(
    ("costs", "least", "most"), [("random", 0.48, 0.52), ("sorted", 0.1, 0.15), ("clustered", 0.9, 1)]
)
def test_the_built_in_costs_put_this_share_of_the_work_in_the_first_half(costs, least, most):
    draws = built_in(costs, 20_000).arrays[1] ** 2
    assert least < draws[:10_000].sum() / draws.sum() < most


@pytest.mark.parametrize("schedule", ["prange", "split"])
def test_fixed_ranges_on_clustered_costs_are_reported_with_the_cure(schedule):
    """The ranges differ tenfold in CPU time, which no load on the machine can hide."""
    result = run(job("kernel", schedule=schedule, items=10_000, workers=2))
    finding = next(found for found in result.findings if found.cause == "imbalance")
    assert finding.action == {"schedule": "dynamic"}


def test_a_users_factory_is_run(factories):
    result = run(job("kernel", f"{factories}:squares"))
    assert (result.status, result.items) == ("finished", 1000)
    assert result.details["checksum"] == checksum(np.arange(1000) ** 2)


@pytest.mark.parametrize("schedule", ["dynamic", "prange"])
def test_a_kernels_exception_fails_the_run_with_its_item(factories, schedule):
    result = run(job("kernel", f"{factories}:failing", schedule=schedule, workers=2))
    assert result.status == "failed"
    assert "ZeroDivisionError: division by zero (at item 700)" in result.error


def test_a_factory_that_returns_something_else_is_bad_input(factories):
    result = run(job("kernel", f"{factories}:only_a_kernel"))
    assert (result.error_cause, result.error) == (
        "bad-input",
        "The factory must return (kernel, arrays), not (function).",
    )


def test_options_of_the_built_in_kernel_are_refused_with_a_factory(factories):
    with pytest.raises(FullboreError, match="costs is for the built-in kernel"):
        start(job("kernel", f"{factories}:squares", costs="sorted"))


@pytest.mark.parametrize(("schedule", "done"), [("prange", [False, True]), ("dynamic", [False, False])])
def test_a_lane_goes_idle_under_prange_and_none_under_dynamic_and_stop_works(factories, schedule, done):
    handle = start(job("kernel", f"{factories}:lopsided", schedule=schedule, workers=2))
    samples_seen = 0
    try:
        for event in handle.events():
            lanes = [lane for lane in event.workers if lane.items] if isinstance(event, Sample) else []
            samples_seen += len(lanes) == 2 and sorted(lane.done for lane in lanes) == done
            if samples_seen == 3:
                break
    finally:
        result = handle.stop()
    assert (samples_seen, result.status) == (3, "cancelled")
