"""Starting Fullbore's own processes, and making sure that nothing they start outlives them."""

import contextlib
import signal
import sys
import time

import psutil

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
    """Ask every descendant to end, and kill those that have not within the grace period.

    `group` is their process group, which reaches orphans on systems where those cannot be adopted.
    """
    began = time.perf_counter()
    asked: set[psutil.Process] = set()
    while (living := living_descendants()) and (waited_s := time.perf_counter() - began) < _GIVE_UP_S:
        for process in living:
            with contextlib.suppress(psutil.Error):
                if waited_s >= GRACE_S:
                    process.kill()
                elif process not in asked:
                    system.ask_to_end(process)
                    asked.add(process)
        time.sleep(0.02)
    if group is not None:
        system.kill_group(group)
