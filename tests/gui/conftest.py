import threading

import psutil
import pytest
from PySide6.QtCore import QTimer

from fullbore.core.control import RunHandle
from fullbore.gui.main_window import MainWindow


@pytest.fixture
def window(qtbot):
    """The real window. A test fails if it leaves a process, a thread or a running timer behind."""
    threads, children = set(threading.enumerate()), set(psutil.Process().children(recursive=True))
    window = MainWindow("light")
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()

    yield window
    was_busy = window.follower.is_busy
    window.follower.stop()
    window.follower.close()
    if was_busy and window.follower.recording:
        RunHandle(window.follower.recording.path).wait()
    window.follower.recording = None
    window.close()
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= threads, timeout=20_000)
    qtbot.waitUntil(lambda: set(psutil.Process().children(recursive=True)) <= children, timeout=20_000)
    assert not [timer for timer in window.findChildren(QTimer) if timer.isActive()]
    assert not was_busy
    window.deleteLater()
