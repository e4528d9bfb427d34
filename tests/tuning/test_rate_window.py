import pytest

from fullbore.core.tuning.rate_window import RateWindow


def first_steady(items_at, *, phase_at=lambda t: "working", only=None, counters=1):
    window = RateWindow(only)
    for tick in range(3000):
        t = tick / 50
        if steady := window.observe(t, phase_at(t), int(items_at(t)), counters):
            return steady
    return None


def test_start_up_is_left_out():
    steady = first_steady(lambda t: 1000 * max(0, t - 5))
    assert steady.items_per_s == pytest.approx(1000, rel=0.01)
    assert 5 < steady.start_s < steady.end_s < 8


def test_a_rate_that_is_still_rising_is_waited_for():
    steady = first_steady(lambda t: 125 * t**2 if t < 4 else 2000 + 1000 * (t - 4))
    assert steady.items_per_s == pytest.approx(1000, rel=0.1)


def test_coarse_steps_give_the_true_rate():
    assert first_steady(lambda t: 500 * (t // 0.9)).items_per_s == pytest.approx(500 / 0.9, rel=0.01)


def test_preparation_is_not_measured():
    steady = first_steady(
        lambda t: 9000 * min(t, 4) + 10 * t * 10, phase_at=lambda t: "reading" if t < 4 else "fit"
    )
    assert steady.items_per_s == pytest.approx(100, rel=0.02)


def test_a_named_phase_is_waited_for():
    steady = first_steady(lambda t: 100 * t, phase_at=lambda t: "first" if t < 9 else "second", only="second")
    assert steady.start_s > 9


def test_a_job_that_counts_nothing_is_never_stopped():
    assert first_steady(lambda t: 0) is None
