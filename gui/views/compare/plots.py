"""A comparison's charts as panels on one axis, with each line named at its end."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QKeyEvent, QPainter
from PySide6.QtWidgets import QStackedWidget

from ....core import units
from ....core.charts.layout import Box, place_labels
from ....core.charts.lines import Chart, Line, Points, Stack
from ...plots.colours import LineColours, colours_of
from ...plots.crosshair import Readout, Value
from ...plots.panels import CAPTION_LINES, Panel, Panels
from ...plots.time_panels import TimePanels, clock
from ...theme import Theme

_SMOOTH_POINTS = 3000  # more are drawn without antialiasing, or the crosshair would lag
_NAME_SHARE = 0.3  # of the width. Longer names give way to the runs' letters
_MARGIN_LINES = 2.2
_LEAST_LINES = 2.4  # of a panel's height
_AXIS_LINES = 1.4


class _ChartPanels(Panels):
    """What is the same on either axis."""

    def start(self) -> None:
        self.stack = Stack("time", [])
        self._has_room_for_names = False
        self._spare: list[Panel] = []
        self._drawn: dict[Panel, list[tuple[Line, Any]]] = {}  # each line with its curve
        self._levels: dict[Panel, list[float]] = {}  # of the grid
        self._labels: list[tuple[str, LineColours, Box, QPointF]] | None = None

    def draw(self, stack: Stack) -> None:
        self.stack, self._labels = stack, None
        if len(self._spare) < len(stack.charts):
            self.arrange(self._spare)
        for index in range(len(self._spare), len(stack.charts)):
            self._spare.append(self.add_panel("", stretch=2 if (stack.axis, index) == ("workers", 0) else 1))
        for panel, chart in zip(self._spare, stack.charts, strict=False):
            panel.plot.clear()
            panel.title, panel.notice = chart.title, "" if chart.lines else chart.notice
            panel.legend = [(chart.caption, "")] if chart.caption else []
            self._drawn[panel] = [(line, self._add_curve(panel, line)) for line in chart.lines]
        self._scale()

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, QColor(self.theme.panel))
        for panel in self.panels:
            area = panel.rect()
            for level in self._levels.get(panel, []):
                rule = QRectF(area.left(), round(panel.point(0, level).y()), area.width(), 1)
                painter.fillRect(rule, QColor(self.theme.band if level else self.theme.border))

    def draw_labels(self, painter: QPainter) -> None:
        super().draw_labels(painter)
        if self._labels is None:
            self._labels = [label for panel in self.panels for label in self._place_labels(panel)]
        painter.setFont(self.tick_font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for words, colours, box, end in self._labels:
            patch = QRectF(*box).adjusted(0, 0.5, 0, -0.5)
            painter.setPen(pg.mkPen(colours.line))
            painter.setBrush(QColor(colours.line))
            painter.drawLine(end, QPointF(min(max(end.x(), patch.left()), patch.right()), patch.center().y()))
            painter.drawEllipse(end, self.line_px / 6, self.line_px / 6)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.drawRoundedRect(patch, 4, 4)
            painter.setPen(QColor(colours.on_line))
            painter.drawText(patch, Qt.AlignmentFlag.AlignCenter, words)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _charts(self) -> list[tuple[Panel, Chart]]:
        """Those in sight."""
        return [pair for pair in zip(self._spare, self.stack.charts, strict=False) if pair[0] in self.panels]

    def _share_height(self) -> None:
        """In a low window the lesser charts give way, so that the rest can still be read."""
        lines = self.height() / self.line_px - _AXIS_LINES
        ranked = self.stack.by_importance()[: max(1, int(lines / (CAPTION_LINES + _LEAST_LINES)))]
        self.arrange([self._spare[index] for index in sorted(ranked)])
        # Qt's own stretching would leave panels of the same stretch with unequal heights.
        each = (lines - CAPTION_LINES * len(ranked)) / max(1, sum(panel.stretch for panel in self.panels))
        for row, panel in enumerate(self.panels):
            is_last = panel is self.panels[-1]
            self._fit(panel, row, bottom_axis=is_last)
            panel.plot.setPreferredHeight(self.line_px * (each * panel.stretch + _AXIS_LINES * is_last))
        self.grid.invalidate()
        self.ci.setGeometry(QRectF(self.viewport().rect()))  # which more panels may have kept from shrinking

    def _scale(self) -> None:
        """Fit the axes, and the room for names, to the size of the widget."""
        self._labels = None
        self._share_height()
        lines = [line for _, chart in self._charts() for line in chart.lines]
        self._has_room_for_names = self._fit_names(lines)
        late = 0.7 * self.stack.extent()[1]
        names = [self._width(self._name(line)) for line in lines if line.x[-1] >= late]
        left, top, _, bottom = self.grid.getContentsMargins()
        self.grid.setContentsMargins(left, top, max([0, *names]) + self.line_px * 0.8, bottom)
        self.lay_out()
        for panel, chart in self._charts():
            room = int(panel.rect().height() / self.line_px / 1.2)
            ticks = chart.ticks(4)
            panel.set_height_range(ticks[0][0], ticks[-1][0] + 0.05 * (ticks[-1][0] - ticks[0][0]))
            gaps = len(ticks) - 1
            every = next(n for n in range(1, gaps + 1) if gaps % n == 0 and gaps // n <= max(1, room))
            panel.set_ticks(ticks[::every] if chart.lines else [])
            self._levels[panel] = [level for level, _ in ticks[::every]]

    def _add_curve(self, panel: Panel, line: Line) -> Any:
        pen = pg.mkPen(colours_of(line.role, self.theme).line, width=1.3 if line.role == "rival" else 2)
        points = sum(len(each.x) for chart in self.stack.charts for each in chart.lines)
        curve = pg.PlotCurveItem(line.x, line.y, pen=pen, connect="finite", antialias=points < _SMOOTH_POINTS)
        curve.setSegmentedLineMode("on")  # many times quicker than one wide path
        panel.plot.addItem(curve)
        return curve

    def _fit_names(self, lines: list[Line]) -> bool:
        needed_px = sum(len(chart.lines) + 2 for _, chart in self._charts()) * self.line_px
        widest_px = max((self._width(line.name) for line in lines), default=0)
        return needed_px <= self.height() and widest_px <= _NAME_SHARE * self.width()

    def _name(self, line: Line) -> str:
        return f"{line.key}  {line.name}" if self._has_room_for_names else line.key

    def _width(self, words: str) -> float:
        return QFontMetricsF(self.tick_font).horizontalAdvance(words) + self.line_px * 0.6

    def _place_labels(self, panel: Panel) -> list[tuple[str, LineColours, Box, QPointF]]:
        area, origin, unit = panel.rect(), panel.point(0, 0), panel.point(1, 1e6) - panel.point(0, 0)
        lines: list[Line] = []
        paths: list[Points] = []
        for line, curve in self._drawn[panel]:
            x, y = curve.getData()
            x, y = origin.x() + x * unit.x(), origin.y() + y * unit.y() / 1e6
            seen = np.isfinite(y) & (x >= area.left() - 1) & (x <= area.right() + 1)
            if seen.any():
                lines.append(line)
                paths.append((x[seen], y[seen]))
        if not lines:
            return []
        names, spill = [self._name(line) for line in lines], self.line_px * 0.4
        within = Box(area.left(), area.top() - spill, self.width() - area.left() - 2, area.height() + spill)
        boxes = place_labels(paths, [self._width(name) for name in names], self.line_px, within)
        return [
            (name, colours_of(line.role, self.theme), box, QPointF(x[-1], y[-1]))
            for line, name, box, (x, y) in zip(lines, names, boxes, paths, strict=True)
        ]

    def _values(self, at: float) -> list[Value]:
        values = []
        for panel, chart in self._charts():
            own = []
            for line, curve in sorted(self._drawn[panel], key=lambda drawn: drawn[0].key):
                x, y = curve.getData()
                height = float(np.interp(at, x, y, left=np.nan, right=np.nan)) if len(x) else np.nan
                if np.isfinite(height) and (self.stack.axis == "time" or at in x):
                    words = f"{line.key} {chart.describe(y[np.argmin(abs(x - at))])}"
                    own.append(Value(panel, words, colours_of(line.role, self.theme).words, height))
            values += _within_rows(own, max(1, int(panel.rect().height() / self.line_px)))
        return values


def _within_rows(values: list[Value], rows: int) -> list[Value]:
    """In a low panel, several share a row."""
    if len(values) <= rows:
        return values
    each = -(-len(values) // rows)
    groups = (values[first : first + each] for first in range(0, len(values), each))
    return [Value(group[0].panel, "    ".join(value.text for value in group)) for group in groups]


class _OverTime(_ChartPanels, TimePanels):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Runs over time", "Each run from its own start.", right_margin=_MARGIN_LINES)
        self.start()

    def draw(self, stack: Stack) -> None:
        if stack.extent() != self.stack.extent():
            self.start_afresh()
        super().draw(stack)
        self.set_extent(stack.extent()[1])
        if self.is_zoomed:
            self.redraw_range()

    def resized(self) -> None:
        self._scale()
        super().resized()

    def redraw_range(self) -> None:
        self._labels = None
        for panel in self.panels:
            for line, curve in self._drawn[panel]:
                curve.setData(*line.within(*self.shown), connect="finite")

    def readout_at(self, x: float) -> Readout:
        return Readout(x, clock(x, decimals=1), self._values(x))


class _OverWorkers(_ChartPanels):
    def __init__(self, theme: Theme) -> None:
        tip = "A ring marks a recommended count, and a bar the spread. Left and Right move the crosshair."
        super().__init__(theme, "Speed against workers", tip, right_margin=_MARGIN_LINES)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.start()

    def draw(self, stack: Stack) -> None:
        super().draw(stack)
        for panel, chart in zip(self._spare, stack.charts, strict=False):
            for line in chart.lines:
                self._add_marks(panel, line)
            if any(line.chosen is not None for line in chart.lines):
                panel.legend.append(("○ recommended", ""))

    def resized(self) -> None:
        self._scale()

    def _scale(self) -> None:
        super()._scale()
        first, last = self.stack.extent()
        for panel in self.panels:
            # A tick's label is left out unless all of it lies within the axis.
            room = (last - first) * 2 * self.line_px / max(panel.rect().width(), 10 * self.line_px)
            panel.plot.setXRange(first - room * (last < 7), last + room, padding=0)
            panel.set_ticks(self.stack.ticks(room=panel.rect().width() / self.line_px / 1.8), "bottom")

    def readout_at(self, x: float) -> Readout | None:
        counts = self.stack.positions()
        if not counts.size:
            return None
        nearest = int(counts[np.argmin(abs(counts - x))])
        return Readout(nearest, units.plural(nearest, "worker"), self._values(nearest))

    def keyPressEvent(self, ev: QKeyEvent) -> None:
        way, counts = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(ev.key())), self.stack.positions()
        if not (way and counts.size):
            ev.ignore()
            return
        index = 0 if self.crosshair_x is None else np.argmin(abs(counts - self.crosshair_x)) + way
        self.move_crosshair(float(counts[np.clip(index, 0, len(counts) - 1)]))

    def _add_marks(self, panel: Panel, line: Line) -> None:
        colour, known = colours_of(line.role, self.theme).line, np.isfinite(line.y)
        dots = {"size": 0.5 * self.line_px, "brush": colour, "pen": None, "antialias": True}
        panel.plot.addItem(pg.ScatterPlotItem(line.x[known], line.y[known], **dots))
        pen = pg.mkPen(colour, width=2)
        if line.spread:
            ends = np.column_stack(line.spread).ravel()
            panel.plot.addItem(pg.PlotCurveItem(np.repeat(line.x, 2), ends, pen=pen, connect="pairs"))
        if line.chosen is not None:
            ring = dots | {"size": 1.3 * self.line_px, "brush": None, "pen": pen}
            panel.plot.addItem(pg.ScatterPlotItem([line.x[line.chosen]], [line.y[line.chosen]], **ring))


class ComparePlots(QStackedWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._by_axis: dict[str, _ChartPanels] = {}

    @property
    def panels(self) -> _ChartPanels:
        """Those of the stack that was drawn last."""
        return next(each for each in self._by_axis.values() if each is self.currentWidget())

    def draw(self, stack: Stack) -> None:
        if stack.axis not in self._by_axis:
            self._by_axis[stack.axis] = (_OverTime if stack.axis == "time" else _OverWorkers)(self._theme)
            self.addWidget(self._by_axis[stack.axis])
        self.setCurrentWidget(self._by_axis[stack.axis])
        self.panels.draw(stack)
