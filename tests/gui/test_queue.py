"""Jobs take turns, and outlive the window however it ends."""

import os
import subprocess
import sys
from pathlib import Path

from driving import click, close, enter_command, gated, press, until, until_idle, visible_text
from real_jobs import eventually, is_gone, script
from simulated_runs import run_file, trial

from fullbore.core import read_run, start
from fullbore.core.control import RunHandle
from fullbore.core.results.history import list_runs
from fullbore.core.runs.recording import Recording
from fullbore.core.storage import locks

# Starts the job in the remembered form by its key, as a user would.
PRESSING_RUN = """
from PySide6.QtCore import QTimer
from fullbore.core.cli.main import main
from fullbore.gui.shell.main_window import MainWindow
MainWindow.showEvent = lambda window, _: QTimer.singleShot(0, window.commands["run"].trigger)
main([])
"""


def run_until_started(qtbot, window, spec):
    enter_command(window, spec)
    click(window.rail, "Run")
    until(qtbot, lambda: window.live.trial and window.watcher.running)
    return window.follower.recording.path


def appending(path, word):
    return script("import sys; print(sys.argv[2], file=open(sys.argv[1], 'a'))", str(path), word)


def test_jobs_wait_their_turn_and_can_be_removed_or_edited(qtbot, window, tmp_path):
    gate, done = tmp_path / "gate", tmp_path / "done"
    run_until_started(qtbot, window, gated(gate))
    for word in ("removed", "edited", "second", "third"):
        enter_command(window, appending(done, word))
        click(window.rail, "Queue")
    click(window.queue_panel, "Remove")
    click(window.queue_panel, "Edit")
    assert window.rail.command_line.toPlainText().endswith(" edited")
    assert (len(window.queue.waiting), len(list_runs()), done.exists()) == (2, 1, False)

    gate.touch()
    until_idle(qtbot, window)
    assert done.read_text().split() == ["second", "third"]
    assert (window.queue_panel.isVisible(), window.rail.run_button.text()) == (False, "Run")


def test_a_wrong_job_is_refused_before_its_turn_comes(qtbot, window, tmp_path):
    run_until_started(qtbot, window, gated(tmp_path / "gate"))
    field = window.rail.form.fields["command"]
    field.editor.setText("no-such-program")
    click(window.rail, "Queue")
    until(qtbot, window.rail.error.isVisible)
    assert ("no-such-program" in window.rail.error.text(), window.queue.entries) == (True, [])
    press(window, "Ctrl+.")
    until_idle(qtbot, window)


def test_a_run_from_a_terminal_appears_and_the_windows_jobs_wait_for_it(qtbot, window, tmp_path):
    until(qtbot, lambda: window.watcher.has_looked)
    command = [Path(sys.executable).with_name("fullbore"), "run", "command", "--"]
    with subprocess.Popen([*command, *gated(tmp_path / "gate").command], stdout=subprocess.DEVNULL):
        try:
            until(qtbot, lambda: window.views.run_view and window.live.trial)
            assert window.rail.run_button.text() == "Queue"
        finally:
            (tmp_path / "gate").touch()
    until_idle(qtbot, window)
    assert window.live.verdict.text().startswith("Finished")


def test_closing_asks_and_the_next_window_picks_up_the_run_and_the_queue(qtbot, new_window, tmp_path):
    first, done = new_window(), tmp_path / "done"
    path = run_until_started(qtbot, first, gated(tmp_path / "never"))
    enter_command(first, appending(done, "queued"))
    click(first.rail, "Queue")
    has_closed, question = close(first, "Cancel")
    assert (has_closed, "still running" in question, "1 job in the queue" in question) == (False, True, True)
    assert close(first, "Leave it running")[0]
    assert read_run(path).status == "running"

    second = new_window()
    until(qtbot, lambda: second.views.run_view and second.live.trial)
    assert second.live.recording.path == path
    assert close(second, "Stop it")[0]
    assert RunHandle(path).wait().status == "cancelled"

    third = new_window()
    until(qtbot, lambda: third.watcher.has_looked)
    assert ("Held" in visible_text(third.queue_panel), third.is_busy) == (True, False)
    click(third.queue_panel, "Start")
    until_idle(qtbot, third)
    assert done.read_text() == "queued\n"


def test_closing_asks_nothing_of_a_run_that_has_ended_while_its_supervisor_leaves(qtbot, window, tmp_path):
    path = run_file(tmp_path, trial([]))
    with locks.acquire(path):
        window.open_run(path)
        until(qtbot, lambda: not window.is_busy)
        assert window.close()


def test_a_run_outlives_a_killed_window_and_the_next_one_picks_it_up(qtbot, new_window, tmp_path):
    typing = new_window()
    enter_command(typing, gated(tmp_path / "gate"))
    assert typing.close()
    with subprocess.Popen([sys.executable, "-c", PRESSING_RUN], start_new_session=True) as crashing:
        try:
            recording = Recording(Path(eventually(list_runs)[0].run_file))
            eventually(lambda: recording.refresh() and recording.trials)
        finally:
            os.killpg(crashing.pid, 9)
    recording.refresh()
    samples = len(recording.trials[0].samples)

    window = new_window()
    until(qtbot, lambda: window.views.run_view and len(window.live.trial.samples) > samples + 1)
    assert not is_gone(window.live.trial.started.pid)
    (tmp_path / "gate").touch()
    until_idle(qtbot, window)
    assert window.live.verdict.text().startswith("Finished")
    assert [run.run_file for run in list_runs()] == [str(recording.path)]


def test_a_new_run_leaves_alone_an_old_one_that_the_user_is_reading(qtbot, window, tmp_path):
    old = start(script("pass"))
    old.wait()
    until(qtbot, lambda: window.watcher.entries)
    window.open_run(old.run_file)
    new = start(gated(tmp_path / "never"))
    until(qtbot, window.queue_panel.isVisible)
    assert window.live.recording.path == old.run_file
    click(window.queue_panel, "Stop")
    assert new.wait().status == "cancelled"
