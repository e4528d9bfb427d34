"""Running the numba engine's workers by turns on one thread, a few words each.

Threads that share two cores run for milliseconds at a stretch, and so see most of each other's updates in
time. In lockstep every worker's copies are as stale as they would be on a core of its own, and the workers go
through their parts side by side. Races between writes, and speed, are not simulated.
"""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

from fullbore.core.training.native import NumbaEngine, parts

TURN_WORDS = 16


def take_turns(engine: NumbaEngine, work: Any, count: int) -> None:
    pool = engine._pool
    busy = [worker.address for worker in pool.workers]
    while busy:
        busy = [address for address in busy if pool.code(address, 1)]


@contextlib.contextmanager
def lockstep() -> Iterator[None]:
    with (
        mock.patch.object(NumbaEngine, "on_threads", take_turns),
        mock.patch.object(parts, "piece_size", lambda *_: TURN_WORDS),
    ):
        yield
