"""Plots stacked on one horizontal axis, with one crosshair. All words are painted as plain text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QImage, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsView, QSizePolicy

from ...core.charts.layout import value_ticks
from ..theme import TICKS, Theme
from ..widgets.controls import describe, scaled_font
from .crosshair import Readout, draw_crosshair

CAPTION_LINES = 1.6  # above each panel
_AXIS_LINES = 1.4
_PICTURE_SCALE = 2
_FAINT = 0.15  # a swatch this close to the panel in lightness gets an edge


@dataclass(eq=False)
class Panel:
    title: str
    plot: Any
    line_px: int
    stretch: int = 1
    legend: list[tuple[str, str]] = field(default_factory=list)  # words and their colours
    notice: str = ""  # why there is nothing to see

    def rect(self) -> QRectF:
        box = self.plot.getViewBox()
        return box.mapRectToScene(box.rect())

    def point(self, x: float, y: float) -> QPointF:
        return self.plot.getViewBox().mapViewToScene(QPointF(x, y))

    def value_at(self, point: QPointF) -> QPointF:
        return self.plot.getViewBox().mapSceneToView(point)

    def set_ticks(self, ticks: list[tuple[float, str]], side: str = "left") -> None:
        axis = self.plot.getAxis(side)
        if axis._tickLevels != [ticks]:  # setting them lays the axis out anew
            axis.setTicks([ticks])

    def set_height_range(self, lowest: float, highest: float) -> None:
        if self.plot.getViewBox().state["targetRange"][1] != [lowest, highest]:
            self.plot.setYRange(lowest, highest, padding=0)

    def scale_to(
        self, highest: float, name: Callable[[float], str], *, steps: int = 2, lowest: float = 0
    ) -> None:
        """Run the vertical axis between round numbers, which change rarely as the data grows."""
        room = max(1, int(self.rect().height() / self.line_px / 1.1))  # for labels that do not collide
        ticks = value_ticks(lowest, highest, max(steps, 4))
        self.set_height_range(ticks[0], ticks[-1] + (ticks[-1] - ticks[0]) * 0.04)
        gaps = len(ticks) - 1
        every = next(n for n in range(1, gaps + 1) if gaps % n == 0 and gaps // n <= min(room, steps))
        labelled = ticks[::every] if highest or lowest else []
        self.set_ticks([(tick, name(tick) if tick else "0") for tick in labelled])


class Panels(pg.GraphicsLayoutWidget):
    crosshair_moved = Signal(object)  # by the user: an x, or None

    def __init__(
        self, theme: Theme, name: str, tip: str, *, right_margin: float, left_margin: float = 4.2
    ) -> None:
        """The margins are in lines of text, like every other length here, to grow with the type."""
        super().__init__()
        self.theme = theme
        self.panels: list[Panel] = []  # those that are shown
        self.line_px = self.fontMetrics().height()
        self.tick_font, self.title_font = scaled_font(self.font(), TICKS), scaled_font(self.font(), 1.01)
        self.crosshair_x: float | None = None
        self.pointer: QPointF | None = None
        self._left_margin = left_margin
        self._has_focus_ring = False
        describe(self, name, tip)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setBackground(theme.panel)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # the background holds bands, which change
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.grid: Any = self.ci.layout
        self.grid.setContentsMargins(0, self.line_px * CAPTION_LINES, self.line_px * right_margin, 0)
        self.grid.setVerticalSpacing(self.line_px * CAPTION_LINES)

    def add_panel(self, title: str, *, stretch: int, bottom_axis: bool = False) -> Panel:
        plot: Any = self.ci.addPlot(row=len(self.panels), col=0, enableMenu=False)
        # pyqtgraph builds a menu all the same, with no parent. Left to the garbage collector, its widgets
        # could be destroyed on another thread, or while Qt is handing each widget a new font.
        self.destroyed.connect(plot.ctrlMenu.deleteLater)
        plot.hideButtons()
        plot.setMouseEnabled(x=False, y=False)
        plot.disableAutoRange()
        for side in ("left", "bottom"):
            axis = plot.getAxis(side)
            axis.setPen(pg.mkPen(self.theme.border if side == "bottom" else None))
            axis.setTickPen(pg.mkPen(None))
            axis.setTextPen(self.theme.muted)
            axis.setStyle(tickFont=self.tick_font, tickLength=0, hideOverlappingLabels=False)
        plot.getAxis("left").setWidth(self.line_px * self._left_margin)
        plot.getAxis("bottom").setHeight(self.line_px * _AXIS_LINES)
        plot.getAxis("bottom").setStyle(tickTextOffset=round(self.line_px * 0.3))
        self.panels.append(Panel(title, plot, self.line_px, stretch))
        self._fit(self.panels[-1], len(self.panels) - 1, bottom_axis=bottom_axis)
        return self.panels[-1]

    def arrange(self, panels: Sequence[Panel]) -> None:
        """Show only these, in this order, with the horizontal axis under the last."""
        if list(panels) == self.panels:
            return
        for index, panel in enumerate(self.panels):
            self.grid.removeItem(panel.plot)
            self.grid.setRowStretchFactor(index, 0)
            self.grid.setRowSpacing(index, 0)  # or an empty row would keep its gap
            panel.plot.hide()
        self.panels = list(panels)
        for index, panel in enumerate(panels):
            self.grid.addItem(panel.plot, index, 0)
            self.grid.setRowSpacing(index, self.line_px * CAPTION_LINES * (panel is not panels[-1]))
            panel.plot.show()
            self._fit(panel, index, bottom_axis=panel is panels[-1])
        self.lay_out()

    def lay_out(self) -> None:
        """Now, and not when Qt gets to it, for what is drawn to the size of its panel."""
        self.grid.activate()
        for panel in self.panels:
            panel.plot.layout.activate()

    def readout_at(self, x: float) -> Readout | None:
        """What the crosshair says at `x`. `pointer` is where the mouse is, if it is over these plots."""
        return None

    def show_crosshair(self, x: float | None) -> None:
        if x is not None or self.crosshair_x is not None:
            self.crosshair_x = x
            self.viewport().update()

    def move_crosshair(self, x: float | None, pointer: QPointF | None = None) -> None:
        self.pointer = pointer
        self.show_crosshair(x)
        self.crosshair_moved.emit(x)

    def panel_at(self, point: QPoint) -> Panel | None:
        return next((panel for panel in self.panels if point.y() <= panel.rect().bottom()), None)

    def picture(self, panel: Panel | None = None) -> QImage:
        """All the panels, or one over the horizontal axis, at twice the size on the screen."""
        whole = QRectF(self.viewport().rect())
        strips = [whole]
        if panel is not None:
            top = 0 if panel is self.panels[0] else panel.rect().top() - self.line_px * (CAPTION_LINES - 0.3)
            axis_top = self.panels[-1].rect().bottom() + self.line_px * 0.3 * (panel is not self.panels[-1])
            bottom = panel.rect().bottom() + self.line_px * 0.3 * (panel is not self.panels[-1])
            strips = [
                QRectF(0, top, whole.width(), bottom - top),
                QRectF(0, axis_top, whole.width(), whole.height() - axis_top),
            ]
        rects = [strip.toRect() for strip in strips]
        width, height = rects[0].width(), sum(rect.height() for rect in rects)
        image = QImage(width * _PICTURE_SCALE, height * _PICTURE_SCALE, QImage.Format.Format_RGB32)
        image.fill(QColor(self.theme.panel))
        marks = self.crosshair_x, self._has_focus_ring
        self.crosshair_x, self._has_focus_ring = None, False
        assert self.sceneObj
        self.sceneObj.prepareForPaint()
        with QPainter(image) as painter:
            painter.scale(_PICTURE_SCALE, _PICTURE_SCALE)
            for rect in rects:
                QGraphicsView.render(self, painter, QRectF(0, 0, rect.width(), rect.height()), rect)
                painter.translate(0, rect.height())
        self.crosshair_x, self._has_focus_ring = marks
        return image

    def resized(self) -> None:
        """The panels have new sizes."""

    def resizeEvent(self, ev: QResizeEvent | None) -> None:
        super().resizeEvent(ev)
        if ev is not None and self.panels:  # pyqtgraph also calls this itself, while it is being built
            self.lay_out()
            self.resized()

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        at = ev.position()
        is_inside = bool(self.panels) and self.panels[0].rect().united(self.panels[-1].rect()).contains(at)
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

    def draw_labels(self, painter: QPainter) -> None:
        """Words and marks that lie over the plots, and under the crosshair."""

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        for panel in self.panels:
            self._draw_caption(painter, panel)
            if panel.notice:
                painter.setPen(QColor(self.theme.muted))
                painter.drawText(
                    panel.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, panel.notice
                )
        self.draw_labels(painter)
        if self.crosshair_x is not None and self.panels and (readout := self.readout_at(self.crosshair_x)):
            painter.setFont(self.tick_font)
            draw_crosshair(painter, readout, self.panels, self.theme)
        if self._has_focus_ring:
            painter.setPen(QColor(self.theme.accent))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.viewport().rect().adjusted(0, 0, -1, -1))

    def _fit(self, panel: Panel, row: int, *, bottom_axis: bool) -> None:
        panel.plot.showAxis("bottom", bottom_axis)
        axis_px = self.line_px * _AXIS_LINES * bottom_axis
        panel.plot.setMinimumHeight(self.line_px * 1.2 + axis_px)
        panel.plot.setPreferredHeight(self.line_px * 1.2 + axis_px)
        self.grid.setRowStretchFactor(row, panel.stretch)

    def _draw_caption(self, painter: QPainter, panel: Panel) -> None:
        box = panel.rect()
        x, baseline = box.left(), box.top() - self.line_px * 0.35
        painter.setFont(self.title_font)
        painter.setPen(QColor(self.theme.text))
        title = painter.fontMetrics().elidedText(panel.title, Qt.TextElideMode.ElideRight, int(box.width()))
        painter.drawText(QPointF(x, baseline), title)
        x += painter.fontMetrics().horizontalAdvance(title) + self.line_px * 0.8
        painter.setFont(self.tick_font)
        painter.setPen(QColor(self.theme.muted))
        swatch, metrics = self.line_px * 0.55, painter.fontMetrics()
        for words, colour in panel.legend:
            end = x + swatch * 1.4 * bool(colour) + metrics.horizontalAdvance(words)
            if end > self.width():
                break
            if colour:
                patch = QRectF(x, baseline - swatch, swatch, swatch).toRect()
                if abs(QColor(colour).lightnessF() - QColor(self.theme.panel).lightnessF()) < _FAINT:
                    painter.fillRect(patch, QColor(self.theme.other))
                    patch.adjust(1, 1, -1, -1)
                painter.fillRect(patch, QColor(colour))
            painter.drawText(QPointF(x + swatch * 1.4 * bool(colour), baseline), words)
            x = end + self.line_px * 0.7
