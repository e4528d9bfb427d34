"""Speed and memory against the number of workers."""

import statistics
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter

from ...core import units
from ...core.tuning.curve import Curve, Point
from ...core.tuning.scaling_law import fit_scaling
from ..controls import scaled_font
from ..panels import Panels
from ..theme import Theme

_MIN_POINTS_TO_FIT = 4  # the law has three parameters, so it would pass through any three points
_MAX_FIT_ERROR = 0.08


class TunePlots(Panels):
    trial_chosen = Signal(int, float)  # the workers and the speed of the trial that was clicked

    def __init__(self, theme: Theme) -> None:
        tip = "Speed and memory for each number of workers. Click a point to open its trial."
        super().__init__(theme, "Scaling curve", tip, right_margin=1.5)
        self.speed = self.add_panel("Speed", stretch=7)
        self.memory = self.add_panel("Peak memory", stretch=2, bottom_axis=True)
        self._usable_cores = 1
        self._curve = Curve(unit="runs", points=[])
        self._ideal_end: tuple[float, float] | None = None

    def draw(self, curve: Curve, counts: tuple[int, ...], usable_cores: int) -> None:
        """A still chart, drawn anew when a trial ends, so it can afford antialiasing."""
        self._curve, self._usable_cores, self._ideal_end = curve, usable_cores, None
        counts = tuple(sorted({*counts, *(point.workers for point in curve.points)})) or (1, usable_cores)
        margin = max(0.4, 0.04 * (counts[-1] - counts[0]))
        for panel in self.panels:
            panel.plot.clear()
            panel.plot.setXRange(counts[0] - margin, counts[-1] + margin, padding=0)
        self.memory.plot.getAxis("bottom").setTicks([_spaced_ticks(counts)])
        self.speed.notice = "" if curve.points else "A point appears here as each trial finishes."
        self.speed.legend = [(f"{curve.unit} a second", "")] if curve.points else []
        self._draw_speed(curve)
        sized = [point for point in curve.points if point.peak_memory_bytes]
        heights = [point.peak_memory_bytes or 0 for point in sized]
        self.memory.scale_to(max(heights, default=0), units.size, steps=1)
        if sized:
            style: dict[str, Any] = {"width": margin * 0.5, "brush": self.theme.memory, "pen": pg.mkPen(None)}
            self.memory.plot.addItem(pg.BarGraphItem(x=[p.workers for p in sized], height=heights, **style))
        self.viewport().update()

    def _draw_speed(self, curve: Curve) -> None:
        highest = 1.2 * max((max(point.speeds) for point in curve.points), default=0)
        self.speed.scale_to(highest, units.size if curve.unit == "bytes" else units.count, steps=5)
        if not curve.points:
            return
        self._draw_ideal(curve.points, highest)
        self._draw_trend([point for point in curve.points if point.sound])
        for point in curve.points:
            colour = self.theme.throughput if point.sound else self.theme.failure
            self._line(
                [point.workers] * 2, [min(point.speeds), max(point.speeds)], pg.mkPen(colour, width=1.5)
            )
            self._dots(point, point.speeds, size=0.35, brush=colour)
            self._dots(point, [point.speed], size=0.7, brush=colour, symbol="o" if point.sound else "x")
        if pick := curve.recommended():
            self._dots(pick, [pick.speed], size=1.7, brush=None, pen=pg.mkPen(self.theme.cpu, width=2.5))

    def _draw_ideal(self, points: list[Point], highest: float) -> None:
        base = next((point for point in points if point.workers >= 1), None)
        if base is not None and base is not points[-1]:
            per_worker = base.speed / base.workers
            end = min(points[-1].workers, highest / per_worker)
            self._ideal_end = (end, end * per_worker)
            pen = pg.mkPen(self.theme.muted, width=1.2, style=Qt.PenStyle.DashLine)
            self._line([base.workers, end], [base.speed, end * per_worker], pen)

    def _draw_trend(self, points: list[Point]) -> None:
        """The fitted law where it fits, and straight lines between the medians elsewhere."""
        x, y = [point.workers for point in points], [point.speed for point in points]
        within = [point for point in points if 1 <= point.workers <= self._usable_cores]
        if len(within) >= _MIN_POINTS_TO_FIT:
            fit = fit_scaling([point.workers for point in within], [point.speed for point in within])
            if fit.error_share <= _MAX_FIT_ERROR:
                smooth = np.linspace(within[0].workers, within[-1].workers, 100)
                self._line(
                    smooth, [fit.throughput(n) for n in smooth], pg.mkPen(self.theme.throughput, width=2)
                )
                self.speed.legend.append(("fitted curve", self.theme.throughput))
                x, y = (values[points.index(within[-1]) :] for values in (x, y))
        self._line(x, y, pg.mkPen(self.theme.other, width=1.5))

    def _line(self, x: Any, y: Any, pen: Any) -> None:
        self.speed.plot.addItem(
            pg.PlotCurveItem(np.array(x, float), np.array(y, float), pen=pen, antialias=True)
        )

    def _dots(self, point: Point, speeds: list[float], *, size: float, **style: Any) -> None:
        style = {"pen": None, "antialias": True, "size": size * self.line_px} | style
        dots = pg.ScatterPlotItem([point.workers] * len(speeds), speeds, **style)
        dots.setCursor(Qt.CursorShape.PointingHandCursor)
        dots.sigClicked.connect(self._on_click)
        self.speed.plot.addItem(dots)

    def _on_click(self, _dots: Any, spots: Any, _event: Any) -> None:
        self.trial_chosen.emit(round(spots[0].pos().x()), statistics.fmean(spot.pos().y() for spot in spots))

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, QColor(self.theme.panel))
        for panel in self.panels:
            past = panel.rect()
            past.setLeft(max(past.left(), panel.point(self._usable_cores, 0).x()))
            if past.width() > self.line_px * 10:
                painter.fillRect(past, QColor(self.theme.band))
                if panel is self.speed:
                    painter.setPen(QColor(self.theme.muted))
                    corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
                    words = f"past the {units.plural(self._usable_cores, 'usable core')}"
                    painter.drawText(past.adjusted(0, 0, -8, -6), corner, words)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        super().drawForeground(painter, rect)
        if self._ideal_end:
            self._write(painter, self.speed.point(*self._ideal_end), "ideal", self.theme.muted, 0.9, -0.7)
        if pick := self._curve.recommended():
            words = f"{units.plural(pick.workers, 'worker')}: {self._curve.describe(pick.speed)}"
            below = self.speed.point(pick.workers, min(pick.speeds))
            self._write(painter, below, words, self.theme.cpu, 1.1, 1.7, from_left=True)
        for point in self._curve.points:
            if not point.sound:
                place = self.speed.point(point.workers, max(point.speeds))
                self._write(painter, place, "failed or wrong", self.theme.failure, 0.9, -1)

    def _write(
        self,
        painter: QPainter,
        at: QPointF,
        words: str,
        colour: str,
        scale: float,
        lines_down: float,
        *,
        from_left: bool = False,
    ) -> None:
        painter.setFont(scaled_font(self.font(), scale))
        painter.setPen(QColor(colour))
        width, bounds = painter.fontMetrics().horizontalAdvance(words) + 4, self.speed.rect()
        left = min(max(at.x() - (0 if from_left else width / 2), bounds.left()), bounds.right() - width)
        box = QRectF(left, at.y() + (lines_down - 1) * self.line_px, width, 2 * self.line_px)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)


def _spaced_ticks(counts: tuple[int, ...]) -> list[tuple[float, str]]:
    """The counts that were tried, less those whose labels would run into the one before."""
    kept = [counts[0]]
    for count in counts[1:]:
        if count - kept[-1] >= (counts[-1] - counts[0]) / 30:
            kept.append(count)
    return [
        (count, units.plural(count, "worker") if len(kept) <= 5 and counts[-1] <= 8 else str(count))
        for count in kept
    ]
