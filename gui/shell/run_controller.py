"""Which run is on show, and what Run and Stop do, whoever started it."""

from pathlib import Path

from PySide6.QtCore import QObject

from ...core import control
from ...core.errors import FullboreError
from ...core.results.history import HistoryEntry
from ...core.runs.recording import Recording
from ..runs.dispatcher import Dispatcher
from ..runs.follower import RunFollower
from ..runs.watcher import HistoryWatcher
from ..widgets.notices import Notices
from .view_stack import ViewStack


class RunController(QObject):
    def __init__(
        self,
        views: ViewStack,
        follower: RunFollower,
        watcher: HistoryWatcher,
        queue: Dispatcher,
        notices: Notices,
    ) -> None:
        super().__init__(views)
        self._views, self._follower, self._watcher = views, follower, watcher
        self._queue, self._notices = queue, notices
        self._is_pinned = False  # the user chose to look at this finished run, so a new one leaves it be
        self._seen_going: set[str] = set()
        self._link_problem: str | None = None
        follower.began.connect(views.show_run)
        follower.changed.connect(self._show_link)
        queue.started.connect(self._on_started)
        watcher.appeared.connect(self._on_appeared)
        watcher.changed.connect(lambda: self._seen_going.update(run.run_file for run in watcher.running))

    def open(self, run_file: Path) -> Recording | None:
        """Show a saved or running run. Nothing is started."""
        if recording := self._follow(run_file):
            self._is_pinned = not recording.is_live()
            self._turn_to(recording)
        return recording

    def is_known(self, run_file: Path) -> bool:
        """Whether this window saw the user run it. Any other file could be anyone's, wherever it lies."""
        return run_file in self._queue.own_runs or str(run_file) in self._seen_going

    def going(self) -> list[Path]:
        """The runs that are this window's concern: the one on show, and those that it started."""
        view = self._views.run_view
        shown = [each.path for each in (view and view.recording, self._follower.recording) if each]
        paths = dict.fromkeys([*shown, *reversed(self._queue.own_runs)])
        # A supervisor holds its file for a moment after the last event.
        followed = self._follower.recording
        ended = followed.path if followed and followed.is_over else None
        return [path for path in paths if path != ended and control.is_running(path)]

    def stop_current(self) -> None:
        if view := self._views.busy_view:
            view.stop()
        elif not self._queue.stop_starting() and (going := self.going()):
            self.stop(going[0])

    def stop(self, run_file: Path) -> None:
        with self._notices.reporting("run"):
            recording = Recording(run_file)
            control.request_stop(recording)
            control.check_stop_can_arrive(recording)

    def reattach(self, run_file: Path) -> None:
        with self._notices.reporting("run"):
            self._notices.tell("run", f"Reaching {Recording(run_file).header.host}…")
            self._queue.start_at_once(lambda: control.reattach(run_file).run_file, self._fail)

    def _show_link(self) -> None:
        recording = self._follower.recording
        problem = control.link_problem(recording) if recording and not recording.is_over else None
        if problem is None:
            self._notices.withdraw("link")
        elif problem != self._link_problem:
            self._notices.tell("link", problem, is_failure=True)
        self._link_problem = problem

    def _on_started(self, run_file: Path, is_direct: bool) -> None:
        if is_direct:
            self._notices.withdraw("run")
            self._follow_new(run_file, must_turn=True)
        elif not self._is_pinned and not self._is_watching_another(run_file):
            self._follow_new(run_file)

    def _on_appeared(self, run: HistoryEntry) -> None:
        run_file, shown = Path(run.run_file), self._follower.recording
        if shown and shown.path == run_file:
            if shown.is_over and run.status == "running":
                self._follow_new(run_file)  # it was resumed somewhere else
            return
        is_demo = self._views.current.hides_form or self._views.busy_view
        is_own = self._queue.is_starting or run_file in self._queue.own_runs
        if not (self._is_pinned or is_demo or is_own or self._is_watching_another(run_file)):
            self._follow_new(run_file)

    def _is_watching_another(self, run_file: Path) -> bool:
        shown = self._follower.recording
        return shown is not None and shown.path != run_file and shown.is_live()

    def _follow_new(self, run_file: Path, *, must_turn: bool = False) -> None:
        if recording := self._follow(run_file):
            self._is_pinned = False
            if must_turn or self._views.tab in ("live", "tune"):
                self._turn_to(recording)

    def _follow(self, run_file: Path) -> Recording | None:
        with self._notices.reporting("run"):
            return self._follower.follow(run_file)
        return None

    def _turn_to(self, recording: Recording) -> None:
        self._views.turn_to("tune" if recording.header.sweep else "live")

    def _fail(self, error: FullboreError) -> None:
        self._notices.tell("run", str(error), is_failure=True)
