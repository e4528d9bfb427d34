"""A list whose rows paint themselves, so that no text in them is ever taken for markup."""

from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate

from ...theme import Theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Rows(QListWidget):
    """Each item's text is for screen readers. A subclass gives `row_size` and `paint_row`."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.role = "waste"  # the colour of the measure that is shown
        self.setProperty("role", "rows")
        self.setUniformItemSizes(True)
        self.setItemDelegate(_Delegate(self))
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)

    def row_size(self) -> QSize:
        raise NotImplementedError

    def paint_row(self, painter: QPainter, rect: QRect, row: int, *, is_current: bool) -> None:
        raise NotImplementedError

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 5 * self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()


class _Delegate(QStyledItemDelegate):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)

    def sizeHint(self, option: Any, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return self._rows.row_size()

    def paint(self, painter: QPainter, option: Any, index: QModelIndex | QPersistentModelIndex) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_current = bool(option.state & QStyle.StateFlag.State_Selected)
        self._rows.paint_row(painter, option.rect, index.row(), is_current=is_current)
        painter.restore()

    @property
    def _rows(self) -> Rows:
        rows = self.parent()
        assert isinstance(rows, Rows)
        return rows


def fill(painter: QPainter, rect: QRect | QRectF, colour: QColor, radius: float = 3) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(rect, radius, radius)


def write(painter: QPainter, rect: QRect, text: str, colour: QColor, align: Any = LEFT) -> None:
    painter.setPen(colour)
    painter.drawText(
        rect, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
    )
