"""Stacks from a thread inside the job, as on macOS. Jobs go on until the run file has what is awaited."""

import os
import sys

import pytest

from fullbore.core import job, run
from fullbore.core.results.result import read_recording
from fullbore.core.runs import events as e
from fullbore.core.runs.stacks import LESS_EXACT, StackLog, own_frame

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="On Windows, py-spy needs no fallback.")

BARE_PYTHON = os.path.realpath(sys.executable)  # outside the environment that has Fullbore
PRELUDE = """
import glob, multiprocessing, os, sys, threading, time
def recorded(): return open(glob.glob(sys.argv[1] + "/runs/*.jsonl")[0]).read()
def until_recorded(word):
    while word not in recorded(): time.sleep(0.1)
"""


@pytest.fixture
def run_program(tmp_path, home, monkeypatch):
    def run_program(source):
        monkeypatch.setenv("FULLBORE_STACKS", "in-process")
        (tmp_path / "job.py").write_text(PRELUDE + source)
        result = run(job("command", BARE_PYTHON, tmp_path / "job.py", home))
        assert result.status == "finished", result.error
        return result, read_recording(result.run_file).trials[0]

    return run_program


def test_threads_forks_and_spawns_are_read_and_the_run_says_how(run_program):
    result, trial = run_program("""
def in_fork(): until_recorded('"in_fork"')
def in_spawn(): until_recorded('"in_spawn"')
def in_thread():
    while ",true,true]" not in recorded().partition('"in_thread"')[2]:
        for _ in range(1_000_000): pass
if __name__ == "__main__":
    parts = [multiprocessing.get_context(m).Process(target=globals()["in_" + m]) for m in ("fork", "spawn")]
    for part in parts: part.start()
    for part in parts: part.join()
    print(threading.active_count())
    threading.Thread(target=in_thread, name="scorer").start()
""")
    assert (result.notes, trial.log) == ([LESS_EXACT], ["1"])
    seen = [(s.pid, t) for s in trial.stacks.snapshots for t in s.threads]
    for function in ("in_fork", "in_spawn"):
        [(pid, tid)] = {(pid, t.tid) for pid, t in seen if any(f.function == function for f in t.frames)}
        assert pid == tid != trial.started.pid
    [scorer] = {
        t.tid for _, t in seen if t.holds_gil and (f := own_frame(t.frames)) and f.function == "in_thread"
    }
    assert trial.stacks.thread_label(scorer) == "scorer"
    assert not any("stack_server" in frame.file for _, thread in seen for frame in thread.frames)


def test_a_program_that_reuses_every_descriptor_keeps_its_files_to_itself(run_program, tmp_path):
    (tmp_path / "own").write_text("1.0\n")
    run_program(f"""
until_recorded('"until_recorded"')
own = os.open({str(tmp_path / "own")!r}, os.O_RDWR)
for number in range(own + 1, 250): os.dup2(own, number)
os.closerange(own + 1, 20)
samples = recorded().count('"sample"')
while recorded().count('"sample"') < samples + 3: time.sleep(0.1)
assert os.lseek(own, 0, os.SEEK_CUR) == 0
""")
    assert (tmp_path / "own").read_text() == "1.0\n"


def test_a_call_that_kept_the_reader_waiting_is_seen_for_all_of_that_time():
    log, frames = StackLog(), {0: e.Frame("j.py", 1, "quick", None), 1: e.Frame("j.py", 2, "long", None)}
    stacks = {0: (0,), 1: (1,)}
    log.add(e.StacksSeen(t=1, pid=7, threads=[(7, 0, True, True)], frames=frames, stacks=stacks, waited_s=0))
    log.add(e.StacksSeen(t=2, pid=8, threads=[(8, 0, False, False)], waited_s=0))
    log.add(e.StacksSeen(t=6, pid=7, threads=[(7, 1, True, True)], waited_s=4.9))
    for start_s in (1.25, 3, 5.75):
        [frame] = {s.threads[0].frames[0] for s in log.within(start_s, start_s + 0.25)}
        assert frame.function == "long"
