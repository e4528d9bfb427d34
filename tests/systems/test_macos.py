"""The code for macOS, run on Linux against a stand-in for its kernel, and on a Mac as it is."""

import os
import sys
from pathlib import Path

import pytest
from real_jobs import eventually, is_gone, script

from fullbore.core import read_run, run, start
from fullbore.core.cli.main import main
from fullbore.core.results.result import read_recording
from fullbore.core.runs.events import Logged
from fullbore.core.runs.stacks import LESS_EXACT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for macOS needs Linux's /proc.")


@pytest.fixture(autouse=True)
def macos(monkeypatch):
    if sys.platform == "linux":
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("pretend_macos")), prepend=os.pathsep)


def test_threads_stacks_and_the_time_of_brief_children_are_read(tmp_path, capfd):
    source = """
        import os, subprocess, sys, threading, time
        from fullbore.core import progress
        from fullbore.core.storage.folders import runs_folder
        [run_file] = runs_folder().glob("*.jsonl")
        progress.advance(7)
        def spin():
            threading.current_thread().name = "spinner"
            while "spinner" not in run_file.read_text() or time.thread_time() < 0.1: sum(range(100_000))
            wait_for_samples(2)
        def wait_for_samples(more):
            before = run_file.read_text().count('"sample"')
            while run_file.read_text().count('"sample"') < before + more: time.sleep(0.02)
        (thread := threading.Thread(target=spin)).start()
        thread.join()
        while sum(os.times()[2:4]) < 0.4: subprocess.run([sys.executable, "-S", "-c", "0"])
        print(sys.platform, thread.native_id, sum(os.times()[:4]))
        wait_for_samples(2)
    """
    result = run(script(source))
    assert (result.status, result.items, result.memory_basis) == ("finished", 7, "rss")
    assert result.notes == [LESS_EXACT]
    [trial] = read_recording(result.run_file).trials
    (system, spinner, cpu_s), last = trial.log[0].split(), trial.samples[-1]
    assert system == "darwin"
    assert float(cpu_s) - 0.05 <= last.cpu_s <= result.cpu_s < float(cpu_s) + 1
    ran = {thread.tid for sample in trial.samples for thread in sample.threads if thread.running_share}
    seen = {thread.tid for snapshot in trial.stacks.snapshots for thread in snapshot.threads}
    assert {trial.started.pid, int(spinner)} <= ran & seen
    assert [worker.tid for worker in last.workers] == [trial.started.pid]
    assert result.peak_memory_bytes > 5 << 20
    assert (last.shared_bytes, last.read_bytes, last.shm_used_share) == (None,) * 3
    assert main(["show", result.id]) == main(["report", result.id, "--output", str(tmp_path / "r.html")]) == 0
    assert "less exact" in " ".join(capfd.readouterr().out.split())
    assert "less exact" in (tmp_path / "r.html").read_text()


def test_stop_ends_the_job_and_its_child():
    source = "import subprocess; child = subprocess.Popen(['sleep', '600']); print(child.pid); child.wait()"
    handle = start(script(source))
    [child] = next(event.lines for event in handle.events() if isinstance(event, Logged))
    assert read_run(handle.run_file).status == "running"
    assert handle.stop().status == "cancelled"
    eventually(lambda: is_gone(int(child)))
