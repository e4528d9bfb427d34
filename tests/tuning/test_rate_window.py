import pytest

from fullbore.core.runs.events import PhaseBegan
from fullbore.core.tuning.rate_window import RateWindow


def first_steady(items_at, *, phase_at=lambda t: "working", only=None, total=None):
    window, phase = RateWindow(only), PhaseBegan(name="")
    for tick in range(3000):
        t = tick / 50
        if phase_at(t) != phase.name:
            phase = PhaseBegan(name=phase_at(t), items=int(items_at(t)), total=total and total(phase_at(t)))
        if steady := window.observe(t, phase, int(items_at(t)), 1):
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


def test_a_phase_that_alternates_with_another_is_measured_on_its_own_clock():
    def items_at(t):
        return 200 * (t // 2) + (100 * (t % 2) if t % 2 < 1.4 else 140 + 100 * (t % 2 - 1.4))

    steady = first_steady(items_at, phase_at=lambda t: "train" if t % 2 < 1.4 else "validate")
    assert (steady.phase, steady.items_per_s) == ("train", pytest.approx(100, rel=0.03))


def test_a_phase_that_is_nearly_over_gives_way_to_the_next():
    totals = {"parse": 400, "fit": 10**6}
    steady = first_steady(lambda t: 100 * t, phase_at=lambda t: "parse" if t < 4 else "fit", total=totals.get)
    assert steady.phase == "fit"


def test_the_chosen_phase_gives_its_rate_even_if_it_ends_too_soon_to_be_steady():
    steady = first_steady(
        lambda t: 900 * min(t, 1) + 100 * t, phase_at=lambda t: "a" if t < 1 else "b", only="a"
    )
    assert (steady.phase, steady.items_per_s) == ("a", pytest.approx(1000, rel=0.03))
