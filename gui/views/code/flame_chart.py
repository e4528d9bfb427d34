"""A flame chart, from the processes at the top to the innermost calls. A box is as wide as its time."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from ....core.results.profile import Call, Profile
from ...theme import TICKS, Theme
from ...widgets.controls import describe, plain_tip, scaled_font
from .rows import fill, write

_LEAST_SHARE = 0.002  # of the width
_TIP = "Click a box to widen it and see its source, and the top one to go back. The arrow keys move too."


class Box(NamedTuple):
    call: Call
    parent: Call | None
    depth: int
    start: float  # as shares of the width
    width: float


class FlameChart(QWidget):
    call_chosen = Signal(object)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.role = "waste"
        self.boxes: list[Box] = []
        self.marked: tuple[str | None, int | None] = (None, None)  # a file and a line
        self._theme = theme
        self._profile: Profile | None = None
        self._path: list[Call] = []  # from the root to the box that fills the width
        self.setFont(scaled_font(self.font(), TICKS))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        describe(self, "Flame chart", _TIP)

    def show_profile(self, profile: Profile) -> None:
        """Stays widened on the same calls, as far as the new profile has them."""
        path = [profile.calls]
        for name in (call.name for call in self._path[1:]):
            if not (call := next((c for c in path[-1].children.values() if c.name == name), None)):
                break
            path.append(call)
        self._profile = profile
        self._widen(path)

    def mark(self, file: str | None, line: int | None) -> None:
        self.marked = file, line
        self.update()

    def rect_of(self, box: Box) -> QRectF:
        return QRectF(
            box.start * self.width(), box.depth * self._row_px, box.width * self.width(), self._row_px
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        darkest = min(theme.colour("text"), theme.colour("window"), key=QColor.lightness)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for box in self.boxes:
                rect, frame = self.rect_of(box).adjusted(0.75, 0.75, -0.75, -0.75), box.call.frame
                is_own = frame is not None and frame.library is None
                colour = theme.tint(self.role, 0.8 if is_own else 0.2) if frame else theme.colour("idle")
                fill(painter, rect, colour)
                is_marked = frame is not None and (frame.file, frame.line) == self.marked
                if is_marked or (self.hasFocus() and box.call is self._path[-1]):
                    painter.setPen(QPen(theme.colour("accent"), 1.5))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRoundedRect(rect, 3, 3)
                if rect.width() > 2 * self._row_px:
                    name = self._describe(box.call) if box.parent is None else box.call.name
                    write(
                        painter,
                        rect.toRect().adjusted(5, 0, -3, 0),
                        name,
                        darkest if is_own else theme.colour("text"),
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (box := self._box_at(event.position())):
            self._choose(box.call)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        parents = self._path[-2:-1]
        siblings = _by_cost(parents[0]) if parents else self._path
        index = next((index for index, call in enumerate(siblings) if call is self._path[-1]), 0)
        calls = {
            Qt.Key.Key_Up: parents,
            Qt.Key.Key_Down: _by_cost(self._path[-1]) if self._path else [],
            Qt.Key.Key_Left: siblings[:index][-1:],
            Qt.Key.Key_Right: siblings[index + 1 :],
        }.get(Qt.Key(event.key()))
        if not calls:
            return event.ignore()
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._widen(self._path[:-1])
            self._widen([*self._path, calls[0]])
        self._choose(calls[0])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (box := self._box_at(QPointF(event.pos()))):
            frame = box.call.frame
            where = plain_tip(f"{frame.file}:{frame.line}") if frame else ""
            QToolTip.showText(event.globalPos(), plain_tip(self._describe(box.call)) + where, self)
            return True
        return super().event(event)

    @property
    def _row_px(self) -> int:
        return round(1.45 * self.fontMetrics().height())

    def _describe(self, call: Call) -> str:
        assert self._profile
        share = (
            f", {call.seconds / self._profile.calls.seconds:.0%}" if call is not self._profile.calls else ""
        )
        return f"{call.name}: {self._profile.describe(call.seconds)}{share}"

    def _box_at(self, position: QPointF) -> Box | None:
        return next((box for box in self.boxes if self.rect_of(box).contains(position)), None)

    def _choose(self, call: Call) -> None:
        parents = {id(box.call): box.parent for box in self.boxes}
        path = [call]
        while parent := parents.get(id(path[0])):
            path.insert(0, parent)
        self._widen(path)
        self.call_chosen.emit(call)

    def _widen(self, path: list[Call]) -> None:
        self._path = path
        self.boxes = [
            Box(call, path[depth - 1] if depth else None, depth, 0, 1) for depth, call in enumerate(path)
        ]
        self.boxes += _boxes_below(self.boxes[-1])
        self.setMinimumHeight((max(box.depth for box in self.boxes) + 1) * self._row_px)
        self.update()


def _by_cost(call: Call) -> list[Call]:
    return sorted(call.children.values(), key=lambda child: -child.seconds)


def _boxes_below(box: Box) -> Iterator[Box]:
    waiting = [box]
    while waiting:
        above = waiting.pop()
        start = above.start
        for call in _by_cost(above.call):
            if (width := above.width * call.seconds / above.call.seconds) >= _LEAST_SHARE:
                waiting.append(Box(call, above.call, above.depth + 1, start, width))
                yield waiting[-1]
                start += width
