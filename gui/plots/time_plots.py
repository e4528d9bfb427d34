"""Charts on a time axis, which zoom and pan together, and follow a run until the user scrolls back."""

import math
from typing import Self

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from ...core.charts.model import Stack
from ..theme import Theme
from .plots import Plots

KEYS_TIP = (
    "The wheel, + and - zoom. Dragging, Left and Right pan. Dragging selects a stretch with Shift, or"
    " when all is shown. A double click or 0 shows all, and End the"
    " latest. Shift with Left or Right moves the crosshair."
)

_SHORTEST_S = 0.5
_ZOOM_STEP = 1.5
_PAN_SHARE = 0.15
_CROSSHAIR_SHARE = 0.01
_HIGHLIGHT_ALPHAS = (0.08, 0.12)  # behind the data, and over it
_NOTCH = 120  # of a mouse's wheel


def roomy_end_s(end_s: float) -> float:
    """While a run grows, its axis grows in jumps, so that the plots do not creep under the eye."""
    return 10 * 1.5 ** math.ceil(math.log(max(1, end_s / 10), 1.5))


class TimePlots(Plots):
    view_changed = Signal()  # by the user, or by a finding
    stretch_selected = Signal(object)  # by a drag: its start and end in seconds, or None

    def __init__(
        self, theme: Theme, name: str, tip: str, *, margins: tuple[float, float] = (4.2, 1.5)
    ) -> None:
        super().__init__(theme, name, f"{tip} {KEYS_TIP}", margins=margins)
        self.highlighted: list[tuple[float, float]] = []
        self.is_following = True
        self._zoom: tuple[float, float] | None = None  # None shows all
        self._latest_s = 0.0
        self._end_s = 1.0
        self._grabbed_s: float | None = None
        self._is_selecting = False

    @property
    def is_zoomed(self) -> bool:
        return self._zoom is not None

    def draw(self, stack: Stack) -> None:
        if stack.extent != self.stack.extent:
            self.start_afresh()
        self.stack = stack
        self.set_extent(stack.extent[1])

    def set_extent(self, end_s: float, growing: bool = False, *, axis_end_s: float | None = None) -> None:
        """How far the data reaches."""
        self._latest_s = end_s
        self._end_s = max(axis_end_s or (roomy_end_s(end_s) if growing else end_s), end_s, 0.01)
        if self._zoom:
            start_s, stop_s = self._zoom
            if start_s > end_s or (self.is_following and growing and end_s > stop_s):
                start_s = end_s - (stop_s - start_s)
            self._zoom = self._within_bounds(start_s, stop_s - self._zoom[0])
        self._apply()

    def redraw_range(self) -> None:
        """Draw the stretch that is `shown`."""
        self.stack = self.stack.within(*self.shown)
        self.lay_out()

    def show_range(self, start_s: float, end_s: float) -> None:
        self._zoom = self._within_bounds(start_s, end_s - start_s)
        self.is_following = self._zoom is None or self._zoom[1] >= self._latest_s - 1e-9
        self._apply()
        self.view_changed.emit()

    def show_all(self) -> None:
        self.show_range(0, self._end_s)

    def follow(self) -> None:
        """Go to the latest moment at the present zoom, and stay with it."""
        self.show_range(self._latest_s - self._span_s, self._latest_s)

    def keep_up(self) -> None:
        """Stay with the latest moment from now on, whatever the zoom."""
        self.is_following = True

    def zoom(self, factor: float, about_s: float | None = None) -> None:
        if about_s is None:
            is_at_edge = self.is_following and self._end_s > self._latest_s
            about_s = self._latest_s if is_at_edge else sum(self.shown) / 2
        span_s = max(_SHORTEST_S, self._span_s / factor)
        start_s = about_s - (about_s - self.shown[0]) * span_s / self._span_s
        self.show_range(start_s, start_s + span_s)

    def pan(self, by_s: float) -> None:
        if self._zoom:
            self.show_range(self.shown[0] + by_s, self.shown[1] + by_s)

    def highlight(self, stretches: list[tuple[float, float]], *, bring_into_view: bool = True) -> None:
        """Mark stretches of time, given in order, in all panels."""
        self.highlighted = stretches
        self.viewport().update()
        if stretches and bring_into_view:
            start_s, end_s = stretches[0][0], stretches[-1][1]
            is_too_small = end_s - start_s < self._span_s / 100
            if is_too_small or start_s < self.shown[0] - 1e-3 or end_s > self.shown[1] + 1e-3:
                self.show_range(start_s - (end_s - start_s) / 2, end_s + (end_s - start_s) / 2)

    def take_over(self, other: Self) -> None:
        """Look at the run as `other` does."""
        self._zoom, self.is_following, self.highlighted = other._zoom, other.is_following, other.highlighted

    def start_afresh(self) -> None:
        self._zoom, self.is_following, self.highlighted = None, True, []

    def wheelEvent(self, ev: QWheelEvent) -> None:
        across, along = ev.angleDelta().x() / _NOTCH, ev.angleDelta().y() / _NOTCH
        if abs(across) > abs(along) or ev.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan(-(across or along) * _PAN_SHARE * self._span_s)
        elif along < 0 and not self._zoom:  # there is no zooming out, so the page may scroll
            ev.ignore()
            return
        elif self.panels:
            about_s = self.panels[-1].value_at(ev.position()).x()
            self.zoom(_ZOOM_STEP**along, max(self.shown[0], min(about_s, self.shown[1], self._latest_s)))
        self.move_crosshair(None)
        ev.accept()

    def mousePressEvent(self, ev: QMouseEvent) -> None:
        if ev.button() == Qt.MouseButton.LeftButton and self.panels:
            self._grabbed_s = self.panels[-1].value_at(ev.position()).x()
            self._is_selecting = not self._zoom or bool(ev.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            if not self._is_selecting:
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        if self._grabbed_s is not None and ev.buttons() & Qt.MouseButton.LeftButton:
            if self._is_selecting:
                self.highlight(self._dragged_over(ev), bring_into_view=False)
            else:
                self.pan(self._grabbed_s - self.panels[-1].value_at(ev.position()).x())
        super().mouseMoveEvent(ev)

    def mouseReleaseEvent(self, ev: QMouseEvent) -> None:
        if self._grabbed_s is not None and self._is_selecting:
            self.highlight(self._dragged_over(ev), bring_into_view=False)
            self.stretch_selected.emit(self.highlighted[0] if self.highlighted else None)
        self._grabbed_s = None
        self.viewport().unsetCursor()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.show_all()

    def keyPressEvent(self, ev: QKeyEvent) -> None:
        way = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(ev.key()), 0)
        match ev.key():
            case _ if way and ev.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._step_crosshair(way)
            case _ if way:
                self.pan(way * _PAN_SHARE * self._span_s)
            case Qt.Key.Key_Plus | Qt.Key.Key_Equal | Qt.Key.Key_Up:
                self.zoom(_ZOOM_STEP, self.crosshair_x)
            case Qt.Key.Key_Minus | Qt.Key.Key_Down:
                self.zoom(1 / _ZOOM_STEP, self.crosshair_x)
            case Qt.Key.Key_0:
                self.show_all()
            case Qt.Key.Key_Home:
                self.pan(-self.shown[0])
            case Qt.Key.Key_End:
                self.follow()
            case Qt.Key.Key_Escape if self.crosshair_x is not None:
                self.move_crosshair(None)
            case _:
                ev.ignore()

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        super().drawBackground(painter, rect)
        self._paint_highlight(painter, _HIGHLIGHT_ALPHAS[0])

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        self._paint_highlight(painter, _HIGHLIGHT_ALPHAS[1])
        super().drawForeground(painter, rect)

    def _paint_highlight(self, painter: QPainter, alpha: float) -> None:
        """A soft band through all the charts and the gaps between them, which cannot be taken for data."""
        for stretch in self.highlighted if self.panels else ():
            painter.fillRect(self.strip(*stretch), self.theme.tint("accent", alpha))

    def _dragged_over(self, ev: QMouseEvent) -> list[tuple[float, float]]:
        """Nothing for a click."""
        ends = (self._grabbed_s or 0, self.panels[-1].value_at(ev.position()).x())
        start_s, end_s = sorted(max(0.0, min(t, self._latest_s)) for t in ends)
        return [(start_s, end_s)] if end_s - start_s >= _CROSSHAIR_SHARE * self._span_s else []

    @property
    def _span_s(self) -> float:
        return self.shown[1] - self.shown[0]

    def _within_bounds(self, start_s: float, span_s: float) -> tuple[float, float] | None:
        span_s = max(span_s, _SHORTEST_S)
        if span_s >= self._end_s * 0.999:
            return None
        start_s = max(0.0, min(start_s, self._latest_s - span_s))
        return start_s, start_s + span_s

    def _step_crosshair(self, way: int) -> None:
        start_s, end_s = self.shown[0], min(self.shown[1], self._latest_s)
        x = self.crosshair_x
        x = (start_s + end_s) / 2 if x is None else x + way * _CROSSHAIR_SHARE * self._span_s
        self.move_crosshair(max(start_s, min(x, end_s)))

    def _apply(self) -> None:
        self.shown = self._zoom or (0.0, self._end_s)
        self.redraw_range()
