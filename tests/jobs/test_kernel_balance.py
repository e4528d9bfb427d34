import pytest

from fullbore.core.jobs.kinds.kernel.balance import Times, verdict_on

EVEN, UNEVEN = [1.0, 1.04], [1.9, 0.1]


@pytest.mark.parametrize(
    ("schedule", "times", "cause", "words", "action"),
    [
        ("prange", Times(EVEN, EVEN), "scales", "Fixed ranges already balance", None),
        ("dynamic", Times(EVEN, EVEN), "scales", "takes 2% longer", None),
        ("split", Times(UNEVEN, EVEN), "scales", "Fixed ranges already balance", None),  # a shared core
        ("prange", Times(UNEVEN, UNEVEN), "imbalance", "idle for 47%", {"schedule": "dynamic"}),
        ("dynamic", Times(EVEN, UNEVEN), "scales", "would take from 100 ms to 1.90 s", None),
        ("guided", Times(UNEVEN, UNEVEN), "imbalance", "busy from 100 ms", {"schedule": "dynamic"}),
        ("dynamic", Times(UNEVEN, UNEVEN), "imbalance", "busy from 100 ms", None),
    ],
)
def test_the_verdict_follows_the_measured_times(schedule, times, cause, words, action):
    verdict = verdict_on(schedule, times)
    assert (verdict.cause, verdict.action) == (cause, action)
    assert words in verdict.message


@pytest.mark.parametrize("times", [Times([5.0], [5.0]), Times([0.001, 0.0], [0.001, 0.0])])
def test_one_worker_or_a_moment_of_work_gets_no_verdict(times):
    assert verdict_on("split", times) is None
