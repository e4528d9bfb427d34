"""The job runs out of memory, or is about to."""

import itertools
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...runs.causes import Cause
from ...runs.events import Sample
from ..intervals import Interval, mean
from ..rule import Rule, Symptom, Verdict

_FAULTS_PER_S = 50
_PAGING_NEAR_LIMIT = 0.7  # of the limit, past which major faults mean that pages are being evicted
_NEAR_LIMIT = 0.85
_UNSEEN_SAMPLES = 2  # for which a job may have gone on growing after its last
_SHM_FULL = 0.9
_SHM_SIGNS = ("shared memory (shm)", "/dev/shm")  # in the last lines that a failed job printed
_COPIED_BYTES = 200_000_000
_COPIED = 0.3  # of the peak, that forked workers copied on write
_LAST_LINES = 50
_LIMIT_WITHIN_S = 900  # for a job whose end cannot be forecast
_MIN_POINTS = 6
_MIN_GROWTH_OF_LIMIT = 0.01
_MIN_GROWTH_OF_START = 0.2
_STEADY = 0.3  # the growth of the slowest third of the run, against that of the quickest
# Memory goes before every cause of slowness, whose weights are at most 1, since it ends the job.
_ENDED, _THREATENED = 2.0, 1.5

_ENDS_THE_JOB = "It can end the job."
_USE_LESS = "Use fewer workers or smaller batches, share the data between them, or raise the limit."
PAGING = Verdict(
    "The job does not fit in memory, and waits for its pages to come back from disk.",
    "Use fewer workers or smaller batches, or share the data between the workers.",
)
KILLED = Verdict(
    "The job grew past its memory limit of {limit_bytes:size}, and was killed.", _USE_LESS, _ENDS_THE_JOB
)
LIKELY_KILLED = Verdict(
    "The job was likely killed for passing its memory limit of {limit_bytes:size}, and its supervisor "
    "with it, as happens in a container.",
    _USE_LESS,
    _ENDS_THE_JOB,
)
NEAR = Verdict(
    "The job reached {peak_memory_bytes:size} of its memory limit of {limit_bytes:size}.",
    _USE_LESS,
    _ENDS_THE_JOB,
)
GROWTH = Verdict(
    "Memory grows steadily, and will likely reach its limit of {limit_bytes:size} in "
    "{limit_reached_in_s:duration}.",
    "Look for something that keeps every result, such as a list or a cache with no bound.",
    _ENDS_THE_JOB,
)
_COPIES = (
    " Forked workers copied {copied_bytes:size} of their parent's data, as Python writes to each object that "
    "it reads."
)
_SHARE_AS_ARRAYS = (
    "Keep what the workers share in numpy or Arrow arrays, and not in lists or dicts of objects."
)
COPIED = Verdict(
    f"Memory grew to {{peak_memory_bytes:size}}.{_COPIES}", _SHARE_AS_ARRAYS, "Each worker adds more."
)
SHM = Verdict(
    "The job likely ran out of room in /dev/shm, through which workers pass their data.",
    "Enlarge it (with Docker, --shm-size), or use smaller batches or fewer workers.",
    _ENDS_THE_JOB,
)


class Memory(Rule):
    cause = Cause.MEMORY
    name = "the shortage of memory"

    def explain_idle(self, interval: Interval) -> Verdict | None:
        sample = interval.sample
        is_full = (sample.memory_bytes or 0) >= _PAGING_NEAR_LIMIT * (
            sample.memory_limit_bytes or float("inf")
        )
        return (
            PAGING
            if interval.major_faults_per_s >= _FAULTS_PER_S and (sample.swapped_bytes or is_full)
            else None
        )

    def dangers(self) -> Iterable[Symptom]:
        trial = self.activity.trial
        copied = max((sample.copied_bytes or 0 for sample in trial.samples), default=0)
        danger = next(iter(self._shortages()), None)
        if copied < max(_COPIED_BYTES, _COPIED * (trial.peak_memory_bytes or 0)):
            return [danger] if danger else []
        evidence = {"peak_memory_bytes": trial.peak_memory_bytes, "copied_bytes": copied}
        if danger is None:
            return [Symptom(self, COPIED, _THREATENED, self.activity.intervals, evidence)]
        verdict = replace(danger.verdict, message=danger.verdict.message + _COPIES, advice=_SHARE_AS_ARRAYS)
        return [replace(danger, verdict=verdict, evidence=danger.evidence | evidence)]

    def _shortages(self) -> Iterable[Symptom]:
        trial, intervals = self.activity.trial, self.activity.intervals
        failure = trial.ended and trial.ended.failure
        own_limit = trial.samples[-1].memory_limit_bytes if trial.samples else None
        limit_bytes = own_limit or self.activity.machine.memory_limit_bytes
        evidence = {"peak_memory_bytes": trial.peak_memory_bytes, "limit_bytes": limit_bytes}
        shm = [sample.shm_used_share for sample in trial.samples if sample.shm_used_share is not None]
        died_of_shm = failure and any(sign in " ".join(trial.log[-_LAST_LINES:]) for sign in _SHM_SIGNS)
        had_room = trial.status == "finished" and not trial.stopped_early and trial.workers is not None
        if failure and failure.cause == "out-of-memory":
            yield Symptom(self, KILLED, _ENDED, intervals, evidence)
        elif trial.status == "interrupted" and _was_about_to_run_out(trial.samples, limit_bytes):
            yield Symptom(self, LIKELY_KILLED, _ENDED, intervals, evidence)
        elif died_of_shm or (shm and max(shm) >= _SHM_FULL and (failure or max(shm) > shm[0])):
            yield Symptom(self, SHM, _ENDED, intervals, {"shm_used_share": max(shm, default=None)})
        elif (trial.peak_memory_bytes or 0) >= _NEAR_LIMIT * limit_bytes:
            yield Symptom(self, NEAR, _THREATENED, intervals, evidence)
        elif not had_room and (growth := _steady_growth(intervals, limit_bytes)):
            reached_in_s = (limit_bytes - (intervals[-1].sample.memory_bytes or 0)) / growth
            if reached_in_s <= self._ends_in_s():
                evidence |= {"growth_bytes_per_s": growth, "limit_reached_in_s": round(reached_in_s)}
                yield Symptom(self, GROWTH, _THREATENED, intervals[len(intervals) // 3 :], evidence)

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        if symptom.verdict is not PAGING:
            return {}
        return {"major_faults_per_s": mean(symptom.intervals, lambda each: each.major_faults_per_s)}

    def _ends_in_s(self) -> float:
        span = self.activity.trial.spans[-1]
        return (
            span.duration_s * (span.total / span.items - 1) if span.total and span.items else _LIMIT_WITHIN_S
        )


def _was_about_to_run_out(samples: Sequence[Sample], limit_bytes: int) -> bool:
    """By the room in its cgroup, which other processes use too, and how quickly that was shrinking."""
    rooms = [
        limit_bytes - (each.memory_bytes or 0) if each.memory_room_bytes is None else each.memory_room_bytes
        for each in samples[-3:]
    ]
    step = max([0, *(before - after for before, after in itertools.pairwise(rooms))])
    return bool(rooms) and rooms[-1] - _UNSEEN_SAMPLES * step <= (1 - _NEAR_LIMIT) * limit_bytes


def _steady_growth(intervals: Sequence[Interval], limit_bytes: int) -> float | None:
    """Bytes a second, if memory has been growing all along, and still is."""
    points = [(each.sample.t, each.sample.memory_bytes) for each in intervals if each.sample.memory_bytes]
    if len(points) < _MIN_POINTS:
        return None
    first, last = points[0][1], points[-1][1]
    if last - first < max(_MIN_GROWTH_OF_LIMIT * limit_bytes, _MIN_GROWTH_OF_START * first):
        return None
    third = len(points) // 3
    parts = (points[: third + 1], points[third : 2 * third + 1], points[2 * third - 1 :])
    slopes = [
        statistics.linear_regression([t for t, _ in part], [size for _, size in part]).slope for part in parts
    ]
    return slopes[-1] if min(slopes) > _STEADY * max(slopes) > 0 else None
