"""Running the numba engine's workers by turns on one thread, a few words each.

Threads that share two cores run for milliseconds at a stretch, and so see most of each other's updates in
time. In lockstep every worker's copies are as stale as they would be on a core of its own. Races between
writes, and speed, are not simulated.
"""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numba
import numpy as np

from fullbore.core.training.native import NumbaEngine, parts
from fullbore.core.training.native.loop import run_worker
from fullbore.core.training.native.records import pack

TURN_WORDS = 16


@numba.njit
def take_turns(addresses: np.ndarray, rounds: int) -> None:
    for _ in range(rounds):
        for address in addresses:
            run_worker(address, 1)


def on_one_thread(engine: NumbaEngine, work: Any, count: int) -> None:
    pool = engine._pool
    for worker in pool.workers:
        worker.slot = np.zeros(8, np.int64)
    records = [pack(worker) for worker in pool.workers]
    take_turns(np.array([record.ctypes.data for record in records]), pool.work.part_count // count + 2)


@contextlib.contextmanager
def lockstep() -> Iterator[None]:
    with (
        mock.patch.object(NumbaEngine, "on_threads", on_one_thread),
        mock.patch.multiple(parts, piece_size=lambda *_: TURN_WORDS, _MOST_PARTS=2**30),
    ):
        yield
