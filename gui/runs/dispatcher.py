"""Starting each job when its machine is free, without holding the window up."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ...core.control import request_stop
from ...core.control.orders import Order
from ...core.control.queue import QueuedJob, occupied_machines, whose_turn
from ...core.control.queue_file import QueueFile
from ...core.errors import FullboreError
from ...core.runs.recording import Recording
from ..background import Tasks
from .watcher import HistoryWatcher

_LEFT_OVER = "Left waiting when the window last closed."


class Dispatcher(QObject):
    changed = Signal()
    started = Signal(object, bool)  # the run file, and whether the user has only just asked for it
    refused = Signal(object, object)  # an order that the user has only just given, and a FullboreError
    troubled = Signal(str)

    def __init__(self, parent: QObject, watcher: HistoryWatcher, must_wait: Callable[[], bool]) -> None:
        """While `must_wait` says so, no job is started."""
        super().__init__(parent)
        self.entries: list[QueuedJob] = []
        self.own_runs: list[Path] = []  # that this window started
        self._watcher, self._must_wait = watcher, must_wait
        self._is_paused = False
        self._file = QueueFile()
        self._saved: list[Order] = []
        self._starts, self._checks = Tasks(self), Tasks(self)
        self._saves = Tasks(self, in_order=True)
        watcher.looked.connect(self._advance)

    @property
    def is_starting(self) -> bool:
        return self._starts.is_busy

    @property
    def waiting(self) -> list[QueuedJob]:
        return [entry for entry in self.entries if entry.has_waited and not entry.is_starting]

    def take_up_left_jobs(self) -> None:
        """They are held, because nobody expects a window to start work as it opens."""
        self._saved = self._file.adopt(self.troubled.emit)
        self.entries += [QueuedJob(order, held=_LEFT_OVER, has_waited=True) for order in self._saved]
        self._announce()

    def submit(self, order: Order) -> None:
        entry = QueuedJob(order)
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

    def remove(self, entry: QueuedJob) -> None:
        if entry.is_starting:
            entry.stop_wanted = True
        elif entry in self.entries:
            self.entries.remove(entry)
        self._announce()

    def release(self, entry: QueuedJob) -> None:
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

    def shut_down(self) -> None:
        """Start no more. A job that is just starting is waited for, so that a Stop reaches it."""
        self._is_paused = True
        self._checks.forget()
        self._starts.finish()
        self._saves.finish()
        self._file.close()

    def _advance(self) -> None:
        if self._is_paused or self._must_wait():
            return
        turns = whose_turn(self.entries, occupied_machines(self._watcher.running))
        for entry in turns:
            entry.is_starting = True
            start = partial(entry.start_if_free, self._watcher.runs.read)
            self._starts.run(start, partial(self._on_started, entry), partial(self._on_refused, entry))
        if turns:
            self._announce()

    def _on_started(self, entry: QueuedJob, run_file: Path | None) -> None:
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

    def _on_refused(self, entry: QueuedJob, error: FullboreError) -> None:
        entry.is_starting = False
        if entry.has_waited and not entry.stop_wanted:
            entry.held = str(error)
            self._announce()
        else:
            self._turn_away(entry, error)

    def _let_wait(self, entry: QueuedJob) -> None:
        if not entry.has_waited:
            entry.has_waited = True
            self._checks.run(entry.order.check, None, partial(self._turn_away, entry))
        self._announce()
        self._watcher.refresh()

    def _turn_away(self, entry: QueuedJob, error: FullboreError) -> None:
        if entry in self.entries and not entry.is_starting:
            self.remove(entry)
            self.refused.emit(entry.order, error)

    def _announce(self) -> None:
        orders = [entry.order for entry in self.entries if entry.has_waited]
        if orders != self._saved:
            self._saved = orders
            self._saves.run(lambda: self._file.save(orders), None, lambda e: self.troubled.emit(str(e)))
        self.changed.emit()
