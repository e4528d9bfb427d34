"""Containers and other kernels hide some readings. What is left gives the same cause, or `unknown`."""

import json
from pathlib import Path

import pytest
from simulated_runs import machine, run_file, sample, thread, trial

from fullbore.core import read_run

RECORDED = sorted((Path(__file__).parent / "recorded").glob("*.jsonl"))
HIDDEN = ["schedstat", "wchan", "syscall", "schedstat status", "schedstat status wchan"]
MB = 10**6


def without(hidden, path, folder):
    """The run file as it would have been recorded without those files of /proc."""
    events = list(map(json.loads, path.read_text().splitlines()))
    for event in events:
        for each in event.get("threads") or () if event.get("event") == "sample" else ():
            each += [None] * (7 - len(each))
            if "schedstat" in hidden:
                each[4] = None
            if "status" in hidden:  # the second source of a thread's switches
                each[5] = None
            if "wchan" in hidden:
                each[6] = None
            elif "syscall" in hidden and each[6] in ("lock", "timed-lock"):
                each[6] = "some-lock"
    (folder / path.name).write_text("".join(json.dumps(event) + "\n" for event in events))
    return folder / path.name


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.stem)
def test_a_hidden_reading_gives_the_planted_cause_or_is_named(tmp_path, path):
    for hidden in HIDDEN:
        first = read_run(without(hidden, path, tmp_path)).findings[0]
        if first.cause == "unknown":
            assert any(name in first.message for name in hidden.split()), hidden
        else:
            assert first.cause == path.stem.split("_")[0], hidden


@pytest.mark.parametrize(
    "name", ["serial_first", "imbalance_chunk", "imbalance_tail", "starved_processes", "starved_threads"]
)
def test_the_threads_cpu_times_are_enough_for_these_causes_as_on_windows_and_macos(tmp_path, name):
    path = without("schedstat status wchan", RECORDED[0].with_stem(name), tmp_path)
    assert read_run(path).findings[0].cause == name.split("_")[0]


def test_too_many_processes_are_seen_without_their_waiting_times(tmp_path):
    crowd = [thread(pid, 0.25, pid=pid, queued=None, switches=None) for pid in range(101, 109)]
    first = read_run(run_file(tmp_path, trial([sample(crowd)] * 10, workers=8))).findings[0]
    assert (first.cause, first.evidence["runnable_threads"]) == ("oversubscribed", 8)


@pytest.mark.parametrize(("last_room_mb", "cause"), [(90, "memory"), (700, "serial")])
def test_a_kill_that_takes_the_supervisor_too_is_told_from_the_last_samples(tmp_path, last_room_mb, cause):
    samples = [
        sample([thread(100, 1)], memory_limit_bytes=1000 * MB, memory_room_bytes=(last_room_mb + 20 * n) * MB)
        for n in reversed(range(10))
    ]
    path = run_file(tmp_path, trial(samples, status="running"), on=machine(2))
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    result = read_run(path)
    assert (result.status, result.findings[0].cause) == ("interrupted", cause)
