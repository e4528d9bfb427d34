"""Plots stacked on one horizontal axis, with their captions painted as plain text."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QSizePolicy

from .controls import describe, scaled_font
from .theme import Theme


@dataclass
class Panel:
    title: str
    plot: Any
    line_px: int
    legend: list[tuple[str, str]] = field(default_factory=list)  # words and their colours
    notice: str = ""  # why there is nothing to see

    def rect(self) -> QRectF:
        return self.plot.getViewBox().sceneBoundingRect()

    def point(self, x: float, y: float) -> QPointF:
        return self.plot.getViewBox().mapViewToScene(QPointF(x, y))

    def set_ticks(self, ticks: list[tuple[float, str]]) -> None:
        axis = self.plot.getAxis("left")
        if axis._tickLevels != [ticks]:  # setting them lays the axis out anew
            axis.setTicks([ticks])

    def scale_to(self, highest: float, name: Callable[[float], str], *, steps: int = 2) -> None:
        """Run the vertical axis from 0 to a round number, which changes rarely as the data grows."""
        steps = max(
            1, min(steps, int(self.rect().height() / self.line_px / 1.3))
        )  # or the labels would collide
        step = round_step(highest / steps) if highest > 0 else 1
        top = step * max(1, math.ceil(highest / step))
        self.plot.setYRange(0, top * 1.04, padding=0)
        ticks = [step * index for index in range(round(top / step) + 1)] if highest > 0 else []
        self.set_ticks([(tick, name(tick) if tick else "0") for tick in ticks])


def round_step(at_least: float) -> float:
    power = 10 ** math.floor(math.log10(at_least))
    return next(power * multiple for multiple in (1, 2, 2.5, 5, 10) if power * multiple >= at_least)


class Panels(pg.GraphicsLayoutWidget):
    def __init__(self, theme: Theme, name: str, tip: str, *, right_margin: float) -> None:
        """`right_margin` is in lines of text, like every other length here, to grow with the type."""
        super().__init__()
        self.theme = theme
        self.panels: list[Panel] = []
        self.line_px = self.fontMetrics().height()
        describe(self, name, tip)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setBackground(theme.panel)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # the background holds bands, which change
        self.grid: Any = self.ci.layout
        self.grid.setContentsMargins(0, self.line_px * 1.6, self.line_px * right_margin, 0)
        self.grid.setVerticalSpacing(self.line_px * 1.9)

    def add_panel(self, title: str, *, stretch: int, bottom_axis: bool = False) -> Panel:
        plot: Any = self.ci.addPlot(row=len(self.panels), col=0, enableMenu=False)
        plot.hideButtons()
        plot.setMouseEnabled(x=False, y=False)
        plot.disableAutoRange()
        plot.showAxis("bottom", bottom_axis)
        plot.setPreferredHeight(self.line_px * stretch)
        for side in ("left", "bottom"):
            axis = plot.getAxis(side)
            axis.setPen(pg.mkPen(self.theme.border if side == "bottom" else None))
            axis.setTextPen(self.theme.muted)
            axis.setStyle(tickFont=scaled_font(self.font(), 0.9), tickLength=0, hideOverlappingLabels=False)
        plot.getAxis("left").setWidth(self.line_px * 4.2)
        self.grid.setRowStretchFactor(len(self.panels), stretch)
        self.panels.append(Panel(title, plot, self.line_px))
        return self.panels[-1]

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        for panel in self.panels:
            self._draw_caption(painter, panel)
            if panel.notice:
                painter.setFont(self.font())
                painter.setPen(QColor(self.theme.muted))
                painter.drawText(panel.rect(), Qt.AlignmentFlag.AlignCenter, panel.notice)

    def _draw_caption(self, painter: QPainter, panel: Panel) -> None:
        x, baseline = panel.rect().left(), panel.rect().top() - self.line_px * 0.45
        painter.setFont(scaled_font(self.font(), 1.01))
        painter.setPen(QColor(self.theme.text))
        painter.drawText(QPointF(x, baseline), panel.title)
        x += painter.fontMetrics().horizontalAdvance(panel.title) + self.line_px
        painter.setFont(scaled_font(self.font(), 0.9))
        painter.setPen(QColor(self.theme.muted))
        swatch = self.line_px * 0.55
        for words, colour in panel.legend:
            if colour:
                painter.fillRect(QRectF(x, baseline - swatch, swatch, swatch), QColor(colour))
                x += swatch * 1.5
            painter.drawText(QPointF(x, baseline), words)
            x += painter.fontMetrics().horizontalAdvance(words) + self.line_px * 0.8
