"""The table of runs. Only the rows in sight are ever formatted."""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableView, QWidget

from ....core.results.history import HistoryEntry
from ....core.results.run_names import MAX_NAME_LENGTH
from ....core.results.wording import cause_role
from ...theme import Theme
from ...widgets.controls import describe, plain_tip
from .rows import CAUSE, COLUMNS, RUN, STARTED, STATUS

Index = QModelIndex | QPersistentModelIndex
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
_TOP = QModelIndex()
_PADDING_PX = 18
_LEAST_RUN_LINES = 12  # of the first column's width
_CHOOSABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable


class _Runs(QAbstractTableModel):
    renamed = Signal(object, str)

    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self.entries: list[HistoryEntry] = []
        self.theme = theme
        self.arrows: dict[int, str] = {}  # beside the heading. Qt's own stands at the column's edge.

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.entries)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(COLUMNS)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _CHOOSABLE

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.TextAlignmentRole:
            return _alignment(section)
        arrow = self.arrows.get(section, "")
        return COLUMNS[section].heading + arrow if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        entry, column = self.entries[index.row()], index.column()
        match role:
            case _Role.DisplayRole:
                return COLUMNS[column].text(entry)
            case _Role.EditRole:
                return entry.name or ""
            case _Role.ToolTipRole:
                return plain_tip(f"{COLUMNS[column].text(entry)} ({entry.id})")
            case _Role.TextAlignmentRole:
                return _alignment(column)
            case _Role.ForegroundRole if column == STATUS:
                theme = self.theme
                colours = {"running": theme.cpu, "failed": theme.failure, "interrupted": theme.waste_text}
                return QColor(colours.get(entry.status, theme.muted))
            case _Role.ForegroundRole if column == CAUSE and entry.figures:
                return self.theme.colour(cause_role(entry.figures.cause or ""))
        return None

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if value != (self.entries[index.row()].name or ""):
            self.renamed.emit(self.entries[index.row()], value)
        return True


class RunTable(QTableView):
    chosen = Signal()  # by Enter or a double click
    delete_requested = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.runs = _Runs(self, theme)
        self.setModel(self.runs)
        describe(self, "Runs", "Enter opens a run. Ctrl or Shift chooses several. A heading sorts.")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._point)
        header.setSortIndicator(STARTED, Qt.SortOrder.DescendingOrder)
        header.setSectionResizeMode(RUN, QHeaderView.ResizeMode.Stretch)
        self.doubleClicked.connect(self.chosen)
        self._fit()

    @property
    def is_renaming(self) -> bool:
        return self.state() == QTableView.State.EditingState

    def selected(self) -> list[HistoryEntry]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return [self.runs.entries[row] for row in sorted(rows)]

    def show_runs(self, entries: list[HistoryEntry]) -> None:
        """What was chosen stays chosen. If none of that is left, the row in its place is."""
        before, current = self.runs.entries, max(0, self.currentIndex().row())
        chosen = {entry.run_file for entry in self.selected()}
        self.runs.beginResetModel()
        self.runs.entries = entries
        self.runs.endResetModel()
        if entries:
            rows = [row for row, entry in enumerate(entries) if entry.run_file in chosen]
            at = (row for row in rows if current < len(before) and entries[row].id == before[current].id)
            current = next(at, rows[0] if rows else min(current, len(entries) - 1))
            self._select(rows or [current], current)

    def rename(self) -> None:
        index = self.runs.index(self.runs.entries.index(self.selected()[0]), RUN)
        self.scrollTo(index)
        self.edit(index)
        if isinstance(editor := self.indexWidget(index), QLineEdit):
            describe(editor, "Name", "The run's name. Leave it empty for none.")
            editor.setPlaceholderText("A name for this run")
            editor.setMaxLength(MAX_NAME_LENGTH)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.is_renaming:
            super().keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit()
        elif event.key() == Qt.Key.Key_Delete:
            self.delete_requested.emit()
        elif event.key() == Qt.Key.Key_F2 and len(self.selected()) == 1:
            self.rename()
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _point(self, column: int, order: Qt.SortOrder) -> None:
        self.runs.arrows = {column: " ▴" if order == Qt.SortOrder.AscendingOrder else " ▾"}
        self.horizontalHeader().viewport().update()

    def _select(self, rows: list[int], current: int) -> None:
        selection, members = QItemSelection(), set(rows)
        firsts = [row for row in rows if row - 1 not in members]
        lasts = [row for row in rows if row + 1 not in members]
        for first, last in zip(firsts, lasts, strict=True):
            selection.select(self.runs.index(first, 0), self.runs.index(last, len(COLUMNS) - 1))
        flags, scrolled = QItemSelectionModel.SelectionFlag, self.verticalScrollBar().value()
        self.selectionModel().setCurrentIndex(self.runs.index(current, RUN), flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect)
        self.verticalScrollBar().setValue(scrolled)

    def _fit(self) -> None:
        metrics = self.fontMetrics()
        self.verticalHeader().setDefaultSectionSize(round(metrics.height() * 2))
        room_px = self.viewport().width() - _LEAST_RUN_LINES * metrics.height()
        for index, column in sorted(enumerate(COLUMNS), key=lambda pair: pair[1].rank):
            if column.widest:
                room_px -= (width_px := metrics.horizontalAdvance(column.widest) + _PADDING_PX)
                self.setColumnHidden(index, room_px < 0 < column.rank)
                self.setColumnWidth(index, width_px)


def _alignment(column: int) -> int:
    return (
        (_Align.AlignRight if COLUMNS[column].is_number else _Align.AlignLeft) | _Align.AlignVCenter
    ).value
