import os
import signal
import sys
import threading
from pathlib import Path

import pytest
from real_jobs import eventually, is_gone
from small_demos import counting_step, demo_of, endless_step, python_step

from fullbore.core.cli.main import main
from fullbore.core.demos import catalogue, runner
from fullbore.core.demos.pacing import Timing
from fullbore.core.results.history import list_runs
from fullbore.core.runs.recording import Recording


@pytest.fixture
def offer(monkeypatch):
    return lambda *steps: monkeypatch.setattr(catalogue, "all_demos", lambda: (demo_of(*steps),))


def test_no_name_lists_the_six_demos_and_a_wrong_one_is_refused(capsys):
    assert main(["demo"]) == 0
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line[:1].islower()]
    assert names == ["doc2vec", "load", "kernel", "records", "chunks", "tune"]
    assert main(["demo", "prang", "--prepare"]) == 2
    assert "choose from doc2vec, load" in capsys.readouterr().err


def test_a_failed_step_is_told_and_the_rest_goes_on(offer, capsys):
    offer(python_step("slow", "raise SystemExit(3)"), counting_step("fast", 1000))
    assert main(["demo", "beans"]) == 1
    assert capsys.readouterr().out.count("\nThere is no ratio, as slow failed, but fast") == 1


def test_a_step_that_overruns_is_stopped_and_its_rate_still_counts(offer, capsys, monkeypatch):
    monkeypatch.setattr(runner, "Timing", lambda: Timing(total_s=0, shortest_s=1.2))
    offer(endless_step("slow"), counting_step("fast", 100_000))
    assert main(["demo", "beans"]) == 0
    lines = capsys.readouterr().out.splitlines()
    sentence, caveat, _, *code = lines[-5:]
    assert code == ["  - count(100)", "  + count(100000)"]
    slow_bar, fast_bar = (line.count("█") for line in lines if "█" in line)
    assert (slow_bar, fast_bar) == (1, 40)
    assert "times as fast as slow" in sentence
    assert caveat.endswith("with slow stopped early.")


def test_a_failed_preparation_is_told_and_stays_in_the_history(offer, capsys):
    offer(python_step("slow", "raise SystemExit(3)", first_size=1))
    assert main(["demo", "--prepare"]) == 1
    assert "Rehearsing slow failed" in capsys.readouterr().err
    assert [entry.name for entry in list_runs()] == ["Demo beans: rehearsing slow"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_whole_demo_and_its_job(offer):
    offer(endless_step("slow"), endless_step("fast"))
    pids = []

    def interrupt():
        recording = Recording(Path(eventually(list_runs)[0].run_file))
        eventually(lambda: (recording.refresh(), recording.trials)[1])
        pids.append(recording.trials[0].started.pid)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    assert main(["demo", "beans"]) == 130
    assert [entry.status for entry in list_runs()] == ["cancelled"]
    assert is_gone(pids[0])
