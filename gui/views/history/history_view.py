"""The History view: every run, to search, sort, name, replay, compare, repeat or delete."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from ....core import units
from ....core.errors import FullboreError
from ....core.jobs.mentions import as_label
from ....core.results.analysis import add_figures
from ....core.results.history import HistoryEntry, delete_runs
from ....core.results.run_names import set_run_name
from ....core.results.worker import Worker
from ...background import Tasks
from ...theme import VERDICT, Theme
from ...widgets.cards import Invitation
from ...widgets.controls import ChoiceBox, ShortLabel, button, column, describe, label, row
from ...widgets.notices import Choice, Notices
from ..view import View, Window
from .rows import COLUMNS, STARTED, arranged
from .table import RunTable

_MAX_COMPARED = 12
_BATCH_S = 1.0
_ORDERS = (
    ("Newest first", "Started", True),
    ("Oldest first", "Started", False),
    ("By name", "Run", False),
    ("By status", "Status", False),
    ("Most workers", "Workers", True),
    ("Shortest first", "Time", False),
    ("Longest first", "Time", True),
    ("By machine", "Machine", False),
)


class HistoryView(View):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._tasks = Tasks(self, in_order=True)
        self._worker, self._figuring = Worker(as_label), Tasks(self)
        self.heading = label(role="verdict", scale=VERDICT, wrap=True)
        self.search = QLineEdit(placeholderText="Search by name, job, status, cause, date or machine")
        self.search.setAcceptDrops(False)
        describe(self.search, "Search", "Show only the runs that have all of these words (Ctrl+F).")
        self.order = ChoiceBox()
        self.order.addItems([name for name, _, _ in _ORDERS])
        self.order.setMinimumContentsLength(11)
        self.order.setPlaceholderText("Sorted")
        describe(self.order, "Order", "How the runs are sorted.")
        self.table = RunTable(theme)
        self.notices = Notices()
        self._hint = ShortLabel(role="muted")
        about = "Runs that you start here or in a terminal will be listed, with their speed and their cause."
        self._empty = Invitation("No runs yet.", about, ["oo.........."] * 4)
        self._add_buttons()
        actions = row(self.open_button, self.replay_button, self.compare_button, self.again_button, spacing=6)
        actions.addWidget(self._hint, 1)
        actions.addLayout(row(self.rename_button, self.delete_button, spacing=6))
        self._listing = QWidget()
        column(
            self.heading, row(self.search, self.order), self.table, self.notices, actions, on=self._listing
        )
        column(self._empty, self._listing, on=self)
        self.first_control = self.table

    def attach(self, window: Window) -> None:
        self._window, self._watcher = window, window.watcher
        self._connect()

    def set_theme(self, theme: Theme) -> None:
        self.table.runs.theme = theme

    def shut_down(self) -> None:
        self._tasks.finish()
        self._figuring.forget()
        self._worker.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._arrange()
        self._add_figures()
        self._watcher.refresh()

    def _add_buttons(self) -> None:
        self.open_button = button("Open", "Look at this run (Enter).", self._open, role="primary")
        self.replay_button = button(
            "Replay", "Play this run from its start.", lambda: self._window.replay_run(self._paths()[0])
        )
        self.compare_button = button(
            "Compare", f"Set 2 to {_MAX_COMPARED} chosen runs side by side.", self._compare
        )
        self.again_button = button(
            "Run again", "Run this job once more.", lambda: self._window.run_again(self._paths()[0])
        )
        self.rename_button = button("Rename", "Give this run a name (F2).", self.table.rename)
        self.delete_button = button(
            "Delete", "Take these runs out of the history (Del).", self._ask_to_delete
        )

    def _connect(self) -> None:
        self._watcher.changed.connect(self._arrange)
        self._watcher.changed.connect(self._add_figures)
        self.search.textChanged.connect(self._rearrange)
        self.search.returnPressed.connect(self.table.setFocus)
        self.order.currentIndexChanged.connect(self._sort_as_chosen)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._rearrange)
        self.table.selectionModel().selectionChanged.connect(self._offer)
        self.table.itemDelegate().closeEditor.connect(self._arrange, Qt.ConnectionType.QueuedConnection)
        self.table.chosen.connect(self._open)
        self.table.delete_requested.connect(self._ask_to_delete)
        self.table.runs.renamed.connect(self._rename)

    def _add_figures(self) -> None:
        """A batch at a time, while the view is in sight and there is no job to take the cores from."""
        if self._figuring.is_busy:
            return
        watcher = self._watcher
        if self.isVisible() and not watcher.running and any(entry.lacks_figures for entry in watcher.entries):
            self._figuring.run(
                lambda: self._worker.call(add_figures, _BATCH_S), self._take_figures, self._fail
            )
        else:
            self._worker.rest()

    def _take_figures(self, left: int) -> None:
        self._watcher.refresh()
        if not left:
            self._worker.rest()

    def _rearrange(self) -> None:
        self._arrange()
        self.table.scrollToTop()

    def _arrange(self) -> None:
        if not self.isVisible() or self.table.is_renaming:
            return
        header, entries = self.table.horizontalHeader(), self._watcher.entries
        by, descending = (
            header.sortIndicatorSection(),
            header.sortIndicatorOrder() != Qt.SortOrder.AscendingOrder,
        )
        shown = arranged(entries, self.search.text(), by, descending=descending)
        if shown != self.table.runs.entries:
            self.table.show_runs(shown)
        sorts = [order[1:] for order in _ORDERS]
        sort = (COLUMNS[by].heading, descending)
        self.order.setCurrentIndex(sorts.index(sort) if sort in sorts else -1)
        count = units.plural(len(entries), "run")
        self.heading.setText(count if len(shown) == len(entries) else f"{len(shown):,} of {count}")
        self._listing.setVisible(bool(entries))
        self._empty.setVisible(self._watcher.has_looked and not entries)
        self._offer()

    def _sort_as_chosen(self, index: int) -> None:
        if index >= 0:
            _, heading, descending = _ORDERS[index]
            by = next((i for i, each in enumerate(COLUMNS) if each.heading == heading), STARTED)
            order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
            self.table.horizontalHeader().setSortIndicator(by, order)

    def _offer(self) -> None:
        chosen = self.table.selected()
        one = chosen[0] if len(chosen) == 1 else None
        self.open_button.setEnabled(one is not None)
        self.rename_button.setEnabled(one is not None)
        self.replay_button.setEnabled(one is not None and one.status != "running")
        self.again_button.setEnabled(one is not None and one.kind != "watch")
        self.compare_button.setEnabled(2 <= len(chosen) <= _MAX_COMPARED)
        self.delete_button.setEnabled(bool(chosen))
        several = f"{len(chosen):,} chosen" if chosen else ""
        self._hint.setText("Ctrl+click another run to compare" if one else several)

    def _paths(self) -> list[Path]:
        oldest_first = arranged(self.table.selected(), "", STARTED, descending=False)
        return [Path(entry.run_file) for entry in oldest_first]

    def _open(self) -> None:
        if self.compare_button.isEnabled():
            self._compare()
        elif self.open_button.isEnabled():
            self._window.open_run(self._paths()[0])

    def _compare(self) -> None:
        self._window.compare_runs(self._paths())

    def _rename(self, entry: HistoryEntry, name: str) -> None:
        self._tasks.run(lambda: set_run_name(entry.id, name), lambda _: self._watcher.refresh(), self._fail)

    def _ask_to_delete(self) -> None:
        chosen, paths = self.table.selected(), self._paths()
        if running := next((entry for entry in chosen if entry.status == "running"), None):
            self._fail(FullboreError(f"Run {running.id} is still going: stop it before you delete it."))
        elif chosen:
            what = f"“{chosen[0].name or chosen[0].summary}”" if len(chosen) == 1 else f"{len(chosen):,} runs"
            text = f"Delete {what} for good? Models and other output are kept."
            if far := next((e.host for e in chosen if e.host and e.status == "interrupted"), None):
                text += f" A job may still be going on {far}: open its run to reattach."
            delete = Choice("Delete", "Delete for good.", lambda: self._delete(paths), role="danger")
            self.notices.ask("history", text, [delete])

    def _delete(self, paths: list[Path]) -> None:
        def finish(_: None) -> None:
            self._window.forget_runs(paths)
            self._watcher.refresh()

        self._tasks.run(lambda: delete_runs(paths), finish, self._fail)

    def _fail(self, error: FullboreError) -> None:
        self.notices.tell("history", str(error), is_failure=True)
