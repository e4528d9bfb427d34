"""The window: the rail on the left, and the views with their bars beside it. `frame` has the rest."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from ...core.errors import FullboreError
from ..forms.rail import Rail
from ..queue.dispatcher import Dispatcher
from ..queue.orders import Order
from ..queue.panel import QueuePanel
from ..queue.waiting import machine_named, occupied_machines
from ..theme import RESOURCES, Theme
from ..views.history.watcher import HistoryWatcher
from ..widgets.controls import column, row
from ..widgets.notices import Notices
from .closing import ask_about_jobs
from .commands import add_commands
from .drops import Drops
from .follower import RunFollower
from .log_drawer import LogDrawer
from .looks import Looks
from .presenting import Presenter
from .repeating import Repeating
from .run_bar import RunBar
from .running import Running
from .settings import Settings, read_settings, save_settings
from .stage import Stage
from .top_bar import TopBar
from .wiring import connect_frame

if TYPE_CHECKING:
    from ..views.compare.compare_view import CompareView
    from ..views.demos.demo_view import DemoView
    from ..views.history.history_view import HistoryView
    from ..views.live.live_view import LiveView
    from ..views.tune.tune_view import TuneView
    from ..views.welcome import Welcome


class MainWindow(QMainWindow):
    def __init__(self, theme_name: str | None = None) -> None:
        """`theme_name` is "light" or "dark". With none, the window is as the user left it."""
        super().__init__()
        sys.setswitchinterval(0.0002)  # or the threads that read and diagnose would hold painting up
        self.setWindowTitle("Fullbore")
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        settings, problem = Settings(), ""
        try:
            settings = read_settings()
        except FullboreError as error:
            problem = f"The window's settings are the defaults. {error}"
        self.looks = Looks(self, theme_name or settings.theme, settings.scale)
        self.follower, self.watcher = RunFollower(self), HistoryWatcher(self)
        self.queue = Dispatcher(self, self.watcher)
        self.rail = Rail(settings.kind, settings.typed_hosts)
        self.top_bar = TopBar(lambda name: self.commands[name].trigger())
        self.notices, self.run_bar, self.queue_panel = Notices(), RunBar(), QueuePanel()
        self.stage = Stage(self.looks, self.follower, self.watcher, self.rail.hosts)
        self.log = LogDrawer()
        self._lay_out()
        self.running = Running(self.stage, self.follower, self.watcher, self.queue, self.notices)
        self.repeating = Repeating(self.rail, self.notices, self.submit, self.running.is_known)
        self.drops = Drops(self, self.stage, self.rail, self.notices)
        self.presenter = Presenter(self, [self._side, self.top_bar, self._run_line, self._drawers])
        self.commands = add_commands(self)
        connect_frame(self)
        self._restore(settings)
        for topic, text in {"settings": problem, "form": self.rail.forms.problem}.items():
            if text:
                self.notices.tell(topic, text, is_failure=True)
        self.queue.take_up_left_jobs()
        self.turn_to("live")
        self.watcher.refresh()

    @property
    def theme(self) -> Theme:
        return self.looks.theme

    @property
    def live(self) -> "LiveView":
        return self.stage.live

    @property
    def tune(self) -> "TuneView":
        return self.stage.tune

    @property
    def compare(self) -> "CompareView":
        return self.stage.compare

    @property
    def history(self) -> "HistoryView":
        return self.stage.history

    @property
    def welcome(self) -> "Welcome":
        return self.stage.welcome

    @property
    def demo(self) -> "DemoView":
        return self.stage.demo

    @property
    def is_busy(self) -> bool:
        """Whether a job is starting or will start by itself, or the run on show has more to come."""
        is_coming = self.queue.is_starting or any(not entry.held for entry in self.queue.entries)
        return is_coming or self.follower.is_busy

    def is_occupied(self, host: str | None) -> bool:
        """Whether a job for that machine would have to wait."""
        starting = {entry.machine for entry in self.queue.entries if entry.is_starting}
        return self.stage.has_busy_demo or machine_named(host) in starting | occupied_machines(
            self.watcher.running
        )

    def has_content(self, view: str) -> bool:
        compared = "compare" in self.stage.pages and self.compare.run_files
        return bool(
            {"live": self.follower.recording, "tune": self.follower.sweep, "compare": compared}.get(view)
        )

    def open_run(self, run_file: Path) -> None:
        """Show a saved or running run. Nothing is started."""
        self.running.open(run_file)
        self.stage.setFocus()

    def open_runs(self, run_files: Sequence[Path]) -> None:
        """One is shown, and several are compared. The Compare view adds them to those that it has."""
        if self.stage.tab == "compare":
            self.compare.add_runs(run_files)
        elif run_files:
            self.open_run(run_files[0])
            if len(run_files) > 1:
                self.compare_runs(run_files)

    def compare_runs(self, run_files: Sequence[Path]) -> None:
        self.compare.show_runs(run_files)
        self.turn_to("compare")

    def submit(self, order: Order) -> None:
        for topic in ("drop", "run", "preset"):
            self.notices.withdraw(topic)
        self.stage.setFocus()  # where Space freezes the view
        self.queue.submit(order)

    def turn_to(self, tab: str) -> None:
        self.stage.turn_to(tab)
        # A page that had a focus proxy would send Tab round in a circle inside it.
        getattr(self.stage.currentWidget(), "first_control", self.stage).setFocus()

    def toggle_rail(self) -> None:
        self.rail.setVisible(self.rail.isHidden())

    def toggle_log(self) -> None:
        self.log.setVisible(self.log.isHidden())
        self.top_bar.buttons["log"].setChecked(not self.log.isHidden())

    def toggle_freeze(self) -> None:
        if view := self.stage.run_view:
            view.toggle_freeze()

    def redraw(self) -> None:
        if not self.isMinimized():
            self.stage.redraw()
            self.show_log()

    def show_log(self) -> None:
        self.log.show_trial(self.live.trial if "live" in self.stage.pages else None)

    def show_state(self) -> None:
        """Bring the bars, the queue and the rail's buttons up to date."""
        view, is_demo = self.stage.run_view, self.stage.page_name == "demo"
        recording = view.recording if view else None
        entry = self.watcher.entry_for(recording.path) if recording else None
        self.top_bar.show_tab(self.stage.tab)
        self.run_bar.show_run(recording, entry.name if entry else None)
        can_stop = self.queue.is_starting or bool(self.running.going()) or self.stage.has_busy_demo
        self.rail.set_busy(can_stop=can_stop, must_wait=self.is_occupied(self.rail.hosts.host))
        self._side.setVisible(not (is_demo or self.presenter.is_on))
        waiting = [each for each in self.queue.entries if each.has_waited or each.order.host]
        in_sight = str(recording.path) if recording and not waiting else None
        is_hushed = is_demo or (self.queue.is_starting and not waiting)
        running = [run for run in self.watcher.running if run.run_file != in_sight and not is_hushed]
        self.queue_panel.show_jobs(running, waiting)
        self.show_log()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.toggle_freeze()
        elif event.key() == Qt.Key.Key_Escape:
            self.notices.withdraw_all()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.redraw()

    def closeEvent(self, event: QCloseEvent) -> None:
        going = [self._describe(path) for path in self.running.going()]
        going += [entry.order.summary for entry in self.queue.entries if entry.is_starting]
        waiting = sum(not entry.held for entry in self.queue.waiting)
        self.queue.pause(True)
        answer = ask_about_jobs(self, going, waiting) if going or waiting else "leave"
        if answer == "cancel":
            self.queue.pause(self.stage.has_busy_demo)
            event.ignore()
            return
        self.settle()
        for path in self.running.going() if answer == "stop" else ():
            self.running.stop(path)

    def settle(self) -> None:
        """Remember the window, and end its timers and threads. Jobs go on."""
        self.presenter.leave()
        hosts = self.rail.hosts
        settings = Settings(
            geometry=bytes(self.saveGeometry().data()),
            theme=self.looks.name,
            scale=self.looks.scale,
            shows_rail=not self.rail.isHidden(),
            kind=self.rail.form.kind,
            host=hosts.host,
            typed_hosts=hosts.typed_hosts,
        )
        with contextlib.suppress(FullboreError):  # there is no window left to say so in, and no work is lost
            save_settings(settings)
        for part in (self.watcher, self.queue, self.follower, self.drops, self.rail, self.stage):
            part.settle()

    def _describe(self, run_file: Path) -> str:
        entry = self.watcher.entry_for(run_file)
        return (entry.name or entry.summary) if entry else run_file.stem

    def _lay_out(self) -> None:
        # Presenting and demos hide these holders, and so leave alone what the user chose to show in them.
        self._side, self._run_line, self._drawers = QWidget(), QWidget(), QWidget()
        row(self.rail, on=self._side)
        row(self.run_bar, on=self._run_line)
        column(self.queue_panel, self.log, on=self._drawers)
        main = column(self.top_bar, self.notices, self._run_line, self.stage, self._drawers, spacing=4)
        main.setContentsMargins(14, 4, 14, 8)
        main.setStretchFactor(self.stage, 1)
        self.setCentralWidget(QWidget())
        row(self._side, main, on=self.centralWidget(), spacing=0).setStretchFactor(main, 1)

    def _restore(self, settings: Settings) -> None:
        self.is_new = not self.restoreGeometry(settings.geometry)
        if self.is_new:
            self.resize(1280, 720)
        self.rail.setVisible(settings.shows_rail)
        self.rail.hosts.choose(settings.host)
