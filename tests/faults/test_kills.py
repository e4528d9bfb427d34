"""SIGKILL at any moment: nothing is left burning, and nothing half-written passes for whole."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest
import simulated_runs as simulated
from real_jobs import eventually, is_gone, script

from fullbore.core import read_run, start
from fullbore.core.results.history import list_runs
from fullbore.core.runs.events import Failure, Logged, Sweep
from fullbore.core.runs.recording import Recording
from fullbore.core.tuning.sweep_state import SweepState

BURNER = """
    import os, time
    os.fork() or os.setsid()
    while True:
        print("alive", flush=True)
        time.sleep(0.01)
"""

# Forks once for every file operation of `work`, and kills that child just before the operation.
AT_EVERY_STEP = """
    import itertools, os, signal, sys
    from pathlib import Path
    from fullbore.core.storage.atomic import check_writable, replacing
    from fullbore.core.storage.cache import Cache
    {definitions}
    for step in itertools.count():
        folder = Path(sys.argv[1], str(step))
        folder.mkdir()
        prepare(folder)
        if not os.fork():
            seen = itertools.count()
            sys.addaudithook(
                lambda event, _: event.startswith(("open", "os.", "shutil.", "fcntl."))
                and event != "os.kill" and next(seen) == step and os.kill(os.getpid(), signal.SIGKILL)
            )
            work(folder)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        assert status in (0, -signal.SIGKILL)
        print(inspect(folder))
        if status == 0:
            break
"""


def outcomes_of_kills(definitions, folder):
    source = textwrap.dedent(AT_EVERY_STEP).format(definitions=textwrap.dedent(definitions))
    done = subprocess.run([sys.executable, "-c", source, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [outcome for outcome, _ in itertools.groupby(done.stdout.splitlines())]


def processes_marked(mark):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            found += [process] if mark in process.cmdline() and not is_gone(process.pid) else []
    return found


def test_a_model_of_several_files_is_always_the_old_one_or_the_new_one(tmp_path):
    definitions = """
        NAMES = ("model", "model.a.npy", "model.b.npy")
        def prepare(folder):
            for name in NAMES: (folder / name).write_text("old")
        def work(folder):
            with replacing(folder / "model") as draft:
                for name in NAMES: draft.with_name(name).write_text("new")
        def inspect(folder):
            content = lambda: "+".join(sorted({(folder / name).read_text() for name in NAMES}))
            at_once = content() if (folder / "model").exists() else "absent"
            check_writable(folder / "model")
            assert sorted(os.listdir(folder)) == list(NAMES)
            return f"{at_once}, then {content()}"
    """
    assert outcomes_of_kills(definitions, tmp_path) == ["old, then old", "absent, then new", "new, then new"]


def test_a_cache_entry_is_whole_or_is_built_again(tmp_path):
    definitions = """
        def build(folder):
            for name in "abc": (folder / name).write_text(name)
        def prepare(folder): pass
        def work(folder): Cache(folder).fetch("test", build)
        def inspect(folder):
            entry = Cache(folder).fetch("test", build)
            return entry.reused, "".join(file.read_text() for file in sorted(entry.path.iterdir()))
    """
    assert outcomes_of_kills(definitions, tmp_path) == ["(False, 'abc')", "(True, 'abc')"]


@pytest.mark.parametrize("delay_s", [0, 0.01, 0.04, 0.1, 0.4])
def test_a_supervisor_killed_at_any_moment_takes_its_job_along(tmp_path, delay_s):
    handle = start(script(BURNER, tmp_path))
    time.sleep(delay_s)
    os.kill(Recording(handle.run_file).header.supervisor_pid, signal.SIGKILL)
    assert handle.wait().status == "interrupted"
    eventually(lambda: not processes_marked(str(tmp_path)))
    whole_lines = handle.run_file.read_bytes().count(b"\n")
    assert len(Recording(handle.run_file).refresh()) == whole_lines - 1


def test_a_killed_job_takes_its_detached_child_along(tmp_path):
    handle = start(script(BURNER, tmp_path))
    next(event for event in handle.events() if isinstance(event, Logged))
    recording = Recording(handle.run_file)
    recording.refresh()
    os.kill(recording.trials[0].started.pid, signal.SIGKILL)
    result = handle.wait()
    assert (result.status, result.error_cause) == ("failed", "killed")
    assert not processes_marked(str(tmp_path))


def test_a_run_outlives_a_killed_terminal_and_can_still_be_stopped(tmp_path):
    fullbore = Path(sys.executable).with_name("fullbore")
    command = [fullbore, "run", "command", "--", sys.executable, "-c", textwrap.dedent(BURNER), tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as terminal:
        next(line for line in terminal.stderr if b"alive" in line)
        os.killpg(terminal.pid, signal.SIGKILL)
    [entry] = list_runs()
    assert entry.status == "running"
    subprocess.run([fullbore, "stop", entry.id], capture_output=True, check=True)
    assert read_run(entry.id).status == "cancelled"
    assert not processes_marked(str(tmp_path))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a readable environment")
def test_stop_ends_a_daemon_whose_supervisor_and_keeper_were_killed(tmp_path):
    source = "import os, time\nif not os.fork(): os.setsid(); print(os.getpid())\ntime.sleep(600)"
    handle = start(script(source))
    daemon = psutil.Process(int(next(e.lines[0] for e in handle.events() if isinstance(e, Logged))))
    ours = daemon.parents()[1:3]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in ours:
            process.send_signal(number)
    assert handle.wait().status == "interrupted"
    assert not is_gone(daemon.pid)
    assert handle.stop().status == "interrupted"
    assert is_gone(daemon.pid)


@pytest.mark.parametrize(("kills", "next_workers"), [(1, 2), (2, 1)])
def test_one_kill_does_not_count_against_a_worker_count(tmp_path, kills, next_workers):
    busy = [simulated.sample([simulated.thread(100, 1)])] * 8
    killed = simulated.trial(busy, workers=2, status="failed", failure=Failure(cause="killed", message=""))
    sweep = Sweep(workers=(1, 2))
    path = simulated.run_file(tmp_path, simulated.trial(busy, workers=1), *[killed] * kills, sweep=sweep)
    (recording := Recording(path)).refresh()
    planned = SweepState(recording.trials, sweep, recording.header.machine).next_trial()
    assert (planned.workers if planned else 1) == next_workers
