"""The first screen's view of the machine, Help, the key that runs a job again, and the desktop's notice."""

import re
import subprocess
import sys

import msgspec
import psutil
import pytest
from driving import click, enter_command, press, until, until_idle, visible_text
from PySide6.QtWidgets import QMessageBox
from real_jobs import eventually, script

from fullbore.core.control.processes import LoadMeter, MachineLoad, RunningProcess
from fullbore.core.results.history import list_runs
from fullbore.gui.shell import desktop_notice
from fullbore.gui.views.help import MANUAL

POOL = """
import multiprocessing, os, sys

def spin(gate):
    while not os.path.exists(gate):
        pass

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[2]).Pool(2) as pool:
        pool.map(spin, [sys.argv[1]] * 2, 1)
"""


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_a_busy_pool_is_listed_once_under_its_scripts_name(tmp_path, method):
    (path := tmp_path / "my pool.py").write_text(POOL)
    with subprocess.Popen([sys.executable, "-u", path, tmp_path / "gate", method]) as pool:
        try:
            eventually(lambda: len(psutil.Process(pool.pid).children()) >= 2)
            family = {pool.pid, *(child.pid for child in psutil.Process(pool.pid).children())}
            listed = eventually(lambda: [each for each in LoadMeter().read().programs if each.pid in family])
        finally:
            (tmp_path / "gate").touch()
    assert [(each.pid, each.name) for each in listed] == [(pool.pid, "my pool.py")]


def test_the_first_screen_reads_the_machine_only_while_in_sight_and_diagnoses_a_program(qtbot, window):
    card = window.welcome.machine
    until(qtbot, lambda: re.fullmatch(r"[\d.]+ of \d+ cores? busy", card.heading.text()))
    card.shut_down()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as program:
        try:
            listed = RunningProcess(program.pid, "<b>job.py", "python job.py", 1.04, 10**6)
            card.show_load(MachineLoad([1.0] * 3 + [0.0] * 21, 2 * 10**9, 8 * 10**9, [listed]))
            for words in ("3.0 of 24 cores busy", "2.00 GB of 8.00 GB", "<b>job.py", "1.0 cores"):
                assert words in visible_text(card)
            click(card, "Diagnose")
            until(qtbot, lambda: window.views.run_view and window.live.trial)
            assert window.live.trial.started.pid == program.pid
            assert not card._timer.isActive()
        finally:
            program.communicate(b"\n")
    until_idle(qtbot, window)


def test_one_key_runs_the_job_again_and_a_long_runs_end_is_told_to_the_desktop(
    qtbot, window, tmp_path, monkeypatch
):
    told = []
    monkeypatch.setattr(
        desktop_notice.shutil,
        "which",
        lambda name, which=desktop_notice.shutil.which, **options: (
            name if name == "notify-send" else which(name, **options)
        ),
    )
    monkeypatch.setattr(desktop_notice.QProcess, "startDetached", lambda _, words: told.append(words[-2:]))
    press(window, "F5")
    assert "no run to repeat" in visible_text(window.notices)
    enter_command(
        window, script("import sys; print('x', file=open(sys.argv[1], 'a'))", str(tmp_path / "done"))
    )
    for keys in ("Ctrl+Return", "F5"):
        press(window, keys)
        until_idle(qtbot, window)
    assert (tmp_path / "done").read_text() == "x\nx\n"

    run = msgspec.structs.replace(list_runs()[0], name="<b>A & B", wall_s=75.0)
    window.watcher.ended.emit(run)  # the user is looking
    monkeypatch.setattr(window, "isActiveWindow", lambda: False)
    for changes in ({"wall_s": 2.0}, {"status": "cancelled"}, {"status": "failed"}):
        window.watcher.ended.emit(msgspec.structs.replace(run, **changes))
    [(title, text)] = told
    assert (title.startswith("Run failed after 1"), text) == (True, "&lt;b&gt;A &amp; B")


def test_help_has_every_page_and_every_key_and_follows_its_links(window):
    press(window, "Ctrl+/")
    view = window.view("help")
    assert (view.isVisible(), view.text.textCursor().block().text()) == (True, "Keys")
    assert view.pages.count() == len(list(MANUAL.glob("*.md")))
    keys = view.text.toPlainText().partition("\nKeys\n")[2]
    spelled = {
        "Ctrl+Return": "Ctrl+Enter",
        "Ctrl+Shift+Return": "Ctrl+Shift+Enter",
        "Ctrl++": "Ctrl+plus",
        "Ctrl+-": "Ctrl+minus",
    }
    firsts = [action.shortcut().toString() for action in window.commands.values()]
    assert [key for key in firsts if spelled.get(key, key) not in keys] == []

    view.text.anchorClicked.emit("demos.md#presenting")
    assert view.pages.currentItem().text().startswith("Demos")
    assert view.text.textCursor().block().text() == "Presenting"
    window.commands["about"].trigger()
    about = window.findChild(QMessageBox)
    assert re.match(r"Fullbore \d", about.text())
    about.close()
