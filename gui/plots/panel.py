"""One chart in its rectangle. pyqtgraph draws the curves and the lanes, and the rest is painted over them."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QLayoutItem
from shiboken6 import Shiboken

from ...core.charts.layout import Box, Tick, place_labels
from ...core.charts.model import MARKER_LINES, Chart, Line
from ...core.charts.pixels import lane_pixels
from ...core.results.wording import printable
from ..theme import TICKS, Theme
from ..widgets.controls import scaled_font

_Align = Qt.AlignmentFlag
_DASHES = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}
_WIDTHS = {"solid": 1, "thick": 2.2}
_FAINT = 0.15  # a swatch this close to the panel in lightness gets an edge
_SMALLEST_NOTE = 0.65  # of the body's type


class _Curve(pg.PlotCurveItem):
    def boundingRect(self) -> QRectF:
        """All of its panel. pyqtgraph would go through the points for it, several times a frame."""
        return QRectF(self.viewRect() or QRectF())

    def _getLineSegments(self) -> Any:
        """pyqtgraph wraps its array by address, where PySide may still list a deleted layout item."""
        segments: Any = super()._getLineSegments()
        while len(segments) == 2 and isinstance(segments[0], QLayoutItem):
            Shiboken.invalidate(segments[0])
            segments = super()._getLineSegments()
        return segments


class Panel:
    """It keeps its plot items from one chart to the next, since making them is slow."""

    def __init__(self, theme: Theme, font: QFont) -> None:
        self.chart, self.rect = Chart(""), QRectF()
        self.box: Any = pg.ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.image = pg.ImageItem(axisOrder="row-major")
        self.box.addItem(self.image, ignoreBounds=True)
        self.names_lines = True  # if not, a line with a key is labelled by that alone
        self._theme, self._font, self._line_px = theme, font, QFontMetricsF(font).height()
        self._small, self._bold = scaled_font(font, TICKS), scaled_font(font, 1.01)
        self._curves: list[tuple[Any, object]] = []  # each with the look that it was last given
        self._span, self._levels = (0.0, 1.0), (0.0, 1.0)
        self._ticks: list[Tick] = []
        self._labels: dict[int, tuple[Box, tuple[float, float]]] | None = None

    def draw(self, chart: Chart, rect: QRectF, span: tuple[float, float], *, smooth: bool) -> None:
        bottom, top, self._ticks = chart.scale(rect.height() / self._line_px)
        if (rect, span, (bottom, top)) != (self.rect, self._span, self._levels):
            self.box.setGeometry(rect)
            self.box.invertY(bottom > top)
            self.box.setRange(xRange=span, yRange=sorted((bottom, top)), padding=0)
        self.chart, self.rect, self._span, self._levels, self._labels = chart, rect, span, (bottom, top), None
        self._draw_curves([line for line in chart.lines if line.stroke], smooth)
        lanes = chart.lanes
        self.image.setVisible(bool(lanes and lanes.shares.size))
        if lanes and lanes.shares.size:
            colours: Any = [self._theme.colour(role).getRgb() for role in (*lanes.roles, "panel")]
            pixels = lane_pixels(lanes, max(1, int(rect.height())), colours[:-1], colours[-1])
            self.image.setImage(pixels, autoLevels=False)
            self.image.setRect(QRectF(lanes.start, 0, lanes.end - lanes.start, len(lanes.names)))

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(*self._pixels(x, y))

    def value_at(self, point: QPointF) -> QPointF:
        (start, end), (bottom, top), rect = self._span, self._levels, self.rect
        return QPointF(
            start + (end - start) * (point.x() - rect.left()) / rect.width(),
            bottom + (top - bottom) * (rect.bottom() - point.y()) / rect.height(),
        )

    def label_px(self, words: str, *, bold: bool = False) -> float:
        metrics = QFontMetricsF(self._bold if bold else self._small)
        return metrics.horizontalAdvance(words) + self._line_px * 0.6 if words else 0

    def paint_behind(self, painter: QPainter) -> None:
        for level, _ in () if self.chart.lanes else self._ticks:
            rule = QRectF(self.rect.left(), round(self.point(0, level).y()), self.rect.width(), 1)
            painter.fillRect(rule, self._theme.colour("idle" if level else "border"))
        for bar in self.chart.bars:
            corners = (
                self.point(bar.x - bar.width / 2, bar.top),
                self.point(bar.x + bar.width / 2, bar.bottom),
            )
            whole_px = (QPointF(corner.toPoint()) for corner in corners)  # so that stacked bars leave no seam
            painter.fillRect(QRectF(*whole_px), self._theme.colour(bar.role))

    def paint_over(self, painter: QPainter, width_px: float) -> None:
        self._paint_caption(painter, width_px)
        metrics, room_px = painter.fontMetrics(), self.rect.left() - self._line_px * 0.4
        for level, words in self._ticks:
            box = QRectF(0, self.point(0, level).y() - self._line_px, room_px, 2 * self._line_px)
            short = metrics.elidedText(printable(words), Qt.TextElideMode.ElideMiddle, int(room_px))
            painter.drawText(box, _Align.AlignRight | _Align.AlignVCenter, short)
        if self.chart.is_empty:
            painter.drawText(self.rect, _Align.AlignCenter | Qt.TextFlag.TextWordWrap, self.chart.notice)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for line in (line for line in self.chart.lines if line.marker):
            self._paint_markers(painter, line)
        self._paint_labels(painter, width_px)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self._paint_notes(painter, width_px)

    def _pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        (start, end), (bottom, top), rect = self._span, self._levels, self.rect
        return (
            rect.left() + rect.width() * (x - start) / (end - start),
            rect.bottom() - rect.height() * (y - bottom) / (top - bottom),
        )

    def _draw_curves(self, lines: list[Line], smooth: bool) -> None:
        while len(self._curves) < len(lines):
            self._curves.append((_Curve(), None))
            self.box.addItem(self._curves[-1][0], ignoreBounds=True)
        for index, (curve, look) in enumerate(self._curves):
            curve.setVisible(index < len(lines))
            if index < len(lines):
                line = lines[index]
                if look != (line.role, line.stroke):
                    width = max(2, self._line_px // 9) * _WIDTHS.get(line.stroke, 0.65)
                    style = _DASHES.get(line.stroke, Qt.PenStyle.SolidLine)
                    pen = pg.mkPen(self._theme.colour(line.role), width=width, style=style)
                    if line.stroke == "thick":  # or its segments would not join
                        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                    curve.setPen(pen)
                    # Many times quicker than one wide path, but each segment would begin its dashes anew.
                    curve.setSegmentedLineMode("off" if line.stroke in _DASHES else "on")
                    self._curves[index] = curve, (line.role, line.stroke)
                curve.setData(line.x, line.y, connect="finite", antialias=smooth)

    def _paint_caption(self, painter: QPainter, width_px: float) -> None:
        x, baseline, swatch = self.rect.left(), self.rect.top() - self._line_px * 0.35, self._line_px * 0.55
        painter.setFont(self._bold)
        painter.setPen(self._theme.colour("text"))
        painter.drawText(QPointF(x, baseline), title := printable(self.chart.title))
        x += painter.fontMetrics().horizontalAdvance(title) + self._line_px * 0.8
        painter.setFont(self._small)
        painter.setPen(self._theme.colour("muted"))
        for words, role in self.chart.legend:
            left = x + swatch * 1.4 * bool(role)
            end = left + painter.fontMetrics().horizontalAdvance(printable(words))
            if end > width_px:
                break
            if role:
                patch, colour = (
                    QRectF(x, baseline - swatch, swatch, swatch).toRect(),
                    self._theme.colour(role),
                )
                if abs(colour.lightnessF() - QColor(self._theme.panel).lightnessF()) < _FAINT:
                    painter.fillRect(patch, self._theme.colour("other"))
                    patch.adjust(1, 1, -1, -1)
                painter.fillRect(patch, colour)
            painter.drawText(QPointF(left, baseline), printable(words))
            x = end + self._line_px * 0.7

    def _paint_markers(self, painter: QPainter, line: Line) -> None:
        colour, radius = self._theme.colour(line.role), MARKER_LINES[line.marker] * self._line_px / 2
        is_filled = line.marker in ("speck", "dot")
        painter.setPen(Qt.PenStyle.NoPen if is_filled else QPen(colour, self._line_px / 7))
        painter.setBrush(colour if is_filled else Qt.BrushStyle.NoBrush)
        for x, y in zip(*self._seen(line), strict=True):
            if line.marker == "cross":
                for way in (-radius, radius):
                    painter.drawLine(QPointF(x - radius, y - way), QPointF(x + radius, y + way))
            else:
                painter.drawEllipse(QPointF(x, y), radius, radius)

    def _seen(self, line: Line) -> tuple[np.ndarray, np.ndarray]:
        x, y = self._pixels(line.x, line.y)
        seen = np.isfinite(y) & (x >= self.rect.left() - 1) & (x <= self.rect.right() + 1)
        return x[seen], y[seen]

    def _paint_labels(self, painter: QPainter, width_px: float) -> None:
        """A run's line is named on a patch of its colour, and any other in plain words."""
        lines, rect, spill = self.chart.lines, self.rect, self._line_px * 0.4
        names = [
            printable(f"{e.key}  {e.name}".strip() if self.names_lines or not e.key else e.key) for e in lines
        ]
        if self._labels is None and any(names):
            within = Box(rect.left(), rect.top() - spill, width_px - rect.left() - 2, rect.height() + spill)
            widths = [self.label_px(n, bold=e.marker == "ring") for n, e in zip(names, lines, strict=True)]
            self._labels = place_labels([*map(self._seen, lines)], widths, self._line_px, within)
        for index, (box, end) in (self._labels or {}).items():
            line, patch = lines[index], QRectF(*box).adjusted(0, 0.5, 0, -0.5)
            if line.key:
                painter.setPen(self._theme.colour(line.role))
                painter.setBrush(self._theme.colour(line.role))
                edge = QPointF(min(max(end[0], patch.left()), patch.right()), patch.center().y())
                painter.drawLine(QPointF(*end), edge)
                painter.drawEllipse(QPointF(*end), self._line_px / 6, self._line_px / 6)
                painter.drawRoundedRect(patch, 4, 4)
            painter.setPen(self._theme.words_on(line.role) if line.key else self._theme.words(line.role))
            painter.setFont(self._bold if line.marker == "ring" else self._small)
            painter.drawText(patch, _Align.AlignCenter, names[index])

    def _paint_notes(self, painter: QPainter, width_px: float) -> None:
        """Each is as large as its lane and the margin allow."""
        rows = len(self.chart.lanes.names) if self.chart.lanes else 1
        margin_px, metrics = width_px - self.rect.right() - 2, QFontMetricsF(self._font)
        for note in self.chart.notes:
            fitting = 0.8 * margin_px / metrics.horizontalAdvance(note.text)
            size = min(note.size, fitting, self.rect.height() / rows / self._line_px * 1.05)
            if size >= _SMALLEST_NOTE:
                middle = self.point(0, note.y).y()
                painter.setFont(scaled_font(self._font, size))
                painter.setPen(self._theme.words(note.role))
                box = QRectF(self.rect.right(), middle - self._line_px * 2, margin_px, 4 * self._line_px)
                painter.drawText(box, _Align.AlignCenter, note.text)
