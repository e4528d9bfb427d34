"""Starting Fullbore's own processes, and making sure that nothing they start outlives them."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from typing import Any

import psutil

GRACE_S = 1.0  # between asking a process to end and killing it, so that Stop takes under 2 s
_GIVE_UP_S = 10.0  # a process that is stuck in the kernel cannot be killed at all

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36

# Arguments of Popen for a process that the terminal's Ctrl+C and hang-up do not reach.
DETACHED: dict[str, Any] = (
    {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    if sys.platform == "win32"
    else {"start_new_session": True}
)
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, name)]


def python_module(name: str) -> list[str]:
    """The command that runs a module of this package. `-P` keeps the user's folder from shadowing imports."""
    return [sys.executable, "-P", "-m", f"{__package__}.{name}"]


def hold_descendants() -> None:
    """Keep everything that this process starts within its reach, even a daemon that detaches itself."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    elif sys.platform == "win32":
        # A Job Object, whose handle stays open until this process ends, and then takes its members along.
        kernel = ctypes.windll.kernel32
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        handle = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        limits[4] = 0x2000  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(handle, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(handle, ctypes.c_void_p(-1))


def die_with_parent() -> None:
    """For Popen's `preexec_fn` on Linux: the last resort, if supervisor and keeper are killed together."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, 9, 0, 0, 0)


def living_descendants() -> list[psutil.Process]:
    living = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            # A process whose first thread has exited looks like a zombie while its other threads run on.
            if process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                living.append(process)
    return living


def end_descendants(group: int | None = None) -> None:
    """Ask every descendant to end, and kill those that have not within the grace period.

    `group` is their process group, which reaches orphans on systems where those cannot be adopted.
    """
    began = time.monotonic()
    asked: set[psutil.Process] = set()
    while (living := living_descendants()) and (waited_s := time.monotonic() - began) < _GIVE_UP_S:
        for process in living:
            with contextlib.suppress(psutil.Error):
                if waited_s >= GRACE_S:
                    process.kill()
                elif process not in asked:
                    process.terminate()
                    asked.add(process)
        time.sleep(0.02)
    if group is not None and sys.platform != "win32" and sys.platform != "linux":
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)


def reap_children() -> None:
    if sys.platform != "win32":
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
