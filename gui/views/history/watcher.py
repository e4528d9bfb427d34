"""Keeping an eye on the history, so that runs started anywhere appear by themselves."""

import contextlib
import threading
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from ....core.errors import FullboreError
from ....core.results.history import History, HistoryEntry
from ....core.results.run_names import names_file
from ....core.storage import locks
from ....core.storage.folders import runs_folder
from ...background import Errands

_LOOK_MS = 700
# A run file is there an instant before its header, and a folder's time may be coarse. So after a change
# the files are listed a few times more. They also are now and then, for a change that left no mark.
_LOOKS_AFTER_A_CHANGE = 3
_LOOKS_BETWEEN_LISTINGS = 30


class HistoryWatcher(QObject):
    changed = Signal()
    looked = Signal()  # also when nothing has changed
    appeared = Signal(object)  # the newest HistoryEntry that was made or set going since the last look
    troubled = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.entries: list[HistoryEntry] = []
        self.running: list[HistoryEntry] = []
        self.has_looked = False
        self._history, self._reading = History(), threading.Lock()
        self._problem: str | None = None
        self._stamp: list[int] = []
        self._quiet_looks = 0
        self._is_wanted = self._is_settled = False
        self._errands = Errands(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)

    def refresh(self) -> None:
        """List the runs soon, and go on watching."""
        self._is_wanted = True
        if not (self._errands.is_busy or self._is_settled):
            self._timer.start(0)

    def read_now(self) -> list[HistoryEntry]:
        """The runs at this instant. For other threads than the window's."""
        with self._reading:
            return self._history.entries()

    def entry_for(self, run_file: Path) -> HistoryEntry | None:
        wanted = str(run_file)
        return next((entry for entry in self.entries if entry.run_file == wanted), None)

    def settle(self) -> None:
        self._is_settled = True
        self._timer.stop()
        self._errands.forget()

    def _look(self) -> None:
        is_wanted, self._is_wanted = self._is_wanted, False
        running = self.running
        self._errands.run(lambda: self._list_if_due(is_wanted, running), self._take, self._fail)

    def _list_if_due(self, is_wanted: bool, running: list[HistoryEntry]) -> list[HistoryEntry] | None:
        stamp = []
        for path in (runs_folder(), names_file().path):
            with contextlib.suppress(OSError):
                stamp.append(path.stat().st_mtime_ns)
        self._quiet_looks = self._quiet_looks + 1 if stamp == self._stamp else 0
        self._stamp = stamp
        is_due = self._quiet_looks < _LOOKS_AFTER_A_CHANGE or self._quiet_looks % _LOOKS_BETWEEN_LISTINGS == 0
        has_ended = not all(locks.is_held(Path(entry.run_file)) for entry in running)
        return self.read_now() if is_wanted or is_due or has_ended else None

    def _take(self, entries: list[HistoryEntry] | None) -> None:
        self._timer.start(0 if self._is_wanted else _LOOK_MS)
        if entries is not None and (entries != self.entries or not self.has_looked):
            newcomer = self._newcomer(entries)
            self.entries, self.has_looked = entries, True
            self.running = [entry for entry in entries if entry.status == "running"]
            self.changed.emit()
            if newcomer:
                self.appeared.emit(newcomer)
        if self._history.problem not in (None, self._problem):
            self.troubled.emit(f"The runs are shown without their names. {self._history.problem}")
        self._problem = self._history.problem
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
