"""What weighs on a job even while its cores are busy: a quota, too many threads, hand-offs, and memory."""

import statistics
from collections.abc import Sequence

from ..machine.description import Machine
from ..runs.trial import Trial
from .moments import Moment, Symptom, duration_s, mean

_THROTTLED_SHARE = 0.15
_CROWDED = 1.6  # threads that want a core, for each core
_SWAMPED = 2.0  # threads that wait for a core, for each that has one
_HAND_OFFS_PER_CPU_S = 2500  # under 0.4 ms of work each time that a thread is woken
_FAULTS_PER_S = 50
_NEAR_LIMIT = 0.85
_LIMIT_WITHIN_S = 900
_MIN_GROWTH = 0.01  # of the limit


def is_throttled(moment: Moment) -> bool:
    return moment.throttled_share >= _THROTTLED_SHARE


def is_paging(moment: Moment) -> bool:
    sample = moment.sample
    near_limit = (sample.memory_bytes or 0) >= 0.7 * (sample.memory_limit_bytes or float("inf"))
    return moment.major_faults_per_s >= _FAULTS_PER_S and bool(sample.swapped_bytes or near_limit)


def is_handing_off(moment: Moment) -> bool:
    """Processes that wake each other very often. Threads that do so are fighting for the GIL."""
    working = {thread.pid for thread in moment.threads if thread.running_share >= 0.05}
    is_swamped = moment.queued_cores >= _SWAMPED * moment.busy_cores  # then they yield to each other as often
    return (
        len(working) > 1
        and not is_swamped
        and moment.switches_per_s >= _HAND_OFFS_PER_CPU_S * max(0.5, moment.busy_cores)
    )


def busy_symptoms(moments: Sequence[Moment], machine: Machine) -> list[Symptom]:
    cores, seconds = machine.usable_cores, duration_s(moments)
    throttled = [moment for moment in moments if is_throttled(moment)]
    handing_off = [moment for moment in moments if is_handing_off(moment)]
    crowded = [
        moment
        for moment in moments
        if moment.busy_cores + moment.queued_cores >= _CROWDED * cores
        and moment.busy_cores >= 0.75 * cores
        and not (is_throttled(moment) or is_handing_off(moment))
    ]

    def denied_share(moment: Moment) -> float:
        wanted = moment.busy_cores + max(moment.queued_cores, moment.throttled_share)
        return 1 - moment.busy_cores / max(wanted, 1e-9)

    return [
        Symptom(cause, weight * duration_s(own) / seconds, own, form)
        for cause, form, own, weight in (
            ("throttled", "", throttled, mean(throttled, denied_share)),
            ("oversubscribed", "", crowded, mean(crowded, denied_share)),
            ("overhead", "hand-offs", handing_off, 0.5),
        )
        if own
    ]


def memory_symptom(trial: Trial, moments: Sequence[Moment], machine: Machine) -> Symptom | None:
    """Memory goes before every cause of slowness, since it ends the job."""
    failure = trial.ended and trial.ended.failure
    limit_bytes = (
        trial.samples[-1].memory_limit_bytes if trial.samples else None
    ) or machine.memory_limit_bytes
    evidence = {"peak_memory_bytes": trial.peak_memory_bytes, "limit_bytes": limit_bytes}
    shm = [sample.shm_used_share for sample in trial.samples if sample.shm_used_share is not None]
    died_of_shm = bool(failure) and any(
        sign in " ".join(trial.log[-50:]) for sign in ("shared memory (shm)", "/dev/shm")
    )
    if failure and failure.cause == "out-of-memory":
        return Symptom("memory", 2, moments, "killed", evidence)
    if died_of_shm or (shm and max(shm) >= 0.9 and (failure or max(shm) > shm[0])):
        return Symptom("memory", 2, moments, "shm", {"shm_used_share": max(shm, default=None)})
    if (trial.peak_memory_bytes or 0) >= _NEAR_LIMIT * limit_bytes:
        return Symptom("memory", 1.5, moments, "near", evidence)
    if trial.status == "finished" and not trial.stopped_early and trial.workers is not None:
        return None  # it got to its end with room to spare
    growth = _steady_growth(moments, limit_bytes)
    if growth is None:
        return None
    reached_in_s = (limit_bytes - (moments[-1].sample.memory_bytes or 0)) / growth
    span = trial.spans[-1]
    ends_in_s = (
        span.duration_s * (span.total / span.items - 1) if span.total and span.items else _LIMIT_WITHIN_S
    )
    if reached_in_s > ends_in_s:
        return None
    evidence |= {"growth_bytes_per_s": growth, "limit_reached_in_s": reached_in_s}
    return Symptom("memory", 1.5, moments[len(moments) // 3 :], "growth", evidence)


def _steady_growth(moments: Sequence[Moment], limit_bytes: int) -> float | None:
    """Bytes a second, if memory has been growing all along, and still is."""
    points = [(m.sample.t, m.sample.memory_bytes) for m in moments if m.sample.memory_bytes]
    if len(points) < 6 or points[-1][1] - points[0][1] < max(_MIN_GROWTH * limit_bytes, 0.2 * points[0][1]):
        return None
    third = len(points) // 3
    parts = (points[: third + 1], points[third : 2 * third + 1], points[2 * third - 1 :])
    slopes = [
        statistics.linear_regression([t for t, _ in part], [size for _, size in part]).slope for part in parts
    ]
    return slopes[-1] if min(slopes) > 0.3 * max(slopes) > 0 else None
