import json
from pathlib import Path

import pytest
from simulated_runs import busy_sweep, machine, run_file, sample, thread, trial

from fullbore.core import read_run
from fullbore.core.runs.events import Audit, Audited, Finding, Found, Steady, Sweep

RECORDED = sorted((Path(__file__).parent / "recorded").glob("*.jsonl"))
GB = 10**9
BUSY = [thread(101, 1), thread(102, 1)]


def findings(folder, samples, *, cores=2, spec=None, **options):
    return read_run(run_file(folder, trial(samples, **options), on=machine(cores), spec=spec)).findings


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.stem)
def test_a_recorded_run_gets_its_planted_cause_first(path):
    result = read_run(path)
    first = result.findings[0]
    assert first.cause == path.stem.split("_")[0]
    assert first.evidence
    assert first.advice
    assert 0 <= first.start_s < first.end_s <= result.wall_s + 1
    assert (first.cost is None) == (first.cause == "scales")


def test_the_jobs_kind_changes_the_advice_and_never_the_cause(tmp_path):
    header, events = next(path for path in RECORDED if path.stem == "gil_loops").read_text().split("\n", 1)
    spec = {"kind": "doc2vec", "engine": "iterable"}
    (tmp_path / "run.jsonl").write_text(json.dumps(json.loads(header) | {"spec": spec}) + "\n" + events)
    first = read_run(tmp_path / "run.jsonl").findings[0]
    assert (first.cause, first.action) == ("gil", {"engine": "auto"})
    assert "likely" in first.message


def test_a_serial_stretch_has_its_time_range_and_cost_on_many_cores(tmp_path):
    together = sample([thread(101 + i, 1) for i in range(24)], cores=24)
    [found] = findings(
        tmp_path, [together] * 20 + [sample([thread(100, 1)], cores=24)] * 20, cores=24, workers=24
    )
    assert (found.cause, found.start_s, found.end_s) == ("serial", 5, 10)
    assert "48%" in found.cost


def test_imports_are_not_held_against_a_job(tmp_path):
    importing = [sample([thread(100, 1)], mapped_bytes=i * 10**7) for i in range(1, 13)]
    assert [f.cause for f in findings(tmp_path, importing + [sample(BUSY)] * 10)] == ["scales"]


def test_a_job_that_fills_the_cores_it_was_given_is_not_accused(tmp_path):
    [found] = findings(tmp_path, [sample(BUSY, cores=24)] * 10, cores=24, workers=2)
    assert found.cause == "scales"
    assert "2.0 of 24 cores" in found.message


def test_a_quota_is_named_and_not_taken_for_too_many_threads(tmp_path):
    held = [thread(101 + i, 0.25, queued=0.75) for i in range(4)]
    samples = [sample(held, cores=1, quota_cores=1.0, throttled_s=0.25 * i) for i in range(1, 11)]
    [found] = findings(tmp_path, samples, cores=1, workers=4)
    assert (found.cause, found.action) == ("throttled", {"workers": 1})


def test_growth_is_a_warning_only_if_it_would_reach_the_limit_before_the_end(tmp_path):
    growing = [sample(BUSY, memory_bytes=i * GB // 10) for i in range(1, 21)]
    live = {"status": "cancelled", "items_per_s": 10}
    first = findings(tmp_path, growing, total=10_000, **live)[0]
    assert (first.cause, first.evidence["limit_reached_in_s"]) == ("memory", pytest.approx(35))
    assert findings(tmp_path, growing, total=60, **live)[0].cause == "scales"
    assert findings(tmp_path, growing)[0].cause == "scales"


def test_a_failed_audit_goes_before_everything(tmp_path):
    events = trial([sample([thread(100, 1)])] * 10)
    events.insert(-1, Audited(audit=Audit(expected=20, missed=0, repeated=20, unit="rows")))
    assert [f.cause for f in read_run(run_file(tmp_path, events)).findings] == ["wrong-data", "serial"]


def test_a_sweep_that_scales_is_not_accused_of_its_count_past_the_cores(tmp_path):
    result = read_run(busy_sweep(tmp_path, machine(4), {1: 100, 2: 195, 4: 380, 16: 370}))
    assert [f.cause for f in result.findings] == ["scales"]


def test_busy_cores_with_dearer_items_are_contention_and_show_as_waste(tmp_path):
    result = read_run(busy_sweep(tmp_path, machine(4), {1: 1000, 2: 1200, 4: 1000}))
    first, split = result.findings[0], result.time_splits[-1]
    assert (first.cause, first.evidence["cpu_per_item_ratio"]) == ("contention", pytest.approx(4))
    assert (split.working, split.serial, split.waiting, split.wasted) == pytest.approx((0.25, 0, 0, 0.75))


def test_more_workers_that_gain_nothing_never_scale(tmp_path):
    result = read_run(busy_sweep(tmp_path, machine(24), {16: 1000, 24: 950}))
    assert result.findings[0].cause == "contention"


def counted_sweep(folder, samples_of, steady_of, **options):
    trials = [trial(samples_of(n), workers=n, items_per_s=10, steady=steady_of(n), **options) for n in (1, 2)]
    return read_run(run_file(folder, *trials, sweep=Sweep(workers=(1, 2))))


def test_a_serial_stretch_before_the_counted_work_is_found(tmp_path):
    def steady(n):
        return Steady(phase="running", start_s=3 + 5 * (n - 1), end_s=5 + 4 * (n - 1), items_per_s=100 * n)

    result = counted_sweep(
        tmp_path, lambda n: [sample([thread(100, 1)])] * 12 + [sample(BUSY[:n])] * (8 // n), steady
    )
    assert [point.speed for point in result.curve.points] == [100, 200]
    assert (result.findings[0].cause, result.time_splits[1].serial) == ("serial", pytest.approx(0.375))


def test_a_short_job_that_counts_only_its_beginning_is_timed_whole(tmp_path):
    def steady(n):
        return Steady(phase="running", start_s=5 * (n - 1), end_s=1 + 5 * (n - 1), items_per_s=9)

    result = counted_sweep(tmp_path, lambda n: [sample(BUSY[:n])] * (4 + 16 // n), steady)
    assert (result.curve.unit, result.recommended_workers) == ("runs", 2)


def test_a_job_that_says_its_idle_time_is_meant_is_not_accused_of_it(tmp_path):
    events = trial([sample([thread(101, 0.1, state="S", blocked_on="sleep")])] * 10)
    events.insert(-1, Found(finding=Finding(cause="scales", message="Kept fed.", evidence={}, advice="")))
    assert [f.message for f in read_run(run_file(tmp_path, events)).findings] == ["Kept fed."]


def test_a_crowd_of_threads_that_keep_yielding_is_not_taken_for_small_tasks(tmp_path):
    crowd = [thread(101 + i, 0.125, queued=0.45, pid=101 + i // 8, switches=6000) for i in range(16)]
    assert findings(tmp_path, [sample(crowd)] * 10)[0].cause == "oversubscribed"
