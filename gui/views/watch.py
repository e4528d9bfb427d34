"""Choosing a running process to watch."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QTreeWidget, QTreeWidgetItem

from ...core import units
from ...core.control.processes import RunningProcess, running_processes
from ...core.errors import FullboreError
from ..background import Tasks
from ..theme import VERDICT, Theme
from ..widgets.controls import button, column, describe, label, row, show_text
from .view import View, Window

_ID, _CORES, _MEMORY, _NAME, _COMMAND = range(5)
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class WatchView(View):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._tasks = Tasks(self)
        self.search = QLineEdit(placeholderText="Search by command or id, such as ipykernel")
        describe(self.search, "Search", "Show only the processes whose command or id has this text.")
        self.duration = QLineEdit(placeholderText="Seconds, or until Stop")
        describe(self.duration, "Duration", "Stop watching after this many seconds.")
        self.stacks = QCheckBox("Stacks")
        self.stacks.setChecked(True)
        describe(self.stacks, "Stacks", "Record where in its code a Python program is (--stacks).")
        self.table = QTreeWidget()
        self.table.setHeaderLabels(["Id", "Cores busy", "Memory", "Program", "Command"])
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        describe(self.table, "Processes", "Your running processes, the busiest first.")
        self.watch_button = button(
            "Watch", "Monitor and diagnose the chosen process.", self._choose, role="primary"
        )
        self.error = label(role="error", wrap=True)
        refresh = button("Refresh", "List the processes again.", self.refresh)
        controls = row(self.search, refresh, self.duration, self.stacks, self.watch_button)
        controls.setStretchFactor(self.search, 3)
        controls.setStretchFactor(self.duration, 1)
        column(
            label("Watch a process that is already running.", role="verdict", scale=VERDICT, wrap=True),
            label(
                "Choose one on this machine. Its children are watched too, and Stop leaves it running.",
                role="muted",
                wrap=True,
            ),
            controls,
            self.table,
            self.error,
            on=self,
        )
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose)
        self.table.itemActivated.connect(self._choose)
        self.duration.returnPressed.connect(self._choose)
        self.first_control = self.search

    def attach(self, window: Window) -> None:
        self._window = window

    def refresh(self) -> None:
        self.error.hide()
        self._tasks.forget()
        self._tasks.run(running_processes, self._fill, self.refuse)

    def refuse(self, error: FullboreError) -> None:
        show_text(self.error, str(error))

    def shut_down(self) -> None:
        self._tasks.forget()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _fill(self, processes: list[RunningProcess]) -> None:
        self.table.clear()
        for process in processes:
            cells = [
                str(process.pid),
                f"{process.busy_cores:.1f}",
                units.size(process.resident_bytes),
                process.name,
                process.command,
            ]
            item = QTreeWidgetItem(self.table, cells)
            for number in (_ID, _CORES, _MEMORY):
                item.setTextAlignment(number, _RIGHT)
        for number in (_ID, _CORES, _MEMORY):
            self.table.headerItem().setTextAlignment(number, _RIGHT)
        for number in range(_COMMAND):
            self.table.resizeColumnToContents(number)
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
        text = self.duration.text().strip()
        try:
            duration_s = float(text) if text else None
        except ValueError:
            self.refuse(FullboreError(f"The duration must be a number of seconds, not {text!r:.40}."))
            return
        if (item := self.table.currentItem()) and not item.isHidden():
            self._window.watch(int(item.text(_ID)), duration_s, self.refuse, stacks=self.stacks.isChecked())
