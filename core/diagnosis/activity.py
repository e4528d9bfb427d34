"""What a trial's threads did. One interval often fits several causes, and the rest of the trial decides."""

from collections.abc import Sequence
from functools import cached_property

from ..machine.description import Machine
from ..runs.stacks import Stack
from ..runs.trial import Trial
from .intervals import Interval, duration_s, intervals_of, mean
from .roles import Roles
from .work_time import split_time

BUSY_ENOUGH = 0.75  # of the cores, for a job to count as filling them

_MIN_S = 0.7  # of a trial that can be diagnosed
_NOTICEABLE = 0.12  # of the cores idle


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
        self.roles = Roles(trial, self.intervals, self.idle)

    def idle_cores(self, interval: Interval) -> float:
        return self.cores - interval.busy_cores

    @property
    def work_share(self) -> float:
        """Of the trial, without its start-up."""
        return self.duration_s / (self.duration_s + self.start_up_s or 1)

    def share_of(self, intervals: Sequence[Interval]) -> float:
        return duration_s(intervals) / self.duration_s

    @cached_property
    def main_intervals(self) -> Sequence[Interval]:
        """Those of the main phase."""
        times = {sample.t for sample in self.trial.main_samples()}
        return [each for each in self.intervals if each.sample.t in times] or self.intervals

    @cached_property
    def running_stacks(self) -> list[Stack]:
        """One for each time that a thread was caught running. While the cores are full there are few."""
        threads = (t for each in self.intervals for snapshot in each.snapshots for t in snapshot.threads)
        return [thread.frames for thread in threads if thread.is_running]

    @cached_property
    def libraries(self) -> set[str | None]:
        """Those that were seen on any stack, even if only while they were imported."""
        stacks = {thread.frames for each in self.trial.stacks.snapshots for thread in each.threads}
        return {frame.library for stack in stacks for frame in stack}
