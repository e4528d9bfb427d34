"""Deciding which of a job's processes to read, and when."""

import os
import random
import sys
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from ...machine import usable_cores
from ...runs.events import Event, Frame, Sample, StacksFailed
from ...runs.stacks import own_frame
from .. import procfs
from ..names import HELPER
from ..sampler import Sampler
from .budget import Budget
from .frames import StackBuilder
from .in_process import LEAST_COST_S, InProcessReader
from .py_spy import ReadError, read_threads
from .source import SourceQuoter
from .tables import StackTables

_MOST_CREDIT_S = 0.04  # that can be saved up for later readings
# What is written grows by at most this much each time that the trial's length grows by a factor of e.
_BYTES_PER_E_FOLD = 1_000_000
_MOST_FAILURES = 4  # in a row. A process cannot be read as it starts, and one read in ten or so is torn
# Beside a process's busy cores, up to 1. Where a parent waits names the line that its workers run for.
_PARENT_WEIGHT, _LEAST_WEIGHT = 0.5, 0.05
_NEWCOMERS_TURN = 2.0  # a process that has never been read goes first
_BONUS_SHARE = 0.7  # of the readings
_RUNNING_BONUS = 2.0  # while a core is idle, so that short serial steps between parallel ones are caught


@dataclass
class _Target:
    name: str
    busy_cores: float = 0
    weight: float = 0
    turn: float = (
        _NEWCOMERS_TURN  # grows by `weight` whenever any process is read, and the highest is read next
    )
    read_at: float = 0
    ran_until: float = 0
    failures: int = 0
    has_been_read: bool = False
    repeats: int = 0  # readings in a row that found it waiting at the same places
    places: set[Frame] = field(default_factory=set)  # of the user's, at the last reading


class StackSampler:
    """Reads on a thread of its own, so that a slow reading delays no sample."""

    def __init__(
        self, sampler: Sampler, *, is_timed: bool = False, inside: InProcessReader | None = None
    ) -> None:
        self.due_at = sampler.due_at
        self._sampler = sampler
        self._inside = inside
        self._cores = usable_cores()
        self._budget = Budget(self._cores, is_timed=is_timed)
        self._began = self._taken_at = time.perf_counter()
        self._targets: dict[int, _Target] = {}
        self._builder, self._tables, self._quoter = StackBuilder(), StackTables(), SourceQuoter()
        self._events: deque[tuple[float, Event]] = deque()
        self._sightings: deque[tuple[int, set[Frame]]] = deque()
        self._has_complained = self._is_closed = False
        self._wake = threading.Event()
        self._reader = threading.Thread(target=self._read_or_say_why_not, name="stacks", daemon=True)
        self._reader.start()

    def take(self) -> Iterator[tuple[float, Event]]:
        """To be called just after the sampler's own `take`, and once more after `close`."""
        now, self.due_at = time.perf_counter(), self._sampler.due_at
        for quoted in self._quoter.add(self._seconds_at_places(now - self._taken_at), now - self._began):
            yield now, quoted
        self._taken_at = now
        if self._sampler.latest:
            self._follow(self._sampler.latest, now)
        while self._events:
            yield self._events.popleft()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()
        self._reader.join()

    def _follow(self, sample: Sample, now: float) -> None:
        busy: dict[int, float] = defaultdict(float)
        for thread in sample.threads or ():
            busy[thread.pid] += thread.running_share
        processes, targets = self._sampler.names.processes, {}
        parents = {process.parent for process in processes.values()}
        for pid, process in processes.items():
            if process.is_python and process.name != HELPER:
                targets[pid] = target = self._targets.get(pid) or _Target(process.name)
                if sample.threads is None or pid in busy or not target.has_been_read:
                    target.ran_until = now
                target.busy_cores = busy.get(pid, 0)
                target.weight = min(1, target.busy_cores) + _LEAST_WEIGHT
                target.weight += (pid in parents) * _PARENT_WEIGHT / (1 + target.repeats)
        for pid in self._targets.keys() - targets.keys():
            self._builder.forget(pid)
        self._targets = targets
        self._budget.follow(sample)
        self._wake.set()

    def _seconds_at_places(self, interval_s: float) -> dict[Frame, float]:
        sightings = defaultdict(list)
        while self._sightings:
            pid, places = self._sightings.popleft()
            sightings[pid].append(places)
        seconds: dict[Frame, float] = defaultdict(float)
        for pid in sightings.keys() | self._targets.keys():
            readings = sightings.get(pid) or [self._targets[pid].places]
            for frame, count in Counter(frame for places in readings for frame in places).items():
                seconds[frame] = max(seconds[frame], interval_s * count / len(readings))
        return seconds

    def _read_or_say_why_not(self) -> None:
        try:
            self._read_until_closed()
        except Exception as error:  # noqa: BLE001 - nobody reads the supervisor's standard error
            self._events.append(
                (time.perf_counter(), StacksFailed(message=f"Stacks stop here: {error!r:.200}."))
            )

    def _read_until_closed(self) -> None:
        credit_s, credited_at, quiet_until = 0.0, time.perf_counter(), 0.0
        while not self._is_closed:
            now, share = time.perf_counter(), self._budget.share
            credit_s = min(_MOST_CREDIT_S, credit_s + (now - credited_at) * share)
            credited_at = now
            pause_s = max(-credit_s / share, quiet_until - now)
            if pause_s > 0 or (pid := self._next_process()) is None:
                # At random, so that the readings do not keep step with a loop of the job's.
                self._wake.wait(pause_s * random.uniform(1, 1.5) if pause_s > 0 else None)
                self._wake.clear()
                continue
            before_s = _spent_s()
            size_bytes = self._read(pid)
            credited_at = time.perf_counter()
            cost_s = max(_spent_s() - before_s, LEAST_COST_S if self._inside else 0)
            credit_s += (credited_at - now) * share - cost_s
            self._budget.spend(cost_s)
            quiet_until = now + (now - self._began) * min(1, size_bytes / _BYTES_PER_E_FOLD)

    def _next_process(self) -> int | None:
        """One that has run since it was last read may have moved, and so may one that was busy just now."""
        ready = {
            pid: target
            for pid, target in self._targets.items()
            if (target.has_been_read or target.failures < _MOST_FAILURES)
            and (
                target.read_at < target.ran_until
                or (target.has_been_read and target.ran_until >= self._taken_at)
            )
        }
        # Now and then the turn alone decides, or else a worker would never be seen waiting.
        runnable = self._runnable() if len(ready) > 1 and random.random() < _BONUS_SHARE else []
        running = set(runnable if len(runnable) < self._cores else ())
        for target in ready.values():
            target.turn += target.weight
        return max(ready, key=lambda pid: ready[pid].turn + _RUNNING_BONUS * (pid in running), default=None)

    def _runnable(self) -> list[int]:
        """The process of each thread that has a core or wants one now, of those in the last sample."""
        threads = (self._sampler.latest and self._sampler.latest.threads) or ()
        return [thread.pid for thread in threads if procfs.is_runnable(thread.pid, thread.tid)]

    def _read(self, pid: int) -> int:
        """Returns the bytes that it adds to the run file."""
        if (target := self._targets.get(pid)) is None:
            return 0
        try:
            read, waited_s = self._inside.read_threads(pid) if self._inside else (read_threads(pid), None)
        except ReadError as error:
            self._fail(target, error)
            return 0
        if waited_s is not None and not read:  # the answer is still to come
            target.turn = 0
            return 0
        for thread in read:
            thread.os_thread_id = thread.os_thread_id and self._sampler.thread_id(thread.os_thread_id)
        # py-spy also knows of the threads that have started since the last sample.
        runnable = max(len(self._runnable()), sum(thread.active for thread in read))
        now = time.perf_counter()
        threads = self._builder.stacks(pid, read)
        target.turn, target.read_at, target.failures, target.has_been_read = 0, now, 0, True
        places = {frame for _, stack in threads if (frame := own_frame(stack))}
        target.repeats = (target.repeats + 1) * (places == target.places and not any(t.active for t in read))
        target.places = places
        self._budget.consider(threads, target.busy_cores)
        self._sightings.append((pid, target.places))
        events = (
            self._tables.events(pid, threads, runnable if sys.platform == "linux" else None, waited_s)
            if threads
            else []
        )
        size_bytes = len(msgspec.json.encode(events))
        self._events.extend((now, event) for event in events)
        return size_bytes

    def _fail(self, target: _Target, error: ReadError) -> None:
        now = time.perf_counter()
        target.failures += 1 + error.is_refusal
        if target.has_been_read and target.failures < _MOST_FAILURES:
            return  # it keeps its turn
        target.turn, target.read_at = 0, now
        if target.failures >= _MOST_FAILURES and not (target.has_been_read or self._has_complained):
            self._has_complained = True
            self._events.append(
                (now, StacksFailed(message=f"No stacks were recorded for {target.name}: {error}"))
            )


def _spent_s() -> float:
    """This thread's CPU time and py-spy's. Windows does not count a child's, so there it is all time."""
    if sys.platform == "win32":
        return time.perf_counter()
    return time.thread_time() + sum(os.times()[2:4])
