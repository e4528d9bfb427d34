"""Sweeps of made-up commands whose trials mislead."""

import pytest
from simulated_runs import machine

from fullbore.core.runs.events import (
    Output,
    PhaseBegan,
    Sample,
    Steady,
    Sweep,
    ThreadSample,
    TrialEnded,
    TrialStarted,
)
from fullbore.core.runs.trial import Trial
from fullbore.core.tuning.suspicions import leftover_state
from fullbore.core.tuning.sweep_state import SweepState


def tuned(wall_s, *, threads=lambda n: n, busy=lambda n: n, bar_s=None, total=None, confined=False, cores=2):
    """`bar_s` is how long a printed bar climbs, at 10 items a second whatever the count."""
    trials, sweep = [], Sweep(workers=(1, 2) if cores == 2 else ())
    while started := (state := SweepState(trials, sweep, machine(cores))).next_trial():
        n, started.trial = started.workers, len(trials)
        started.cores = n if confined else None
        is_watched = bar_s is not None and not state.runs_whole
        stop_s = 30 if started.extended else 3
        is_cut = is_watched and bar_s > stop_s
        end_s = stop_s if is_cut else wall_s(n)
        trials.append(trial := Trial(started))
        trial.add(PhaseBegan(name="running", total=total))
        running = [ThreadSample(1, tid, "R", busy(n) / threads(n), 0, 0) for tid in range(threads(n))]
        for t in (end_s / 2, end_s):
            figures = {"busy_cores": busy(n), "cpu_s": t * busy(n), "processes": threads(n)}
            trial.add(Sample(t=t, interval_s=end_s / 2, threads=running, **figures))
        counted_s = min(end_s, bar_s or 0)
        steady = Steady(phase="running", start_s=0, end_s=counted_s, items_per_s=10) if is_watched else None
        output = Output(problem="cut-short" if is_cut else "empty")
        figures = {"cpu_s": end_s * busy(n), "items": round(10 * counted_s), "stopped_early": is_cut}
        trial.add(TrialEnded(t=end_s, status="finished", steady=steady, output=output, **figures))
        assert len(trials) < 30
    return state, [trial.started.extended for trial in trials], " ".join(state.notes(is_over=False))


def test_a_bar_that_counts_tasks_handed_out_gives_way_to_whole_runs():
    state, _, notes = tuned({1: 16.5, 2: 8.9}.get, bar_s=8)
    assert (state.curve.recommended().workers, "ran ahead" in notes) == (2, True)


def test_a_flat_bar_that_ends_with_the_work_is_believed():
    state, extended, notes = tuned(lambda n: 8.1, bar_s=8)
    assert (state.curve.recommended().workers, extended.count(True), notes) == (1, 1, "")


@pytest.mark.parametrize(("total", "followed"), [(None, 1), (9000, 0)])
def test_a_flat_bar_that_is_too_long_to_follow_is_warned_of(total, followed):
    state, extended, notes = tuned(lambda n: 900, bar_s=900, total=total)
    assert (extended.count(True), "handed out" in notes) == (followed, True)
    assert state.output.note.startswith("Output not checked: trials were stopped")


def test_a_count_that_changes_nothing_is_reported_as_ignored():
    state, _, notes = tuned(lambda n: 5, threads=lambda n: 2, busy=lambda n: 2)
    assert (state.count_ignored, "ran as fast" in notes) == (True, True)


def test_threads_that_gain_nothing_have_not_ignored_the_count():
    state, _, notes = tuned(lambda n: 5, busy=lambda n: 1)
    assert (state.count_ignored, notes) == (False, "")


def test_a_pool_of_fixed_size_is_told_from_one_that_follows_the_cores():
    assert "always ran 4 workers" in tuned(lambda n: 6 / n, threads=lambda n: 4, confined=True)[2]
    assert tuned(lambda n: 6 / n, confined=True)[2] == ""


def test_a_count_that_is_over_too_soon_to_have_worked_is_warned_of():
    assert "far sooner" in tuned({1: 6, 2: 0.01}.get)[2]


def test_a_large_machine_is_not_searched_for_a_program_that_ignores_the_count():
    state, trials, _ = tuned(lambda n: 5, threads=lambda n: 1, busy=lambda n: 1, cores=64)
    assert (state.count_ignored, len(trials)) == (True, 4)


def test_a_modest_gain_with_the_same_threads_is_not_an_ignored_count():
    state, _, _ = tuned({1: 5, 2: 4.3}.get, threads=lambda n: 1, busy=lambda n: 0.1)
    assert (state.count_ignored, state.curve.recommended().workers) == (False, 2)


def test_work_that_is_skipped_behind_long_imports_is_warned_of():
    times_s = iter([4.0])
    assert "first trial took 4" in tuned(lambda n: next(times_s, 2.0))[2]


def whole_trial(wall_s, cpu_s, *, items=0, others=0):
    trial = Trial(TrialStarted(workers=1))
    trial.add(PhaseBegan(name="running"))
    loads = {"core_load": [50 + 50 * others] * 2, "job_load": [50, 50]}
    trial.add(Sample(t=wall_s, interval_s=wall_s, busy_cores=1, cpu_s=cpu_s, processes=1, **loads))
    trial.add(TrialEnded(t=wall_s, status="finished", cpu_s=cpu_s, items=items))
    return trial


def test_a_count_of_items_that_collapses_stops_the_sweep():
    assert leftover_state([whole_trial(4, 4, items=900), whole_trial(2, 2, items=3)]).cause == "no-work"


def test_a_first_trial_that_other_programs_held_up_is_no_collapse():
    assert leftover_state([whole_trial(8, 2, others=1), whole_trial(2, 2)]) is None
    assert leftover_state([whole_trial(8, 2, others=1), whole_trial(0.1, 0.1)]).cause == "no-work"
