"""The history, for a caller that asks for it again and again."""

import contextlib
import threading
from collections.abc import Iterable
from pathlib import Path

from ..results.history import History, HistoryEntry
from ..results.run_names import names_file
from ..storage.folders import runs_folder
from .handle import is_running

# A run file is there an instant before its header, and a folder's time may be coarse. So after a change
# the files are listed a few times more. They also are now and then, for a change that left no mark.
_POLLS_AFTER_A_CHANGE = 3
_POLLS_BETWEEN_LISTINGS = 30


class RunList:
    def __init__(self) -> None:
        self.history = History()
        self._reading = threading.Lock()
        self._stamp: list[int] = []
        self._quiet_polls = 0

    def read(self) -> list[HistoryEntry]:
        """The runs at this instant. Any thread may ask."""
        with self._reading:
            return self.history.entries()

    def poll(self, running: Iterable[HistoryEntry], *, force: bool = False) -> list[HistoryEntry] | None:
        """None if nothing seems to have changed, and the runs that were `running` still are."""
        stamp = []
        for path in (runs_folder(), names_file().path):
            with contextlib.suppress(OSError):
                stamp.append(path.stat().st_mtime_ns)
        self._quiet_polls = self._quiet_polls + 1 if stamp == self._stamp else 0
        self._stamp = stamp
        is_due = self._quiet_polls < _POLLS_AFTER_A_CHANGE or self._quiet_polls % _POLLS_BETWEEN_LISTINGS == 0
        has_ended = not all(is_running(Path(entry.run_file)) for entry in running)
        return self.read() if force or is_due or has_ended else None
