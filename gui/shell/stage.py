"""The pages under the tabs. Each is built on first use, so that the window comes up at once."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from ...core.runs.recording import Recording
from ..forms.host_picker import HostPicker
from ..views.history.history_view import HistoryView
from ..views.history.watcher import HistoryWatcher
from ..views.machine import MachineView
from ..views.welcome import Welcome
from ..widgets.process_picker import ProcessPicker
from .focus import order_tabs
from .follower import RunFollower
from .looks import Looks

if TYPE_CHECKING:
    from ..export.exporter import Exporter
    from ..views.compare.compare_view import CompareView
    from ..views.demos.demo_view import DemoView
    from ..views.live.live_view import LiveView
    from ..views.tune.tune_view import TuneView


class Stage(QStackedWidget):
    built = Signal(str, object)  # a page, by name, whose signals are yet to be connected
    turned = Signal()

    def __init__(
        self, looks: Looks, follower: RunFollower, watcher: HistoryWatcher, hosts: HostPicker
    ) -> None:
        super().__init__()
        self.tab = "live"
        self.pages: dict[str, Any] = {}
        self._looks, self._follower, self._watcher, self._hosts = looks, follower, watcher, hosts
        self._exporter: Exporter | None = None
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        looks.changed.connect(self._restyle)

    @property
    def live(self) -> "LiveView":
        from ..views.live.live_view import LiveView

        return self._page("live", lambda: LiveView(self._looks.theme))

    @property
    def tune(self) -> "TuneView":
        from ..views.tune.tune_view import TuneView

        return self._page("tune", lambda: TuneView(self._looks.theme))

    @property
    def compare(self) -> "CompareView":
        from ..views.compare.compare_view import CompareView

        return self._page("compare", lambda: CompareView(self._looks.theme))

    @property
    def demo(self) -> "DemoView":
        from ..views.demos.demo_view import DemoView

        return self._page("demo", lambda: DemoView(self._looks.theme))

    @property
    def history(self) -> HistoryView:
        return self._page("history", lambda: HistoryView(self._looks.theme, self._watcher))

    @property
    def welcome(self) -> Welcome:
        return self._page("welcome", Welcome)

    @property
    def watch(self) -> ProcessPicker:
        return self._page("watch", ProcessPicker)

    @property
    def machine(self) -> MachineView:
        return self._page("machine", lambda: MachineView(self._hosts))

    @property
    def exporter(self) -> "Exporter":
        from ..export.exporter import Exporter

        self._exporter = self._exporter or Exporter(self.window())
        return self._exporter

    @property
    def page_name(self) -> str:
        return next((name for name, page in self.pages.items() if page is self.currentWidget()), "")

    @property
    def run_view(self) -> "LiveView | TuneView | None":
        """The Live or the Tune view, if one is in sight."""
        return self.pages[self.page_name] if self.page_name in ("live", "tune") else None

    @property
    def has_busy_demo(self) -> bool:
        return "demo" in self.pages and self.demo.is_busy

    def turn_to(self, tab: str) -> None:
        """Live has the first screen until there is a run, and Demos has it unless a demo is open."""
        name, recording = tab, self._follower.recording
        if tab == "demos" or (tab == "live" and recording is None):
            name = "demo" if tab == "demos" and "demo" in self.pages and self.demo.is_open else "welcome"
        elif tab == "tune" and recording and self.page_name == "live":
            self.live.show_run(recording)  # let go of a trial that was opened from the sweep
        self.tab = tab
        self.setCurrentWidget(getattr(self, name))
        self.updateGeometry()
        self.turned.emit()

    def show_run(self, recording: Recording) -> None:
        self.live.show_run(recording)
        if recording.header.sweep:
            self.tune.show_sweep(recording)

    def start_afresh(self) -> None:
        """Show only what is still followed, after runs were deleted."""
        for name in ("live", "tune"):
            self._discard(self.pages.pop(name, None))
        for recording in filter(None, (self._follower.sweep, self._follower.recording)):
            self.show_run(recording)
        self.turn_to(self.tab)

    def redraw(self) -> None:
        if view := self.run_view:
            view.redraw()

    def settle(self) -> None:
        for part in (*self.pages.values(), self._exporter):
            if settle := getattr(part, "settle", None):
                settle()

    def minimumSizeHint(self) -> QSize:
        """Larger type must never push the window off the screen."""
        return QSize(420, 240)

    def _page(self, name: str, build: Callable[[], QWidget]) -> Any:
        if name not in self.pages:
            page: Any = build()
            self.pages[name] = page
            self.addWidget(page)
            if name == "compare":
                self.exporter.attach(page.plots, lambda: page.run_files, lambda: page.baseline)
            elif name in ("live", "tune"):
                self.exporter.attach(page.plots, lambda: _run_files_of(page.recording))
            elif name in ("welcome", "demo") and self._looks.theme.presenting:
                page.set_presenting(True)
            self.built.emit(name, page)
            order_tabs(self.window())
        return self.pages[name]

    def _restyle(self) -> None:
        """Plots take their colours and sizes when they are built, so their views are built anew."""
        theme, shown = self._looks.theme, self.page_name
        for name, page in list(self.pages.items()):
            if name in ("welcome", "demo"):
                page.set_presenting(theme.presenting)
            if name in ("history", "demo"):
                page.set_theme(theme)
            elif name in ("live", "tune", "compare"):
                del self.pages[name]
                if name == "compare":
                    self.compare.show_runs(page.run_files, page.baseline)
                else:
                    getattr(self, name).take_over(page)
                self.setCurrentWidget(self.pages[shown])
                self._discard(page)
        self.turned.emit()

    def _discard(self, page: Any) -> None:
        if page is not None:
            page.settle()
            self.removeWidget(page)
            page.deleteLater()


def _run_files_of(recording: Recording | None) -> list[Path]:
    return [recording.path] if recording else []
