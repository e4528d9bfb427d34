"""The machine selector, with a stand-in for ssh. tests/remote has the real one."""

import os
import sys
from pathlib import Path

import pytest
from driving import click, enter, enter_command, press, until, until_idle, visible_text
from real_jobs import script
from simulated_runs import run_file, trial

from fullbore.core.results.history import list_runs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


@pytest.fixture
def ssh(tmp_path, monkeypatch):
    """Sets what ssh does. It notes each call in the file `called`."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def ssh(source):
        (tmp_path / "ssh").write_text(f'#!/bin/sh\ncd "{tmp_path}"\ntouch called\n{source}\n')
        (tmp_path / "ssh").chmod(0o755)

    return ssh


def type_host(qtbot, window, host):
    box = window.rail.hosts.box
    box.setFocus()
    box.lineEdit().selectAll()
    qtbot.keyClicks(box, host)
    press(window, "Return")


def test_a_job_runs_on_the_chosen_machine_and_joins_the_history(qtbot, new_window, ssh, tmp_path):
    ssh(f'FULLBORE_HOME="{tmp_path}/far" exec "{Path(sys.executable).with_name("fullbore")}" far-end')
    window = new_window()
    type_host(qtbot, window, "big")
    until(qtbot, lambda: "core" in window.rail.hosts.status.text())
    assert not window.rail.form.fields["corpus"].browse_button.isVisible()
    enter_command(window, script("print('hello')"))
    assert window.rail.command_line.toPlainText().startswith("fullbore run command --host big ")
    click(window.rail, "Run")
    until_idle(qtbot, window)
    assert (window.live.origin.source.text(), window.live.trial.log) == ("Another machine", ["hello"])
    assert [(run.host, run.status) for run in list_runs()] == [("big", "finished")]
    assert len(list(tmp_path.glob("far/runs/*.jsonl"))) == 1
    assert window.close()

    (tmp_path / "called").unlink()
    hosts = new_window().rail.hosts
    assert (hosts.host, hosts.status.text(), hosts.is_asking) == ("big", "Connect", False)


def test_the_window_answers_while_a_host_does_not_and_then_says_why(qtbot, window, ssh, tmp_path):
    ssh(
        "while [ ! -e gate ]; do sleep 0.05; done\n"
        "echo 'ssh: connect to host big port 22: No route to host' >&2; exit 255"
    )
    hosts = window.rail.hosts
    try:
        type_host(qtbot, window, "big")
        until(qtbot, (tmp_path / "called").exists)
        enter(window, corpus="far.txt")
        press(window, "Ctrl+Return")
        press(window, "Ctrl+M")
        assert (hosts.status.text(), window.view("machine").heading.text()) == (
            "Connecting…",
            "Reaching big…",
        )
    finally:
        (tmp_path / "gate").touch()
    until(qtbot, lambda: not (window.is_busy or hosts.is_asking))
    assert hosts.error.text() == "Cannot reach big: connect to host big port 22: No route to host."
    assert (hosts.error.isVisible(), hosts.status.text(), list_runs()) == (True, "Try again", [])


def test_a_missing_install_gets_the_command_that_fixes_it(qtbot, window, ssh):
    ssh("exit 127")
    type_host(qtbot, window, "big")
    until(qtbot, window.notices.isVisible)
    assert "Fullbore is not installed on big" in visible_text(window.notices)
    assert "pip install" in visible_text(window.notices)
    type_host(qtbot, window, "This machine")
    assert (window.notices.isVisible(), window.rail.hosts.host) == (False, None)


def test_the_host_in_a_strangers_run_file_is_not_contacted(qtbot, window, ssh, tmp_path):
    ssh("exit 255")
    window.open_run(run_file(tmp_path, trial([]), host="theirs"))
    click(window.run_bar, "Run again")
    assert "on theirs" in visible_text(window.notices)
    click(window.notices, "Edit")
    assert (window.rail.hosts.host, window.rail.hosts.is_asking, window.is_busy) == ("theirs", False, False)
    assert not (tmp_path / "called").exists()
