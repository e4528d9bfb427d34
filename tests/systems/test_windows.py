"""Starting, measuring and ending jobs on Windows. `wine.py` runs these on Linux."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from real_jobs import eventually, is_gone, script

from fullbore.core import FullboreError, convert, job, open_vectors, run, start
from fullbore.core.progress.board import Board
from fullbore.core.results.history import delete_run
from fullbore.core.results.result import read_recording
from fullbore.core.runs.events import Logged
from fullbore.core.runs.stacks import own_frame
from fullbore.core.runs.stored import SampleStore
from fullbore.core.storage.atomic import replacing

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="This needs Windows, or Wine.")

POOL = """
import glob, multiprocessing, os, sys, threading, time
from fullbore.core import progress

def has_been_seen(word):
    return word in open(glob.glob(sys.argv[1] + "/runs/*.jsonl")[0], encoding="utf-8").read()

def spin():
    progress.advance()
    while not (has_been_seen('"processes":3') and (has_been_seen('"spin"') or has_been_seen("no-stacks"))):
        sum(range(300_000))

if __name__ == "__main__":
    workers = [multiprocessing.Process(target=spin) for _ in range(2)]
    for worker in workers: worker.start()
    for worker in workers: worker.join()
"""


def trial_of(result):
    [trial] = read_recording(result.run_file).trials
    return trial


def first_line(handle):
    return next(event.lines[0] for event in handle.events() if isinstance(event, Logged))


def test_python_is_the_one_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    result = run(job("command", "python", "-c", "import sys; print(sys.prefix)"))
    assert (trial_of(result).log, result.notes) == ([sys.prefix], [])


def test_a_batch_file_is_found_and_its_arguments_stay_text(tmp_path, monkeypatch):
    (folder := tmp_path / "my tools").mkdir()
    (folder / "tool.cmd").write_text(f'@"{sys.executable}" -c "import sys; print(sys.argv[1:])" %*\n')
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    arguments = ["plain", "two words", "a&b", "x>y"]
    assert trial_of(run(job("command", "tool", *arguments))).log == [repr(arguments)]


def test_a_shell_command_keeps_its_quotes():
    result = run(job("command", f'"{sys.executable}" -c "print(6 * 7)"', shell=True))
    assert trial_of(result).log == ["42"]


def test_a_job_can_print_any_character():
    assert trial_of(run(script("print('✓ café')"))).log == ["✓ café"]


def test_threads_and_stacks_are_read_and_launchers_are_not_counted(tmp_path, home):
    (program := tmp_path / "pool.py").write_text(POOL)
    result = run(job("command", sys.executable, program, home))
    trial = trial_of(result)
    assert (result.status, result.notes, result.items) == ("finished", [], 2)
    workers = {pid for pid, process in trial.stacks.processes.items() if process.name == "pool.py worker"}
    assert len(workers) == 2
    assert workers <= {t.tid for sample in trial.samples for t in sample.threads if t.running_share}
    assert {worker.tid for sample in trial.samples for worker in sample.workers} <= workers
    seen = [thread for snapshot in trial.stacks.snapshots for thread in snapshot.threads]
    assert any(t.tid in workers and (f := own_frame(t.frames)) and f.file == str(program) for t in seen)


def test_stop_asks_first_so_that_a_job_can_clear_up(tmp_path):
    source = """
        import sys, tempfile, time
        with tempfile.TemporaryDirectory(dir=sys.argv[1]):
            print("ready")
            time.sleep(600)
    """
    handle = start(script(source, tmp_path))
    first_line(handle)
    assert handle.stop().status == "cancelled"
    assert list(tmp_path.iterdir()) == []
    assert list(handle.run_file.parent.iterdir()) == [handle.run_file]


def test_stop_kills_a_job_that_will_not_end_and_its_orphan():
    source = """
        import os, signal, subprocess, sys, time
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        spawn = "import subprocess, sys; print(subprocess.Popen(sys.argv[1:], creationflags=0x200).pid)"
        orphan = [sys._base_executable, "-c", "import time; time.sleep(600)"]
        subprocess.run([sys._base_executable, "-c", spawn, *orphan])
        time.sleep(600)
    """
    handle = start(script(source))
    orphan = int(first_line(handle))
    assert handle.stop().status == "cancelled"
    eventually(lambda: is_gone(orphan))


@pytest.mark.parametrize("victim", ["supervisor", "keeper"])
def test_the_job_ends_with_those_that_hold_it(victim):
    handle = start(script("import os, time; print(os.getpid()); time.sleep(600)"))
    pid = int(first_line(handle))
    ours = (each for each in psutil.Process(pid).parents() if f"launch.{victim}" in " ".join(each.cmdline()))
    next(ours).kill()
    assert handle.wait().status == {"supervisor": "interrupted", "keeper": "failed"}[victim]
    eventually(lambda: is_gone(pid))


def test_a_process_that_outlives_the_job_is_counted_once():
    source = """
        import subprocess, sys
        sleeper = [sys.executable, "-c", "import time; print(); time.sleep(600)"]
        subprocess.Popen(sleeper, stdout=subprocess.PIPE).stdout.readline()
    """
    assert run(script(source)).notes == ["The job left 1 of its processes running, and they were ended."]


def test_a_crash_is_named():
    result = run(script("import faulthandler; faulthandler._read_null()"))
    assert (result.error_cause, result.error) == (
        "crash",
        "The job crashed with an access violation (0xC0000005).",
    )


def test_a_run_that_is_open_can_be_deleted():
    run_file = Path(run(script("pass")).run_file)
    store = SampleStore(run_file)
    delete_run(run_file)
    del store
    assert not run_file.exists()


def test_a_worker_waits_for_the_board_without_msvcrts_one_second_lock(tmp_path, monkeypatch):
    monkeypatch.delattr("msvcrt.locking")
    holder = Board.create(str(tmp_path / "board"))
    waiter = threading.Thread(target=Board(holder.path).claim)
    with holder._exclusively():
        waiter.start()
        time.sleep(0.2)
        assert holder.slots_used() == 0
    waiter.join()
    assert holder.slots_used() == 1


def test_processes_that_post_together_lose_no_news(tmp_path):
    board = Board.create(str(tmp_path / "tablé ✓"))
    source = "import sys; from fullbore.core.progress.board import Board\n"
    source += "board = Board(sys.argv[1]); sys.stdin.read(); [board.post('note') for _ in range(300)]"
    posters = [
        subprocess.Popen([sys.executable, "-c", source, board.path], stdin=subprocess.PIPE) for _ in "ab"
    ]
    for poster in posters:
        poster.stdin.close()
    assert [poster.wait() for poster in posters] == [0, 0]
    assert Path(board.news_path).read_text().count('{"event": "note"') == 600


def test_an_open_model_is_refused_as_an_output_and_can_be_replaced_once_closed(tmp_path):
    (source := tmp_path / "vectors.txt").write_text("2 2\na 1 0\nb 0 1\n")
    convert(source, output := tmp_path / "vectors.fbv")
    with open_vectors(output) as vectors:
        assert vectors.most_similar("a")[0][0] == "b"
        with pytest.raises(FullboreError, match="is open in a program"):
            convert(source, output)
    convert(source, output)
    output.unlink()


def test_work_is_kept_if_its_output_is_opened_meanwhile(tmp_path):
    (output := tmp_path / "model").write_text("old")
    with (
        output.open(),
        pytest.raises(FullboreError, match="its replacement was left in"),
        replacing(output) as new,
    ):
        new.write_text("new")
    assert [path.read_text() for path in (output, *tmp_path.glob("model.new-*/model"))] == ["old", "new"]
