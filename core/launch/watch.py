"""Recording a process that was already running. It is only ever read, and never signalled."""

import contextlib
import math
import time
from collections.abc import Callable

import psutil

from ..errors import FullboreError
from ..monitor.names import process_name
from ..monitor.sampler import Sampler
from ..runs.events import Event, PhaseBegan, TrialEnded, TrialStarted
from ..runs.file import RunWriter
from .processes import is_alive
from .recorder import measuring, record


class WatchedProcess:
    def __init__(self, pid: int, duration_s: float | None = None) -> None:
        self._deadline = time.perf_counter() + (duration_s or math.inf)
        with contextlib.suppress(psutil.Error, ValueError, OverflowError):
            if pid > 0 and is_alive(process := psutil.Process(pid)):
                self._process, self.pid, self.name = process, process.pid, process_name(process)
                return
        raise FullboreError(f"No process with the id {pid} is running.", field="pid")

    def wait(self, timeout_s: float) -> bool:
        time.sleep(timeout_s)
        return time.perf_counter() >= self._deadline or not is_alive(self._process)

    def stop(self) -> None:
        self._deadline = 0

    def watch(self, writer: RunWriter, should_stop: Callable[[], bool], *, stacks: bool) -> TrialEnded:
        def write(event: Event, at: float | None = None) -> None:
            writer.write(event, trial=0, at=at)

        sampler = Sampler.of_running(self.pid)
        write(TrialStarted(workers=None, pid=self.pid, memory_basis=sampler.memory_basis))
        write(PhaseBegan(name="running"))
        with measuring(sampler, write, stacks=stacks) as sources:
            status = "cancelled" if record(self, sources, write, should_stop) else "finished"
        ended = TrialEnded(status=status, cpu_s=sampler.cpu_s, peak_memory_bytes=sampler.peak_memory_bytes)
        write(ended)
        return ended
