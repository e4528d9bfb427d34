"""macOS, and any other Unix. Orphans cannot be adopted there, so they are reached by their process group."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Mapping
from typing import IO, Any

import psutil

# Arguments of Popen for a process that the terminal's Ctrl+C and hang-up do not reach, and for a job.
DETACHED: dict[str, Any] = {"start_new_session": True}
AS_JOB = DETACHED
JOB_DEFAULTS: dict[str, str] = {}  # variables that a job gets unless it has its own
STOP_REQUEST = signal.SIGTERM  # what `ask_to_end` looks like to the one who is asked

_CRASHES = {
    "SIGSEGV": "a segmentation fault",
    "SIGBUS": "a bus error, which usually means a full /dev/shm or a mapped file that was cut short",
    "SIGABRT": "an abort",
    "SIGILL": "an illegal instruction",
    "SIGFPE": "an arithmetic fault",
}


def hold_descendants() -> None:
    """Keep everything that this process starts within its reach, even a daemon that detaches itself."""


def command(program: list[str], environment: Mapping[str, str]) -> list[str] | str:
    """What to give Popen, so that `program` starts as it would in a shell with these variables."""
    return program


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def ask_to_end(process: psutil.Process) -> None:
    process.terminate()


def abnormal_end(exit_code: int) -> tuple[str, str] | None:
    """The cause and the message of a failure, if the job did not choose this status itself."""
    if exit_code >= 0:
        return None
    name = next((known.name for known in signal.Signals if known == -exit_code), f"signal {-exit_code}")
    if name in _CRASHES:
        return "crash", f"The job crashed with {_CRASHES[name]} ({name})."
    return "killed", f"The job was killed by {name}."


def widen_pipe(pipe: IO[bytes], size_bytes: int) -> None:
    """Let a writer get this far ahead of its reader."""


def bind_group(group: int) -> None:
    """Have the system kill a process group when this process ends, however it does."""


def kill_group(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)


def wait_for(job: subprocess.Popen[Any]) -> int:
    """Wait for the job, and meanwhile reap the orphans that exit."""
    while (reaped := os.wait())[0] != job.pid:
        pass
    job.returncode = os.waitstatus_to_exitcode(reaped[1])
    return job.returncode


def reap_children() -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def children_usage() -> tuple[float | None, int]:
    """The CPU seconds of the children that have been reaped, and the largest resident size among them."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
