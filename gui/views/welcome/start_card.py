"""The first screen's cards, each of which is one large button."""

import itertools
from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QStyle, QStyleOption, QWidget

from ...widgets.controls import column, describe, label


class StartCard(QAbstractButton):
    def __init__(
        self, title: str, about: str, on_click: Callable[[], object], sketch: Sequence[str] = ()
    ) -> None:
        super().__init__()
        describe(self, title, about)
        self.clicked.connect(lambda: on_click())
        self.setObjectName("startCard")
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        words = (label(title, scale=1.1, wrap=True), label(about, role="muted", wrap=True))
        box = column(*words, None, on=self, margin=12, spacing=4)
        if sketch:
            box.insertWidget(0, Sketch(sketch), 4)
            box.insertSpacing(1, 8)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOption()
        option.initFrom(self)
        self.style().drawPrimitive(QStyle.PrimitiveElement.PE_Widget, option, QPainter(self), self)


class Sketch(QWidget):
    """An emblem of a demo, as worker lanes before and after. It is drawn, not measured."""

    def __init__(self, lanes: Sequence[str]) -> None:
        super().__init__()
        self._lanes = lanes
        self.setObjectName("sketch")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, max(40, 2 * self.fontMetrics().height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        # demos.qss puts the theme's colours into these roles.
        palette = self.palette()
        colours: dict[str, QColor] = {
            "o": palette.text().color(),
            "#": palette.highlight().color(),
            "!": palette.highlightedText().color(),
            ".": palette.alternateBase().color(),
        }
        painter = QPainter(self)
        pitch = self.height() // len(self._lanes)
        for index, lane in enumerate(self._lanes):
            left, cell = 0.0, self.width() / len(lane)
            for mark, run in itertools.groupby(lane):
                width = cell * len(list(run))
                if mark in colours:
                    painter.fillRect(QRectF(left, index * pitch, width, pitch - 3), colours[mark])
                left += width
