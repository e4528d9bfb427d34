"""Charts against the number of workers, whose crosshair steps from count to count."""

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from ...core.charts.model import Readout
from ..theme import Theme
from .plots import Plots

_REACH_LINES = 1.2  # of a click


class WorkerPlots(Plots):
    point_chosen = Signal(int, float)  # the workers and the speed of a trial

    def __init__(self, theme: Theme, *, opens_trials: bool = False) -> None:
        tip = "A ring marks the recommended count, and a speck each trial. Left and Right move the crosshair."
        opening = " A click on a point, or Enter, opens its trial." * opens_trials
        super().__init__(theme, "Speed against workers", tip + opening)
        self._opens_trials = opens_trials

    def readout_at(self, x: float) -> Readout | None:
        counts = [count for count, _ in self._points()]
        return super().readout_at(min(counts, key=lambda count: abs(count - x))) if counts else None

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        super().mouseMoveEvent(ev)
        is_on_point = self._opens_trials and self._point_under(ev.position())
        shape = Qt.CursorShape.PointingHandCursor if is_on_point else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(shape)

    def mousePressEvent(self, ev: QMouseEvent) -> None:
        if ev.button() == Qt.MouseButton.LeftButton and (point := self._point_under(ev.position())):
            self.point_chosen.emit(*point)

    def keyPressEvent(self, ev: QKeyEvent) -> None:
        counts = sorted({count for count, _ in self._points()})
        here = self.readout_at(self.crosshair_x) if self.crosshair_x is not None else None
        way = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(ev.key()))
        if counts and way:
            index = counts.index(int(here.x)) + way if here else 0
            self.move_crosshair(counts[max(0, min(index, len(counts) - 1))])
        elif here and ev.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.point_chosen.emit(*max(point for point in self._points() if point[0] == here.x))
        else:
            ev.ignore()

    def _points(self) -> list[tuple[int, float]]:
        """The workers and the speed of each trial."""
        marked = (line for chart in self.stack.charts for line in chart.lines if line.marker == "speck")
        return [(int(x), float(y)) for line in marked for x, y in zip(line.x, line.y, strict=True)]

    def _point_under(self, at: QPointF) -> tuple[int, float] | None:
        def distance_px(point: tuple[int, float]) -> float:
            return (self.panels[0].point(*point) - at).manhattanLength()

        nearest = min(self._points(), key=distance_px, default=None)
        return nearest if nearest and distance_px(nearest) <= _REACH_LINES * self.line_px else None
