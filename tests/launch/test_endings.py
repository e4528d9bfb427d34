"""However a run ends, it is named, what was recorded is kept, and no process is left."""

import os
import signal
import sys
from pathlib import Path

import psutil
import pytest
from real_jobs import eventually, is_gone, script

from fullbore.core import job, read_run, run, start
from fullbore.core.runs.events import Logged
from fullbore.core.runs.recording import Recording

STUBBORN_TREE = """
    import os, signal, time
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if not os.fork():
        os.setsid()
        if os.fork(): os._exit(0)
    elif not os.fork():
        pass
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)
"""


@pytest.fixture
def stubborn():
    """A running job that ignores SIGTERM, with a child and a detached grandchild, and their ids."""
    handle, pids = start(script(STUBBORN_TREE)), []
    for event in handle.events():
        pids += map(int, event.lines) if isinstance(event, Logged) else []
        if len(pids) == 3:
            break
    yield handle, pids
    handle.stop()


def test_stop_ends_the_whole_tree(stubborn):
    handle, pids = stubborn
    assert read_run(handle.run_file).status == "running"
    assert handle.stop().status == "cancelled"
    assert all(map(is_gone, pids))
    assert list(handle.run_file.parent.iterdir()) == [handle.run_file]


@pytest.mark.parametrize(("name", "status"), [("SIGKILL", "interrupted"), ("SIGTERM", "cancelled")])
def test_the_tree_ends_with_its_supervisor(stubborn, name, status):
    handle, pids = stubborn
    os.kill(Recording(handle.run_file).header.supervisor_pid, getattr(signal, name))
    result = handle.wait()
    eventually(lambda: all(map(is_gone, pids)))
    assert result.status == status
    assert result.peak_memory_bytes > 0


def test_the_tree_ends_with_its_keeper(stubborn):
    handle, pids = stubborn
    keeper = psutil.Process(Recording(handle.run_file).refresh()[0].pid).parent()
    keeper.kill()
    assert handle.wait().error_cause == "killed"
    assert all(map(is_gone, pids))


@pytest.mark.skipif(sys.platform != "linux", reason="needs F_SETSIG")
def test_a_pools_workers_end_when_supervisor_and_keeper_are_killed_together():
    source = "import os, time\nif not os.fork(): print(os.getpid())\ntime.sleep(600)"
    handle = start(script(source))
    worker = psutil.Process(
        int(next(event.lines[0] for event in handle.events() if isinstance(event, Logged)))
    )
    ours = worker.parents()[1:3]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in ours:
            process.send_signal(number)
    eventually(lambda: is_gone(worker.pid))
    assert handle.wait().status == "interrupted"


def test_the_supervisor_loads_nothing_heavy(stubborn):
    supervisor = psutil.Process(Recording(stubborn[0].run_file).header.supervisor_pid)
    libraries = " ".join(mapping.path for mapping in supervisor.memory_maps())
    assert "msgspec" in libraries
    assert not [name for name in ("numpy", "gensim", "llvmlite", "PySide6", "torch") if name in libraries]


def test_processes_that_outlive_the_job_are_ended_and_reported():
    result = run(script("import os, time\nif not os.fork(): time.sleep(600)"))
    assert result.status == "finished"
    assert result.notes == ["The job left 1 of its processes running, and they were ended."]


@pytest.mark.parametrize(
    ("ending", "cause", "words"),
    [
        ("import ctypes; ctypes.string_at(0)", "crash", "segmentation fault"),
        ("import os; os.kill(os.getpid(), 9)", "killed", "SIGKILL"),
        ("raise ValueError('no such column')", "exit-status", "status 1: ValueError: no such column"),
    ],
)
def test_a_failure_is_named_and_keeps_what_was_recorded(ending, cause, words):
    result = run(script(f"from fullbore.core import progress; progress.advance(42); {ending}"))
    assert (result.status, result.error_cause, result.items) == ("failed", cause, 42)
    assert words in result.error


def test_a_program_that_cannot_start_is_bad_input(tmp_path):
    program = tmp_path / "no-interpreter"
    program.write_bytes(b"\0\0")
    program.chmod(0o755)
    result = run(job("command", program))
    assert (result.error_cause, result.status) == ("bad-input", "failed")
    assert "Cannot start" in result.error


def test_a_flood_of_output_is_capped_and_its_end_is_kept():
    result = run(script("import sys; sys.stdout.write('line\\n' * 3_000_000); print('the end')"))
    recording = Recording(Path(result.run_file))
    logs = [event for event in recording.refresh() if isinstance(event, Logged)]
    assert sum(len(event.lines) + event.dropped for event in logs) == 3_000_001
    assert logs[-1].lines[-1] == "the end"
    assert recording.path.stat().st_size < 1_000_000


def test_output_cannot_control_a_terminal():
    result = run(script(r"import os; os.write(1, b'\x1b[31mred\x1b[0m \xff\x07\n1%\r99%\r\n')"))
    recording = Recording(Path(result.run_file))
    recording.refresh()
    assert recording.trials[0].log == ["red \ufffd", "99%"]


def test_a_run_file_is_private_and_holds_no_secrets(monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "hunter2")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    path = Path(run(script("pass")).run_file)
    assert path.stat().st_mode & 0o077 == 0
    assert "hunter2" not in path.read_text()
    assert Recording(path).header.thread_settings["OMP_NUM_THREADS"] == "3"


def test_the_users_folder_cannot_shadow_fullbores_imports(tmp_path, monkeypatch):
    for name in ("psutil", "msgspec", "core"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.chdir(tmp_path)
    assert run(job("command", sys.executable, "-V")).status == "finished"
