"""Choosing a running process to watch."""

from concurrent.futures import Future

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from ..core import units
from ..core.monitor.process_list import RunningProcess, running_processes
from .background import in_background
from .controls import button, column, describe, label, row

_ID, _CORES, _MEMORY, _COMMAND = range(4)


class ProcessPicker(QWidget):
    chosen = Signal(int)
    _listed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._listing: Future[list[RunningProcess]] | None = None
        self.search = QLineEdit(placeholderText="Search by command or id, such as ipykernel")
        describe(self.search, "Search", "Show only the processes whose command or id has this text.")
        self.table = QTreeWidget()
        self.table.setHeaderLabels(["Id", "Cores busy", "Memory", "Command"])
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        describe(self.table, "Processes", "Your running processes, the busiest first.")
        self.watch_button = button(
            "Watch", "Monitor and diagnose the chosen process.", self._choose, role="primary"
        )
        self.error = label(role="error", wrap=True)
        column(
            label("Watch a process that is already running.", scale=1.5),
            label(
                "Its children are watched too. Stop ends the watch, and leaves the process alone.",
                role="muted",
            ),
            row(self.search, button("Refresh", "List the processes again.", self.refresh), self.watch_button),
            self.table,
            self.error,
            on=self,
        )
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose)
        self.table.itemActivated.connect(self._choose)
        self._listed.connect(self._fill)

    def refresh(self) -> None:
        self.error.clear()
        self._listing = in_background(running_processes, self._listed.emit)

    def settle(self) -> None:
        """Wait for a listing that is under way, which must not outlive this widget."""
        if self._listing:
            self._listing.exception()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self.search.setFocus()

    def _fill(self, listing: Future[list[RunningProcess]]) -> None:
        self.table.clear()
        for process in listing.result():
            cells = [
                str(process.pid),
                f"{process.busy_cores:.1f}",
                units.size(process.resident_bytes),
                process.command,
            ]
            item = QTreeWidgetItem(self.table, cells)
            for number in (_ID, _CORES, _MEMORY):
                item.setTextAlignment(number, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._filter()

    def _filter(self) -> None:
        wanted = self.search.text().strip().lower()
        items = self.table.findItems("", Qt.MatchFlag.MatchContains)
        for item in items:
            item.setHidden(wanted not in f"{item.text(_ID)} {item.text(_COMMAND).lower()}")
        shown = [item for item in items if not item.isHidden()]
        self.watch_button.setEnabled(bool(shown))
        if shown:
            self.table.setCurrentItem(next((item for item in shown if item.text(_ID) == wanted), shown[0]))

    def _choose(self) -> None:
        if (item := self.table.currentItem()) and not item.isHidden():
            self.chosen.emit(int(item.text(_ID)))
