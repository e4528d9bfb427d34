"""The line that runs through every panel at the pointer, and the values that stand beside it."""

from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ..theme import Theme

if TYPE_CHECKING:
    from .panels import Panel


class Value(NamedTuple):
    panel: "Panel"
    text: str
    colour: str = ""
    y: float | None = None  # where its dot goes


class Readout(NamedTuple):
    x: float
    heading: str
    values: list[Value]


def draw_crosshair(painter: QPainter, readout: Readout, panels: list["Panel"], theme: Theme) -> None:
    first, last = panels[0].rect(), panels[-1].rect()
    x = panels[-1].point(readout.x, 0).x()
    if not last.left() - 1 <= x <= last.right() + 1:
        return
    painter.fillRect(QRectF(x, first.top(), 1, last.bottom() - first.top()), QColor(theme.text))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    line_px = panels[0].line_px
    for panel in panels:
        values = [value for value in readout.values if value.panel is panel]
        painter.setPen(QColor(theme.panel))
        for value in values:
            if value.y is not None:
                painter.setBrush(QColor(value.colour or theme.text))
                painter.drawEllipse(panel.point(readout.x, value.y), line_px / 4, line_px / 4)
        if values:
            box = _box(painter, [value.text for value in values], last.right())
            is_right = x + line_px / 2 + box.width() <= last.right()
            left = x + line_px / 2 if is_right else max(0, x - line_px / 2 - box.width())
            box.moveTopLeft(QPointF(left, min(panel.rect().top() + 2, panel.rect().bottom() - box.height())))
            lines = [(value.text, value.colour or theme.text) for value in values]
            _draw_box(painter, box, lines, theme.panel, theme.border)
    box = _box(painter, [readout.heading], last.right())
    box.moveTopLeft(QPointF(max(0, min(x - box.width() / 2, last.right() - box.width())), last.bottom()))
    _draw_box(painter, box, [(readout.heading, theme.panel)], theme.text, theme.text)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _box(painter: QPainter, lines: list[str], widest_px: float) -> QRectF:
    metrics = painter.fontMetrics()
    width = max(map(metrics.horizontalAdvance, lines)) + metrics.height()
    return QRectF(0, 0, min(width, widest_px), metrics.height() * len(lines) + 4)


def _draw_box(painter: QPainter, box: QRectF, lines: list[tuple[str, str]], fill: str, edge: str) -> None:
    metrics = painter.fontMetrics()
    painter.setPen(QColor(edge))
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(box, 4, 4)
    for index, (text, colour) in enumerate(lines):
        painter.setPen(QColor(colour))
        at = QPointF(box.left() + metrics.height() / 2, box.top() + 2 + metrics.ascent())
        shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, round(box.width()) - 4)
        painter.drawText(at + QPointF(0, index * metrics.height()), shown)
