"""Work that would hold the window up."""

import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from ..core.errors import FullboreError

T = TypeVar("T")
OnFailure = Callable[[FullboreError], object]


def in_background(work: Callable[[], T], announce: Callable[[Future[T]], object]) -> Future[T]:
    """Do `work` on a thread of its own. `announce` is a signal's `emit`, which crosses back to the window."""
    executor = ThreadPoolExecutor(1, "fullbore-window")
    future = executor.submit(work)
    executor.submit(announce, future)  # always from that thread, so the signal is always queued
    executor.shutdown(wait=False)
    return future


class Tasks(QObject):
    """Work on other threads, whose results and failures are handed back on the window's."""

    _ended = Signal(object)

    def __init__(self, parent: QObject, *, in_order: bool = False) -> None:
        """With `in_order`, each task waits for the ones before it."""
        super().__init__(parent)
        self._in_order = in_order
        self._pending: dict[Future[Any], tuple[Callable[[Any], object] | None, OnFailure]] = {}
        self._ended.connect(self._hand_back)

    @property
    def is_busy(self) -> bool:
        return bool(self._pending)

    def run(self, work: Callable[[], T], done: Callable[[T], object] | None, failed: OnFailure) -> None:
        earlier = list(self._pending) if self._in_order else []

        def in_turn() -> T:
            wait(earlier)
            return work()

        self._pending[in_background(in_turn, self._ended.emit)] = (done, failed)

    def forget(self) -> None:
        """Nothing more is heard of the tasks so far, which run to their end."""
        self._pending.clear()

    def finish(self) -> None:
        """Wait for every task, and hand its result back now."""
        while self._pending:
            self._hand_back(next(iter(self._pending)))

    def _hand_back(self, future: Future[Any]) -> None:
        if future not in self._pending:
            return
        error = future.exception()
        done, failed = self._pending.pop(future)
        if isinstance(error, FullboreError):
            failed(error)
        elif error:
            traceback.print_exception(error)
            failed(FullboreError(f"Fullbore could not go on: {error!r}"))
        elif done:
            done(future.result())
