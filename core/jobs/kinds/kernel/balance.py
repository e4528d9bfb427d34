"""What the measured times of a loop say about its schedule."""

import statistics
from typing import Any, NamedTuple

from .... import units
from ....runs.causes import Cause

# Work is balanced if the largest share is within this factor of the mean, so that evening it out could
# save less than a tenth of the time.
BALANCED = 1.10
# In less time than this, waking the threads counts for as much as the schedule does.
SHORTEST_S = 0.01


class Times(NamedTuple):
    """How long each worker was busy, and the CPU time of the items in each worker's fixed range.

    CPU time keeps a worker that had to share its core from passing for one with slower items.
    """

    busy_s: list[float]
    fixed_ranges_s: list[float]


class Verdict(NamedTuple):
    """The fields of a finding."""

    cause: str
    message: str
    evidence: dict[str, Any]
    advice: str
    action: dict[str, Any] | None = None


def verdict_on(schedule: str, times: Times) -> Verdict | None:
    """None if there was one worker, or too little work to judge by."""
    if len(times.busy_s) < 2 or sum(times.fixed_ranges_s) < SHORTEST_S:
        return None
    fixed, actual = _unevenness(times.fixed_ranges_s), _unevenness(times.busy_s)
    evidence = {**times._asdict(), "schedule": schedule, "fixed_ranges_over_ideal": fixed}
    is_fixed = schedule in ("prange", "split")
    if not is_fixed and actual > BALANCED:
        message = f"Under the {schedule} schedule, workers were busy {_spread(times.busy_s)}."
        if schedule == "guided":
            advice = "Use the dynamic schedule, which takes work back from a worker that has too much."
            return Verdict(Cause.IMBALANCE, message, evidence, advice, {"schedule": "dynamic"})
        advice = "A few items are too long to even out: divide them, or put them first."
        return Verdict(Cause.IMBALANCE, message, evidence, advice)
    if fixed <= BALANCED:
        message = (
            f"Fixed ranges already balance this loop: the slowest takes {fixed - 1:.0%} longer than their "
            "mean, and no schedule can gain more than that."
        )
        return Verdict(Cause.SCALES, message, evidence, "Any schedule will do here, prange too.")
    if is_fixed:
        message = (
            f"Under {schedule}, the workers' fixed ranges took {_spread(times.fixed_ranges_s)}, which left "
            f"them idle for {1 - 1 / fixed:.0%} of the loop."
        )
        advice = f"Use the dynamic schedule, which can make this loop up to {fixed:.1f} times as fast."
        return Verdict(Cause.IMBALANCE, message, evidence, advice, {"schedule": "dynamic"})
    message = (
        f"The {schedule} schedule kept all {len(times.busy_s)} workers busy. Fixed ranges, as under prange, "
        f"would take {_spread(times.fixed_ranges_s)}."
    )
    return Verdict(Cause.SCALES, message, evidence, f"Keep the {schedule} schedule.")


def _unevenness(times_s: list[float]) -> float:
    return max(times_s) / statistics.fmean(times_s)


def _spread(times_s: list[float]) -> str:
    return f"from {units.duration(min(times_s))} to {units.duration(max(times_s))}"
