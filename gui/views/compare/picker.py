"""Choosing the runs to compare from the history. It is also what the view shows while it has none."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from ....core import units
from ....core.results.history import History, HistoryEntry, run_row
from ...background import Tasks
from ...theme import VERDICT
from ...widgets.controls import button, column, describe, label, row

_MOST_LISTED = 200  # more would slow the window down, and the search finds the rest
_ADVICE = (
    "Tick two or more runs or sweeps to see them on shared axes, with the ratios of their time, CPU and "
    "memory. Run files can be dropped here too."
)
_NO_RUNS = "There are no runs yet. Run a job, change a setting such as its workers, and run it again."


class _List(QTreeWidget):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentItem():
            self.itemClicked.emit(self.currentItem(), 0)
        else:
            super().keyPressEvent(event)


class RunPicker(QWidget):
    chosen = Signal(list)  # run files: those from before keep their order, and new ones follow, oldest first
    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._history, self._entries = History(), list[HistoryEntry]()
        self._tasks = Tasks(self)
        self._before: list[Path] = []
        self._ticked: set[Path] = set()
        self.advice = label(_ADVICE, role="muted", wrap=True)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        describe(self.search, "Search the runs", "Show only the runs that have these words.")
        self.list = _List()
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setObjectName("runPicker")
        self.list.setHeaderLabels(["Run", "Workers", "Status", "Time", "Id"])
        self.list.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        describe(self.list, "Runs to compare", "Click a run, or press Enter on it, to tick it.")
        self.count = label(role="muted")
        self.confirm = button("Compare", "Compare the ticked runs.", self._confirm, role="primary")
        self.cancel = button("Cancel", "Go back to the comparison as it was.", self.dismissed.emit)
        browse = button("Add a file…", "Add run files from outside the history.", self._browse)
        actions = row(browse, None, self.count, self.cancel, self.confirm)
        column(
            label("Which way is faster?", scale=VERDICT),
            self.advice,
            self.search,
            self.list,
            actions,
            on=self,
        )
        self.search.textChanged.connect(self._fill)
        self.list.itemClicked.connect(self._toggle)

    def begin_with(self, run_files: Sequence[Path]) -> None:
        self._before, self._ticked = list(run_files), set(run_files)
        self.cancel.setVisible(len(run_files) > 1)
        self._fill()

    def shut_down(self) -> None:
        self._tasks.finish()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._tasks.is_busy:
            self._tasks.run(self._history.entries, self._take, lambda error: self.advice.setText(str(error)))

    def _take(self, entries: list[HistoryEntry]) -> None:
        self.advice.setText(_ADVICE if entries else _NO_RUNS)
        if entries != self._entries:
            self._entries = entries
            self._fill()

    def _fill(self) -> None:
        words, listed = self.search.text().lower().split(), {entry.run_file for entry in self._entries}
        rows = [(str(path), [path.name, "", "", "", ""]) for path in self._before if str(path) not in listed]
        for entry in self._entries:
            about = f"{entry.name or ''} {entry.summary} {entry.id} {entry.status} {entry.host or ''}".lower()
            if len(rows) < _MOST_LISTED and all(word in about for word in words):
                run_id, name, job, status, time, *_ = run_row(entry)
                workers = "" if entry.workers is None else str(entry.workers)
                rows.append(
                    (entry.run_file, [f"{name}  ·  {job}" if name else job, workers, status, time, run_id])
                )
        self.list.clear()
        items = [QTreeWidgetItem(cells) for _, cells in rows]
        for item, (path, _) in zip(items, rows, strict=True):
            item.setData(0, Qt.ItemDataRole.UserRole, path)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            self._mark(item)
        self.list.addTopLevelItems(items)
        self._count()

    def _toggle(self, item: QTreeWidgetItem) -> None:
        """A click anywhere in a row counts, so the tick follows our own record and not the box."""
        self._ticked ^= {Path(item.data(0, Qt.ItemDataRole.UserRole))}
        self._mark(item)
        self._count()

    def _mark(self, item: QTreeWidgetItem) -> None:
        is_ticked = Path(item.data(0, Qt.ItemDataRole.UserRole)) in self._ticked
        item.setCheckState(0, Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)

    def _count(self) -> None:
        self.count.setText(f"{units.plural(len(self._ticked), 'run')} ticked")
        self.confirm.setEnabled(len(self._ticked) > 1)

    def _confirm(self, more: Sequence[str] = ()) -> None:
        known = dict.fromkeys([*self._before, *(Path(entry.run_file) for entry in reversed(self._entries))])
        self.chosen.emit([*(path for path in known if path in self._ticked), *map(Path, more)])

    def _browse(self) -> None:
        dialog = QFileDialog(self, "Add run files", filter="Run files (*.jsonl);;All files (*)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.filesSelected.connect(self._confirm)
        dialog.show()
