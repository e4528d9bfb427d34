"""Stacks from a thread inside each of the job's Python processes, where py-spy is not allowed to read them.

That thread, in jobs/startup/fullbore_stack_server.py, can look only while it has the GIL. So it sees too much
of lines that release the GIL, and can only infer who held it. A run says so when its stacks come from here.
"""

import contextlib
import os
import select
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from .. import macos, procfs
from . import yama
from .py_spy import Call, PythonThread, ReadError

CHOICE_VARIABLE = "FULLBORE_STACKS"
FOLDER_VARIABLE = "FULLBORE_STACK_PIPES"
LEAST_COST_S = 0.01  # what a reading is counted as, since most of its cost falls on the job

_THREAD, _FRAME, _FIELD = "\x1d", "\x1e", "\x1f"
_PATIENCE_S = 0.05
_GIL_WAS_HELD = 0.95  # switch intervals of waiting, after which a holder is made to let go


def is_needed() -> bool:
    if sys.platform == "win32":
        return False
    return os.environ.get(CHOICE_VARIABLE) == "in-process" or sys.platform == "darwin" or yama.bars_readers()


@dataclass
class _Request:
    pipe_id: int  # an `exec` makes new pipes, and loses the request
    asked_at: float
    running: set[int]  # the threads that had a core, or wanted one
    answer: bytes = b""


class InProcessReader:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(0o700)
        self.environment = {FOLDER_VARIABLE: str(folder)}
        self._folder = folder
        self._pending: dict[int, _Request] = {}

    def read_threads(self, pid: int) -> tuple[list[PythonThread], float]:
        """With the seconds since they were asked for. Empty while one long call is holding the GIL."""
        try:
            with contextlib.ExitStack() as cleanup:
                answers = self._open(cleanup, f"{pid}.answers", os.O_RDONLY)
                requests = self._open(cleanup, f"{pid}.requests", os.O_WRONLY)
                pipe_id, request = (
                    os.fstat(answers).st_ino,
                    self._pending.get(pid),
                )
                if not request or request.pipe_id != pipe_id:
                    request = self._pending[pid] = _Request(
                        pipe_id, time.perf_counter(), _running_threads(pid)
                    )
                    os.write(requests, f"{time.time()}\n".encode())
                while not request.answer.endswith(b"\n"):
                    if not (
                        select.select([answers], [], [], _PATIENCE_S)[0]
                        and (more := os.read(answers, 1 << 16))
                    ):
                        return [], 0.0
                    request.answer += more
            del self._pending[pid]
            return _parse(request), time.perf_counter() - request.asked_at
        except (OSError, ValueError) as error:
            self._pending.pop(pid, None)
            raise ReadError(
                "here they can be read only in Python 3.8 or later that heeds PYTHONPATH."
            ) from error

    def _open(self, cleanup: contextlib.ExitStack, name: str, flags: int) -> int:
        descriptor = os.open(self._folder / name, flags | os.O_NONBLOCK)
        cleanup.callback(os.close, descriptor)
        return descriptor


def _running_threads(pid: int) -> set[int]:
    if sys.platform == "darwin":
        return {thread.native_id for thread in macos.threads(pid) if thread.state == "R"}
    return {tid for tid in map(int, os.listdir(f"/proc/{pid}/task")) if procfs.is_runnable(pid, tid)}


def _parse(request: _Request) -> list[PythonThread]:
    waited, *records = request.answer[:-1].rpartition(b"\n")[2].decode().split(_THREAD)
    threads = []
    for record in records:
        (ident, native_id, name), *calls = (fields.split(_FIELD) for fields in record.split(_FRAME))
        frames = [Call(file, int(line), function) for file, line, function in calls]
        is_active = int(native_id) in request.running
        threads.append(
            PythonThread(int(ident), int(native_id) or None, name or None, is_active, False, frames)
        )
    # Threads that wait for the GIL are asleep, so a lone running thread that kept the reader waiting held it.
    if len(active := [thread for thread in threads if thread.active]) == 1:
        active[0].owns_gil = float(waited) >= _GIL_WAS_HELD
    return threads
