"""The board: a small mapped file in which each worker of a job counts its progress.

It is a row of slots, each one cache line of eight int64 cells, after a first line that says how many slots
have been handed out. Only a slot's owner writes to it, so counting needs no lock and no GIL, and workers do
not slow each other down. Phases and other rare news are JSON lines, appended to a file beside it.
A program that cannot import this appends lines of plain text to a third file, as docs/running.md describes.
"""

from __future__ import annotations

import contextlib
import json
import mmap
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

if sys.platform == "win32":
    from ..windows_files import lock
else:
    import fcntl

BOARD_VARIABLE = "FULLBORE_PROGRESS"
LINES_VARIABLE = "FULLBORE_PROGRESS_FILE"
TRIAL_VARIABLE = "FULLBORE_TRIAL"

SLOTS = 16383
CELLS = 8
# The cells of a slot. ITEMS and BUSY_NS only ever grow, also when the slot passes to another thread.
ITEMS, BUSY_NS, STATE, PID, TID = range(5)
# The values of STATE. DONE is a worker that lives on but has run out of work.
FREE, WORKING, DONE = range(3)

_SIZE = (SLOTS + 1) * CELLS * 8


class SlotReading(NamedTuple):
    items: int
    busy_ns: int
    state: int
    pid: int
    tid: int


class Board:
    def __init__(self, path: str) -> None:
        self.path = path
        self.news_path = path + ".news"
        self.lines_path = path + ".lines"
        self._claiming = threading.Lock()
        with open(path, "r+b") as file:
            self._cells = memoryview(mmap.mmap(file.fileno(), _SIZE)).cast("q")

    @classmethod
    def create(cls, path: str) -> Board:
        # Written out, not sparse: a store to a hole on a full disk would kill the job with SIGBUS.
        with open(path, "xb") as file, open(path + ".news", "xb"), open(path + ".lines", "xb"):
            file.write(bytes(_SIZE))
        return cls(path)

    def claim(self) -> memoryview | None:
        """The cells of a slot for the calling thread, or None if every slot has a living owner."""
        with self._exclusively():
            used = self.slots_used()
            index = next((i for i in range(used) if self._is_vacant(i)), used)
            if index == SLOTS:
                return None
            cells = self._slot(index)
            cells[PID], cells[TID], cells[STATE] = os.getpid(), threading.get_native_id(), WORKING
            self._cells[0] = max(used, index + 1)
        return cells

    def read(self) -> list[SlotReading]:
        return [SlotReading(*self._slot(i)[: TID + 1].tolist()) for i in range(self.slots_used())]

    def items(self) -> int:
        return sum(self._cells[CELLS + ITEMS : (self.slots_used() + 1) * CELLS : CELLS])

    def post(self, event: str, **fields: Any) -> None:
        """Append one piece of news. A single appending write keeps lines from several processes whole."""
        line = json.dumps({"event": event, "t": time.perf_counter(), **fields}, default=_plain) + "\n"
        # The run may be over or its disk full, and neither should fail the job's own work.
        with contextlib.suppress(OSError), open(self.news_path, "ab", buffering=0) as file:
            if sys.platform == "win32":  # whose C library appends by seeking first
                lock(file, shared=False, wait=True)
            file.write(line.encode())

    def close(self) -> None:
        """Unmap the file, which Windows needs before it can be deleted."""
        self._cells = memoryview(bytes(CELLS * 8)).cast("q")

    def slots_used(self) -> int:
        return min(self._cells[0], SLOTS)

    def _slot(self, index: int) -> memoryview:
        return self._cells[(index + 1) * CELLS : (index + 2) * CELLS]

    def _is_vacant(self, index: int) -> bool:
        cells = self._slot(index)
        if cells[STATE] == FREE:
            return True
        if sys.platform != "win32":
            try:
                os.kill(cells[PID], 0)
            except OSError as error:
                return isinstance(error, ProcessLookupError)
        return False

    @contextlib.contextmanager
    def _exclusively(self) -> Iterator[None]:
        with self._claiming, open(self.path, "r+b") as file, contextlib.ExitStack() as held:
            if sys.platform == "win32":
                lock(file, shared=False, wait=True)
            else:
                # lockf, unlike flock, is not inherited by a child that another thread forks meanwhile.
                try:
                    fcntl.lockf(file, fcntl.LOCK_EX)
                except OSError:  # a file system without locks; all of a job's workers are on this machine
                    with contextlib.suppress(OSError):
                        fcntl.lockf(held.enter_context(open(os.devnull, "wb")), fcntl.LOCK_EX)
            yield


def _plain(value: Any) -> Any:
    """numpy's numbers and arrays as Python's, and anything else as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
