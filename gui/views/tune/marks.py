"""Lines, dots and bars, in a panel's own units. Painting them takes a fraction of the time of plot items."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from ...plots.panels import Panel

_RING_PX = 2.5


class Line(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    colour: str
    style: Qt.PenStyle

    def paint(self, painter: QPainter, scale: QTransform, line_px: int) -> None:
        painter.setPen(QPen(QColor(self.colour), max(1.6, line_px / 10), self.style))
        painter.drawPolyline([scale.map(QPointF(x, y)) for x, y in zip(self.x, self.y, strict=True)])


class Dot(NamedTuple):
    x: float
    y: float
    lines: float  # across
    colour: str
    shape: str = "disc"  # or "ring", or "cross"

    def paint(self, painter: QPainter, scale: QTransform, line_px: int) -> None:
        box = QRectF(0, 0, self.lines * line_px, self.lines * line_px)
        box.moveCenter(scale.map(QPointF(self.x, self.y)))
        is_disc = self.shape == "disc"
        painter.setPen(Qt.PenStyle.NoPen if is_disc else QPen(QColor(self.colour), _RING_PX))
        painter.setBrush(QColor(self.colour) if is_disc else Qt.BrushStyle.NoBrush)
        if self.shape == "cross":
            painter.drawLine(box.topLeft(), box.bottomRight())
            painter.drawLine(box.bottomLeft(), box.topRight())
        else:
            painter.drawEllipse(box)


class Bar(NamedTuple):
    x: float
    width: float
    bottom: float
    height: float
    colour: str

    def paint(self, painter: QPainter, scale: QTransform, line_px: int) -> None:
        box = scale.mapRect(QRectF(self.x - self.width / 2, self.bottom, self.width, self.height))
        corners = box.topLeft().toPoint(), box.bottomRight().toPoint()  # so that stacked bars leave no seam
        painter.fillRect(QRectF(*map(QPointF, corners)), QColor(self.colour))


Mark = Line | Dot | Bar


def paint_marks(painter: QPainter, panel: Panel, marks: Iterable[Mark]) -> None:
    scale = panel.plot.getViewBox().childGroup.sceneTransform()
    painter.save()
    painter.setClipRect(panel.rect())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for mark in marks:
        mark.paint(painter, scale, panel.line_px)
    painter.restore()
