"""The part that each thread plays in a trial: the main thread, a producer, or one of several workers."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

from ..runs.charges import PLUMBING, Charge
from ..runs.events import ThreadSample
from ..runs.stacks import Stack
from ..runs.trial import Trial
from .intervals import ACTIVE, SATURATED, Interval, cpu_share, demand, mean

_NATIVE = 0.2  # of the CPU time
_PRODUCER = 0.72  # of an interval, for which it wants a core. It may lose some time to the GIL
_PRODUCING = 0.75  # of the idle intervals from the first to the last in which it feeds others
_FED = 0.6  # of those, in which another thread gets a little to do
_FEWEST_FED = 3  # intervals
# A main thread that produces never stops, or else works at the same time as its consumers. Otherwise they
# work in rounds.
_UNBROKEN, _OVERLAPPING = 0.93, 1.1
_POLLERS = ("joblib", "tqdm")  # libraries whose threads wake often while they only wait
_TOGETHER_CORES = 1.3  # more than one thread is at work
_RARELY_TOGETHER = 0.1  # of the intervals
_OFTEN_CROWDED = 0.4  # of the idle intervals, in which two workers live beside the main thread
_WORKER = 0.15  # of an interval, at least once
_FEWEST_SIGHTINGS = 2
_TAKES_A_TASK = {"get", "recv", "recv_bytes"}


class Roles:
    def __init__(self, trial: Trial, intervals: Sequence[Interval], idle: Sequence[Interval]) -> None:
        self._trial, self._intervals, self._idle = trial, intervals, idle

    @cached_property
    def main_tid(self) -> int | None:
        """The first thread of the oldest process that did any work. That passes over a waiting shell."""
        threads = (thread for sample in self._trial.samples for thread in sample.threads or ())
        return next((thread.pid for thread in threads if thread.running_share >= ACTIVE), None)

    def is_native(self, thread: ThreadSample | Charge) -> bool:
        """Whether a library started it in a Python process, as OpenMP does."""
        tids = self._python_tids.get(thread.pid)
        return bool(tids) and thread.tid != thread.pid and thread.tid not in tids

    def has_native_workers(self, intervals: Sequence[Interval]) -> bool:
        return cpu_share(intervals, self.is_native) >= _NATIVE

    def producer_in(self, interval: Interval) -> list[ThreadSample]:
        """The trial's producer, if it has one that is saturated, with the thread that it took over from."""
        role, first_s, last_s = self._production
        if first_s <= interval.sample.t <= last_s and role in self._leads(interval):
            return [thread for thread in interval.threads if self.role(thread) == role]
        return []

    def role(self, thread: ThreadSample) -> Hashable:
        """Equal for threads that are known to do the same work, at the same time or one after another."""
        process = self._trial.stacks.processes.get(thread.pid)
        if thread.tid == thread.pid:
            return process.name if process and not process.is_python else thread.tid
        return thread.pid if self.is_native(thread) else self._tasks.get(thread.tid, thread.tid)

    def is_a_workers_turn(self, interval: Interval) -> bool:
        """One worker runs alone, of several that live at the same time and never run together."""
        runners = interval.saturated
        return len(runners) == 1 and runners[0].tid != self.main_tid and self._workers_take_turns

    @cached_property
    def workers_wait_for_tasks(self) -> bool:
        """Whether the workers that stand still are between two tasks, and not held up within one."""
        workers = {t.tid for each in self._idle for t in each.threads if t.running_share >= _WORKER}
        seen = [
            _is_between_tasks(thread.frames)
            for each in self._idle
            for snapshot in each.snapshots
            for thread in snapshot.threads
            if thread.tid in workers and thread.tid != self.main_tid and not thread.is_running
        ]
        return sum(seen) >= _FEWEST_SIGHTINGS and sum(seen) > len(seen) / 2

    @cached_property
    def _python_tids(self) -> dict[int, set[int]]:
        tids = defaultdict(set)
        for snapshot in self._trial.stacks.snapshots:
            tids[snapshot.pid] |= {thread.tid for thread in snapshot.threads if thread.tid}
        return tids

    @cached_property
    def _tasks(self) -> dict[int | None, Hashable]:
        """The function that each thread was mostly started or handed."""
        seen: dict[int | None, Counter[Hashable]] = defaultdict(Counter)
        for each in (t for i in self._intervals for snapshot in i.snapshots for t in snapshot.threads):
            if frame := next((frame for frame in each.frames if frame.library not in PLUMBING), None):
                seen[each.tid][frame.file, frame.function] += 1
        return {tid: tasks.most_common(1)[0][0] for tid, tasks in seen.items()}

    @cached_property
    def _production(self) -> tuple[Hashable, float, float]:
        """The role that is always saturated while others keep getting a little to do, and its time span."""
        fed: dict[Hashable, list[tuple[float, float, float]]] = defaultdict(list)
        leads: dict[Hashable, list[float]] = defaultdict(list)
        for each in self._idle:
            for role, share in self._leads(each).items():
                leads[role].append(each.sample.t)
                if consumed := self._consumers_share(each, role):
                    fed[role].append((each.sample.t, share, consumed))
        role = max(fed, key=lambda role: len(fed[role]), default=None)
        if len(fed[role]) >= _FEWEST_FED:
            times, shares, consumed = zip(*fed[role], strict=True)
            led = sum(times[0] <= t <= times[-1] for t in leads[role])
            idle = sum(times[0] <= each.sample.t <= times[-1] for each in self._idle)
            share, together = sum(shares) / len(times), sum(shares + consumed) / len(times)
            is_steady = led >= _PRODUCING * idle and len(times) >= _FED * led
            if is_steady and (role != self.main_tid or share >= _UNBROKEN or together >= _OVERLAPPING):
                return role, times[0], times[-1]
        return None, 0, -1

    def _leads(self, interval: Interval) -> dict[Hashable, float]:
        """The roles that are nearly saturated, and how nearly. A thread may carry on for one that ended."""
        exited = set(interval.sample.exited_tids)
        most: dict[Hashable, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for thread in interval.threads:
            shares, has_ended = most[self.role(thread)], thread.tid in exited
            shares[has_ended] = max(shares[has_ended], demand(thread))
        return {role: sum(shares) for role, shares in most.items() if sum(shares) >= _PRODUCER}

    def _consumers_share(self, interval: Interval, producer: Hashable) -> float:
        """How much the busiest thread with another role has to do."""
        pollers = {c.tid for c in interval.charges if c.frames and c.frames[-1].library in _POLLERS}
        others = (t for t in interval.threads if t.tid not in pollers and self.role(t) != producer)
        return max((demand(t) for t in others if ACTIVE <= t.running_share < SATURATED), default=0.0)

    @cached_property
    def _workers_take_turns(self) -> bool:
        alone, ended, handovers = set(), set(), 0
        for each in self._idle:
            ended.update(each.sample.exited_tids)
            if len(each.saturated) == 1 and (tid := each.saturated[0].tid) != self.main_tid:
                alone = {a for a in alone - ended if not self._trial.stacks.has_ended(a, each.sample.t)} | {
                    tid
                }
                handovers += len(alone) > 1
        together = mean(self._intervals, lambda each: each.busy_cores > _TOGETHER_CORES)
        crowded = mean(self._idle, lambda each: (each.sample.thread_count or 0) >= 3)
        return handovers > 0 and crowded >= _OFTEN_CROWDED and together <= _RARELY_TOGETHER


def _is_between_tasks(frames: Stack) -> bool:
    """In a pool's own code, or taking from a queue."""
    inner = [frame for frame in frames if frame.library not in {*PLUMBING, "selectors", "python"}]
    called = frames[frames.index(inner[-1]) + 1 :] if inner else ()
    return not inner or any(frame.function in _TAKES_A_TASK for frame in called)
