import numpy as np
import pytest
from simulated_runs import machine, run_file, sample, thread, trial

from fullbore.core.charts.sample_table import BLOCKED, DONE, QUEUED, RUNNING
from fullbore.core.charts.timeline import COLUMNS, Timeline
from fullbore.core.charts.trial import trial_charts
from fullbore.core.results.live import now_of, worker_rates
from fullbore.core.runs.events import PhaseBegan, WorkerSample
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


def test_a_machine_with_more_than_128_physical_cores_has_at_most_128_rows(tmp_path):
    timeline = timeline_of(tmp_path, [sample([thread(101, 1)], cores=384)], on=machine(384))
    assert timeline.table.rows[:2] == [[0, 1, 2], [3, 4, 5]]
    assert timeline.core_loads()[0, :, 0] == pytest.approx([0.33] + [0] * 127)


def test_a_closer_look_at_a_long_run_brings_every_sample_back(tmp_path):
    shares = np.random.default_rng(0).integers(0, 101, 20_000) / 100
    timeline = timeline_of(tmp_path, [sample([thread(100, share)]) for share in shares.tolist()])
    assert timeline.table.is_filled.sum() < len(shares) / 2
    timeline.look_at(4000, 4100)
    timeline.catch_up()
    in_each_sample = round(0.25 / timeline.column_s)
    assert timeline.start_s == 4000
    assert timeline.core_loads()[::in_each_sample, 0, 0] == pytest.approx(shares[16_000:16_400])
    assert timeline.lanes()[::in_each_sample, 0, RUNNING] == pytest.approx(shares[16_000:16_400])


def test_thinned_curves_keep_a_single_peak(tmp_path):
    samples = [sample([], memory_bytes=10**9 if index == 4321 else 10**8) for index in range(6000)]
    times, total, _ = timeline_of(tmp_path, samples).memory()
    assert len(times) < 1100
    assert (total.max(), times[total.argmax()]) == (10**9, 4322 / 4)


def test_threads_keep_their_lanes_in_whatever_order_a_run_is_looked_at(tmp_path):
    """Each epoch has a fast and a slow thread of its own."""
    samples = [
        sample(
            [thread(200 + 2 * epoch, 1), thread(201 + 2 * epoch, 0.85)],
            exited_tids=[198 + 2 * epoch, 199 + 2 * epoch] if epoch and not step else [],
        )
        for epoch in range(20)
        for step in range(100)
    ]
    recording = Recording(run_file(tmp_path, trial(samples)))
    recording.refresh()
    timeline = Timeline(recording.trials[0], recording.header.machine)
    for stretch in ((410, 440), (110, 140), (0, 500)):
        timeline.look_at(*stretch)
        while not timeline.catch_up(budget_s=0.005):
            pass
        assert timeline.lane_names == ["1", "2"]
        assert np.allclose(timeline.lanes()[:, :, RUNNING], [1, 0.85])


def test_time_that_was_not_sampled_is_a_gap(tmp_path):
    events = [each for each in trial([sample([thread(101, 1)])] * 12) if not 1 < each.t <= 2]
    recording = Recording(run_file(tmp_path, events))
    recording.refresh()
    timeline = Timeline(recording.trials[0], recording.header.machine)
    timeline.catch_up()
    assert timeline.sampled().reshape(3, -1).mean(axis=1).tolist() == [1, 0, 1]
    assert (timeline.sample_at(0.6), timeline.sample_at(1.5)) == (2, None)


def test_progress_goes_on_after_a_checkpoint_and_starts_again_for_a_new_round(tmp_path):
    def done_share(total_after):
        events = trial([sample([thread(101, 1)])] * 12, items_per_s=100, total=1000, status="running")
        events += [PhaseBegan(t=1.9, name="checkpoint", items=200)]
        events += [PhaseBegan(t=1.95, name="running", items=200, total=total_after)]
        recording = Recording(run_file(tmp_path, sorted(events, key=lambda event: event.t)))
        recording.refresh()
        return now_of(recording.trials[0]).done_share

    assert (done_share(800), done_share(1000)) == pytest.approx((0.3, 0.1))


def test_each_workers_rate_is_its_own(tmp_path):
    counts = [
        [WorkerSample(101, 25 * n, 0.0, False), WorkerSample(102, 10 * n, 0.0, False)] for n in range(20)
    ]
    timeline = timeline_of(tmp_path, [sample([], workers=workers) for workers in counts])
    assert worker_rates(timeline.trial, 15) == pytest.approx({101: 100, 102: 40})


def test_memory_is_plotted_against_the_limit_of_its_cgroup(tmp_path):
    samples = [sample([thread(100, 1)], memory_bytes=step * 10**8) for step in range(1, 10)]
    [chart] = trial_charts(timeline_of(tmp_path, samples, on=machine(memory_bytes=10**9)), ["Memory"]).charts
    assert (list(chart.lines[-1].y), chart.notes[0].text) == ([10**9] * 2, "limit")
    assert chart.scale(10)[1] >= 10**9


@pytest.mark.parametrize("threads", [4, 128])
def test_lanes_start_with_their_threads_however_many_share_a_core(tmp_path, threads):
    taking_turns = sample([thread(101 + i, 1 / threads) for i in range(threads)], cores=128)
    lanes = timeline_of(tmp_path, [taking_turns] * 8, on=machine(128)).lanes()
    assert lanes[0].sum(axis=1) == pytest.approx([1] * threads, abs=0.02)


def test_threads_that_only_spin_as_they_start_get_no_lane(tmp_path):
    starting = sample([thread(100, 1), *(thread(101 + i, 0.4) for i in range(23))], cores=24)
    alone = sample([thread(100, 1)], cores=24)
    assert timeline_of(tmp_path, [starting, alone, alone], on=machine(24)).lane_names == ["main"]
