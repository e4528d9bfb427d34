"""The window: the rail, the views, and the wiring between them and the run that is followed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtGui import QCloseEvent, QGuiApplication, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QTabBar, QWidget

from ..core.control import RunHandle, resume_sweep, start, start_sweep, start_watch
from ..core.errors import FullboreError
from ..core.runs.recording import Recording
from ..core.runs.trial import Trial
from .controls import button, column, describe, row
from .follower import RunFollower
from .form.rail import Rail
from .live.live_view import LiveView
from .log_drawer import LogDrawer
from .process_picker import ProcessPicker
from .theme import RESOURCES, dress, load_theme
from .tune.tune_view import TuneView
from .welcome import Welcome

LIVE, TUNE, WATCH = range(3)


class MainWindow(QMainWindow):
    def __init__(self, theme_name: str | None = None) -> None:
        """`theme_name` is "light" or "dark". With none, the window follows the system."""
        super().__init__()
        self.setWindowTitle("Fullbore")
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.resize(1280, 720)
        self.theme = load_theme(theme_name)
        dress(self, self.theme)
        self.follower = RunFollower(self)
        self.rail = Rail()
        self.welcome = Welcome()
        self.picker = ProcessPicker()
        self.log = LogDrawer()
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for name in ("Live", "Tune", "Processes"):
            self.tabs.addTab(name)
        describe(self.tabs, "Views", "A run (Ctrl+1), a sweep (Ctrl+2), or processes to watch (Ctrl+3).")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.picker)
        self._build_views()
        self._lay_out()
        self._connect()
        if theme_name is None:
            QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)

    def open_run(self, run_file: Path) -> None:
        """Show a saved or running run, and its job in the form. Nothing is started."""
        self.follower.follow(run_file)
        assert self.follower.recording
        self.rail.fill(self.follower.recording.header.spec)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.follower.is_busy and not self._ask_about_running_job():
            event.ignore()
            return
        self.follower.close()
        self.picker.settle()

    def _build_views(self) -> None:
        self.live, self.tune = LiveView(self.theme), TuneView(self.theme)
        for view in (self.live, self.tune):
            self._pages.addWidget(view)
        self.live.findings.action_chosen.connect(
            lambda changes: self._run_again(self.live.recording, changes)
        )
        self.tune.findings.action_chosen.connect(
            lambda changes: self._run_again(self.tune.recording, changes)
        )
        self.tune.trial_chosen.connect(self._open_trial)
        self.tune.resume_requested.connect(lambda run_file: self._launch(lambda: resume_sweep(run_file)))

    def _lay_out(self) -> None:
        fold = button("☰", "Show or hide the job form (Ctrl+B).", self._toggle_rail, role="quiet")
        fold.setAccessibleName("Job form")
        self.log_button = button(
            "Log", "Show or hide the job's output (Ctrl+L).", self._toggle_log, role="quiet"
        )
        self.log_button.setCheckable(True)
        stage = column(row(fold, self.tabs, None, self.log_button), self._pages, self.log)
        stage.setContentsMargins(14, 6, 14, 12)
        self.setCentralWidget(QWidget())
        row(self.rail, stage, on=self.centralWidget(), spacing=0)

    def _connect(self) -> None:
        self.rail.run_requested.connect(lambda spec: self._launch(lambda: start(spec)))
        self.rail.tune_requested.connect(
            lambda spec, options: self._launch(lambda: start_sweep(spec, options))
        )
        self.rail.stop_requested.connect(self._stop)
        self.welcome.kind_chosen.connect(self._choose_kind)
        self.picker.chosen.connect(lambda pid: self._launch(lambda: start_watch(pid)))
        self.tabs.currentChanged.connect(self._show_page)
        self.follower.busy_changed.connect(self.rail.set_busy)
        self.follower.refused.connect(self._refuse)
        self.follower.began.connect(self._show_run)
        self.follower.advanced.connect(self._redraw)
        keys: dict[tuple[str, ...], Callable[[], object]] = {
            ("Ctrl+Return", "Ctrl+Enter"): self.rail.run,
            ("Ctrl+Shift+Return", "Ctrl+Shift+Enter"): self.rail.tune,
            ("Ctrl+.",): self._stop,
            ("Ctrl+1",): lambda: self.tabs.setCurrentIndex(LIVE),
            ("Ctrl+2",): lambda: self.tabs.setCurrentIndex(TUNE),
            ("Ctrl+3",): lambda: self.tabs.setCurrentIndex(WATCH),
            ("Ctrl+B",): self._toggle_rail,
            ("Ctrl+L",): self.log_button.click,
        }
        for sequences, action in keys.items():
            shortcut = QShortcut(self)
            shortcut.setKeys([QKeySequence(sequence) for sequence in sequences])
            shortcut.activated.connect(action)

    def _launch(self, begin: Callable[[], RunHandle]) -> None:
        if self.follower.is_busy:
            self._refuse(FullboreError("A run is still going: stop it first."))
        else:
            self.follower.launch(begin)

    def _refuse(self, error: FullboreError) -> None:
        if self.picker.isVisible() and error.field in (None, "pid"):
            self.picker.error.setText(str(error))
        else:
            self.rail.refuse(error)

    def _show_run(self, recording: Recording) -> None:
        self.live.show_run(recording)
        if recording.header.sweep:
            self.tune.show_sweep(recording)
        self.tabs.setCurrentIndex(TUNE if recording.header.sweep else LIVE)
        self._show_page()

    def _open_trial(self, trial: Trial) -> None:
        assert self.tune.recording
        self.live.show_run(self.tune.recording, trial)
        self.log.show_trial(trial)
        self.tabs.setCurrentIndex(LIVE)

    def _show_page(self) -> None:
        if self.tabs.currentIndex() == WATCH:
            self._pages.setCurrentWidget(self.picker)
        elif self.tabs.currentIndex() == TUNE:
            self._pages.setCurrentWidget(self.tune)
            if self.follower.recording:
                self.live.show_run(self.follower.recording)  # let go of a trial that was opened from here
        else:
            self._pages.setCurrentWidget(self.live if self.live.recording else self.welcome)

    def _redraw(self) -> None:
        if not self.isMinimized() or not self.follower.is_busy:
            self.live.redraw()
            self.tune.redraw()
            self.log.show_trial(self.live.trial)

    def _run_again(self, recording: Recording | None, changes: dict[str, Any]) -> None:
        if recording and not self.follower.is_busy and self.rail.fill(recording.header.spec | changes):
            self.rail.run()

    def _stop(self) -> None:
        try:
            self.follower.stop()
        except FullboreError as error:
            self.rail.refuse(error)

    def _choose_kind(self, kind: str) -> None:
        if kind == "watch":
            self.tabs.setCurrentIndex(WATCH)
        else:
            self.rail.show()
            self.rail.choose(kind)

    def _toggle_rail(self) -> None:
        self.rail.setVisible(self.rail.isHidden())

    def _toggle_log(self) -> None:
        self.log.setVisible(self.log_button.isChecked())

    def _follow_system_theme(self) -> None:
        """The plots take their colours when they are built, so the views are built anew."""
        live, tune = self.live, self.tune
        self.theme = load_theme()
        dress(self, self.theme)
        self._build_views()
        self.live.recording, self.tune.recording = live.recording, tune.recording
        self._show_page()
        live.deleteLater()
        tune.deleteLater()

    def _ask_about_running_job(self) -> bool:
        """Whether to go on closing."""
        box = QMessageBox(QMessageBox.Icon.Question, "Fullbore", "A job is still running.", parent=self)
        box.setInformativeText("If you leave it running, `fullbore open last` shows it again.")
        stop = box.addButton("Stop it", QMessageBox.ButtonRole.DestructiveRole)
        leave = box.addButton("Leave it running", QMessageBox.ButtonRole.AcceptRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.exec()
        if box.clickedButton() is stop:
            self._stop()
        return box.clickedButton() in (stop, leave)
