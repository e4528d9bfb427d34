"""Linux, where a process can adopt its orphaned descendants."""

import contextlib
import ctypes
import fcntl
import os
import signal
from typing import IO, Any

from ...monitor.stacks.yama import READER_VARIABLE
from .posix import (  # noqa: F401
    DETACHED,
    JOB_DEFAULTS,
    STOP_REQUEST,
    abnormal_end,
    ask_to_end,
    children_usage,
    command,
    descendants,
    reap_children,
    wait_for,
)

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_PTRACER = 0x59616D61
_prctl = ctypes.CDLL(None).prctl


def _before_exec() -> None:
    _prctl(
        _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0
    )  # the last resort, if supervisor and keeper are both killed
    if reader := os.environ.get(READER_VARIABLE):  # here too, for a Python that ignores PYTHONPATH
        _prctl(_PR_SET_PTRACER, int(reader), 0, 0, 0)


AS_JOB: dict[str, Any] = DETACHED | {"preexec_fn": _before_exec}


def hold_descendants() -> None:
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def widen_pipe(pipe: IO[bytes], size_bytes: int) -> None:
    with contextlib.suppress(OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, size_bytes)


def bind_group(group: int) -> None:
    """Have the kernel kill a process group when this process ends, however it does.

    As soon as one end of a pipe closes, the owner of the other is sent the signal of its choice. The two ends
    stay open here, and nowhere else.
    """
    with contextlib.suppress(OSError):
        for end in os.pipe():
            fcntl.fcntl(end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)


def kill_group(group: int) -> None:
    """Its members are all descendants, which have been ended one by one."""
