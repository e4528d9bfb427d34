import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core.demos import pacing
from fullbore.core.demos.catalogue import demo_named
from fullbore.core.demos.pacing import Timing, is_prepared, known_paces, pace_of, save_paces, size_for
from fullbore.core.runs.events import PhaseBegan, Sample, TrialStarted
from fullbore.core.runs.trial import Trial

paces = st.floats(1e-7, 1.0)


@given(usual=paces, fixed=paces, share_s=st.floats(0, 30))
def test_on_any_machine_each_step_is_long_enough_to_watch_and_short_enough_to_wait_for(usual, fixed, share_s):
    timing = Timing()
    work_s = timing.work_s(share_s)
    usual_size = size_for(usual, None, work_s, timing)
    for seconds in (usual * usual_size, fixed * size_for(fixed, usual_size, work_s, timing)):
        assert 3.5 <= seconds <= 9


def test_both_ways_get_the_same_work_when_that_can_be_watched():
    assert size_for(0.005, 1000, 7, Timing()) == 1000


@pytest.mark.parametrize(("is_steady", "seconds"), [(True, 10), (False, 20)])
def test_a_steady_jobs_warm_up_is_left_out_of_its_pace(is_steady, seconds):
    trial = Trial(TrialStarted(workers=1))
    trial.add(PhaseBegan(name="training", total=1000))
    for t, items in enumerate((0, 0, 100, 200), 1):
        trial.add(Sample(t=t, items=items, interval_s=1, busy_cores=1, cpu_s=t))
    assert pace_of(trial, "training", 5, is_steady=is_steady) == pytest.approx(seconds / 5)
    assert pace_of(trial, "loading", 5, is_steady=is_steady) is None


def test_paces_hold_only_for_the_cores_that_they_were_measured_on(monkeypatch):
    demo = demo_named("kernel")
    save_paces(demo, {"prange": 0.5, "parallel_map": 0.25})
    assert is_prepared(demo)
    monkeypatch.setattr(pacing, "usable_cores", lambda: 1000)
    assert not is_prepared(demo)


def test_damaged_paces_are_measured_again(home):
    demo = demo_named("kernel")
    save_paces(demo, {"prange": 0.5})
    next(home.rglob("paces.json")).write_text("{")
    assert known_paces(demo) == {}
