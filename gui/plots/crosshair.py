"""The line that runs through every panel at the pointer, and the values that stand beside it."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ...core.charts.model import Readout, Value
from ...core.results.wording import printable
from ..theme import Theme
from .panel import Panel


def draw_crosshair(painter: QPainter, readout: Readout, panels: list[Panel], theme: Theme) -> None:
    first, last = panels[0].rect, panels[-1].rect
    x = panels[-1].point(readout.x, 0).x()
    if not last.left() - 1 <= x <= last.right() + 1:
        return
    painter.fillRect(QRectF(x, first.top(), 1, last.bottom() - first.top()), QColor(theme.text))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    line_px = painter.fontMetrics().height()
    for panel in panels:
        values = [value for value in readout.values if value.chart is panel.chart]
        painter.setPen(QColor(theme.panel))
        for value in values:
            if value.y is not None:
                painter.setBrush(theme.colour(value.role))
                painter.drawEllipse(panel.point(readout.x, value.y), line_px / 4, line_px / 4)
        if values := _within_rows(values, max(2, int(panel.rect.height() / line_px))):
            box = _box(painter, [value.text for value in values], last.right())
            is_right = x + line_px / 2 + box.width() <= last.right()
            left = x + line_px / 2 if is_right else max(0, x - line_px / 2 - box.width())
            box.moveTopLeft(QPointF(left, min(panel.rect.top() + 2, panel.rect.bottom() - box.height())))
            lines = [(value.text, theme.words(value.role)) for value in values]
            _draw_box(painter, box, lines, theme.panel, theme.border)
    box = _box(painter, [readout.heading], last.right())
    box.moveTopLeft(QPointF(max(0, min(x - box.width() / 2, last.right() - box.width())), last.bottom()))
    _draw_box(painter, box, [(readout.heading, QColor(theme.panel))], theme.text, theme.text)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def _within_rows(values: list[Value], rows: int) -> list[Value]:
    """In a low panel, several share a row."""
    if len(values) <= rows:
        return values
    each = -(-len(values) // rows)
    groups = (values[first : first + each] for first in range(0, len(values), each))
    return [Value(group[0].chart, "    ".join(value.text for value in group)) for group in groups]


def _box(painter: QPainter, lines: list[str], widest_px: float) -> QRectF:
    metrics = painter.fontMetrics()
    width = max(map(metrics.horizontalAdvance, lines)) + metrics.height()
    return QRectF(0, 0, min(width, widest_px), metrics.height() * len(lines) + 4)


def _draw_box(painter: QPainter, box: QRectF, lines: list[tuple[str, QColor]], fill: str, edge: str) -> None:
    metrics = painter.fontMetrics()
    painter.setPen(QColor(edge))
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(box, 4, 4)
    for index, (text, colour) in enumerate(lines):
        painter.setPen(colour)
        at = QPointF(box.left() + metrics.height() / 2, box.top() + 2 + metrics.ascent())
        shown = metrics.elidedText(printable(text), Qt.TextElideMode.ElideRight, round(box.width()) - 4)
        painter.drawText(at + QPointF(0, index * metrics.height()), shown)
