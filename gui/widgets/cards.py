"""Ways in: the first screen's cards, and what a view shows while it has nothing else."""

import itertools
from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QStyle, QStyleOption, QWidget

from .controls import column, describe, label, row


class StartCard(QAbstractButton):
    """One large button."""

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
        words = (
            label(title, role="" if sketch else "after", scale=1.1, wrap=True),
            label(about, role="muted", wrap=True),
        )
        box = column(*words, on=self, margin=12, spacing=4)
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


class Invitation(QWidget):
    """What a view is for, in the middle of its room."""

    def __init__(self, title: str, about: str, sketch: Sequence[str], *buttons: QWidget) -> None:
        super().__init__()
        words = (label(title, scale=1.5, wrap=True), label(about, role="muted", wrap=True))
        for each in words:
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        emblem = Sketch(sketch)
        emblem.setFixedSize(190, 84)
        middle = column(None, row(None, emblem, None), *words, row(None, *buttons, None), None, spacing=14)
        middle.setStretch(0, 2)
        middle.setStretch(middle.count() - 1, 3)
        row(None, middle, None, on=self).setStretch(1, 3)


class Sketch(QWidget):
    """An emblem, as lanes like those of `Demo.sketch`. It is drawn, not measured."""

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
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        pitch = self.height() // len(self._lanes)
        for index, lane in enumerate(self._lanes):
            left, cell = 0.0, self.width() / len(lane)
            for mark, run in itertools.groupby(lane):
                width = cell * len(list(run))
                if mark in colours:
                    painter.setBrush(colours[mark])
                    painter.drawRoundedRect(
                        QRectF(round(left), index * pitch, round(width) - 1, pitch - 4), 2, 2
                    )
                left += width
