"""A stack of charts on one horizontal axis, with one crosshair. All words are painted as plain text."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFocusEvent, QImage, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsView, QSizePolicy

from ...core.charts.model import Chart, Readout, Stack
from ...core.results.wording import printable
from ..theme import TICKS, Theme
from ..widgets.controls import describe, scaled_font
from .crosshair import draw_crosshair
from .panel import Panel

# Lengths are in lines of text, so that they grow with the type.
_CAPTION_LINES = 1.6  # above each chart
_AXIS_LINES = 1.4
_BAND_LINES = 1.0
_PREFERRED_LINES = 12  # of height, at least
_LONGEST_TICK_LINES = 11
_NAME_SHARE = 0.3  # of the width. Longer names give way to the runs' letters.
_SMOOTH_POINTS = 3000  # more are drawn without antialiasing, or the crosshair would lag
_PICTURE_SCALE = 2
_LARGE_TYPE = 1.2


class Plots(pg.GraphicsView):
    def __init__(
        self, theme: Theme, name: str, tip: str, *, margins: tuple[float, float] = (4.2, 1.5), size: float = 1
    ) -> None:
        """`margins` are the least room at the left and the right. `size` scales the type and the lines."""
        super().__init__()
        if size != 1:
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * size)
            self.setFont(font)
        self.theme, self.stack = theme, Stack("time", [])
        self.panels: list[Panel] = []  # those that are shown
        self.shown = (0.0, 1.0)  # the stretch of the horizontal axis
        self.line_px = self.fontMetrics().height()
        self.tick_font = scaled_font(self.font(), TICKS)
        self.crosshair_x: float | None = None
        self.is_still = True  # antialiasing a chart that keeps changing would take cores from the job
        self._pointer: QPointF | None = None
        self._spare: list[Panel] = []
        self._margins = margins
        self._has_focus_ring = False
        self._hint = QSize()
        describe(self, name, tip)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # the background holds bands, which change
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)

    def draw(self, stack: Stack) -> None:
        self.stack, self.shown = stack, stack.extent
        self.lay_out()

    def lay_out(self) -> None:
        """Give each chart its share of the height, and draw it."""
        if (hint := self.sizeHint()) != self._hint:
            self._hint = hint
            self.updateGeometry()
        charts, line_px = self._charts_that_fit(), self.line_px
        while len(self._spare) < len(charts):
            self._spare.append(Panel(self.theme, self.font()))
            self.addItem(self._spare[-1].box)
        self.panels = self._spare[: len(charts)]
        for panel in self._spare:
            panel.box.setVisible(panel in self.panels)
        if charts:
            left, right = self._fit_margins(charts)
            room_px = self.height() - line_px * self._frame_lines(charts)
            each_px = max(1, room_px / sum(chart.height for chart in charts))
            smooth = self.is_still and sum(len(line.x) for c in charts for line in c.lines) < _SMOOTH_POINTS
            top = line_px * _BAND_LINES * bool(self.stack.bands)
            for panel, chart in zip(self.panels, charts, strict=True):
                top += line_px * _CAPTION_LINES
                rect = QRectF(
                    left, round(top), max(1, self.width() - left - right), int(each_px * chart.height)
                )
                panel.draw(chart, rect, self.shown, smooth=smooth)
                top += each_px * chart.height
        assert self.sceneObj
        self.sceneObj.prepareForPaint()  # left to the painting, it would ask for a second one
        self.viewport().update()

    def panel(self, title: str) -> Panel:
        return next(panel for panel in self.panels if panel.chart.title == title)

    def panel_at(self, point: QPoint | QPointF) -> Panel | None:
        return next((panel for panel in self.panels if point.y() <= panel.rect.bottom()), None)

    def readout_at(self, x: float) -> Readout | None:
        at = self._pointer
        under = next((panel for panel in self.panels if at is not None and panel.rect.contains(at)), None)
        return self.stack.read(self.stack, x, (under.chart, under.value_at(at).y()) if under and at else None)

    def move_crosshair(self, x: float | None, pointer: QPointF | None = None) -> None:
        self._pointer = pointer
        if x is not None or self.crosshair_x is not None:
            self.crosshair_x = x
            self.viewport().update()

    def picture(self, panel: Panel | None = None) -> QImage:
        """All the charts, or one over the horizontal axis, at twice the size on the screen."""
        whole = QRectF(self.viewport().rect())
        strips = [whole]
        if panel is not None:
            top = 0 if panel is self.panels[0] else panel.rect.top() - self.line_px * (_CAPTION_LINES - 0.3)
            axis_top = self.panels[-1].rect.bottom() + self.line_px * 0.3 * (panel is not self.panels[-1])
            bottom = panel.rect.bottom() + self.line_px * 0.3 * (panel is not self.panels[-1])
            strips = [
                QRectF(0, top, whole.width(), bottom - top),
                QRectF(0, axis_top, whole.width(), whole.height() - axis_top),
            ]
        rects = [strip.toRect() for strip in strips]
        width, height = rects[0].width(), sum(rect.height() for rect in rects)
        image = QImage(width * _PICTURE_SCALE, height * _PICTURE_SCALE, QImage.Format.Format_RGB32)
        image.fill(self.theme.colour("panel"))
        marks = self.crosshair_x, self._has_focus_ring
        self.crosshair_x, self._has_focus_ring = None, False
        with QPainter(image) as painter:
            painter.scale(_PICTURE_SCALE, _PICTURE_SCALE)
            for rect in rects:
                QGraphicsView.render(self, painter, QRectF(0, 0, rect.width(), rect.height()), rect)
                painter.translate(0, rect.height())
        self.crosshair_x, self._has_focus_ring = marks
        return image

    def height_for(self, roominess: float) -> int:
        """The height at which every chart has so many times the least that it needs."""
        charts = self.stack.charts
        return round(self.line_px * (self._frame_lines(charts) + roominess * sum(c.height for c in charts)))

    def sizeHint(self) -> QSize:
        """A page scrolls before it gives less. At large type it scrolls anyway, so every chart is kept."""
        keeps_all = self.theme.scale > _LARGE_TYPE and not self.theme.presenting
        kept = [chart for chart in self.stack.charts if keeps_all or chart.rank <= 1]
        lines = self._frame_lines(kept) + sum(chart.height for chart in kept)
        return QSize(20 * self.line_px, math.ceil(max(_PREFERRED_LINES, lines) * self.line_px) + 1)

    def resizeEvent(self, ev: QResizeEvent | None) -> None:
        super().resizeEvent(ev)
        if ev is not None:  # pyqtgraph also calls this itself, while it is being built
            self.lay_out()

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        at = ev.position()
        is_inside = bool(self.panels) and self.panels[0].rect.united(self.panels[-1].rect).contains(at)
        self.move_crosshair(self.panels[-1].value_at(at).x() if is_inside else None, at)

    def viewportEvent(self, event: QEvent) -> bool:
        """The tooltip would cover the crosshair's values, so it shows only in the margins."""
        is_in_the_way = event.type() == QEvent.Type.ToolTip and self.crosshair_x is not None
        return is_in_the_way or super().viewportEvent(event)

    def leaveEvent(self, ev: QEvent) -> None:
        self.move_crosshair(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        reasons = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self._has_focus_ring = event.reason() in reasons
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._has_focus_ring = False
        self.viewport().update()

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, self.theme.colour("panel"))
        if not self.panels:
            return
        painter.setFont(self.tick_font)
        painter.setPen(self.theme.colour("muted"))
        self._paint_bands(painter)
        last = self.panels[-1]
        for x, words in self.stack.ticks(*self.shown, last.rect.width() / self.line_px):
            width_px = last.label_px(words)
            left = min(last.point(x, 0).x() - width_px / 2, self.width() - width_px)
            box = QRectF(left, last.rect.bottom(), width_px, self.line_px * _AXIS_LINES)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)
        for panel in self.panels:
            panel.paint_behind(painter)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        for panel in self.panels:
            panel.paint_over(painter, self.width())
        if self.crosshair_x is not None and self.panels and (readout := self.readout_at(self.crosshair_x)):
            painter.setFont(self.tick_font)
            draw_crosshair(painter, readout, self.panels, self.theme)
        if self._has_focus_ring:
            painter.setPen(self.theme.colour("accent"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.viewport().rect().adjusted(0, 0, -1, -1))

    def strip(self, start: float, end: float) -> QRectF:
        """What can be seen of a stretch of the horizontal axis, from the top of the widget down to it."""
        last = self.panels[-1]
        left, right = (last.point(max(self.shown[0], min(x, self.shown[1])), 0).x() for x in (start, end))
        return QRectF(left, 0, right - left, last.rect.bottom())

    def _paint_bands(self, painter: QPainter) -> None:
        for band in self.stack.bands:
            strip = self.strip(band.start, band.end)
            if band.is_shaded:
                painter.fillRect(strip, self.theme.colour("band"))
            painter.fillRect(QRectF(strip.left(), 0, 1, strip.height()), self.theme.colour("idle"))
            # The last has the rest of the axis for its name.
            room = (self.width() if band is self.stack.bands[-1] else strip.right()) - strip.left() - 6
            name = painter.fontMetrics().elidedText(
                printable(band.name), Qt.TextElideMode.ElideRight, int(room)
            )
            if len(name) > min(4, len(band.name) - 1):
                heading = QRectF(strip.left() + 5, 0, room, self.line_px * (_BAND_LINES + 0.2))
                painter.drawText(heading, Qt.AlignmentFlag.AlignVCenter, name)

    def _frame_lines(self, charts: list[Chart]) -> float:
        return _BAND_LINES * bool(self.stack.bands) + _CAPTION_LINES * len(charts) + _AXIS_LINES

    def _charts_that_fit(self) -> list[Chart]:
        """In a low window the lesser charts give way, so that the rest can still be read."""
        charts = list(self.stack.charts)
        for lesser in sorted(charts, key=lambda chart: chart.rank)[:0:-1]:
            if self._frame_lines(charts) + sum(c.height for c in charts) > self.height() / self.line_px:
                charts.remove(lesser)
        return charts

    def _fit_margins(self, charts: list[Chart]) -> tuple[int, int]:
        """Room for the lanes' names at the left, and at the right for those of runs that end late."""
        label_px = self.panels[0].label_px
        runs = [line for chart in charts for line in chart.lines if line.key]
        has_room = (len(runs) + 2 * len(charts)) * self.line_px <= self.height() and all(
            label_px(line.name) <= _NAME_SHARE * self.width() for line in runs
        )
        for panel in self.panels:
            panel.names_lines = has_room
        late = (line for line in runs if len(line.x) and line.x[-1] >= 0.7 * self.shown[1])
        names = [f"{line.key}  {line.name}" if has_room else line.key for line in late]
        longest = max((name for c in charts if c.lanes for name in c.lanes.names), key=len, default="")
        left = min(label_px(longest), _LONGEST_TICK_LINES * self.line_px, self.width() / 5)
        right = max(map(label_px, names), default=0) + self.line_px * 0.8
        return round(max(left, self._margins[0] * self.line_px)), round(
            max(right, self._margins[1] * self.line_px)
        )
