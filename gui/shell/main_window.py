"""The window: the rail on the left, and the views with their bars beside it."""

import contextlib
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from ...core.control import start_watch
from ...core.control.orders import Order
from ...core.control.queue import machine_named, occupied_machines
from ...core.control.window_settings import Settings, read_settings, save_settings
from ...core.errors import FullboreError
from ..forms.rail import Rail
from ..runs.dispatcher import Dispatcher
from ..runs.follower import RunFollower
from ..runs.watcher import HistoryWatcher
from ..theme import RESOURCES, Theme
from ..views import TABS
from ..widgets.controls import bind, column, row
from ..widgets.notices import Notices
from .appearance import Appearance
from .desktop_notice import announce_end
from .dialogs import ask_about_jobs, show_about
from .drops import Drops
from .log_drawer import LogDrawer
from .menu import Command, Menu, add_to_desktop
from .presenting import Presenter
from .queue_panel import QueuePanel
from .rerun import Rerun
from .run_bar import RunBar
from .run_controller import RunController
from .top_bar import TopBar
from .view_stack import ViewStack

if TYPE_CHECKING:
    from ..export.exporter import Exporter


class MainWindow(QMainWindow):
    def __init__(self, theme_name: str | None = None) -> None:
        """`theme_name` is "light" or "dark". With none, the window is as the user left it."""
        super().__init__()
        sys.setswitchinterval(0.0002)  # or the threads that read and diagnose would hold painting up
        self.setWindowTitle("Fullbore")
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        settings, self.notices = Settings(), Notices()
        try:
            settings = read_settings()
        except FullboreError as error:
            self.notices.tell("settings", f"The window's settings are the defaults. {error}", is_failure=True)
        self.appearance = Appearance(self, theme_name or settings.theme, settings.scale)
        self.follower, self.watcher = RunFollower(self), HistoryWatcher(self)
        self.queue = Dispatcher(self, self.watcher, lambda: self.views.busy_view is not None)
        self.rail = Rail(settings.kind, settings.typed_hosts, self.notices)
        self.hosts, self.menu = self.rail.hosts, Menu(self)
        self.top_bar, self.commands = TopBar(self.menu), self.menu.commands
        self._exporter: Exporter | None = None
        self.views = ViewStack(self, self.theme)
        self.runs = RunController(self.views, self.follower, self.watcher, self.queue, self.notices)
        self.rerun = Rerun(self.rail, self.notices, self.submit, self.runs.is_known)
        self.run_again, self.resume_run = self.rerun.again, self.rerun.resume
        self.queue_panel = QueuePanel(self.queue, self.open_run, self.runs.stop, self.rerun.edit)
        self.log = LogDrawer()
        self.run_bar = RunBar(
            reattach=self.runs.reattach,
            resume=self.resume_run,
            again=self.run_again,
            edit=self.rerun.edit_run,
            compare=self._compare_with_previous,
        )
        self._lay_out()
        self.drops = Drops(self, self.views, self.rail, self.notices)
        self.presenter = Presenter(self, [self._side, self.top_bar, self._run_line, self._drawers])
        self._add_commands()
        self._connect()
        self._restore(settings)
        self.queue.take_up_left_jobs()
        self.turn_to("live")
        self.watcher.refresh()

    @property
    def theme(self) -> Theme:
        return self.appearance.theme

    live = property(lambda self: self.view("live"))
    tune = property(lambda self: self.view("tune"))
    compare = property(lambda self: self.view("compare"))
    history = property(lambda self: self.view("history"))
    demo = property(lambda self: self.view("demos"))
    welcome = property(lambda self: self.view("welcome"))

    @property
    def exporter(self) -> "Exporter":
        from ..export.exporter import Exporter

        self._exporter = self._exporter or Exporter(self)
        return self._exporter

    @property
    def is_busy(self) -> bool:
        """Whether a job is starting or will start by itself, or the run on show has more to come."""
        is_coming = self.queue.is_starting or any(not entry.held for entry in self.queue.entries)
        return is_coming or self.follower.is_busy

    def is_occupied(self, host: str | None) -> bool:
        """Whether a job for that machine would have to wait."""
        starting = {entry.machine for entry in self.queue.entries if entry.is_starting}
        taken = starting | occupied_machines(self.watcher.running)
        return self.views.busy_view is not None or machine_named(host) in taken

    def view(self, name: str) -> Any:
        return self.views.get(name)

    def open_run(self, run_file: Path) -> None:
        """Show a saved or running run. Nothing is started."""
        self.runs.open(run_file)
        self.views.setFocus()

    def open_runs(self, run_files: Sequence[Path]) -> None:
        """One is shown, and several are compared. The Compare view adds them to those that it has."""
        if self.views.tab == "compare":
            self.compare.add_runs(run_files)
        elif run_files:
            self.open_run(run_files[0])
            if len(run_files) > 1:
                self.compare_runs(run_files)

    def compare_runs(self, run_files: Sequence[Path]) -> None:
        self.compare.show_runs(run_files)
        self.turn_to("compare")

    def open_model(self, path: Path) -> None:
        self.notices.withdraw("drop")
        self.view("model").open_model(path)
        self.turn_to("model")

    def submit(self, order: Order) -> None:
        for topic in ("drop", "run", "preset"):
            self.notices.withdraw(topic)
        self.views.setFocus()  # where Space freezes the view
        self.queue.submit(order)

    def replay_run(self, run_file: Path) -> None:
        if self.runs.open(run_file):
            self.view(self.views.tab).start_replay()

    def forget_runs(self, run_files: list[Path]) -> None:
        self.follower.forget(run_files)
        self.views.forget_runs(run_files)

    def choose_job(self, kind: str, inputs: Mapping[str, Any] | None = None) -> None:
        self.rail.show()
        self.rail.choose(kind)
        if inputs:
            self.rail.form.take_inputs(inputs)
        else:
            self.rail.form.browse()

    def watch(
        self,
        pid: int,
        duration_s: float | None,
        failed: Callable[[FullboreError], Any],
        *,
        stacks: bool = True,
    ) -> None:
        self.queue.start_at_once(
            lambda: start_watch(pid, duration_s=duration_s, stacks=stacks).run_file, failed
        )

    def turn_to(self, name: str) -> None:
        self.views.turn_to(name)
        # A view that had a focus proxy would send Tab round in a circle inside it.
        (self.views.current.first_control or self.views).setFocus()

    def toggle_log(self) -> None:
        self.log.setVisible(self.log.isHidden())
        self.top_bar.buttons["log"].setChecked(not self.log.isHidden())

    def redraw(self) -> None:
        if not self.isMinimized():
            self.views.current.redraw()
            self.show_log()

    def show_log(self) -> None:
        self.log.show_trial(self.live.trial if self.follower.recording else None)

    def show_state(self) -> None:
        """Bring the bars, the queue and the rail's buttons up to date."""
        recording, is_demo = self.views.current.recording, self.views.current.hides_form
        entry = self.watcher.entry_for(recording.path) if recording else None
        self.top_bar.show_tab(self.views.tab)
        self.run_bar.show_run(recording, entry.name if entry else None)
        can_stop = self.queue.is_starting or bool(self.runs.going() or self.views.busy_view)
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
            self.views.current.toggle_freeze()
        elif event.key() == Qt.Key.Key_Escape:
            self.notices.withdraw_all()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.redraw()

    def closeEvent(self, event: QCloseEvent) -> None:
        going = [self._describe(path) for path in self.runs.going()]
        going += [entry.order.summary for entry in self.queue.entries if entry.is_starting]
        waiting = sum(not entry.held for entry in self.queue.waiting)
        self.queue.pause(True)
        answer = ask_about_jobs(self, going, waiting) if going or waiting else "leave"
        if answer == "cancel":
            self.queue.pause(False)
            event.ignore()
            return
        self.shut_down()
        for path in self.runs.going() if answer == "stop" else ():
            self.runs.stop(path)

    def shut_down(self) -> None:
        """Remember the window, and end its timers and threads. Jobs go on."""
        self.presenter.leave()
        hosts = self.rail.hosts
        settings = Settings(
            geometry=bytes(self.saveGeometry().data()),
            theme=self.appearance.name,
            scale=self.appearance.scale,
            shows_rail=not self.rail.isHidden(),
            kind=self.rail.form.kind,
            host=hosts.host,
            typed_hosts=hosts.typed_hosts,
        )
        with contextlib.suppress(FullboreError):  # there is no window left to say so in, and no work is lost
            save_settings(settings)
        for part in (self.watcher, self.queue, self.follower, self.drops, self.rail, self.views):
            part.shut_down()
        if self._exporter:
            self._exporter.shut_down()

    def _add_commands(self) -> None:
        menu, rail, scale = self.menu, self.rail, self.appearance.change_scale
        menu.add(
            Command("run", "Run", rail.run, ("Ctrl+Return", "Ctrl+Enter")),
            Command("sweep", "Tune", rail.tune, ("Ctrl+Shift+Return", "Ctrl+Shift+Enter")),
            Command("again", "Run again", self._run_shown_again, ("F5", "Ctrl+R")),
            Command("stop", "Stop", self.runs.stop_current, ("Ctrl+.",)),
        )
        menu.add(
            Command("open", "Open…", self.drops.browse, ("Ctrl+O",)),
            Command("export", "Export…", lambda: self.exporter.ask(), ("Ctrl+E",)),
        )
        menu.add(
            *(Command(tab.name, tab.title, partial(self.turn_to, tab.name), (tab.key,)) for tab in TABS),
            Command("find", "Search the history", self._find, ("Ctrl+F",)),
            under="Go to",
        )
        # F11 is the presenter's, and Space must stay free for the control that has the focus.
        menu.add(
            Command("rail", "Job form", lambda: rail.setVisible(rail.isHidden()), ("Ctrl+B",)),
            Command("log", "Log", self.toggle_log, ("Ctrl+L",)),
            Command("freeze", "Freeze the view\tSpace", lambda: self.views.current.toggle_freeze()),
            Command("present", "Present\tF11", self.presenter.toggle),
        )
        menu.add_themes(self.appearance)
        menu.add(
            Command("larger", "Larger", partial(scale, 1), ("Ctrl++", "Ctrl+=")),
            Command("smaller", "Smaller", partial(scale, -1), ("Ctrl+-",)),
            Command("usual size", "Usual size", partial(scale, 0), ("Ctrl+0",)),
        )
        menu.add(
            Command("manual", "Manual", partial(self._show_help, "window.md"), ("F1",)),
            Command("keys", "Keys", partial(self._show_help, "window.md#keys"), ("Ctrl+/",)),
            Command("about", "About Fullbore", partial(show_about, self)),
            under="Help",
        )
        menu.add(
            Command("desktop", "Add to the desktop's applications", partial(add_to_desktop, self.notices)),
            Command("quit", "Quit", self.close, ("Ctrl+Q", "Ctrl+W")),
        )
        bind(self, ["F10"], self.top_bar.open_menu)

    def _connect(self) -> None:
        rail, queue = self.rail, self.queue
        self.appearance.changed.connect(self.views.set_theme)
        self.drops.runs_chosen.connect(self.open_runs)
        self.drops.model_chosen.connect(self.open_model)
        self.presenter.changed.connect(self.appearance.set_presenting)
        self.presenter.moved.connect(self._step)

        rail.ordered.connect(self.submit)
        rail.stop_requested.connect(self.runs.stop_current)
        rail.hosts.details_requested.connect(partial(self.turn_to, "machine"))
        queue.refused.connect(self.rerun.refuse)

        self.watcher.ended.connect(partial(announce_end, self))
        self.follower.advanced.connect(self.redraw)
        self.follower.changed.connect(self.watcher.refresh)
        for source in (self.follower, self.watcher, queue, rail.hosts):
            source.changed.connect(self.show_state)
        self.views.turned.connect(self.show_state)
        for topic, source in {"queue": queue, "names": self.watcher}.items():
            source.troubled.connect(partial(self.notices.tell, topic, is_failure=True))

    def _compare_with_previous(self, run_file: Path) -> None:
        self.compare.show_with_previous(run_file)
        self.turn_to("compare")

    def _run_shown_again(self) -> None:
        if recording := self.views.current.recording or self.follower.recording:
            self.run_again(recording.path)
        else:
            self.notices.tell("run", "There is no run to repeat yet: fill in a job, and press Run.")

    def _show_help(self, page: str) -> None:
        self.turn_to("help")
        self.view("help").open_page(page)

    def _find(self) -> None:
        if self.views.tab != "watch":
            self.turn_to("history")
        search = self.view(self.views.tab).search
        search.setFocus()
        search.selectAll()

    def _step(self, direction: int) -> None:
        """A clicker's two buttons."""
        if not self.views.current.step(direction):
            shown = (tab.name for tab in TABS if not tab.is_minor and self.view(tab.name).has_content)
            stops = ["demos", *shown]
            at = stops.index(self.views.tab) if self.views.tab in stops else 0
            self.turn_to(stops[(at + direction) % len(stops)])

    def _describe(self, run_file: Path) -> str:
        entry = self.watcher.entry_for(run_file)
        return (entry.name or entry.summary) if entry else run_file.stem

    def _lay_out(self) -> None:
        # Presenting and demos hide these holders, and so leave alone what the user chose to show in them.
        self._side, self._run_line, self._drawers = QWidget(), QWidget(), QWidget()
        row(self.rail, on=self._side)
        row(self.run_bar, on=self._run_line)
        column(self.queue_panel, self.log, on=self._drawers)
        main = column(self.top_bar, self.notices, self._run_line, self.views, self._drawers, spacing=4)
        main.setContentsMargins(14, 4, 14, 8)
        main.setStretchFactor(self.views, 1)
        self.setCentralWidget(QWidget())
        row(self._side, main, on=self.centralWidget(), spacing=0).setStretchFactor(main, 1)

    def _restore(self, settings: Settings) -> None:
        self.is_new = not self.restoreGeometry(settings.geometry)
        if self.is_new:
            self.resize(1280, 720)
        self.rail.setVisible(settings.shows_rail)
        self.rail.hosts.choose(settings.host)
