"""Threads that prepare what is needed next before what is needed later."""

import atexit
import itertools
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from ...errors import FullboreError
from ...progress import board, reporting

Result = TypeVar("Result")

# Lower goes first. Tasks of one urgency start in the order given, so a task may wait for an earlier one.
_CLOSE, TRANSFORM, BATCHES, WINDOW = range(4)


class Threads:
    """A pool with priorities, so that loading the next window never holds up this one's batches.

    With a count of 0 it starts no thread, and the caller does the work when it waits.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._pid = os.getpid()
        self._tasks: queue.PriorityQueue[tuple[int, int, Any]] = queue.PriorityQueue()
        self._numbers = itertools.count()
        self._threads: list[threading.Thread] = []
        # A daemon thread that is inside pyarrow when the interpreter ends can abort it.
        atexit.register(self.close)
        for index in range(count):
            thread = threading.Thread(target=self._work, name=f"fullbore-loader-{index}", daemon=True)
            try:
                thread.start()
            except RuntimeError as error:
                self.close()
                raise FullboreError(
                    f"The system allowed only {index:,} of {count:,} threads: give fewer workers.",
                    field="workers",
                ) from error
            self._threads.append(thread)

    def submit(self, urgency: int, action: Callable[..., Result], *arguments: Any) -> Future[Result]:
        future: Future[Result] = Future()
        self._tasks.put((urgency, next(self._numbers), (future, action, arguments)))
        return future

    def wait_for(self, future: Future[Result]) -> Result:
        while not self.count and not future.done():
            self._run_next()
        return future.result()

    def work_ahead(self) -> None:
        """For a pool without threads: do one task early, so that the next window is not one long stall."""
        if not self._tasks.empty():
            self._run_next()

    def close(self) -> None:
        """Drop the tasks that have not begun, and wait for those that have."""
        atexit.unregister(self.close)
        if self._pid != os.getpid() or threading.current_thread() in self._threads:
            return  # a forked copy, or collected as garbage by one of its own threads
        for _ in self._threads:
            self._tasks.put((_CLOSE, next(self._numbers), None))
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        reporting.slot()
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        task = self._tasks.get()[-1]
        if task is None:
            return False
        future, action, arguments = task
        began_ns = time.monotonic_ns()
        try:
            future.set_result(action(*arguments))
        except BaseException as error:
            future.set_exception(error)
            if not self.count and not isinstance(error, Exception):
                raise  # Ctrl+C
        reporting.slot()[board.BUSY_NS] += time.monotonic_ns() - began_ns
        return True
