"""Recording a process that was already running. It is only ever read, and never signalled."""

import contextlib
import time
from collections.abc import Callable

import psutil

from ..errors import FullboreError
from ..monitor.sampler import Sampler, probe_for
from ..runs.events import PhaseBegan, RunEnded, Status, TrialEnded, TrialStarted
from ..runs.file import RunWriter

_TICK_S = 0.125


def find_process(pid: int) -> psutil.Process:
    with contextlib.suppress(psutil.Error, ValueError, OverflowError):
        if pid > 0 and _is_alive(process := psutil.Process(pid)):
            return process
    raise FullboreError(f"No process with the id {pid} is running.", field="pid")


def watch(
    process: psutil.Process, writer: RunWriter, *, duration_s: float | None, should_stop: Callable[[], bool]
) -> RunEnded:
    probe = probe_for(process.pid, include_root=True)
    sampler = Sampler(probe, None, job_pid=process.pid)
    writer.write(TrialStarted(workers=None, pid=process.pid, memory_basis=probe.memory_basis), trial=0)
    writer.write(PhaseBegan(name="running"), trial=0)
    deadline = time.monotonic() + (duration_s or float("inf"))
    status: Status = "finished"
    while _is_alive(process) and time.monotonic() < deadline:
        if should_stop():
            status = "cancelled"
            break
        if time.monotonic() >= sampler.due_at:
            at, sample = sampler.sample()
            writer.write(sample, trial=0, at=at)
        time.sleep(max(0.0, min(_TICK_S, sampler.due_at - time.monotonic())))
    writer.write(
        TrialEnded(status=status, cpu_s=sampler.cpu_s, peak_memory_bytes=sampler.peak_memory_bytes), trial=0
    )
    return RunEnded(status=status)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
