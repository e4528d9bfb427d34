"""A run at an earlier time, against a reading of as much of its file as had been written by then."""

import json
from pathlib import Path

import pytest
from simulated_runs import run_file, sample, thread, trial

from fullbore.core.results.result import result_of
from fullbore.core.runs import events as e
from fullbore.core.runs.recording import Recording
from fullbore.core.storage import locks

SAMPLES = Path(__file__).parent / "format-1"


def eventful_run(folder):
    events = trial([sample([thread(101, 1)])] * 12, items_per_s=100)
    events += [
        e.Logged(t=0.6, lines=["a", "b"]),
        e.Measured(t=0.9, name="loss", value=3),
        e.PhaseBegan(t=1.1, name="training", items=110, total=500),
        e.Noted(t=1.6, message="halfway"),
        e.Logged(t=2.1, lines=["c"], dropped=4),
        e.Measured(t=2.2, name="loss", value=2),
        e.Detailed(t=2.6, facts={"epochs": 1}),
    ]
    return run_file(folder, sorted(events, key=lambda event: event.t))


@pytest.mark.parametrize("name", ["eventful", "run.jsonl", "sweep.jsonl"])
def test_until_gives_what_a_live_reader_saw_at_that_time(tmp_path, name):
    path = eventful_run(tmp_path) if name == "eventful" else SAMPLES / name
    finished = Recording(path)
    finished.refresh()
    header, *lines = path.read_bytes().splitlines(keepends=True)
    times = [json.loads(line).get("t", 0) for line in lines]
    for t in sorted(set(times))[:-1]:
        partial = tmp_path / "partial.jsonl"
        partial.write_bytes(header + b"".join(line for line, at in zip(lines, times, strict=True) if at <= t))
        with locks.acquire(partial):
            live = Recording(partial)
            live.refresh()
        past = finished.until(t)
        assert (past.status, past.trials, past.notes) == ("running", live.trials, live.notes)
    assert result_of(finished.until(finished.elapsed_s)) == result_of(finished)


def test_a_copy_of_a_far_run_that_broke_off_says_how_to_pick_it_up(tmp_path):
    path = run_file(tmp_path, trial([sample([])], status="running"), host="big")
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]) + b'{"event":"sam')
    recording = Recording(path)
    recording.refresh()
    assert (recording.status, recording.damaged_lines) == ("interrupted", 0)
    assert "going on big: `fullbore resume simulated`" in recording.failure.message
