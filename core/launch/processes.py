"""Starting Fullbore's own processes, and making sure that nothing they start outlives them."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from ..progress.board import BOARD_VARIABLE
from .system import system

GRACE_S = 1.0  # between asking a process to end and killing it, so that Stop takes under 2 s
_GIVE_UP_S = 10.0  # a process that is stuck in the kernel cannot be killed at all
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, name)]


def python_module(name: str) -> list[str]:
    """The command that runs a module of this package. `-P` keeps the user's folder from shadowing imports."""
    python = sys.executable.replace("pythonw.exe", "python.exe")  # the first has no console to give a job
    return [python, "-P", "-m", f"{__package__}.{name}"]


def is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        # A process whose first thread has exited looks like a zombie while its other threads run on.
        is_zombie = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        return process.is_running() and not is_zombie
    return False


def living_descendants() -> list[psutil.Process]:
    return list(filter(is_alive, system.descendants()))


def end_descendants(group: int | None = None) -> None:
    """`group` is their process group, which reaches orphans on systems where those cannot be adopted."""
    _end_all(living_descendants)
    if group is not None:
        system.kill_group(group)


def end_leftovers(work: Path) -> None:
    """End the processes of a run whose supervisor was killed. `work` is that run's work folder.

    A process id may have been given out again, so they are known by a variable that they have all inherited.
    """
    prefix = os.path.join(os.path.realpath(work), "")

    def belongs(process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error, OSError):
            board = process.environ().get(BOARD_VARIABLE)
            return bool(board) and os.path.realpath(board).startswith(prefix) and process.pid != os.getpid()
        return False

    _end_all(lambda: list(filter(is_alive, filter(belongs, psutil.process_iter()))))


def _end_all(find: Callable[[], list[psutil.Process]]) -> None:
    """Ask each process to end, and kill those that have not within the grace period."""
    began = time.perf_counter()
    asked: set[psutil.Process] = set()
    while (living := find()) and (waited_s := time.perf_counter() - began) < _GIVE_UP_S:
        for process in living:
            with contextlib.suppress(psutil.Error):
                if waited_s >= GRACE_S:
                    process.kill()
                elif process not in asked:
                    system.ask_to_end(process)
                    asked.add(process)
        time.sleep(0.02)
