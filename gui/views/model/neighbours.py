"""One list of neighbours, with a bar for each cosine."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ....core import units
from ....core.control.models import Answer
from ...theme import Theme
from ...widgets.controls import ShortLabel, column, describe, label, plain_tip

_KEY, _BAR, _COSINE, _COUNT = range(4)
_VALUE = Qt.ItemDataRole.UserRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LONGEST_TEXT = 300


def printable(text: str) -> str:
    """Keys may hold anything. What cannot be seen is spelt as an escape, such as `\\t`."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:_LONGEST_TEXT])
    return shown + "…" * (len(text) > _LONGEST_TEXT)


class _Bars(QStyledItemDelegate):
    """A full bar is a cosine of 1, so that weak neighbours look weak."""

    theme: Theme

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        height = option.rect.height()
        track = QRectF(option.rect).adjusted(4, 0.36 * height, -4, -0.36 * height)
        painter.fillRect(track, self.theme.colour("idle"))
        track.setWidth(track.width() * min(max(index.data(_VALUE), 0), 1))
        painter.fillRect(track, self.theme.colour("cpu"))


class NeighbourList(QWidget):
    chosen = Signal(object)  # a key

    def __init__(self, noun: str, theme: Theme) -> None:
        super().__init__()
        self.answer, self._noun = Answer(), noun
        self.title = ShortLabel(scale=1.15)
        self.remark = label(role="muted", wrap=True)
        self.table = QTreeWidget()
        self.table.setHeaderLabels([noun, "", "Cosine", "Count"])
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        describe(
            self.table, f"Nearest {noun.lower()}s", "Double-click one, or press Enter, to go on from it."
        )
        self._bars = _Bars(self.table)
        self.table.setItemDelegateForColumn(_BAR, self._bars)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for number in (_COSINE, _COUNT):
            header.setSectionResizeMode(number, QHeaderView.ResizeMode.ResizeToContents)
            self.table.headerItem().setTextAlignment(number, _RIGHT)
        self.table.itemActivated.connect(self._choose)
        column(self.title, self.table, self.remark, None, on=self, spacing=4).setStretchFactor(
            self.table, 1000
        )
        self.set_theme(theme)
        self.show_answer(self.answer)

    def set_theme(self, theme: Theme) -> None:
        self._bars.theme = theme

    def show_answer(self, answer: Answer) -> None:
        self.answer = answer
        self.title.setText(
            f"{self._noun}s near “{printable(answer.query)}”" if answer.query else f"{self._noun}s"
        )
        self.remark.setText(printable(answer.remark))
        self.remark.setVisible(bool(answer.remark))
        self.table.setVisible(bool(answer.neighbours))
        self.table.clear()
        for key, cosine, occurrences in answer.neighbours:
            text = printable(str(key))
            item = QTreeWidgetItem(self.table, [text, "", f"{cosine:.3f}", units.count(occurrences)])
            item.setData(_BAR, _VALUE, cosine)
            item.setToolTip(_KEY, plain_tip(text))
            for number in (_COSINE, _COUNT):
                item.setTextAlignment(number, _RIGHT)
        if answer.neighbours:
            self.table.setColumnHidden(_COUNT, answer.neighbours[0].occurrences is None)
        self._fit()

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def _fit(self) -> None:
        """In a narrow list the keys need the room more than the bars do."""
        line = self.fontMetrics().height()
        is_narrow, modes = self.width() < 22 * line, QHeaderView.ResizeMode
        self.table.setColumnHidden(_BAR, is_narrow)
        self.table.header().setSectionResizeMode(_KEY, modes.Stretch if is_narrow else modes.Fixed)
        if not is_narrow:
            wanted = max(10 * line, self.table.sizeHintForColumn(_KEY))
            self.table.setColumnWidth(_KEY, min(wanted, self.width() // 2))

    def _choose(self, item: QTreeWidgetItem) -> None:
        self.chosen.emit(self.answer.neighbours[self.table.indexOfTopLevelItem(item)].key)
