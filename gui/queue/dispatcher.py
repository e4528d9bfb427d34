"""Starting each job when its machine is free, without holding the window up."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ...core.control import request_stop
from ...core.errors import FullboreError
from ...core.runs.recording import Recording
from ...core.storage import locks
from ...core.storage.folders import data_folder, make_private
from ..background import Errands
from ..views.history.watcher import HistoryWatcher
from .keeping import QueueFile
from .orders import Order
from .waiting import HERE, Waiting, occupied_machines, whose_turn

_LEFT_OVER = "Left waiting when the window last closed."


class Dispatcher(QObject):
    changed = Signal()
    started = Signal(object, bool)  # the run file, and whether the user has only just asked for it
    refused = Signal(object, object)  # an order that the user has only just given, and a FullboreError
    troubled = Signal(str)

    def __init__(self, parent: QObject, watcher: HistoryWatcher) -> None:
        super().__init__(parent)
        self.entries: list[Waiting] = []
        self.own_runs: list[Path] = []  # that this window started
        self._watcher = watcher
        self._is_paused = False
        self._file = QueueFile()
        self._saved: list[Order] = []
        self._starts, self._checks = Errands(self), Errands(self)
        self._saves = Errands(self, in_order=True)
        watcher.looked.connect(self._advance)

    @property
    def is_starting(self) -> bool:
        return self._starts.is_busy

    @property
    def waiting(self) -> list[Waiting]:
        return [entry for entry in self.entries if entry.has_waited and not entry.is_starting]

    def take_up_left_jobs(self) -> None:
        """They are held, because nobody expects a window to start work as it opens."""
        self._saved = self._file.adopt(self.troubled.emit)
        self.entries += [Waiting(order, held=_LEFT_OVER, has_waited=True) for order in self._saved]
        self._announce()

    def submit(self, order: Order) -> None:
        entry = Waiting(order)
        self.entries.append(entry)
        self._advance()
        if not entry.is_starting:
            self._let_wait(entry)

    def start_at_once(self, start: Callable[[], Path], failed: Callable[[FullboreError], object]) -> None:
        """For what needs no turn, because it starts no job: a watch, or reattaching."""

        def fail(error: FullboreError) -> None:
            self.changed.emit()
            failed(error)

        self._starts.run(start, lambda run_file: self._on_running(run_file, is_direct=True), fail)
        self.changed.emit()

    def remove(self, entry: Waiting) -> None:
        if entry.is_starting:
            entry.stop_wanted = True
        elif entry in self.entries:
            self.entries.remove(entry)
        self._announce()

    def release(self, entry: Waiting) -> None:
        entry.held = ""
        self._advance()
        self._announce()

    def pause(self, is_paused: bool) -> None:
        self._is_paused = is_paused
        self._advance()

    def stop_starting(self) -> bool:
        """Stop the jobs that are just starting as soon as they can be. False if there are none."""
        starting = [entry for entry in self.entries if entry.is_starting]
        for entry in starting:
            entry.stop_wanted = True
        return bool(starting)

    def settle(self) -> None:
        """Start no more. A job that is just starting is waited for, so that a Stop reaches it."""
        self._is_paused = True
        self._checks.forget()
        self._starts.settle()
        self._saves.settle()
        self._file.close()

    def _advance(self) -> None:
        turns = [] if self._is_paused else whose_turn(self.entries, occupied_machines(self._watcher.running))
        for entry in turns:
            entry.is_starting = True
            start = partial(self._start_if_free, entry)
            self._starts.run(start, partial(self._on_started, entry), partial(self._on_refused, entry))
        if turns:
            self._announce()

    def _start_if_free(self, entry: Waiting) -> Path | None:
        """On another thread. The history is read again under a lock, as other windows take turns too."""
        with contextlib.ExitStack() as held:
            if entry.machine == HERE:
                with contextlib.suppress(OSError):  # starting will say what is wrong with the folder
                    held.enter_context(locks.acquire(make_private(data_folder()) / ".turn.lock"))
            if entry.machine in occupied_machines(self._watcher.read_now()):
                return None
            return entry.order.start()

    def _on_started(self, entry: Waiting, run_file: Path | None) -> None:
        entry.is_starting = False
        if run_file or entry.stop_wanted:
            self.entries.remove(entry)
            self._announce()
        else:
            self._let_wait(entry)
        if run_file:
            self._on_running(run_file, is_direct=not entry.has_waited)
            if entry.stop_wanted:
                try:
                    request_stop(Recording(run_file))
                except FullboreError as error:
                    self.troubled.emit(str(error))

    def _on_running(self, run_file: Path, *, is_direct: bool) -> None:
        self.own_runs.append(run_file)
        self.started.emit(run_file, is_direct)
        self.changed.emit()
        self._watcher.refresh()

    def _on_refused(self, entry: Waiting, error: FullboreError) -> None:
        entry.is_starting = False
        if entry.has_waited and not entry.stop_wanted:
            entry.held = str(error)
            self._announce()
        else:
            self._turn_away(entry, error)

    def _let_wait(self, entry: Waiting) -> None:
        if not entry.has_waited:
            entry.has_waited = True
            self._checks.run(entry.order.check, None, partial(self._turn_away, entry))
        self._announce()
        self._watcher.refresh()

    def _turn_away(self, entry: Waiting, error: FullboreError) -> None:
        if entry in self.entries and not entry.is_starting:
            self.remove(entry)
            self.refused.emit(entry.order, error)

    def _announce(self) -> None:
        orders = [entry.order for entry in self.entries if entry.has_waited]
        if orders != self._saved:
            self._saved = orders
            self._saves.run(lambda: self._file.save(orders), None, lambda e: self.troubled.emit(str(e)))
        self.changed.emit()
