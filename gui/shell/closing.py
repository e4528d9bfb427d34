"""The one modal dialog: what becomes of the jobs when the window closes."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from ...core import units
from ..widgets.controls import button, column, label, row

Answer = Literal["cancel", "leave", "stop"]

_ANSWERS: tuple[Answer, ...] = ("cancel", "leave", "stop")
_MAX_NAMED = 4


def ask_about_jobs(window: QWidget, going: list[str], waiting: int) -> Answer:
    """`going` describes each job that is running, and `waiting` counts those in the queue."""
    dialog = QDialog(window)
    dialog.setWindowTitle("Close Fullbore")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    it = "it" if len(going) == 1 else "them"
    queued = f"{units.plural(waiting, 'job')} in the queue will not start while the window is closed."
    words = [label(job, wrap=True) for job in going[:_MAX_NAMED]]
    if going:
        heading = "A job is still running." if len(going) == 1 else f"{len(going)} jobs are still running."
        words.append(
            label(f"If you leave {it} running, the next start picks {it} up.", role="muted", wrap=True)
        )
    else:
        heading = "The queue is not empty."
    if waiting:
        words.append(label(f"{queued} The queue is kept for the next start.", role="muted", wrap=True))
    cancel = button("Cancel", "Keep the window open.", dialog.reject)
    leave = button(
        f"Leave {it} running" if going else "Close", "Close the window.", dialog.accept, role="primary"
    )
    stop = button(f"Stop {it}", "End the work, and close.", lambda: dialog.done(_ANSWERS.index("stop")))
    buttons = row(stop, None, cancel, leave)
    buttons.setContentsMargins(0, 10, 0, 0)
    column(label(heading, scale=1.25), *words, buttons, on=dialog, margin=20)
    stop.setVisible(bool(going))
    dialog.setMinimumWidth(dialog.fontMetrics().averageCharWidth() * 68)
    leave.setFocus()
    return _ANSWERS[dialog.exec()]
