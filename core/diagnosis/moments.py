"""A trial as a series of short intervals, and the record of what a cause did in them."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..runs.events import Sample, ThreadSample
from ..runs.stored import whole as whole_sample
from ..runs.trial import Trial

SATURATED = 0.8  # the share of an interval for which a thread wants a core, if it has all it can do
ACTIVE = 0.015  # above what timers and monitor threads use

_MAX_MOMENTS = 400  # of a longer trial, this many are spread evenly
_MAX_START_UP_S = 15.0
_IMPORTING_BYTES = 200_000  # of newly mapped files in one interval
_NOT_THE_JOBS_FAULT = ("starting", "compiling")


@dataclass(frozen=True)
class Moment:
    sample: Sample
    weight_s: float  # the time that it stands for, which in a long trial is more than its own
    main_tid: int | None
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


@dataclass(frozen=True)
class Symptom:
    """A cause that was seen. `weight` is the share of the cores' time that it cost or touched."""

    cause: str
    weight: float
    moments: Sequence[Moment]
    form: str = ""  # which of its several sentences fits
    evidence: dict[str, Any] = field(default_factory=dict)


def demand(thread: ThreadSample) -> float:
    return thread.running_share + (thread.queued_share or 0)


def mean(moments: Sequence[Moment], value: Callable[[Moment], float]) -> float:
    seconds = duration_s(moments)
    return sum(value(moment) * moment.weight_s for moment in moments) / seconds if seconds else 0.0


def duration_s(moments: Sequence[Moment]) -> float:
    return sum(moment.weight_s for moment in moments)


def moments_of(trial: Trial, *, whole: bool = False) -> list[Moment]:
    """The trial's intervals after its start-up. Of one stopped early, only the measured ones."""
    skipped = [(span.start_s, span.end_s) for span in trial.spans if span.name in _NOT_THE_JOBS_FAULT]
    began_s = _end_of_start_up_s(trial)
    samples = [
        sample
        for sample in (trial.main_samples() if trial.stopped_early and not whole else trial.samples)
        if sample.t > began_s and not any(a < sample.t - sample.interval_s / 2 < b for a, b in skipped)
    ]
    stride, main_tid = len(samples) // _MAX_MOMENTS + 1, _main_tid(trial)
    return [_moment(trial, sample, stride * sample.interval_s, main_tid) for sample in samples[::stride]]


def _main_tid(trial: Trial) -> int | None:
    """The first thread of the oldest process that did any work, which passes over a shell that only waits."""
    for sample in trial.samples:
        for thread in sample.threads or ():
            if thread.running_share >= ACTIVE:
                return thread.pid
    return None


def _end_of_start_up_s(trial: Trial) -> float:
    """A program that reports no phases is starting for as long as it maps new libraries on about one core."""
    end_s, mapped_bytes = trial.started.t, 0
    for sample in trial.samples if trial.workers is not None else ():
        is_counting = sample.items and end_s > trial.started.t
        if is_counting or sample.t - trial.started.t > _MAX_START_UP_S:
            break
        if (sample.mapped_bytes or 0) - mapped_bytes > _IMPORTING_BYTES:
            end_s, mapped_bytes = sample.t, sample.mapped_bytes or 0
        elif sample.busy_cores > 1.3 or sample.t - end_s > 1.5:
            break
    return end_s


def _moment(trial: Trial, sample: Sample, weight_s: float, main_tid: int | None) -> Moment:
    index = bisect.bisect_left(trial.samples, sample.t, key=lambda s: s.t)
    before = trial.samples[index - 1] if index else None

    def per_s(name: str) -> float:
        return max(0, (getattr(sample, name) or 0) - (getattr(before, name, 0) or 0)) / sample.interval_s

    sample = whole_sample(sample)
    threads = sample.threads or []
    return Moment(
        sample=sample,
        weight_s=weight_s,
        main_tid=main_tid,
        threads=threads,
        queued_cores=sum(thread.queued_share or 0 for thread in threads),
        other_cores=max(0, sum(sample.core_load) / 100 - sample.busy_cores) if sample.core_load else 0,
        throttled_share=per_s("throttled_s"),
        disk_bytes_per_s=per_s("read_bytes") + per_s("written_bytes"),
        major_faults_per_s=per_s("major_faults"),
    )
