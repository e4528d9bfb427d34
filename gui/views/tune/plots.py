"""Speed, the use of the cores' time, and memory, against the number of workers."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter

from ....core import units
from ....core.charts.layout import worker_ticks
from ....core.machine.description import Machine
from ....core.results.result import SweepResult
from ....core.results.wording import printable
from ....core.tuning.curve import Curve, Point
from ....core.tuning.projection import MAX_FIT_ERROR, MIN_POINTS, Projection, fitted_points
from ....core.tuning.scaling_law import fit_scaling
from ...plots.crosshair import Readout, Value
from ...plots.panels import Panel, Panels
from ...theme import Theme
from ...widgets.controls import scaled_font
from .labels import Label, find_room
from .marks import Bar, Dot, Line, Mark, paint_marks

_RING_LINES = 1.7


class TunePlots(Panels):
    """A still chart, drawn anew when a trial ends, so it can afford antialiasing."""

    point_chosen = Signal(object)

    def __init__(self, theme: Theme) -> None:
        tip = (
            "Speed, the cores' time and memory for each number of workers. Click a point to open its trial,"
            " or choose it with Left and Right, and press Enter."
        )
        super().__init__(theme, "Scaling curve", tip, right_margin=1.5)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._result: SweepResult | None = None
        self._drawn_from: tuple[SweepResult, tuple[int, ...], Machine] | None = None
        self.speed = self.add_panel("Speed", stretch=12)
        self.time = self.add_panel("The cores' time", stretch=3)
        self.memory = self.add_panel("Peak memory", stretch=2, bottom_axis=True)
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
        self._marks: dict[Panel, list[Mark]] = {}
        self._labels: list[Label] = []
        self._ink: list[np.ndarray] = []  # points along what is drawn in the speed panel
        self._placed: list[tuple[Label, QFont, QRectF]] | None = None

    def draw(self, result: SweepResult, planned: tuple[int, ...], machine: Machine) -> None:
        self._result, self._drawn_from = result, (result, planned, machine)
        curve, projection = result.curve or Curve(points=[]), result.projection or Projection()
        tried = sorted({*(planned or (1, machine.usable_cores)), *(point.workers for point in curve.points)})
        last = max(tried[-1], projection.workers or 0)
        margin = max(0.4, 0.04 * (last - tried[0]))
        for panel in self.panels:
            self._marks[panel] = []
            panel.plot.setXRange(tried[0] - margin, last + margin, padding=0)
        self.memory.set_ticks(worker_ticks(sorted({*tried, last})), "bottom")
        self._labels, self._ink, self._placed = [], [], None
        self._zones = [
            (machine.full_speed_cores, machine.usable_cores, machine.slower_cores_name),
            (
                machine.usable_cores,
                last + margin,
                f"past the {units.plural(machine.usable_cores, 'usable core')}",
            ),
        ][: 1 + (last > machine.usable_cores)]
        self._draw_speed(curve, projection, machine)
        gaps = np.diff([-np.inf, *tried, np.inf])
        widths = np.minimum(margin * 0.6, 0.8 * np.minimum(gaps[:-1], gaps[1:]))
        self._draw_bars(result, curve, dict(zip(tried, widths, strict=True)))
        self.viewport().update()

    def resized(self) -> None:
        if self._drawn_from:
            self.draw(*self._drawn_from)

    def readout_at(self, x: float) -> Readout | None:
        points = self._points_near(x)
        if not (points and self._result and (curve := self._result.curve)):
            return None
        values = []
        for point in points:
            setting = f"{curve.setting} {point.value}: " if point.value is not None else ""
            trials = units.plural(len(point.speeds), "trial")
            text = printable(f"{setting}{curve.describe(point.speed)}, from {trials}")
            values.append(
                Value(self.speed, text, self.theme.throughput if point.sound else self.theme.failure)
            )
        chosen = (points[0].workers, self._result.recommended_value)
        for split in (split for split in self._result.time_splits if (split.workers, split.value) == chosen):
            shares = ((name, getattr(split, name)) for name in self._parts)
            values.append(Value(self.time, ", ".join(f"{s:.0%} {name}" for name, s in shares if s >= 0.005)))
        for point in (point for point in points if point.value == chosen[1] and point.peak_memory_bytes):
            values.append(Value(self.memory, units.size(point.peak_memory_bytes), self.theme.memory))
        return Readout(points[0].workers, units.plural(points[0].workers, "worker"), values)

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        super().mouseMoveEvent(ev)
        is_on_point = self._point_under(ev.position()) is not None
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if is_on_point else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, ev: QMouseEvent) -> None:
        if ev.button() == Qt.MouseButton.LeftButton and (point := self._point_under(ev.position())):
            self.point_chosen.emit(point)

    def keyPressEvent(self, ev: QKeyEvent) -> None:
        counts = sorted({point.workers for point in self._points})
        here = self._points_near(self.crosshair_x) if self.crosshair_x is not None else []
        if counts and ev.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            index = counts.index(here[0].workers) + (1 if ev.key() == Qt.Key.Key_Right else -1) if here else 0
            self.move_crosshair(counts[max(0, min(index, len(counts) - 1))])
        elif here and ev.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.point_chosen.emit(max(here, key=lambda point: point.speed))
        else:
            ev.ignore()

    @property
    def _points(self) -> list[Point]:
        return self._result.curve.points if self._result and self._result.curve else []

    def _points_near(self, x: float) -> list[Point]:
        nearest = min((point.workers for point in self._points), key=lambda n: abs(n - x), default=None)
        return [point for point in self._points if point.workers == nearest]

    def _point_under(self, at: QPointF) -> Point | None:
        def distance_px(point: Point) -> float:
            speeds = (point.speed, *point.speeds)
            return min((self.speed.point(point.workers, speed) - at).manhattanLength() for speed in speeds)

        nearest = min(self._points, key=distance_px, default=None)
        return nearest if nearest and distance_px(nearest) <= 1.2 * self.line_px else None

    def _draw_speed(self, curve: Curve, projection: Projection, machine: Machine) -> None:
        speeds = [*(max(point.speeds) for point in curve.points), *(projection.interval or ())]
        highest = 1.15 * max(speeds, default=0)
        self.speed.scale_to(highest, units.size if curve.unit == "bytes" else units.count, steps=5)
        self.speed.notice = "" if curve.points else "A point appears here as each trial finishes."
        self.speed.legend = [(printable(f"{curve.unit} a second"), "")] if curve.points else []
        pick = curve.recommended()
        for value in dict.fromkeys(point.value for point in curve.points):
            own = [point for point in curve.points if point.value == value]
            is_main = pick is None or value == pick.value
            if is_main:
                self._draw_ideal(own, self.speed.plot.viewRange()[1][1] / 1.04)
            joined = self._draw_fit(own, fitted_points(curve, machine), projection) if is_main else own
            joined = [point for point in joined if point.sound]
            self._line([p.workers for p in joined], [p.speed for p in joined], self.theme.other)
            for point in own:
                self._draw_point(point, self.theme.throughput if is_main else self.theme.muted)
            if value is not None and not is_main:
                words = printable(f"{curve.setting} {value}")
                self._labels.append(Label(own[-1].workers, own[-1].speed, words, self.theme.muted))
        if pick:
            self._marks[self.speed].append(Dot(pick.workers, pick.speed, _RING_LINES, self.theme.cpu, "ring"))
            words = f"{curve.name(pick)}: {curve.describe(pick.speed)}"
            self._labels.insert(0, Label(pick.workers, pick.speed, printable(words), self.theme.cpu, True))

    def _draw_point(self, point: Point, colour: str) -> None:
        colour = colour if point.sound else self.theme.failure
        self._line([point.workers] * 2, [min(point.speeds), max(point.speeds)], colour)
        self._marks[self.speed] += [
            *(Dot(point.workers, speed, 0.35, colour) for speed in point.speeds),
            Dot(point.workers, point.speed, 0.7, colour, "disc" if point.sound else "cross"),
        ]
        if not point.sound:
            self._labels.append(Label(point.workers, point.speed, "failed or wrong", colour))

    def _draw_ideal(self, points: list[Point], highest: float) -> None:
        base = next((point for point in points if point.workers >= 1), points[-1])
        if base is not points[-1]:
            each = base.speed / base.workers
            end = min(points[-1].workers + 0.25, highest / each)
            self._line([base.workers, end], [base.speed, end * each], self.theme.muted, Qt.PenStyle.DashLine)
            self._labels.append(Label(end, end * each, "ideal", self.theme.muted))

    def _draw_fit(self, points: list[Point], within: list[Point], projection: Projection) -> list[Point]:
        """Draw the fitted law where it fits, and return the points that are left to be joined by lines."""
        if len(within) < MIN_POINTS:
            return points
        fit = fit_scaling([point.workers for point in within], [point.speed for point in within])
        if fit.error_share > MAX_FIT_ERROR:
            return points
        x = np.linspace(within[0].workers, within[-1].workers, 100)
        self._line(x, [fit.throughput(n) for n in x], self.theme.throughput)
        self._labels.append(Label(x[65], fit.throughput(x[65]), "fitted", self.theme.throughput))
        if projection.speed and (projection.workers or 0) > points[-1].workers:
            x = np.linspace(within[-1].workers, projection.workers or 0, 100)
            self._line(x, [fit.throughput(n) for n in x], self.theme.muted, Qt.PenStyle.DotLine)
            words = "dotted: projected, not measured"
            self._labels.append(Label(x[60], fit.throughput(x[60]), words, self.theme.muted))
        return points[points.index(within[-1]) :]

    def _draw_bars(self, result: SweepResult, curve: Curve, widths: dict[int, float]) -> None:
        """With a second setting, these are of its recommended value."""
        splits = [split for split in result.time_splits if split.value == result.recommended_value]
        for split in splits:
            below = 0.0
            for name, colour in self._parts.items():
                share = getattr(split, name)
                self._marks[self.time].append(Bar(split.workers, widths[split.workers], below, share, colour))
                below += share
        points = [point for point in curve.points if point.value == result.recommended_value]
        peaks = {point.workers: point.peak_memory_bytes for point in points if point.peak_memory_bytes}
        self.memory.scale_to(max(peaks.values(), default=0), units.size, steps=1)
        self._marks[self.memory] = [
            Bar(n, widths[n], 0, peak, self.theme.memory) for n, peak in peaks.items()
        ]

    def _line(self, x: Any, y: Any, colour: str, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> None:
        if len(x):
            along, steps = np.linspace(0, len(x) - 1, 400), np.arange(len(x))
            self._ink.append(np.column_stack([np.interp(along, steps, x), np.interp(along, steps, y)]))
            self._marks[self.speed].append(Line(np.array(x, float), np.array(y, float), colour, style))

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, QColor(self.theme.panel))
        painter.setPen(QColor(self.theme.muted))
        painter.setFont(self.tick_font)
        for (first, last, words), colour in zip(
            self._zones, (self.theme.band, self.theme.idle), strict=False
        ):
            for panel in self.panels if last > first else ():
                zone = panel.rect()
                zone.setLeft(max(zone.left(), panel.point(first, 0).x()))
                zone.setRight(min(zone.right(), panel.point(last, 0).x()))
                if zone.width() > 0:
                    painter.fillRect(zone, QColor(colour if self._zones[0][2] else self.theme.band))
                    if (
                        panel is self.speed
                        and painter.fontMetrics().horizontalAdvance(words) < zone.width() - 8
                    ):
                        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
                        painter.drawText(zone.adjusted(0, 0, -8, -6), corner, words)

    def draw_labels(self, painter: QPainter) -> None:
        for panel, marks in self._marks.items():
            paint_marks(painter, panel, marks)
        if self._placed is None:
            self._placed = self._place_labels()
        for label, font, box in self._placed:
            painter.setFont(font)
            painter.setPen(QColor(label.colour))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, label.words)

    def _place_labels(self) -> list[tuple[Label, QFont, QRectF]]:
        def around(x: float, y: float, lines: float) -> QRectF:
            box = QRectF(0, 0, lines * self.line_px, lines * self.line_px)
            box.moveCenter(self.speed.point(x, y))
            return box

        origin, unit = self.speed.point(0, 0), self.speed.point(1, 1) - self.speed.point(0, 0)
        ink = np.concatenate([np.empty((0, 2)), *self._ink]) * (unit.x(), unit.y()) + (origin.x(), origin.y())
        taken = [around(point.workers, point.speed, 0.8) for point in self._points]
        taken += [around(label.x, label.y, _RING_LINES * 0.9) for label in self._labels if label.is_main]
        placed = []
        for label in self._labels:
            font = scaled_font(self.font(), 1.1) if label.is_main else self.tick_font
            size = QSizeF(
                QFontMetricsF(font).horizontalAdvance(label.words) + 2, QFontMetricsF(font).height()
            )
            taken.append(find_room(self.speed.point(label.x, label.y), size, ink, taken, self.speed.rect()))
            placed.append((label, font, taken[-1]))
        return placed
