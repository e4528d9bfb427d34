"""A trial as a series of short intervals."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from ..runs.charges import UNSEEN_CORES, Charge, charge
from ..runs.events import Sample, ThreadSample
from ..runs.stacks import Snapshot
from ..runs.stored import whole as whole_sample
from ..runs.trial import Trial

SATURATED = 0.8  # the share of an interval for which a thread wants a core, if it has all it can do
NATIVE = 0.2  # of the CPU time, from which a library's own threads do the work
ACTIVE = 0.015  # above what timers and monitor threads use

# Of a longer trial, so many intervals are spread evenly: fewer, the more threads each has.
_MOST_INTERVALS, _FEWEST_INTERVALS, _MOST_THREAD_SAMPLES = 400, 50, 20_000
_ROUNDING_S = 1e-4  # by which one sample's times may overlap the next one's
_SWAMPED = 2.0  # threads that wait for a core, for each that has one
_HAND_OFFS_PER_CPU_S = 2500  # under 0.4 ms of work each time that a thread is woken
_BULK_BYTES = 1000  # sent for each such waking, from which the data is large and not the pieces small
_ENDING_GROWTH = 3  # times its share in the sample before, that a thread which has ended is credited at most
_FEWEST_CORES = 0.5  # below this, timers alone could reach that rate
_FULL_PERCENT = 90  # the mean load at which a thread that is ready has to wait for a core
_WORKING = 0.05  # of a core
_NOT_THE_JOBS_FAULT = ("starting", "compiling")  # the phases that a built-in job reports for its start-up


@dataclass(frozen=True)
class Interval:
    sample: Sample
    weight_s: float  # the time that it stands for, which in a long trial is more than its own
    threads: list[ThreadSample]
    charges: list[Charge]  # where its threads were, over the sample's own time
    snapshots: list[Snapshot]  # those that were taken during it
    native: list[ThreadSample]  # of `threads`, those that libraries started in Python processes
    queued_cores: float
    other_cores: float
    throttled_share: float
    disk_bytes_per_s: float
    major_faults_per_s: float
    sent_bytes_per_s: float

    @property
    def busy_cores(self) -> float:
        return self.sample.busy_cores

    def cpu_share(self, fits: Callable[[Charge], object]) -> float:
        """The share of its CPU time that was spent in charges that fit."""
        cpu_s = sum(each.cpu_s for each in self.charges)
        return sum(each.cpu_s for each in self.charges if fits(each)) / cpu_s if cpu_s else 0.0

    @cached_property
    def saturated(self) -> list[ThreadSample]:
        return [thread for thread in self.threads if demand(thread) >= SATURATED]

    @cached_property
    def switches_per_s(self) -> float:
        return sum(thread.switches_per_s or 0 for thread in self.threads)

    @property
    def native_cores(self) -> float:
        return sum(thread.running_share for thread in self.native)

    @property
    def unseen_cores(self) -> float:
        """The work of threads and processes that came and went between two samples."""
        seen_cores = sum(thread.running_share for thread in self.threads)
        return 0.0 if self.sample.threads is None else max(0.0, self.busy_cores - seen_cores)

    @property
    def is_bulky(self) -> bool:
        """Threads wake each other because pipes fill up."""
        return self.sent_bytes_per_s >= _BULK_BYTES * max(1, self.switches_per_s)

    @property
    def is_handing_off(self) -> bool:
        return self.is_switching and not self.is_bulky

    @cached_property
    def is_switching(self) -> bool:
        """Processes wake each other very often. Threads that do so want the GIL, or meet at a barrier."""
        work: dict[int, float] = defaultdict(float)
        for thread in self.threads:
            work[thread.pid] += thread.running_share
        is_shared = sum(work.values()) - max(work.values(), default=0) >= _WORKING
        leaders = {t.pid for t in self.threads if t.tid == t.pid and t.running_share >= _WORKING}
        in_teams = sum(thread.running_share for thread in self.native if thread.pid in leaders)
        is_swamped = self.queued_cores >= _SWAMPED * self.busy_cores  # then they yield to each other as often
        is_frequent = self.switches_per_s >= _HAND_OFFS_PER_CPU_S * max(_FEWEST_CORES, self.busy_cores)
        return is_shared and is_frequent and not is_swamped and in_teams < NATIVE * self.busy_cores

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


def cpu_share(intervals: Sequence[Interval], fits: Callable[[Charge], object]) -> float:
    busy_cores = mean(intervals, lambda each: each.busy_cores)
    return (
        mean(intervals, lambda each: each.busy_cores * each.cpu_share(fits)) / busy_cores
        if busy_cores
        else 0.0
    )


def charges_of(intervals: Iterable[Interval]) -> list[Charge]:
    return [each for interval in intervals for each in interval.charges]


def blamed(intervals: Iterable[Interval], fits: Callable[[Charge], object]) -> list[Charge]:
    """The charges that fit, with all of each interval's idle time shared among them by their CPU time."""
    charges = []
    for interval in intervals:
        own = [each for each in interval.charges if each.cpu_s and fits(each)]
        idle_core_s, cpu_s = (
            sum(each.idle_core_s for each in interval.charges),
            sum(each.cpu_s for each in own),
        )
        charges += [each._replace(idle_core_s=idle_core_s * each.cpu_s / cpu_s) for each in own]
    return charges


def intervals_of(trial: Trial, cores: int, *, whole: bool = False) -> list[Interval]:
    """Of a trial that was stopped early, only the measured ones, unless the `whole` is asked for."""
    skipped = [(span.start_s, span.end_s) for span in trial.spans if span.name in _NOT_THE_JOBS_FAULT]
    samples = [
        sample
        for sample in (trial.main_samples() if trial.stopped_early and not whole else trial.samples)
        if not any(a < sample.t - sample.interval_s / 2 < b for a, b in skipped)
    ]
    threads = max((sample.thread_count or 1 for sample in samples), default=1)
    stride = len(samples) // min(_MOST_INTERVALS, max(_FEWEST_INTERVALS, _MOST_THREAD_SAMPLES // threads)) + 1
    samples = samples[::stride]
    charges: dict[float, list[Charge]] = defaultdict(list)
    if trial.stacks.processes:  # an older run names nothing
        for each in charge(trial, cores, [(s.t - s.interval_s + _ROUNDING_S, s.t) for s in samples]):
            charges[each.t].append(each)
    return [_interval(trial, sample, stride * sample.interval_s, charges[sample.t]) for sample in samples]


def _interval(trial: Trial, sample: Sample, weight_s: float, charges: list[Charge]) -> Interval:
    index = bisect.bisect_left(trial.samples, sample.t, key=lambda s: s.t)
    before = trial.samples[index - 1] if index else None

    def per_s(name: str) -> float:
        return max(0, (getattr(sample, name) or 0) - (getattr(before, name, 0) or 0)) / sample.interval_s

    sample = whole_sample(sample)
    threads = _with_queued_shares(sample, before) + (_ended_threads(sample, before) if before else [])
    return Interval(
        sample=sample,
        weight_s=weight_s,
        threads=threads,
        charges=charges,
        snapshots=trial.stacks.within(sample.t - sample.interval_s, sample.t),
        native=[thread for thread in threads if trial.stacks.is_native(thread.pid, thread.tid)],
        queued_cores=sum(thread.queued_share or 0 for thread in threads),
        other_cores=max(0, sum(sample.core_load) / 100 - sample.busy_cores) if sample.core_load else 0,
        throttled_share=per_s("throttled_s"),
        disk_bytes_per_s=per_s("read_bytes") + per_s("written_bytes"),
        major_faults_per_s=per_s("major_faults"),
        sent_bytes_per_s=per_s("sent_bytes"),
    )


def _with_queued_shares(sample: Sample, before: Sample | None) -> list[ThreadSample]:
    """Where the system does not time waits for a core, a thread that stays ready on a full machine waits."""
    threads, load = sample.threads or [], sample.core_load
    is_full = sample.throttled_s or (load and sum(load) >= _FULL_PERCENT * len(load))
    if not (is_full and before and any(thread.queued_share is None for thread in threads)):
        return threads
    was_ready = {thread.tid for thread in before.threads or () if thread.state == "R"}
    return [
        replace(each, queued_share=1 - each.running_share)
        if each.queued_share is None and each.state == "R" and each.tid in was_ready
        else each
        for each in threads
    ]


def _ended_threads(sample: Sample, before: Sample) -> list[ThreadSample]:
    """A thread that has ended cannot be read, so it is taken to have done the work that no other did."""
    unseen_cores = sample.busy_cores - sum(thread.running_share for thread in sample.threads or ())
    if unseen_cores < UNSEEN_CORES or not sample.exited_tids:
        return []
    exited = set(sample.exited_tids)
    ended = [t for t in before.threads or () if t.tid in exited and t.running_share >= ACTIVE]
    scale = min(_ENDING_GROWTH, unseen_cores / (sum(thread.running_share for thread in ended) or 1))
    return [
        replace(
            thread,
            running_share=min(1.0, scale * thread.running_share),
            queued_share=thread.queued_share and thread.queued_share * min(1, scale),
            switches_per_s=thread.switches_per_s and thread.switches_per_s * scale,
        )
        for thread in ended
    ]
