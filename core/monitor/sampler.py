"""Samples of a job: what changed in its process tree between two readings."""

import sys
import time
from collections import defaultdict

from ..machine import allowed_cores
from ..machine.cgroups import own_cgroups
from ..progress.board import WORKING, Board
from ..runs.events import Sample, ThreadSample, WorkerSample
from .core_load import core_load, job_load
from .readings import Probe, ThreadReading, TreeReading

MIN_INTERVAL_S = 0.25
_BUDGET_SHARE = 0.01  # of one core, which sets the pace for a job of very many threads
_SAMPLES_BEFORE_SLOWING = 2400  # a long run is sampled less often, to keep its file small
_LONG_RUN_INTERVAL_S = 2.0


def probe_for(root: int) -> Probe:
    if sys.platform == "linux":
        from .linux import LinuxProbe

        return LinuxProbe(root)
    from .portable import PortableProbe

    return PortableProbe(root)


class Sampler:
    def __init__(self, probe: Probe, board: Board) -> None:
        self._probe = probe
        self._board = board
        self._cores = allowed_cores()
        self._cgroups = own_cgroups()
        self._throttled_before_s = self._cgroups.throttled_s() if self._cgroups.quota_cores() else None
        self._began = self._read_at = time.monotonic()
        self._reading = probe.read()
        self._cost_s = 0.0
        self.peak_memory_bytes = self._reading.memory_bytes
        self.due_at = self._began + MIN_INTERVAL_S

    @property
    def cpu_s(self) -> float:
        return self._reading.cpu_s

    def sample(self) -> tuple[float, Sample]:
        """A new sample, and the `time.monotonic` at which it was taken."""
        now, began_s = time.monotonic(), time.thread_time()
        slots = self._board.read()
        before, reading = self._reading, self._probe.read()
        # The totals dip for a moment when a process is reaped between the reads of its parent and itself.
        reading = reading._replace(
            cpu_s=max(reading.cpu_s, before.cpu_s),
            read_bytes=max(
                (r.read_bytes for r in (before, reading) if r.read_bytes is not None), default=None
            ),
        )
        interval_s = now - self._read_at
        self._reading, self._read_at = reading, now
        if reading.memory_bytes is not None:
            self.peak_memory_bytes = max(self.peak_memory_bytes or 0, reading.memory_bytes)

        alive = reading.threads
        sample = Sample(
            interval_s=round(interval_s, 6),
            cpu_s=round(reading.cpu_s, 3),
            items=sum(slot.items for slot in slots),
            processes=reading.processes,
            memory_bytes=reading.memory_bytes,
            shared_bytes=reading.shared_bytes,
            read_bytes=reading.read_bytes,
            throttled_s=self._throttled_s(),
            threads=_active_threads(before, reading, interval_s),
            exited_tids=[tid for tid in before.threads or () if tid not in (alive or ())],
            workers=[
                WorkerSample(
                    slot.tid,
                    slot.items,
                    round(slot.busy_ns / 1e9, 4),
                    done=slot.state != WORKING or (alive is not None and slot.tid not in alive),
                )
                for slot in slots
            ],
        )
        self._add_core_loads(sample, before, reading)
        self._pace(now, time.thread_time() - began_s)
        return now, sample

    def _add_core_loads(self, sample: Sample, before: TreeReading, reading: TreeReading) -> None:
        load = core_load(self._cores, before.cores, reading.cores)
        if load is None:
            return
        sample.core_load = [round(100 * share) for share in load]
        if reading.threads is not None and sample.threads is not None:
            last_seen: dict[int, float] = defaultdict(float)
            for thread in sample.threads:
                last_seen[reading.threads[thread.tid].core] += thread.running_share
            job_cores = (reading.cpu_s - before.cpu_s) / sample.interval_s
            own = job_load(load, [last_seen[core] for core in self._cores], job_cores)
            sample.job_load = [round(100 * share) for share in own]

    def _throttled_s(self) -> float | None:
        if self._throttled_before_s is None or (now_s := self._cgroups.throttled_s()) is None:
            return None
        return round(now_s - self._throttled_before_s, 3)

    def _pace(self, now: float, cost_s: float) -> None:
        # Smoothed, so that the occasional dear reading of memory does not leave a hole in the plots.
        self._cost_s += (cost_s - self._cost_s) / 16
        for_length_s = min(_LONG_RUN_INTERVAL_S, (now - self._began) / _SAMPLES_BEFORE_SLOWING)
        self.due_at = now + max(MIN_INTERVAL_S, for_length_s, self._cost_s / _BUDGET_SHARE)


def _active_threads(before: TreeReading, now: TreeReading, interval_s: float) -> list[ThreadSample] | None:
    if before.threads is None or now.threads is None:
        return None
    samples = []
    for tid, thread in now.threads.items():
        earlier = before.threads.get(tid) or ThreadReading(thread.pid, "", 0, 0, 0, 0)
        if thread.running_ns == earlier.running_ns and thread.state not in "RD":
            continue
        running = min(1.0, max(0, thread.running_ns - earlier.running_ns) / 1e9 / interval_s)
        queued = switches_per_s = None
        if thread.queued_ns is not None and thread.switches is not None:
            waited_s = max(0, thread.queued_ns - (earlier.queued_ns or 0)) / 1e9
            queued = round(min(1 - running, waited_s / interval_s), 3)
            switches_per_s = round(max(0, thread.switches - (earlier.switches or 0)) / interval_s, 1)
        samples.append(ThreadSample(thread.pid, tid, thread.state, round(running, 3), queued, switches_per_s))
    return samples
