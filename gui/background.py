"""Work that would hold the window up."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T], announce: Callable[[Future[T]], object]) -> Future[T]:
    """Do `work` on a thread of its own. `announce` is a signal's `emit`, which crosses back to the window."""
    executor = ThreadPoolExecutor(1, "fullbore-window")
    future = executor.submit(work)
    executor.submit(announce, future)  # always from that thread, so the signal is always queued
    executor.shutdown(wait=False)
    return future
