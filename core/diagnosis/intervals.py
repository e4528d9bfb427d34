"""A trial as a series of short intervals."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..runs.events import Sample, ThreadSample
from ..runs.stored import whole as whole_sample
from ..runs.trial import Trial

SATURATED = 0.8  # the share of an interval for which a thread wants a core, if it has all it can do
ACTIVE = 0.015  # above what timers and monitor threads use

_MAX_INTERVALS = 400  # of a longer trial, this many are spread evenly
_MAX_START_UP_S = 15.0
_IMPORTING_BYTES = 200_000  # of newly mapped files in one interval
_IMPORTING_CORES = 1.3  # imports run on one core, with a little help from a library's threads
_IMPORT_PAUSE_S = 1.5  # the longest that imports go without mapping a new library
_SWAMPED = 2.0  # threads that wait for a core, for each that has one
_HAND_OFFS_PER_CPU_S = 2500  # under 0.4 ms of work each time that a thread is woken
_FEWEST_CORES = 0.5  # below this, timers alone could reach that rate
_WORKING = 0.05  # of a core
_NOT_THE_JOBS_FAULT = ("starting", "compiling")


@dataclass(frozen=True)
class Interval:
    sample: Sample
    weight_s: float  # the time that it stands for, which in a long trial is more than its own
    threads: list[ThreadSample]
    queued_cores: float
    other_cores: float
    throttled_share: float
    disk_bytes_per_s: float
    major_faults_per_s: float

    @property
    def busy_cores(self) -> float:
        return self.sample.busy_cores

    @cached_property
    def saturated(self) -> list[ThreadSample]:
        return [thread for thread in self.threads if demand(thread) >= SATURATED]

    @cached_property
    def switches_per_s(self) -> float:
        return sum(thread.switches_per_s or 0 for thread in self.threads)

    @cached_property
    def is_handing_off(self) -> bool:
        """Processes wake each other very often. Threads that do so are fighting for the GIL."""
        working = {thread.pid for thread in self.threads if thread.running_share >= _WORKING}
        is_swamped = self.queued_cores >= _SWAMPED * self.busy_cores  # then they yield to each other as often
        is_frequent = self.switches_per_s >= _HAND_OFFS_PER_CPU_S * max(_FEWEST_CORES, self.busy_cores)
        return len(working) > 1 and is_frequent and not is_swamped

    @property
    def denied_share(self) -> float:
        """Of the time for which threads wanted a core, the share for which they did not get one."""
        denied = max(self.queued_cores, self.throttled_share)
        return denied / (self.busy_cores + denied) if denied else 0.0


def demand(thread: ThreadSample) -> float:
    return thread.running_share + (thread.queued_share or 0)


def mean(intervals: Sequence[Interval], value: Callable[[Interval], float]) -> float:
    seconds = duration_s(intervals)
    return sum(value(interval) * interval.weight_s for interval in intervals) / seconds if seconds else 0.0


def duration_s(intervals: Sequence[Interval]) -> float:
    return sum(interval.weight_s for interval in intervals)


def intervals_of(trial: Trial, *, whole: bool = False) -> list[Interval]:
    """The trial's intervals after its start-up. Of one stopped early, only the measured ones."""
    skipped = [(span.start_s, span.end_s) for span in trial.spans if span.name in _NOT_THE_JOBS_FAULT]
    began_s = _end_of_start_up_s(trial)
    samples = [
        sample
        for sample in (trial.main_samples() if trial.stopped_early and not whole else trial.samples)
        if sample.t > began_s and not any(a < sample.t - sample.interval_s / 2 < b for a, b in skipped)
    ]
    stride = len(samples) // _MAX_INTERVALS + 1
    return [_interval(trial, sample, stride * sample.interval_s) for sample in samples[::stride]]


def _end_of_start_up_s(trial: Trial) -> float:
    """A program that reports no phases is starting for as long as it maps new libraries on about one core."""
    end_s, mapped_bytes = trial.started.t, 0
    for sample in trial.samples if trial.workers is not None else ():
        is_counting = sample.items and end_s > trial.started.t
        if is_counting or sample.t - trial.started.t > _MAX_START_UP_S:
            break
        if (sample.mapped_bytes or 0) - mapped_bytes > _IMPORTING_BYTES:
            end_s, mapped_bytes = sample.t, sample.mapped_bytes or 0
        elif sample.busy_cores > _IMPORTING_CORES or sample.t - end_s > _IMPORT_PAUSE_S:
            break
    return end_s


def _interval(trial: Trial, sample: Sample, weight_s: float) -> Interval:
    index = bisect.bisect_left(trial.samples, sample.t, key=lambda s: s.t)
    before = trial.samples[index - 1] if index else None

    def per_s(name: str) -> float:
        return max(0, (getattr(sample, name) or 0) - (getattr(before, name, 0) or 0)) / sample.interval_s

    sample = whole_sample(sample)
    threads = sample.threads or []
    return Interval(
        sample=sample,
        weight_s=weight_s,
        threads=threads,
        queued_cores=sum(thread.queued_share or 0 for thread in threads),
        other_cores=max(0, sum(sample.core_load) / 100 - sample.busy_cores) if sample.core_load else 0,
        throttled_share=per_s("throttled_s"),
        disk_bytes_per_s=per_s("read_bytes") + per_s("written_bytes"),
        major_faults_per_s=per_s("major_faults"),
    )
