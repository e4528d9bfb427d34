"""Keeping an eye on the history, so that runs started anywhere appear by themselves."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from ...core.control.run_list import RunList
from ...core.errors import FullboreError
from ...core.results.history import HistoryEntry
from ..background import Tasks

_LOOK_MS = 700


class HistoryWatcher(QObject):
    changed = Signal()
    looked = Signal()  # also when nothing has changed
    appeared = Signal(object)  # the newest HistoryEntry that was made or set going since the last look
    ended = Signal(object)  # a HistoryEntry that was running at the last look
    troubled = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.entries: list[HistoryEntry] = []
        self.running: list[HistoryEntry] = []
        self.has_looked = False
        self.runs = RunList()
        self._problem: str | None = None
        self._is_wanted = self._is_shut_down = False
        self._tasks = Tasks(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)

    def refresh(self) -> None:
        """List the runs soon, and go on watching."""
        self._is_wanted = True
        if not (self._tasks.is_busy or self._is_shut_down):
            self._timer.start(0)

    def entry_for(self, run_file: Path) -> HistoryEntry | None:
        wanted = str(run_file)
        return next((entry for entry in self.entries if entry.run_file == wanted), None)

    def shut_down(self) -> None:
        self._is_shut_down = True
        self._timer.stop()
        self._tasks.forget()

    def _look(self) -> None:
        is_wanted, self._is_wanted = self._is_wanted, False
        running = self.running
        self._tasks.run(lambda: self.runs.poll(running, force=is_wanted), self._take, self._fail)

    def _take(self, entries: list[HistoryEntry] | None) -> None:
        self._timer.start(0 if self._is_wanted else _LOOK_MS)
        if entries is not None and (entries != self.entries or not self.has_looked):
            newcomer, was_running = self._newcomer(entries), {entry.run_file for entry in self.running}
            self.entries, self.has_looked = entries, True
            self.running = [entry for entry in entries if entry.status == "running"]
            self.changed.emit()
            for entry in entries:
                if entry.run_file in was_running and entry.status != "running":
                    self.ended.emit(entry)
            if newcomer:
                self.appeared.emit(newcomer)
        if self.runs.history.problem not in (None, self._problem):
            self.troubled.emit(f"The runs are shown without their names. {self.runs.history.problem}")
        self._problem = self.runs.history.problem
        self.looked.emit()

    def _newcomer(self, entries: list[HistoryEntry]) -> HistoryEntry | None:
        was_running = {entry.run_file for entry in self.running}
        begun = (e for e in entries if e.status == "running" and e.run_file not in was_running)
        if not self.has_looked:
            # A far job outlives a restart of this machine, and only its copy here is interrupted.
            return next(begun, next((e for e in entries[:1] if e.host and e.status == "interrupted"), None))
        known = {entry.run_file for entry in self.entries}
        return next(begun, next((entry for entry in entries[:1] if entry.run_file not in known), None))

    def _fail(self, error: FullboreError) -> None:
        self.troubled.emit(f"The history cannot be read. {error}")
