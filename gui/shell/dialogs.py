"""About, and the one modal dialog, which asks what becomes of the jobs when the window closes."""

import platform
from importlib import metadata
from typing import Literal

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QMessageBox, QWidget

from ...core import units

_MAX_NAMED = 4


def ask_about_jobs(window: QWidget, going: list[str], waiting: int) -> Literal["cancel", "leave", "stop"]:
    """`going` describes each job that is running, and `waiting` counts those in the queue."""
    it, jobs = ("it", "A job is") if len(going) == 1 else ("them", f"{len(going)} jobs are")
    lines = ["The queue is not empty."]
    if going:
        picked_up = f"If you leave {it} running, the next start picks {it} up."
        lines = [f"{jobs} still running.", "\n".join(going[:_MAX_NAMED]), picked_up]
    if waiting:
        queued = f"{units.plural(waiting, 'job')} in the queue will not start while the window is closed."
        lines.append(f"{queued} The queue is kept for the next start.")
    box = QMessageBox(window, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("Close Fullbore")
    box.setText("\n\n".join(lines))
    box.addButton("Cancel", box.ButtonRole.RejectRole)
    leave = box.addButton(f"Leave {it} running" if going else "Close", box.ButtonRole.AcceptRole)
    stop = box.addButton(f"Stop {it}", box.ButtonRole.DestructiveRole) if going else box
    leave.setProperty("role", "primary")
    box.setDefaultButton(leave)
    box.exec()
    box.deleteLater()
    return "leave" if box.clickedButton() is leave else "stop" if box.clickedButton() is stop else "cancel"


def show_about(window: QWidget) -> None:
    versions = {"Python": platform.python_version(), "Qt": qVersion()}
    versions |= {name: metadata.version(name) for name in ("gensim", "numba", "numpy", "pyarrow")}
    about = metadata.metadata("fullbore")
    box = QMessageBox(window, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("About Fullbore")
    box.setIconPixmap(window.windowIcon().pixmap(4 * window.fontMetrics().height()))
    box.setText(f"Fullbore {about['Version']}\n\n{about['Summary']}")
    box.setInformativeText(", ".join(map(" ".join, versions.items())) + f"\n{platform.platform()}")
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setModal(False)
    box.show()
