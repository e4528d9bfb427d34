"""The theme and the size of the type, as the user and the system have chosen them."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from ..theme import SCALES, dress, load_theme, next_scale

THEMES = {None: "As the system", "light": "Light", "dark": "Dark"}


class Appearance(QObject):
    changed = Signal(object)  # the Theme

    def __init__(self, window: QWidget, name: str | None, scale: float) -> None:
        super().__init__(window)
        self.name = name if name in THEMES else None
        self.scale = next_scale(scale, 0)
        self._window = window
        self._presenting_scale: float | None = None  # a projector's is not the desk's
        self.theme = load_theme(self.name, scale=self.scale)
        dress(window, self.theme)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose_theme(self, name: str | None) -> None:
        self.name = name
        self._apply()

    def change_scale(self, steps: int) -> None:
        """0 steps goes back to the usual size."""
        scale = next_scale(self.theme.scale, steps) if steps else 1.0
        if self._presenting_scale is None:
            self.scale = scale
        else:
            self._presenting_scale = scale
        self._apply()

    def set_presenting(self, is_presenting: bool) -> None:
        self._presenting_scale = self._scale_for_screen() if is_presenting else None
        self._apply()

    def _scale_for_screen(self) -> float:
        """A projector's picture is as large with more pixels, so its type needs more of them."""
        screen = self._window.screen().size()
        room = min(screen.width() / 1280, screen.height() / 720)
        return max([1.0, *(scale for scale in SCALES if scale <= room)])

    def _apply(self) -> None:
        presenting = self._presenting_scale is not None
        theme = load_theme(self.name, scale=self._presenting_scale or self.scale, presenting=presenting)
        if theme != self.theme:
            self.theme = theme
            dress(self._window, theme)
            self.changed.emit(theme)
