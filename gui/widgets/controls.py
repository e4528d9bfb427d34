"""Labels and buttons that keep the window's rules: text stays text, and each control has a name and tip."""

import html
import itertools
from collections.abc import Callable, Iterator

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QKeySequence, QPainter, QPaintEvent, QShortcut, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from ...core.results.wording import printable


def label(text: str = "", *, role: str = "", scale: float = 1.0, wrap: bool = False) -> QLabel:
    """A plain-text label. One larger than the body text is also bold."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(1)  # or one long word, such as a path, would widen the window
    if scale != 1:
        widget.setFont(scaled_font(widget.font(), scale))
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """With no text, the label gives its room away."""
    widget.setText(printable(text))
    widget.setVisible(bool(text))


class ShortLabel(QLabel):
    """One line of plain text that is cut to the room it gets. Its tooltip has all of it."""

    def __init__(self, text: str = "", *, role: str = "", scale: float = 1.0) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        if scale != 1:
            self.setFont(scaled_font(self.font(), scale))
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(plain_tip(text) if text else "")

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), text)


class ChoiceBox(QComboBox):
    """A combo box that is as narrow as it must be, and that scrolling past does not change."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def scaled_font(base: QFont, scale: float) -> QFont:
    font = QFont(base)
    font.setPointSizeF(base.pointSizeF() * scale)
    font.setWeight(QFont.Weight.DemiBold if scale > 1 else QFont.Weight.Normal)
    font.setFeature(QFont.Tag("tnum"), 1)  # digits of one width, so that a changing number holds still
    return font


def button(text: str, tip: str, on_click: Callable[[], object], *, role: str = "") -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"))
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or Space, which freezes the view, would click it again
    widget.setAutoDefault(True)  # Enter presses it too
    describe(widget, text, tip)
    widget.clicked.connect(lambda: on_click())
    return widget


def describe(widget: QWidget, name: str, tip: str) -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(plain_tip(tip))


def plain_tip(text: str) -> str:
    """A tooltip is always read as rich text, so `text` is escaped."""
    return f"<p>{html.escape(text)}</p>"


def set_state(widget: QWidget, name: str, value: bool | str) -> None:
    """Set a property that the style sheet selects on."""
    if (widget.property(name) or False) != (value or False):
        widget.setProperty(name, value)
        widget.style().polish(widget)


def card() -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "card")
    return frame


Part = QWidget | QLayout | None  # None is a gap that stretches


def column(*parts: Part, on: QWidget | None = None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, on, margin, spacing)


def row(*parts: Part, on: QWidget | None = None, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, on, margin, spacing)


def _fill(
    box: QBoxLayout, parts: tuple[Part, ...], on: QWidget | None, margin: int, spacing: int
) -> QBoxLayout:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    if on is not None:
        on.setLayout(box)
    return box


def scrolling(page: QWidget) -> QScrollArea:
    """`page`, with scroll bars when it does not fit."""
    area = QScrollArea(widgetResizable=True)
    area.setObjectName("page")
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    page.setObjectName("rows")
    area.setWidget(page)
    return area


def bind(widget: QWidget, keys: list[str], action: Callable[[], object]) -> QShortcut:
    shortcut = QShortcut(widget)
    shortcut.setKeys([QKeySequence(key) for key in keys])
    shortcut.setAutoRepeat(False)  # a clicker held a moment too long must not skip a step
    shortcut.activated.connect(action)
    return shortcut


def order_tabs(root: QWidget) -> None:
    """Make Tab follow the layouts. Qt's own order is that of creation, and views are made on first use."""
    for first, second in itertools.pairwise(_controls_of(root)):
        QWidget.setTabOrder(first, second)


def _controls_of(widget: QWidget) -> Iterator[QWidget]:
    if isinstance(widget, QScrollArea) and (content := widget.widget()):
        yield from _controls_of(content)
    elif layout := widget.layout():
        yield from _controls_in(layout)
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget


def _controls_in(layout: QLayout) -> Iterator[QWidget]:
    """Not by `itemAt`: PySide is not told when Qt deletes an item, and crashes once its address is reused."""
    parent = layout.parentWidget()
    members = [*(parent.children() if parent else ()), *layout.children()]
    places = {layout.indexOf(each): each for each in members if isinstance(each, QWidget | QLayout)}
    for _, member in sorted(item for item in places.items() if item[0] >= 0):
        yield from _controls_of(member) if isinstance(member, QWidget) else _controls_in(member)
