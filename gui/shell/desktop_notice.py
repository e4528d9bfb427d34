"""Telling a user who is working in another window that a long run has ended."""

import html
import shutil

from PySide6.QtCore import QProcess, QTimer
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from ...core import units
from ...core.results.history import HistoryEntry
from ...core.results.wording import printable
from ..theme import RESOURCES

LONG_RUN_S = 30

_SHOWN_MS = 10_000


def announce_end(window: QWidget, run: HistoryEntry) -> None:
    """A run that was stopped is no news. One that was interrupted has no known length, and is."""
    is_short = run.wall_s is not None and run.wall_s < LONG_RUN_S
    if is_short or run.status == "cancelled" or window.isActiveWindow():
        return
    title = f"{'Sweep' if run.is_sweep else 'Run'} {run.status}"
    title += f" after {units.duration(run.wall_s)}" if run.wall_s else ""
    text = printable(run.name or run.summary)
    QApplication.alert(window)
    if program := shutil.which("notify-send"):  # it also works on desktops that have no tray
        options = ["--app-name=Fullbore", f"--icon={RESOURCES / 'icon.svg'}"]
        body = html.escape(text, quote=False).replace("\\", "\\\\")  # it is read as markup, with escapes
        QProcess.startDetached(program, [*options, "--", title, body])
    elif QSystemTrayIcon.isSystemTrayAvailable():
        icon = QSystemTrayIcon(window.windowIcon(), window)
        icon.show()
        icon.showMessage(title, text, msecs=_SHOWN_MS)
        QTimer.singleShot(_SHOWN_MS, icon, icon.deleteLater)
