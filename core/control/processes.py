"""What this machine is doing now: its cores, its memory, and the user's processes that could be watched."""

import contextlib
import os
import time
from collections import Counter
from typing import NamedTuple

import psutil

from ..machine import allowed_cores, available_memory_bytes, memory_limit_bytes
from ..monitor.core_load import core_load
from ..monitor.names import HELPER, WORKER, program_name
from ..monitor.readings import CoreTimes

_FIRST_LOOK_S = 0.2
_LEAST_CORES = 0.02  # for a process to count as busy
_LEAST_SCAN_INTERVAL_S = 2.0
_SCAN_SHARE = 0.004  # of one core. Every process is read, so a machine that has many is read less often.


class RunningProcess(NamedTuple):
    pid: int
    name: str  # its script's, if it is a Python
    command: str
    busy_cores: float
    resident_bytes: int


class MachineLoad(NamedTuple):
    cores: list[float]  # how busy each allowed core is, from 0 to 1
    used_bytes: int
    limit_bytes: int
    programs: list[RunningProcess]  # those that are busy, each with its workers' load, the busiest first


def running_processes() -> list[RunningProcess]:
    """All of the user's, the busiest first. It takes a moment to see their load."""
    meter = _ProcessMeter()
    time.sleep(_FIRST_LOOK_S)
    return _described(meter.busy_cores())


class LoadMeter:
    """For asking again and again, from one thread at a time. Each answer is about the time since the last."""

    def __init__(self) -> None:
        self._allowed, self._core_times = sorted(allowed_cores()), _core_times()
        self._processes: _ProcessMeter | None = None
        self._programs: list[RunningProcess] = []
        self._scan_due = 0.0

    def read(self) -> MachineLoad:
        if self._processes is None:
            self._processes = _ProcessMeter()
            time.sleep(_FIRST_LOOK_S)
        if time.monotonic() >= self._scan_due:
            began_s = time.thread_time()
            self._programs = _busy_programs(self._processes.busy_cores())
            interval_s = max(_LEAST_SCAN_INTERVAL_S, (time.thread_time() - began_s) / _SCAN_SHARE)
            self._scan_due = time.monotonic() + interval_s
        before, self._core_times = self._core_times, _core_times()
        cores = core_load(self._allowed, before, self._core_times) or [0.0] * len(self._allowed)
        limit_bytes = memory_limit_bytes()
        return MachineLoad(cores, max(0, limit_bytes - available_memory_bytes()), limit_bytes, self._programs)


class _ProcessMeter:
    def __init__(self) -> None:
        self._cpu_s: dict[psutil.Process, float] = {}
        self._read_at = 0.0
        self.busy_cores()

    def busy_cores(self) -> dict[psutil.Process, float]:
        """Of each process that was there the last time too."""
        before, self._cpu_s = self._cpu_s, {}
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                self._cpu_s[process] = sum(process.cpu_times()[:2])
        began, self._read_at = self._read_at, time.monotonic()
        both = (process for process in self._cpu_s if process in before and process.pid != os.getpid())
        return {each: (self._cpu_s[each] - before[each]) / (self._read_at - began) for each in both}


def _core_times() -> dict[int, CoreTimes]:
    waits = [(each.idle + getattr(each, "iowait", 0), sum(each)) for each in psutil.cpu_times(percpu=True)]
    return {core: CoreTimes(total - idle, total) for core, (idle, total) in enumerate(waits)}


def _busy_programs(busy_cores: dict[psutil.Process, float]) -> list[RunningProcess]:
    programs: Counter[psutil.Process] = Counter()
    for process, busy in busy_cores.items():
        if busy >= _LEAST_CORES:
            with contextlib.suppress(psutil.Error, OSError):
                programs[_program_of(process)] += busy  # pyright: ignore[reportArgumentType]
    return _described(dict(programs))


def _program_of(process: psutil.Process) -> psutil.Process:
    """The process that a forked or spawned worker works for."""
    while parent := process.parent():
        if process.cmdline() != parent.cmdline() and program_name(process) not in (WORKER, HELPER):
            break
        process = parent
    return process


def _described(busy_cores: dict[psutil.Process, float]) -> list[RunningProcess]:
    def text(words: str) -> str:
        return " ".join(words.encode(errors="replace").decode().split())[:300]

    user, found = psutil.Process().username(), []
    for process, busy in busy_cores.items():
        with contextlib.suppress(psutil.Error, OSError), process.oneshot():
            # The kernel's own threads have no command.
            if process.username() == user and (command := text(" ".join(process.cmdline()))):
                name, resident_bytes = text(program_name(process)), process.memory_info().rss
                found.append(RunningProcess(process.pid, name, command, busy, resident_bytes))
    return sorted(found, key=lambda process: (-round(process.busy_cores, 1), -process.resident_bytes))
