"""The user's running processes, to choose one to watch."""

import contextlib
import os
import time
from typing import NamedTuple

import psutil


class RunningProcess(NamedTuple):
    pid: int
    command: str
    busy_cores: float
    resident_bytes: int


def running_processes(*, over_s: float = 0.2) -> list[RunningProcess]:
    """The busiest first, by their load over `over_s`, for which the call blocks."""
    user = psutil.Process().username()
    before: dict[psutil.Process, float] = {}
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid != os.getpid() and process.username() == user:
                before[process] = sum(process.cpu_times()[:2])
    began = time.monotonic()
    time.sleep(over_s)
    found = []
    for process, cpu_s in before.items():
        with contextlib.suppress(psutil.Error), process.oneshot():
            if command := " ".join(process.cmdline()):  # the kernel's own threads have none
                busy_cores = (sum(process.cpu_times()[:2]) - cpu_s) / (time.monotonic() - began)
                text = " ".join(command.encode(errors="replace").decode().split())[:300]
                found.append(RunningProcess(process.pid, text, busy_cores, process.memory_info().rss))
    return sorted(found, key=lambda process: (-round(process.busy_cores, 1), -process.resident_bytes))
