"""The code for macOS and Windows, run here: Fullbore's processes are told that they are on those systems."""

import os
from pathlib import Path

import pytest
from real_jobs import eventually, is_gone, script

from fullbore.core import read_run, run, start
from fullbore.core.cli.main import main
from fullbore.core.runs.events import Logged, Sample
from fullbore.core.runs.recording import Recording

# The libraries are imported first, so that they keep to Linux. Windows' calls have stand-ins.
PRETENCE = """
import ctypes, fcntl, os, platform, platformdirs, psutil, secrets, shutil, subprocess, sys, types, uuid
sys.platform = "{system}"
del os.sched_getaffinity, os.memfd_create
if sys.platform == "darwin":
    del psutil.Process.io_counters, psutil.Process.cpu_affinity
else:
    def lock(handle, flags, *_):
        kind = fcntl.LOCK_EX if flags & 2 else fcntl.LOCK_SH
        try:
            fcntl.flock(handle.value, kind | flags % 2 * fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
    names = ["CreateJobObjectW", "SetInformationJobObject", "AssignProcessToJobObject"]
    calls = dict.fromkeys(names, lambda *_: 1)
    ctypes.windll = types.SimpleNamespace(kernel32=types.SimpleNamespace(LockFileEx=lock, **calls))
    locking = lambda file, *_: fcntl.lockf(file, fcntl.LOCK_EX)
    sys.modules["msvcrt"] = types.SimpleNamespace(get_osfhandle=int, LK_LOCK=1, locking=locking)
    subprocess.CREATE_NEW_PROCESS_GROUP = subprocess.CREATE_NO_WINDOW = 0
    del os.fork, os.register_at_fork, os.killpg, os.wait
"""


@pytest.fixture(params=["darwin", "win32"], autouse=True)
def system(request, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(PRETENCE.format(system=request.param))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return request.param


def test_a_run_is_counted_and_what_the_system_lacks_is_unavailable(system, tmp_path, capfd):
    source = """
        import sys, time
        from fullbore.core import progress
        from fullbore.core.storage.folders import runs_folder
        print(sys.platform)
        [run_file] = runs_folder().glob("*.jsonl")
        progress.advance(7)
        while run_file.read_text().count('"sample"') < 2:
            time.sleep(0.02)
    """
    result = run(script(source))
    assert (result.status, result.items, result.memory_basis) == ("finished", 7, "rss")
    assert result.cpu_s > 0
    events = Recording(Path(result.run_file)).refresh()
    assert [event.lines for event in events if isinstance(event, Logged)] == [[system]]
    sample = next(event for event in events if isinstance(event, Sample))
    assert (sample.threads, sample.job_load, sample.shared_bytes, sample.shm_used_share) == (None,) * 4
    assert (sample.read_bytes is None) == (system == "darwin")
    assert main(["show", result.id]) == main(["report", result.id, "--output", str(tmp_path / "r.html")]) == 0
    assert "Peak memory" in capfd.readouterr().out


def test_stop_ends_the_job_and_its_child():
    source = "import subprocess; child = subprocess.Popen(['sleep', '600']); print(child.pid); child.wait()"
    handle = start(script(source))
    [child] = next(event.lines for event in handle.events() if isinstance(event, Logged))
    assert read_run(handle.run_file).status == "running"
    assert handle.stop().status == "cancelled"
    eventually(lambda: is_gone(int(child)))
