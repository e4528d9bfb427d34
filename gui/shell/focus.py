"""The order in which Tab visits the controls."""

import itertools
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget


def order_tabs(root: QWidget) -> None:
    """Follow the layouts. Qt's own order is that of creation, and forms and views are made on first use."""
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
    for item in map(layout.itemAt, range(layout.count())):
        if item and (widget := item.widget()):
            yield from _controls_of(widget)
        elif item and (inner := item.layout()):
            yield from _controls_in(inner)
