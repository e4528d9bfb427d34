"""macOS, and any other Unix. Orphans cannot be adopted there, so they are reached by their process group."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
from typing import IO, Any

# Arguments of Popen for a process that the terminal's Ctrl+C and hang-up do not reach, and for a job.
DETACHED: dict[str, Any] = {"start_new_session": True}
AS_JOB = DETACHED


def hold_descendants() -> None:
    """Keep everything that this process starts within its reach, even a daemon that detaches itself."""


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
