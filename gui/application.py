"""Opening the window."""

import os
import signal
import sys
from pathlib import Path

from ..core.errors import FullboreError


def open_window(run_files: list[Path]) -> int:
    """Show the window, or one for each run, until all are closed. Returns the exit status."""
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform == "linux" and not has_display:
        raise FullboreError(
            "There is no display to open the window on: see `fullbore --help` for the terminal."
        )
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise FullboreError(
            f"Qt cannot be loaded ({error}): the README names the libraries it needs."
        ) from error
    from .main_window import MainWindow

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would not run inside Qt's event loop
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Fullbore")
    application.setStyle("Fusion")
    windows = [MainWindow() for _ in run_files or [None]]
    for window, run_file in zip(windows, run_files, strict=False):
        window.open_run(run_file)
    for window in windows:
        window.show()
    return application.exec()
