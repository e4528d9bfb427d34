import numpy as np
import pytest
from simulated_runs import machine, run_file, sample, thread, trial

from fullbore.core.reports.live import now_of
from fullbore.core.reports.timeline import BLOCKED, COLUMNS, DONE, QUEUED, RUNNING, Timeline
from fullbore.core.runs.events import WorkerSample
from fullbore.core.runs.recording import Recording


def timeline_of(folder, samples, on=None, **options):
    recording = Recording(run_file(folder, trial(samples, **options), on=on))
    recording.refresh()
    timeline = Timeline(recording.trials[0], recording.header.machine)
    timeline.catch_up()
    return timeline


def test_a_long_run_keeps_its_mean_load_in_bounded_columns(tmp_path):
    samples = [sample([thread(101, 1)], core_load=[100, 40]), sample([], core_load=[0, 40])] * 2000
    loads = timeline_of(tmp_path, samples).core_loads()
    assert COLUMNS / 2 <= len(loads) <= COLUMNS
    assert loads.mean(axis=0) == pytest.approx(np.array([[0.5, 0], [0, 0.4]]), abs=0.01)


def test_lanes_show_running_waiting_blocked_and_done(tmp_path):
    working, done = (WorkerSample(102, 1, 0.0, done=flag) for flag in (False, True))
    first = sample([thread(101, 0.9), thread(102, 0.5, queued=0.25)], workers=[working])
    lanes = timeline_of(tmp_path, [first] * 4 + [sample([], workers=[done])] * 4).lanes()
    assert lanes[10, 1, [RUNNING, QUEUED, BLOCKED]] == pytest.approx([0.5, 0.25, 0.25])
    assert (lanes[-1, 0, BLOCKED], lanes[-1, 1, DONE]) == (1, 1)


def test_the_threads_of_each_epoch_share_lanes(tmp_path):
    epochs = [sample([thread(tid, 1)], exited_tids=[tid - 1]) for tid in range(101, 121)]
    assert timeline_of(tmp_path, epochs).lane_names == ["1"]


def test_hyperthreads_share_a_row_on_a_very_large_machine(tmp_path):
    large = machine(256, first_siblings=tuple(range(128)) * 2)
    loads = timeline_of(tmp_path, [sample([thread(101, 1)], cores=256)], on=large).core_loads()
    assert (loads.shape[1], loads[0, 0, 0]) == (128, 0.5)


def test_time_left_comes_from_the_rate_and_the_total(tmp_path):
    timeline = timeline_of(
        tmp_path, [sample([thread(101, 1)])] * 40, items_per_s=100, total=4000, status="running"
    )
    now = now_of(timeline.trial)
    assert (now.items_per_s, now.left_s, now.done_share, now.busy_cores) == pytest.approx((100, 30, 0.25, 1))
