"""Presenting: the whole screen, no chrome, and the keys that a clicker sends."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from ..widgets.controls import bind


class Presenter(QObject):
    """Puts a window into presenting and back as it was. F11 toggles it, and Esc leaves."""

    changed = Signal(bool)
    moved = Signal(int)  # 1 for on, and -1 for back

    def __init__(self, window: QWidget, chrome: Sequence[QWidget]) -> None:
        """`chrome` is what to hide."""
        super().__init__(window)
        self.is_on = False
        self._chrome = chrome
        self._window = window
        self._hidden: list[QWidget] = []
        self._state = Qt.WindowState.WindowNoState
        bind(window, ["F11"], self.toggle)
        # Anywhere else these keys belong to fields, lists and plots.
        self._own_keys = [
            bind(window, ["Esc"], self.leave),
            bind(window, ["Right", "Down", "PgDown"], lambda: self.moved.emit(1)),
            bind(window, ["Left", "Up", "PgUp"], lambda: self.moved.emit(-1)),
        ]
        for shortcut in self._own_keys:
            shortcut.setEnabled(False)

    def toggle(self) -> None:
        if self.is_on:
            self.leave()
            return
        self._state = self._window.windowState()
        self._hidden = [widget for widget in self._chrome if not widget.isHidden()]
        for widget in self._hidden:
            widget.hide()
        self._window.setWindowState(self._state | Qt.WindowState.WindowFullScreen)
        self._announce(is_on=True)

    def leave(self) -> None:
        if not self.is_on:
            return
        for widget in self._hidden:
            widget.show()
        # The type shrinks first, or its minimum size would keep the window large.
        self._announce(is_on=False)
        self._window.setWindowState(self._state)

    def _announce(self, *, is_on: bool) -> None:
        self.is_on = is_on
        for shortcut in self._own_keys:
            shortcut.setEnabled(is_on)
        self.changed.emit(is_on)
