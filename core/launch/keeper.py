"""The keeper: the parent of one job, which ends the job's whole tree when the supervisor says so or dies.

Both reach it the same way, as the end of its standard input. It adopts orphans, so it alone knows the tree's
full CPU time. It reports on standard output in JSON lines, and the job writes to its standard error.

Usage: python -m fullbore.core.launch.keeper PROGRAM ARG...
The first line of its input holds the keywords of `start_job`, as JSON.
"""

import contextlib
import json
import os
import signal
import sys
import threading
import time
from typing import Any

import psutil

from .job_streams import start_job
from .processes import STOP_SIGNALS, end_descendants, living_descendants
from .system import system

# Helpers such as multiprocessing's resource tracker clean up just after their parent exits.
_LINGER_S = 0.5
_RELAY_PATIENCE_S = 5.0  # where orphans cannot be ended, one may hold the pipe open


def keep(program: list[str]) -> None:
    system.hold_descendants()
    surroundings = json.loads(sys.stdin.buffer.readline())
    started_at = time.perf_counter()
    try:
        job, relay = start_job(program, **surroundings)
    except OSError as error:
        what = f"start {program[0]!r}" if error.filename in (None, program[0]) else f"open {error.filename}"
        _report(start_error=f"Cannot {what}: {error.strerror}.")
        return
    system.bind_group(job.pid)
    _report(pid=job.pid, keeper_pid=os.getpid(), started_at=started_at)

    def stop_at_end_of_input() -> None:
        os.read(0, 1)
        end_descendants(job.pid)

    threading.Thread(target=stop_at_end_of_input, daemon=True).start()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: end_descendants(job.pid))

    exit_code = system.wait_for(job)
    ended_at = time.perf_counter()
    while (left := living_descendants()) and time.perf_counter() < ended_at + _LINGER_S:
        time.sleep(0.02)
    end_descendants(job.pid)
    system.reap_children()
    if relay:
        relay.join(_RELAY_PATIENCE_S)
    cpu_s, largest_bytes = system.children_usage()
    # A child's high-water mark starts at the size of this process, so near that it says nothing of the job.
    largest_bytes *= largest_bytes > 1.1 * psutil.Process().memory_info().rss
    _report(exit_code=exit_code, ended_at=ended_at, left=len(left), cpu_s=cpu_s, largest_bytes=largest_bytes)


def _report(**facts: Any) -> None:
    with contextlib.suppress(OSError):  # the supervisor may be dead
        os.write(1, json.dumps(facts).encode() + b"\n")


if __name__ == "__main__":
    keep(sys.argv[1:])
    os._exit(0)
