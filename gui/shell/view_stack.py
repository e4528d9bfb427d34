"""The views under the tabs, each built on first use."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QStackedWidget

from ...core.runs.recording import Recording
from ..theme import Theme
from ..views import VIEWS
from ..views.view import View, Window
from ..widgets.controls import order_tabs


class ViewStack(QStackedWidget):
    turned = Signal()

    def __init__(self, window: Window, theme: Theme) -> None:
        super().__init__()
        self.tab = "live"
        self.built: dict[str, View] = {}
        self._window, self._theme = window, theme
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    @property
    def current(self) -> View:
        view = self.currentWidget()
        return view if isinstance(view, View) else self.get("welcome")

    @property
    def run_view(self) -> View | None:
        """The view in sight, if it shows a run."""
        return self.current if self.current.recording else None

    @property
    def busy_view(self) -> View | None:
        return next((view for view in self.built.values() if view.is_busy), None)

    def get(self, name: str) -> View:
        if name not in self.built:
            view = self._build(name)
            for recording in self._window.follower.followed():
                view.show_run(recording)
        return self.built[name]

    def turn_to(self, tab: str) -> None:
        placeholder = VIEWS[tab].placeholder
        is_empty = tab not in self.built or not self.built[tab].has_content
        self.tab = tab
        self.setCurrentWidget(self.get(placeholder if placeholder and is_empty else tab))
        self.updateGeometry()
        self.turned.emit()

    def show_run(self, recording: Recording) -> None:
        for view in list(self.built.values()):
            view.show_run(recording)
        self.get("live")  # which no longer needs its placeholder

    def forget_runs(self, run_files: list[Path]) -> None:
        for name, view in list(self.built.items()):
            if view.recording and view.recording.path in run_files:
                self._discard(self.built.pop(name))
                self.get(name)
            else:
                view.forget_runs(run_files)
        self.turn_to(self.tab)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        for name, view in list(self.built.items()):
            if view.rebuilt_for_theme:
                self._build(name).take_over(view)
                if view is self.currentWidget():
                    self.setCurrentWidget(self.built[name])
                self._discard(view)
            else:
                view.set_theme(theme)
        self.turned.emit()

    def shut_down(self) -> None:
        for view in self.built.values():
            view.shut_down()

    def minimumSizeHint(self) -> QSize:
        """Larger type must never push the window off the screen."""
        return QSize(420, 240)

    def _build(self, name: str) -> View:
        view = self.built[name] = VIEWS[name].load()(self._theme)
        view.attach(self._window)
        self.addWidget(view)
        order_tabs(self.window())
        return view

    def _discard(self, view: View) -> None:
        view.shut_down()
        self.removeWidget(view)
        view.deleteLater()
