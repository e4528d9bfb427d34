"""Panels on a time axis, which zoom and pan together, and follow a run until the user scrolls back."""

import itertools
import math
from typing import Self

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from ...core.charts.layout import time_ticks
from ..theme import Theme
from .panels import Panels

KEYS_TIP = (
    "The wheel, + and - zoom. Dragging, Left and Right pan. A double click or 0 shows all, and End the"
    " latest. Shift with Left or Right moves the crosshair."
)

_SHORTEST_S = 0.5
_ZOOM_STEP = 1.5
_PAN_SHARE = 0.15
_CROSSHAIR_SHARE = 0.01
_NOTCH = 120  # of a mouse's wheel


def clock(t: float, *, decimals: int = 0) -> str:
    """A place on a time axis: "12.5 s", "3:07" or "11:20:05"."""
    t = round(max(0.0, t), decimals)
    if t < 60:
        return f"{t:.{decimals}f} s"
    minutes, seconds = divmod(t, 60)
    lead = f"{minutes:.0f}" if minutes < 60 else f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{lead}:{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"


def roomy_end_s(end_s: float) -> float:
    """While a run grows, its axis grows in jumps, so that the plots do not creep under the eye."""
    return 10 * 1.5 ** math.ceil(math.log(max(1, end_s / 10), 1.5))


class TimePanels(Panels):
    view_changed = Signal()  # by the user, or by a finding
    _zoomed = Signal(object)

    def __init__(
        self, theme: Theme, name: str, tip: str, *, right_margin: float, left_margin: float = 4.2
    ) -> None:
        super().__init__(theme, name, f"{tip} {KEYS_TIP}", right_margin=right_margin, left_margin=left_margin)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.shown = (0.0, 1.0)
        self.highlighted: list[tuple[float, float]] = []
        self.is_following = True
        self._zoom: tuple[float, float] | None = None  # None shows all
        self._latest_s = 0.0
        self._end_s = 1.0
        self._grabbed_s: float | None = None

    @property
    def is_zoomed(self) -> bool:
        return self._zoom is not None

    def set_extent(self, end_s: float, growing: bool = False, *, axis_end_s: float | None = None) -> None:
        """How far the data reaches. It does not call `redraw_range`, since the caller is about to draw."""
        self._latest_s = end_s
        self._end_s = max(axis_end_s or (roomy_end_s(end_s) if growing else end_s), end_s, 0.01)
        if self._zoom:
            start_s, stop_s = self._zoom
            if start_s > end_s or (self.is_following and growing and end_s > stop_s):
                start_s = end_s - (stop_s - start_s)
            self._zoom = self._within_bounds(start_s, stop_s - self._zoom[0])
        self._apply()

    def redraw_range(self) -> None:
        """`shown` or the panels' sizes have changed. For plots that draw only what can be seen."""

    def show_range(self, start_s: float, end_s: float) -> None:
        self._zoom = self._within_bounds(start_s, end_s - start_s)
        self.is_following = self._zoom is None or self._zoom[1] >= self._latest_s - 1e-9
        self._apply()
        self.redraw_range()
        self._zoomed.emit(self._zoom)
        self.view_changed.emit()

    def show_all(self) -> None:
        self.show_range(0, self._end_s)

    def follow(self) -> None:
        """Go to the latest moment at the present zoom, and stay with it."""
        self.show_range(self._latest_s - self._span_s, self._latest_s)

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

    def link(self, other: "TimePanels") -> None:
        """Have plots that stand side by side share their crosshair and their zoom."""
        for one, another in ((self, other), (other, self)):
            one.crosshair_moved.connect(another.show_crosshair)
            one._zoomed.connect(another._adopt_zoom)

    def take_over(self, other: Self) -> None:
        """Look at the run as `other` does."""
        self._zoom, self.is_following, self.highlighted = other._zoom, other.is_following, other.highlighted

    def start_afresh(self) -> None:
        self._zoom, self.is_following, self.highlighted = None, True, []

    def resized(self) -> None:
        self._apply()
        self.redraw_range()

    def wheelEvent(self, ev: QWheelEvent) -> None:
        across, along = ev.angleDelta().x() / _NOTCH, ev.angleDelta().y() / _NOTCH
        if abs(across) > abs(along) or ev.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan(-(across or along) * _PAN_SHARE * self._span_s)
        elif self.panels:
            about_s = self.panels[-1].value_at(ev.position()).x()
            self.zoom(_ZOOM_STEP**along, max(self.shown[0], min(about_s, self.shown[1], self._latest_s)))
        self.move_crosshair(None)
        ev.accept()

    def mousePressEvent(self, ev: QMouseEvent) -> None:
        if ev.button() == Qt.MouseButton.LeftButton and self.panels and self._zoom:
            self._grabbed_s = self.panels[-1].value_at(ev.position()).x()
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        if self._grabbed_s is not None and ev.buttons() & Qt.MouseButton.LeftButton:
            self.pan(self._grabbed_s - self.panels[-1].value_at(ev.position()).x())
        super().mouseMoveEvent(ev)

    def mouseReleaseEvent(self, ev: QMouseEvent) -> None:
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

    def draw_labels(self, painter: QPainter) -> None:
        """The highlight: what lies outside it is veiled."""
        if not (self.highlighted and self.panels):
            return
        veil = QColor(self.theme.panel)
        veil.setAlphaF(0.72)
        axis = self.panels[-1].rect()
        places = (self.panels[-1].point(t, 0).x() for stretch in self.highlighted for t in stretch)
        edges = [axis.left(), *(max(axis.left(), min(axis.right(), x)) for x in places), axis.right()]
        for index, (left, right) in enumerate(itertools.pairwise(edges)):
            for box in (panel.rect() for panel in self.panels if right > left):
                if index % 2:
                    painter.fillRect(QRectF(left, box.bottom(), right - left, 3), QColor(self.theme.waste))
                    painter.fillRect(QRectF(left, box.top() - 3, right - left, 3), QColor(self.theme.waste))
                else:
                    painter.fillRect(QRectF(left, box.top(), right - left, box.height()), veil)

    @property
    def _span_s(self) -> float:
        return self.shown[1] - self.shown[0]

    def _within_bounds(self, start_s: float, span_s: float) -> tuple[float, float] | None:
        span_s = max(span_s, _SHORTEST_S)
        if span_s >= self._end_s * 0.999:
            return None
        start_s = max(0.0, min(start_s, self._latest_s - span_s))
        return start_s, start_s + span_s

    def _adopt_zoom(self, zoom: tuple[float, float] | None) -> None:
        self._zoom, self.is_following = zoom, zoom is None
        self._apply()
        self.redraw_range()

    def _step_crosshair(self, way: int) -> None:
        start_s, end_s = self.shown[0], min(self.shown[1], self._latest_s)
        x = self.crosshair_x
        x = (start_s + end_s) / 2 if x is None else x + way * _CROSSHAIR_SHARE * self._span_s
        self.move_crosshair(max(start_s, min(x, end_s)))

    def _apply(self) -> None:
        start_s, end_s = self.shown = self._zoom or (0.0, self._end_s)
        for panel in self.panels:
            if panel.plot.getViewBox().state["targetRange"][0] != [start_s, end_s]:
                panel.plot.setXRange(start_s, end_s, padding=0)
        if self.panels:
            most = max(2, min(10, int(self.panels[-1].rect().width() / self.line_px / 4)))
            ticks = time_ticks(start_s, end_s, most)
            step_s = ticks[1][0] - ticks[0][0] if len(ticks) > 1 else self._span_s
            if end_s > (7200 if step_s >= 60 else 180) and step_s < 3600:  # "40210 s" would tell nobody much
                ticks = [(t, clock(t, decimals=2 if step_s < 0.09 else int(step_s < 0.9))) for t, _ in ticks]
            edge_s = self._span_s * 1e-6  # pyqtgraph drops a tick that rounding puts past an end
            inside = [(max(start_s + edge_s, min(t, end_s - edge_s)), words) for t, words in ticks]
            self.panels[-1].set_ticks(inside, "bottom")
        self.viewport().update()
