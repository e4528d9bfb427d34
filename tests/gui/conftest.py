import threading

import psutil
import pytest
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from fullbore.core.control import RunHandle
from fullbore.core.results.history import list_runs
from fullbore.gui.shell.dialogs import ask_about_jobs
from fullbore.gui.shell.main_window import MainWindow
from fullbore.gui.theme import dress, load_theme


@pytest.fixture(autouse=True)
def no_leaks(qtbot):
    """A test fails if it leaves a process or a thread behind."""
    threads, children = set(threading.enumerate()), set(psutil.Process().children(recursive=True))
    yield
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= threads, timeout=30_000)
    qtbot.waitUntil(lambda: set(psutil.Process().children(recursive=True)) <= children, timeout=30_000)
    # Left to the garbage collector, they could be destroyed on another test's thread.
    for widget in QApplication.topLevelWidgets():
        widget.deleteLater()
    for _ in range(2):  # the plots' menus go after their view
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def ask_with_a_deadline(*question):
    """A question that the test does not expect is cancelled. The test's own timeout cannot end a dialog."""
    deadline = QTimer(singleShot=True, timeout=lambda: QApplication.activeModalWidget().reject())
    deadline.start(20_000)
    try:
        return ask_about_jobs(*question)
    finally:
        deadline.stop()


@pytest.fixture
def new_window(qtbot, no_leaks, home, monkeypatch):
    """Opens real windows. A test fails if it leaves a job going, or a timer in a closed window."""
    monkeypatch.setattr("fullbore.core.control.machines.configured_hosts", list)  # never the user's own
    monkeypatch.setattr("fullbore.gui.shell.main_window.ask_about_jobs", ask_with_a_deadline)
    windows = []

    def new_window(theme_name="light"):
        windows.append(window := MainWindow(theme_name))
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield new_window
    for window in windows:
        if window.isVisible():
            window.shut_down()
            window.hide()
    left_going = [run for run in list_runs() if run.status == "running"]
    for run in left_going:
        RunHandle(run.run_file).stop()
    QApplication.processEvents()
    timers = [
        timer.parent() for window in windows for timer in window.findChildren(QTimer) if timer.isActive()
    ]
    for window in windows:
        if window.theme != load_theme("light"):
            dress(window, load_theme("light"))  # the palette and the font are the application's
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert (left_going, timers) == ([], [])


@pytest.fixture
def window(new_window):
    return new_window()
