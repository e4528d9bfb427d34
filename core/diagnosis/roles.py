"""The part that each thread plays in a trial: the main thread, a producer, or one of several workers."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

from ..runs.charges import PLUMBING, Charge
from ..runs.events import ThreadSample
from ..runs.stacks import Stack
from ..runs.trial import Trial
from .intervals import ACTIVE, NATIVE, SATURATED, Interval, demand, mean

_PRODUCING_THREAD = (
    0.72  # of an interval, for which it wants a core. Unlike a process, it loses time to the GIL
)
_PRODUCING = 0.75  # of the idle intervals from the first to the last in which it feeds others
_FED = 0.6  # of those, in which another thread gets a little to do
_FEWEST_FED = 3  # intervals
# A main thread that produces never stops, or else works at the same time as its consumers. Otherwise they
# work in rounds.
_UNBROKEN, _OVERLAPPING = 0.93, 1.1
_UNBROKEN_IF_UNTIMED = 0.85  # where a wait for a core cannot be told from a pause
_POLLERS = ("joblib", "tqdm")  # libraries whose threads wake often while they only wait
_TOGETHER_CORES = 1.3  # more than one thread is at work
_RARELY_TOGETHER = 0.1  # of the intervals
_OFTEN_CROWDED = 0.4  # of the idle intervals, in which two workers live beside the main thread
_OFTEN = 0.25  # of the idle intervals
_MORE_THAN_A_CORE = 1.03
_READS = ("input", "pipe")
_SOME_WORK = 0.05  # cores, which many consumers may have between them
_FEWEST_SIGHTINGS = 2
_TAKES_A_TASK = {"get", "recv", "recv_bytes"}


class Roles:
    def __init__(self, trial: Trial, intervals: Sequence[Interval], idle: Sequence[Interval]) -> None:
        self._trial, self._intervals, self._idle = trial, intervals, idle

    @cached_property
    def main_tid(self) -> int | None:
        """The first thread of the oldest process that did any work. That passes over a waiting shell."""
        threads = (thread for sample in self._trial.samples for thread in sample.threads or ())
        pid = next((thread.pid for thread in threads if thread.running_share >= ACTIVE), None)
        process = self._trial.stacks.processes.get(pid or 0)
        return process.parent if process and process.name.endswith(" worker") else pid

    def is_native(self, thread: ThreadSample | Charge) -> bool:
        return self._trial.stacks.is_native(thread.pid, thread.tid)

    def has_native_workers(self, intervals: Sequence[Interval]) -> bool:
        native_cores = mean(intervals, lambda each: each.native_cores)
        return native_cores >= NATIVE * mean(intervals, lambda each: each.busy_cores) > 0

    def pollers(self, interval: Interval) -> set[int | None]:
        """Threads that wake often while they only wait."""
        return {c.tid for c in interval.charges if c.frames and c.frames[-1].library in _POLLERS}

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

    def workers_in(self, interval: Interval) -> list[ThreadSample]:
        """Those beside the main thread. If other processes work, its own only pass them their tasks."""
        others = [t for t in interval.threads if t.tid != self.main_tid and t.running_share >= ACTIVE]
        return [thread for thread in others if thread.pid != self.main_tid] or others

    @cached_property
    def workers_wait_for_tasks(self) -> bool:
        """Whether the workers that stand still are between two tasks, and not held up within one."""
        if self.job_pauses:
            return False
        workers = {thread.tid for each in self._idle for thread in self.workers_in(each)}
        seen = [
            _is_between_tasks(thread.frames)
            for each in self._idle
            for snapshot in each.snapshots
            for thread in snapshot.threads
            if thread.tid in workers and not thread.is_running
        ]
        if len(seen) >= _FEWEST_SIGHTINGS:
            return sum(seen) > len(seen) / 2
        pool = {pid for pid, each in self._trial.stacks.processes.items() if each.name.endswith(" worker")}
        reading = mean(self._idle, lambda i: any(t.tid in pool and t.blocked_on in _READS for t in i.threads))
        return reading >= _OFTEN

    @cached_property
    def job_pauses(self) -> bool:
        """Whether, while cores are idle, there are often moments at which nothing at all runs."""
        seen = [snapshot.runnable == 0 for each in self._idle for snapshot in each.snapshots]
        return sum(seen) >= max(_FEWEST_SIGHTINGS, _OFTEN * len(seen))

    @cached_property
    def workers_overlap(self) -> bool:
        """Whether two of them are often at work together, even while cores are idle."""
        shares = [sum(thread.running_share for thread in self.workers_in(each)) for each in self._idle]
        return sum(share > _MORE_THAN_A_CORE for share in shares) >= max(2, _OFTEN * len(shares))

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
            is_timed = any(t.queued_share is not None for each in self._idle for t in each.threads)
            unbroken = _UNBROKEN if is_timed else _UNBROKEN_IF_UNTIMED
            if is_steady and (role != self.main_tid or share >= unbroken or together >= _OVERLAPPING):
                return role, times[0], times[-1]
        return None, 0, -1

    def _leads(self, interval: Interval) -> dict[Hashable, float]:
        """The roles that are nearly saturated, and how nearly. A thread may carry on for one that ended."""
        exited = set(interval.sample.exited_tids)
        most: dict[Hashable, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for thread in interval.threads:
            shares, has_ended = most[self.role(thread)], thread.tid in exited
            shares[has_ended] = max(shares[has_ended], demand(thread))
        threads = set(self._tasks.values())
        return {
            role: sum(shares)
            for role, shares in most.items()
            if sum(shares) >= (_PRODUCING_THREAD if role in threads else SATURATED)
        }

    def _consumers_share(self, interval: Interval, producer: Hashable) -> float:
        """How much the busiest thread with another role has to do, if there is any to speak of."""
        pollers = self.pollers(interval)
        others = [
            t
            for t in interval.threads
            if t.tid not in pollers and t.running_share < SATURATED and self.role(t) != producer
        ]
        shares = [thread.running_share for thread in others]
        # The other programs of a pipeline may need next to no CPU time, but they do wake for their data.
        processes = self._trial.stacks.processes
        leads = [processes.get(t.pid) for t in interval.threads if self.role(t) == producer]
        own = {t.pid for t in interval.threads if self.role(t) == producer} | {p.parent for p in leads if p}
        if any(thread.pid not in own and thread.blocked_on in _READS for thread in others):
            return max(ACTIVE, *map(demand, others))
        return (
            max(map(demand, others)) if shares and (max(shares) >= ACTIVE or sum(shares) >= _SOME_WORK) else 0
        )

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
