"""Labels and buttons that keep the window's rules: text stays text, and each control has a name and tip."""

import html
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)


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


def scaled_font(base: QFont, scale: float) -> QFont:
    font = QFont(base)
    font.setPointSizeF(base.pointSizeF() * scale)
    font.setWeight(QFont.Weight.DemiBold if scale > 1 else QFont.Weight.Normal)
    font.setFeature(QFont.Tag("tnum"), 1)  # digits of one width, so that a changing number holds still
    return font


def button(text: str, tip: str, on_click: Callable[[], object], *, role: str = "") -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"))
    widget.setProperty("role", role)
    describe(widget, text, tip)
    widget.clicked.connect(lambda: on_click())
    return widget


def describe(widget: QWidget, name: str, tip: str) -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(f"<p>{html.escape(tip)}</p>")


def set_state(widget: QWidget, name: str, value: bool) -> None:
    """Set a property that the style sheet selects on."""
    if bool(widget.property(name)) != value:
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
