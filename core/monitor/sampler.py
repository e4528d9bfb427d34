"""Samples of a job: what changed in its process tree between two readings."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Self

from ..machine import allowed_cores
from ..progress.board import WORKING, Board
from ..runs.events import Event, Sample, ThreadSample, WorkerSample
from .core_load import core_load, job_load, without_own_load
from .job_limits import JobLimits
from .linux import LinuxProbe
from .macos import MacProbe
from .names import Names
from .other_programs import OtherPrograms
from .portable import PortableProbe
from .readings import ThreadReading, Totals, TreeReading
from .windows import WindowsProbe

MIN_INTERVAL_S = 0.25
_BUDGET_SHARE = 0.01  # of one core, which sets the pace for a job of very many threads
_IDLE_BUDGET_SHARE, _NEARLY_A_CORE = 0.03, 0.75  # while the job leaves that much idle, and so loses nothing
_SAMPLES_BEFORE_SLOWING = 2400  # a long run is sampled less often, to keep its file small
_LONG_RUN_INTERVAL_S = 2.0
_SystemProbe = {"darwin": MacProbe, "win32": WindowsProbe}.get(sys.platform, LinuxProbe)


class Sampler:
    @classmethod
    def of_started(cls, keeper_pid: int, job_pid: int | None, board: Board) -> Self:
        return cls(_SystemProbe(keeper_pid), board, job_pid=job_pid)

    @classmethod
    def of_running(cls, pid: int) -> Self:
        """For a process that was running before. Its totals count from now."""
        return cls(_SystemProbe(pid, include_root=True), None, job_pid=pid)

    def __init__(
        self, probe: LinuxProbe | PortableProbe, board: Board | None, *, job_pid: int | None
    ) -> None:
        self.memory_basis = probe.memory_basis
        self.thread_id = probe.thread_id
        self._probe = probe
        self._board = board
        self._cores = allowed_cores(None if board else job_pid)
        self.limits = JobLimits(job_pid)
        self._began = self._read_at = time.perf_counter()
        self._reading = probe.read()
        self._origin = Totals(0) if board else self._reading.totals
        if board and self._reading.threads:
            self._reading = self._reading._replace(totals=self._origin, threads={})  # all it has done is new
        self._cost_s, self._own_cpu_s = 0.0, sum(os.times()[:4])
        self._others = OtherPrograms(probe.other_programs)
        self.names = Names()
        self.latest: Sample | None = None
        self.peak_memory_bytes = self._reading.memory.total_bytes
        self.due_at = self._began + MIN_INTERVAL_S

    @property
    def cpu_s(self) -> float:
        return round(self._reading.totals.cpu_s - self._origin.cpu_s, 3)

    def take(self) -> Iterator[tuple[float, Event]]:
        """A new sample, unless the tree has ended, after any names that are new in it."""
        now, began_s = time.perf_counter(), time.thread_time()
        slots = self._board.read() if self._board else []
        before, reading = self._reading, self._probe.read()
        slots = [slot._replace(tid=self.thread_id(slot.tid)) for slot in slots]
        # The totals dip for a moment when a process is reaped between the reads of its parent and itself.
        pairs = zip(before.totals, reading.totals, strict=True)
        reading = reading._replace(totals=Totals._make(a if b is None else max(a or 0, b) for a, b in pairs))
        interval_s = now - self._read_at
        self._reading, self._read_at = reading, now
        self.peak_memory_bytes = max(self.peak_memory_bytes or 0, reading.memory.total_bytes or 0) or None
        self.limits.refresh()

        alive, totals = reading.threads, reading.totals
        sample = Sample(
            interval_s=round(interval_s, 6),
            busy_cores=round((totals.cpu_s - before.totals.cpu_s) / interval_s, 3),
            cpu_s=self.cpu_s,
            items=sum(slot.items for slot in slots),
            processes=len(reading.programs),
            memory_bytes=reading.memory.total_bytes,
            shared_bytes=reading.memory.shared_bytes,
            mapped_bytes=reading.memory.mapped_bytes,
            swapped_bytes=reading.memory.swapped_bytes,
            copied_bytes=reading.memory.copied_bytes,
            memory_limit_bytes=self.limits.memory_limit_bytes,
            memory_room_bytes=self.limits.memory_room_bytes(),
            shm_used_share=reading.shm_used_share,
            quota_cores=self.limits.quota_cores,
            read_bytes=_since(self._origin.read_bytes, totals.read_bytes),
            written_bytes=_since(self._origin.written_bytes, totals.written_bytes),
            major_faults=_since(self._origin.major_faults, totals.major_faults),
            sent_bytes=_since(self._origin.sent_bytes, totals.sent_bytes),
            throttled_s=self.limits.throttled_s(),
            thread_count=None if alive is None else len(alive),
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
        named, self.latest = self.names.update(reading), sample
        self._pace(now, time.thread_time() - began_s)
        if named:
            yield now, named
        if sample.processes:
            yield now, sample

    def _add_core_loads(self, sample: Sample, before: TreeReading, reading: TreeReading) -> None:
        load = core_load(self._cores, before.cores, reading.cores)
        own_before_s, self._own_cpu_s = self._own_cpu_s, sum(os.times()[:4])
        if load is None:
            return
        sample.core_load = [round(100 * share) for share in load]
        if reading.threads is not None and sample.threads is not None:
            last_seen: dict[int, float] = defaultdict(float)
            for thread in sample.threads:
                last_seen[reading.threads[thread.tid].core] += thread.running_share
            own = job_load(load, [last_seen[core] for core in self._cores], sample.busy_cores)
            load = without_own_load(load, own, (self._own_cpu_s - own_before_s) / sample.interval_s)
            sample.core_load = [round(100 * share) for share in load]
            sample.job_load = [round(100 * share) for share in own]
            sample.others = self._others.busy_cores(sum(load) - sum(own))

    def _pace(self, now: float, cost_s: float) -> None:
        # Smoothed, so that the occasional slow reading of memory does not leave a hole in the plots.
        self._cost_s += (cost_s - self._cost_s) / 16
        for_length_s = min(_LONG_RUN_INTERVAL_S, (now - self._began) / _SAMPLES_BEFORE_SLOWING)
        has_idle_core = (
            self.latest is not None and self.latest.busy_cores <= len(self._cores) - _NEARLY_A_CORE
        )
        share = _IDLE_BUDGET_SHARE if has_idle_core else _BUDGET_SHARE
        self.due_at = now + max(MIN_INTERVAL_S, for_length_s, self._cost_s / share)


def _since(origin: int | None, total: int | None) -> int | None:
    return None if total is None else total - (origin or 0)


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
        if thread.queued_ns is not None:
            waited_s = max(0, thread.queued_ns - (earlier.queued_ns or 0)) / 1e9
            queued = round(min(1 - running, waited_s / interval_s), 3)
        if thread.switches is not None:
            switches_per_s = round(max(0, thread.switches - (earlier.switches or 0)) / interval_s, 1)
        samples.append(
            ThreadSample(
                thread.pid, tid, thread.state, round(running, 3), queued, switches_per_s, thread.blocked_on
            )
        )
    return samples
