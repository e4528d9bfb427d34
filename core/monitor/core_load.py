"""Telling the job's load on each core from other programs' load."""

from collections.abc import Mapping, Sequence

from .readings import CoreTimes


def core_load(
    cores: Sequence[int], before: Mapping[int, CoreTimes], now: Mapping[int, CoreTimes]
) -> list[float] | None:
    """The share of the interval for which each core was busy, with any program."""
    if not all(core in before and core in now and now[core].total > before[core].total for core in cores):
        return None
    shares = ((now[c].busy - before[c].busy) / (now[c].total - before[c].total) for c in cores)
    return [min(1.0, max(0.0, share)) for share in shares]


def job_load(load: Sequence[float], last_seen: Sequence[float], job_cores: float) -> list[float]:
    """The part of each core's `load` that is the job's, given that it kept `job_cores` busy in all.

    The system says only where a thread ran last, so `last_seen` has each thread's time on that core. What
    does not fit there, because the thread moved or has exited, goes to the cores with load left to explain.
    """
    placed = [min(busy, seen) for busy, seen in zip(load, last_seen, strict=True)]
    unexplained = [busy - own for busy, own in zip(load, placed, strict=True)]
    if not any(unexplained):
        return placed
    share = min(1.0, max(0.0, job_cores - sum(placed)) / sum(unexplained))
    return [own + share * rest for own, rest in zip(placed, unexplained, strict=True)]


def without_own_load(load: Sequence[float], job: Sequence[float], own_cores: float) -> list[float]:
    """Each core's load less Fullbore's own, which would pass for another program's."""
    other_cores = sum(load) - sum(job)
    kept = max(0.0, 1 - own_cores / other_cores) if other_cores > 0 else 0.0
    return [jobs + (busy - jobs) * kept for busy, jobs in zip(load, job, strict=True)]
