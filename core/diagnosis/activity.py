"""What a trial's threads did. One interval often fits several causes, and the rest of the trial decides."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ..machine.description import Machine
from ..runs.charges import Charge
from ..runs.trial import Trial
from .intervals import ACTIVE, SATURATED, Interval, cpu_share, duration_s, intervals_of, mean
from .work_time import split_time

BUSY_ENOUGH = 0.75  # of the cores, for a job to count as filling them

_MIN_S = 0.7  # of a trial that can be diagnosed
_NOTICEABLE = 0.12  # of the cores idle
_NATIVE = 0.2  # of the CPU time
_PRODUCING = 0.75  # of the idle intervals, in which a producer is saturated
_FED = 0.7  # of those, in which another thread gets a little to do
_TOGETHER_CORES = 1.3  # more than one thread is at work
_RARELY_TOGETHER = 0.1  # of the intervals
_OFTEN_CROWDED = 0.4  # of the idle intervals, in which two workers live beside the main thread


class Activity:
    def __init__(self, trial: Trial, machine: Machine, intervals: Sequence[Interval] | None = None) -> None:
        self.trial, self.machine = trial, machine
        usable = machine.usable_cores
        # The cores that the trial set out to fill.
        self.cores = usable if trial.workers is None else max(1, min(trial.workers, usable))
        intervals = intervals_of(trial, self.cores) if intervals is None else intervals
        self.start_up, self.intervals = split_time(trial, intervals)
        self.start_up_s = duration_s(self.start_up)
        self.duration_s = duration_s(self.intervals)
        self.is_too_short = self.duration_s < _MIN_S
        self.busy_cores = mean(self.intervals, lambda each: each.busy_cores)
        self.idle = [each for each in self.intervals if self.idle_cores(each) >= _NOTICEABLE * self.cores]

    def idle_cores(self, interval: Interval) -> float:
        return self.cores - interval.busy_cores

    def share_of(self, intervals: Sequence[Interval]) -> float:
        return duration_s(intervals) / self.duration_s

    def is_native(self, charge: Charge) -> bool:
        """Whether it is of a thread that a library started in a Python process, such as OpenMP's."""
        return bool(charge.frames and self._python_tids) and charge.tid not in self._python_tids

    def has_native_workers(self, intervals: Sequence[Interval]) -> bool:
        return cpu_share(intervals, self.is_native) >= _NATIVE

    def is_fed(self, interval: Interval) -> bool:
        """Whether the trial's producer, if it has one, is saturated."""
        return any(thread.tid == self.producer_tid for thread in interval.saturated)

    def is_a_workers_turn(self, interval: Interval) -> bool:
        """One worker runs alone, of several that live at the same time and never run together."""
        runners = interval.saturated
        return len(runners) == 1 and runners[0].tid != self.main_tid and self._workers_take_turns

    @cached_property
    def main_intervals(self) -> Sequence[Interval]:
        """Those of the main phase."""
        times = {sample.t for sample in self.trial.main_samples()}
        return [each for each in self.intervals if each.sample.t in times] or self.intervals

    @cached_property
    def main_tid(self) -> int | None:
        """The first thread of the oldest process that did any work. That passes over a waiting shell."""
        threads = (thread for sample in self.trial.samples for thread in sample.threads or ())
        return next((thread.pid for thread in threads if thread.running_share >= ACTIVE), None)

    @cached_property
    def _python_tids(self) -> set[int]:
        return {thread.tid for each in self.trial.stacks.snapshots for thread in each.threads if thread.tid}

    @cached_property
    def producer_tid(self) -> int | None:
        """A thread that is always saturated, while others keep getting a little to do."""
        saturated = Counter(thread.tid for each in self.idle for thread in each.saturated)
        for tid, times in saturated.most_common(1):
            own = (each for each in self.idle if any(thread.tid == tid for thread in each.saturated))
            fed = sum(
                any(t.tid != tid and ACTIVE <= t.running_share < SATURATED for t in i.threads) for i in own
            )
            if times >= _PRODUCING * len(self.idle) and fed >= _FED * times:
                return tid
        return None

    @cached_property
    def _workers_take_turns(self) -> bool:
        alone = {each.saturated[0].tid for each in self.idle if len(each.saturated) == 1} - {self.main_tid}
        together = sum(each.busy_cores > _TOGETHER_CORES for each in self.intervals)
        crowded = sum((each.sample.thread_count or 0) >= 3 for each in self.idle)
        return (
            len(alone) >= 2
            and crowded >= _OFTEN_CROWDED * len(self.idle)
            and together <= _RARELY_TOGETHER * len(self.intervals)
        )
