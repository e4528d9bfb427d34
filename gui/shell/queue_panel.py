"""The strip below the views: jobs that are running, and those that wait for their turn."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QScrollArea, QSizePolicy, QWidget

from ...core.control.orders import Order
from ...core.control.queue import QueuedJob
from ...core.results.history import HistoryEntry
from ..runs.dispatcher import Dispatcher
from ..widgets.controls import ShortLabel, button, label, row

RunAction = Callable[[Path], object]

_MAX_ROWS = 3.5  # half a row shows that there are more


class QueuePanel(QScrollArea):
    def __init__(
        self, queue: Dispatcher, show: RunAction, stop: RunAction, edit: Callable[[Order], bool]
    ) -> None:
        super().__init__()
        self._queue, self._show, self._stop, self._edit = queue, show, stop, edit
        self._shown: object = None
        self._rows = 0
        self.setProperty("role", "card")
        self.setAccessibleName("Queue")
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.hide()

    def show_jobs(self, running: list[HistoryEntry], entries: list[QueuedJob]) -> None:
        state = (running, [(entry, entry.held, entry.is_starting) for entry in entries])
        if state == self._shown:
            return
        self._shown, self._rows = state, 0
        content = QWidget()
        content.setObjectName("rows")
        grid = QGridLayout(content)
        grid.setContentsMargins(12, 2, 4, 2)
        grid.setVerticalSpacing(0)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        for run in running:
            self._add_running(grid, run)
        place = 0
        for entry in entries:
            place += not (entry.held or entry.is_starting)
            self._add_waiting(grid, entry, place)
        if previous := self.takeWidget():
            previous.setParent(self)  # one of its buttons may be in the middle of its click
            previous.deleteLater()
        self.setWidget(content)
        self.setVisible(self._rows > 0)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        content = self.widget()
        height = content.sizeHint().height() * min(1, _MAX_ROWS / self._rows) if content and self._rows else 0
        return QSize(0, round(height) + 2 * self.frameWidth())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _add_running(self, grid: QGridLayout, run: HistoryEntry) -> None:
        path, title = Path(run.run_file), (run.name or run.summary) + (f" on {run.host}" if run.host else "")
        actions = [
            ("Show", "Look at this run.", partial(self._show, path)),
            ("Stop", "End this run.", partial(self._stop, path)),
        ]
        self._add_row(grid, label("Running", role="good"), title, "", actions)

    def _add_waiting(self, grid: QGridLayout, entry: QueuedJob, place: int) -> None:
        start = ("Start", "Let this job take its turn.", partial(self._queue.release, entry))
        edit = ("Edit", "Move this job from the queue to the form.", partial(self._move_to_form, entry))
        remove = ("Remove", "Take this job out of the queue.", partial(self._queue.remove, entry))
        can_edit = not (entry.is_starting or entry.order.resumes)
        actions = [*([start] if entry.held else []), *([edit] if can_edit else []), remove]
        state = "Starting" if entry.is_starting else "Next" if place == 1 else "Waiting"
        mark = label("Held", role="cause") if entry.held else label(state, role="muted")
        self._add_row(grid, mark, entry.order.summary, entry.held, actions)

    def _move_to_form(self, entry: QueuedJob) -> None:
        if self._edit(entry.order):
            self._queue.remove(entry)

    def _add_row(self, grid: QGridLayout, mark: QWidget, title: str, remark: str, actions: list) -> None:
        buttons = [button(text, tip, action, role="quiet") for text, tip, action in actions]
        for each in buttons:
            each.setAccessibleName(f"{each.text()}: {title}")
        grid.addWidget(mark, self._rows, 0)
        grid.addLayout(
            row(ShortLabel(title), ShortLabel(remark, role="muted"), None, spacing=12), self._rows, 1
        )
        grid.addLayout(row(None, *buttons, spacing=0), self._rows, 2)
        self._rows += 1
