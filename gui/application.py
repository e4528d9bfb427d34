"""Opening the window."""

import os
import signal
import sys
from pathlib import Path

from ..core.errors import FullboreError, options_spelled
from ..core.runs.file import RunReader

_TITLE_BAR_PX = 40


def open_window(run_files: list[Path]) -> int:
    """Show the window until it is closed, on one run or comparing several. Returns the exit status."""
    for run_file in run_files:
        RunReader(run_file)  # what is no run file is refused in the terminal
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform == "linux" and not has_display:
        raise FullboreError(
            "There is no display to open the window on: see `fullbore --help` for the terminal."
        )
    try:
        from PySide6.QtCore import QEvent
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise FullboreError(
            f"Qt cannot be loaded ({error}): the README names the libraries it needs."
        ) from error
    from ..core.jobs.mentions import as_label
    from .shell.main_window import MainWindow
    from .shell.preloading import Preloader

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would not run inside Qt's event loop
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Fullbore")
    application.setDesktopFileName("fullbore")
    application.setStyle("Fusion")
    window = MainWindow()
    window.open_runs(run_files)
    room = window.screen().availableSize()
    if window.is_new and (window.width() > room.width() or window.height() + _TITLE_BAR_PX > room.height()):
        window.showMaximized()
    else:
        window.show()
    Preloader(window, lambda: window.live)
    with options_spelled(as_label):
        status = application.exec()
    # Left to Python's exit, the plots' parts would be destroyed one by one in any order, which can crash.
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return status
