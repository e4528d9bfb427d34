"""Naming the reason why a job ended badly."""

import signal

from .. import units
from ..monitor.job_limits import JobLimits
from ..runs.events import Failure

_CRASHES = {
    "SIGSEGV": "a segmentation fault",
    "SIGBUS": "a bus error, which usually means a full /dev/shm or a mapped file that was cut short",
    "SIGABRT": "an abort",
    "SIGILL": "an illegal instruction",
    "SIGFPE": "an arithmetic fault",
}


def name_failure(exit_code: int | None, last_line: str, limits: JobLimits) -> Failure:
    """`exit_code` is negative for a signal, and None if the job's keeper did not live to report it."""
    if limits.ran_out_of_memory():
        limit = units.size(limits.memory_limit_bytes)
        return Failure(
            cause="out-of-memory", message=f"The system killed the job for passing {limit} of memory."
        )
    if exit_code is None:
        return Failure(cause="killed", message="The job was ended because its parent process was killed.")
    if exit_code > 0:
        ending = f": {last_line.strip()[:300]}" if last_line else "."
        return Failure(cause="exit-status", message=f"The job exited with status {exit_code}{ending}")
    name = next((known.name for known in signal.Signals if known == -exit_code), f"signal {-exit_code}")
    if name in _CRASHES:
        return Failure(cause="crash", message=f"The job crashed with {_CRASHES[name]} ({name}).")
    return Failure(cause="killed", message=f"The job was killed by {name}.")
