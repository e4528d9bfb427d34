"""Long runs, whose samples leave their bulk in the file, against the same runs read whole."""

import gc
import tracemalloc
from pathlib import Path

import pytest
from simulated_runs import machine, run_file, sample, thread, trial

from fullbore.core import read_run
from fullbore.core.runs import file
from fullbore.core.runs.recording import Recording
from fullbore.core.runs.stored import StoredSample, whole

RECORDED = sorted((Path(__file__).parents[1] / "diagnosis" / "recorded").glob("*.jsonl"))


def read(path):
    recording = Recording(path)
    recording.refresh()
    return recording


@pytest.fixture
def stored(monkeypatch):
    """From the call on, every file counts as long."""
    return lambda: monkeypatch.setattr(file, "WHOLE_BYTES", 0)


def test_real_runs_have_the_same_samples_results_and_findings_either_way(stored):
    expected = [(read(path).trials[0].samples, read_run(path)) for path in RECORDED]
    stored()
    assert len(expected) > 10
    for path, (samples, result) in zip(RECORDED, expected, strict=True):
        own = read(path).trials[0].samples
        assert all(isinstance(each, StoredSample) for each in own)
        assert [whole(each) for each in own] == samples
        assert [(s.threads, s.core_load) for s in own] == [(s.threads, s.core_load) for s in samples]
        assert read_run(path) == result


def test_memory_does_not_grow_with_the_cores(stored, tmp_path):
    busy = sample([thread(101 + i, 0.9) for i in range(128)], cores=128)
    path = run_file(tmp_path, trial([busy] * 300), on=machine(128))
    stored()
    gc.collect()
    tracemalloc.start()
    try:
        recording = read(path)
        held_bytes = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert len(recording.trials[0].samples) == 300
    assert held_bytes < 300 * 1000 < path.stat().st_size / 4


def test_a_run_that_is_open_survives_the_deletion_of_its_file(stored, tmp_path):
    stored()
    path = run_file(tmp_path, trial([sample([thread(101, 0.75)])] * 3))
    recording = read(path)
    path.unlink()
    assert recording.trials[0].samples[1].threads[0].running_share == 0.75


def test_a_sample_whose_file_was_overwritten_has_no_lists_and_never_another_samples(stored, tmp_path):
    stored()
    path = run_file(tmp_path, trial([sample([thread(101, share)]) for share in (0.25, 0.75)]))
    first = read(path).trials[0].samples[0]
    path.write_bytes(path.read_bytes().replace(b'"t":0.25', b'"t":9.25'))
    assert (first.busy_cores, first.threads, first.core_load) == (0.25, None, None)


@pytest.mark.parametrize("is_long", [False, True])
def test_a_sample_with_an_impossible_time_is_a_damaged_line(stored, tmp_path, is_long):
    if is_long:
        stored()
    path = run_file(tmp_path, trial([sample([thread(101, 1)])] * 4))
    text = path.read_bytes().replace(b'"t":0.5,', b'"t":1e300,')
    path.write_bytes(text.replace(b'"interval_s":0.25', b'"interval_s":0', 1))
    recording = read(path)
    assert (recording.damaged_lines, [each.t for each in recording.trials[0].samples]) == (2, [0.75, 1])
