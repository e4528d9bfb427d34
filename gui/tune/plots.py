"""Speed, the use of the cores' time, and memory, against the number of workers."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter

from ...core import units
from ...core.machine.description import Machine
from ...core.reports.results import SweepResult
from ...core.tuning.curve import Curve, Point
from ...core.tuning.projection import MAX_FIT_ERROR, MIN_POINTS, Projection, fitted_points
from ...core.tuning.scaling_law import fit_scaling
from ..controls import scaled_font
from ..panels import Panel, Panels
from ..theme import Theme


class TunePlots(Panels):
    """A still chart, drawn anew when a trial ends, so it can afford antialiasing."""

    point_chosen = Signal(object)

    def __init__(self, theme: Theme) -> None:
        tip = "Speed, the cores' time and memory for each number of workers. Click a point to open its trial."
        super().__init__(theme, "Scaling curve", tip, right_margin=1.5)
        self.speed = self.add_panel("Speed", stretch=9)
        self.time = self.add_panel("The cores' time", stretch=2)
        self.memory = self.add_panel("Peak memory", stretch=3, bottom_axis=True)
        self._parts = {
            "working": theme.cpu,
            "serial": theme.throughput,
            "waiting": theme.other,
            "wasted": theme.waste,
        }
        self.time.legend = list(self._parts.items())
        self.time.plot.setYRange(0, 1, padding=0)
        self.time.set_ticks([(0, "0"), (1, "100%")])
        self._zones: list[tuple[float, float, str]] = []  # from, to, and what lies there
        self._labels: list[tuple[float, float, str, str, float]] = []  # x, y, words, colour, lines below

    def draw(self, result: SweepResult, planned: tuple[int, ...], machine: Machine) -> None:
        curve, projection = result.curve or Curve(points=[]), result.projection or Projection()
        tried = sorted({*(planned or (1, machine.usable_cores)), *(point.workers for point in curve.points)})
        last = max(tried[-1], projection.workers or 0)
        margin = max(0.4, 0.04 * (last - tried[0]))
        for panel in self.panels:
            panel.plot.clear()
            panel.plot.setXRange(tried[0] - margin, last + margin, padding=0)
        self.memory.plot.getAxis("bottom").setTicks([_spaced_ticks(sorted({*tried, last}))])
        self._labels = []
        self._zones = [
            (machine.full_speed_cores, machine.usable_cores, machine.slower_cores_name),
            (
                machine.usable_cores,
                last + margin,
                f"past the {units.plural(machine.usable_cores, 'usable core')}",
            ),
        ][: 1 + (last > machine.usable_cores)]
        self._draw_speed(curve, projection, machine)
        self._draw_bars(result, curve, width=min(margin * 0.6, 0.8 * min(np.diff(tried), default=1)))
        self.viewport().update()

    def _draw_speed(self, curve: Curve, projection: Projection, machine: Machine) -> None:
        speeds = [*(max(point.speeds) for point in curve.points), *(projection.interval or ())]
        highest = 1.15 * max(speeds, default=0)
        self.speed.scale_to(highest, units.size if curve.unit == "bytes" else units.count, steps=5)
        self.speed.notice = "" if curve.points else "A point appears here as each trial finishes."
        self.speed.legend = [(f"{curve.unit} a second", "")] if curve.points else []
        pick = curve.recommended()
        for value in dict.fromkeys(point.value for point in curve.points):
            own = [point for point in curve.points if point.value == value]
            is_main = pick is None or value == pick.value
            if is_main:
                self._draw_ideal(own, highest)
            joined = self._draw_fit(own, fitted_points(curve, machine), projection) if is_main else own
            joined = [point for point in joined if point.sound]
            self._line([p.workers for p in joined], [p.speed for p in joined], self.theme.other)
            for point in own:
                self._draw_point(point, self.theme.throughput if is_main else self.theme.muted)
            if value is not None and not is_main:
                self._labels.append(
                    (own[-1].workers, max(own[-1].speeds), f"{curve.setting} {value}", self.theme.muted, -1)
                )
        if pick:
            self._dots(pick, [pick.speed], size=1.7, brush=None, pen=pg.mkPen(self.theme.cpu, width=2.5))
            words = f"{curve.name(pick)}: {curve.describe(pick.speed)}"
            self._labels.append((pick.workers, min(pick.speeds), words, self.theme.cpu, 1.6))

    def _draw_point(self, point: Point, colour: str) -> None:
        colour = colour if point.sound else self.theme.failure
        self._line([point.workers] * 2, [min(point.speeds), max(point.speeds)], colour)
        self._dots(point, point.speeds, size=0.35, brush=colour)
        self._dots(point, [point.speed], size=0.7, brush=colour, symbol="o" if point.sound else "x")
        if not point.sound:
            self._labels.append((point.workers, max(point.speeds), "failed or wrong", colour, -1))

    def _draw_ideal(self, points: list[Point], highest: float) -> None:
        base = next((point for point in points if point.workers >= 1), points[-1])
        if base is not points[-1]:
            each = base.speed / base.workers
            end = min(points[-1].workers + 0.25, highest / each)
            self._line([base.workers, end], [base.speed, end * each], self.theme.muted, Qt.PenStyle.DashLine)
            self._labels.append((end, end * each, "ideal", self.theme.muted, -0.6))

    def _draw_fit(self, points: list[Point], within: list[Point], projection: Projection) -> list[Point]:
        """Draw the fitted law where it fits, and return the points that are left to be joined by lines."""
        if len(within) < MIN_POINTS:
            return points
        fit = fit_scaling([point.workers for point in within], [point.speed for point in within])
        if fit.error_share > MAX_FIT_ERROR:
            return points
        x = np.linspace(within[0].workers, within[-1].workers, 100)
        self._line(x, [fit.throughput(n) for n in x], self.theme.throughput)
        self.speed.legend.append(("fitted curve", self.theme.throughput))
        if projection.workers and projection.speed:
            x = np.linspace(within[-1].workers, projection.workers, 100)
            self._line(x, [fit.throughput(n) for n in x], self.theme.other, Qt.PenStyle.DotLine)
            words = "projected for more cores, not measured"
            self._labels.append((projection.workers, projection.speed, words, self.theme.muted, -0.9))
        return points[points.index(within[-1]) :]

    def _draw_bars(self, result: SweepResult, curve: Curve, *, width: float) -> None:
        """With a second setting, these are of its recommended value."""
        splits = [split for split in result.time_splits if split.value == result.recommended_value]
        below = np.zeros(len(splits))
        for name, colour in self._parts.items():
            shares = np.array([getattr(split, name) for split in splits])
            self._bars(self.time, [split.workers for split in splits], shares, colour, width=width, y0=below)
            below = below + shares
        sized = [p for p in curve.points if p.peak_memory_bytes and p.value == result.recommended_value]
        heights = [point.peak_memory_bytes or 0 for point in sized]
        self.memory.scale_to(max(heights, default=0), units.size, steps=1)
        self._bars(self.memory, [point.workers for point in sized], heights, self.theme.memory, width=width)

    def _bars(self, panel: Panel, x: list[int], heights: Any, colour: str, **shape: Any) -> None:
        if x:
            panel.plot.addItem(
                pg.BarGraphItem(x=x, height=heights, brush=colour, pen=pg.mkPen(None), **shape)
            )

    def _line(self, x: Any, y: Any, colour: str, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> None:
        pen = pg.mkPen(colour, width=1.6, style=style)
        self.speed.plot.addItem(
            pg.PlotCurveItem(np.array(x, float), np.array(y, float), pen=pen, antialias=True)
        )

    def _dots(self, point: Point, speeds: list[float], *, size: float, **style: Any) -> None:
        style = {"pen": None, "antialias": True, "size": size * self.line_px} | style
        dots = pg.ScatterPlotItem([point.workers] * len(speeds), speeds, **style)
        dots.sigClicked.connect(lambda *_: self.point_chosen.emit(point))
        self.speed.plot.addItem(dots)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, QColor(self.theme.panel))
        painter.setPen(QColor(self.theme.muted))
        for (first, last, words), colour in zip(
            self._zones, (self.theme.band, self.theme.idle), strict=False
        ):
            for panel in self.panels if last > first else ():
                zone = panel.rect()
                zone.setLeft(max(zone.left(), panel.point(first, 0).x()))
                zone.setRight(min(zone.right(), panel.point(last, 0).x()))
                if zone.width() > 0:
                    painter.fillRect(zone, QColor(colour if self._zones[0][2] else self.theme.band))
                    if panel is self.speed:
                        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
                        painter.drawText(zone.adjusted(0, 0, -8, -6), corner, words)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        super().drawForeground(painter, rect)
        bounds = self.speed.rect()
        for x, y, words, colour, lines_below in self._labels:
            painter.setFont(scaled_font(self.font(), 1.1 if colour == self.theme.cpu else 0.9))
            painter.setPen(QColor(colour))
            at, width = self.speed.point(x, y), painter.fontMetrics().horizontalAdvance(words)
            # A label below its point starts there, which keeps it clear of a rising line.
            left = min(
                max(at.x() - (width / 2 if lines_below < 0 else 0), bounds.left()), bounds.right() - width
            )
            painter.drawText(QPointF(left, at.y() + (lines_below + 0.3) * self.line_px), words)


def _spaced_ticks(counts: list[int]) -> list[tuple[float, str]]:
    """The counts, less those whose labels would run into the one before."""
    kept = [counts[0]]
    for count in counts[1:]:
        if count - kept[-1] >= (counts[-1] - counts[0]) / 30:
            kept.append(count)
    return [
        (count, units.plural(count, "worker") if counts[-1] <= 8 or count == kept[-1] else str(count))
        for count in kept
    ]
