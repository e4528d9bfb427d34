"""Nothing is wrong."""

from collections.abc import Sequence
from dataclasses import replace

from ...runs.causes import Cause
from ..activity import BUSY_ENOUGH
from ..intervals import Interval, mean
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

_GAINS = "The job scales: {workers:workers} give {speed_up:times} the speed of {fewest_workers:workers}"
_START_UP = " That leaves out {start_up_s:duration} of start-up, which more workers cannot shorten."
_NOTICEABLE_START_UP = 0.15  # of the trial
FILLS_THE_CORES = Verdict(
    "The job keeps {busy_cores:of_cores} busy.",
    "More workers need more cores. Tune it to see whether busy cores are also useful ones.",
    None,
)
FILLS_ITS_SHARE = Verdict(
    "The job keeps {busy_cores:of_cores} busy, which is all that it was given.",
    "Tune it to see whether the spare cores would help.",
    None,
)
GAINS = Verdict(f"{_GAINS}.", "To go faster it needs more cores, or faster code.", None)
GAINS_WHILE_IDLE = Verdict(f"{_GAINS}, with cores to spare.", "More workers may help further.", None)
GAINS_ON_FAST_CORES = Verdict(
    "The job scales up to the {machine.full_speed_cores:cores} of full speed, and the cores past those are "
    "{machine.slower_cores_name}, which add less.",
    "That is the machine and not the job: to go faster it needs more physical cores.",
    None,
)


class Scales(Rule):
    """Asked only when no other cause was found."""

    cause = Cause.SCALES

    def of_trial(self) -> Symptom | None:
        activity = self.activity
        busy_cores = mean(activity.main_intervals, lambda each: each.busy_cores)
        if activity.is_too_short or busy_cores < BUSY_ENOUGH * activity.cores:
            return None
        has_spare = busy_cores < BUSY_ENOUGH * activity.machine.usable_cores
        verdict = FILLS_ITS_SHARE if has_spare else FILLS_THE_CORES
        is_slow_to_start = activity.start_up_s >= _NOTICEABLE_START_UP * (
            activity.start_up_s + activity.duration_s
        )
        return self._symptom(verdict, activity.main_intervals, activity.start_up_s if is_slow_to_start else 0)

    def of_sweep(self, scaling: Scaling) -> Symptom | None:
        machine, intervals = self.activity.machine, self.activity.intervals
        if scaling.ideal == 1:
            return Symptom(self, FILLS_THE_CORES, 0, intervals) if scaling.is_busy else None
        if not scaling.is_busy:
            return self._symptom(GAINS_WHILE_IDLE, intervals, scaling.start_up_s) if scaling.pays else None
        has_slower = any(machine.full_speed_cores < p.workers <= machine.usable_cores for p in scaling.points)
        verdict = GAINS_ON_FAST_CORES if has_slower else GAINS
        return self._symptom(verdict, intervals, scaling.start_up_s) if scaling.is_faster else None

    def _symptom(self, verdict: Verdict, intervals: Sequence[Interval], start_up_s: float) -> Symptom:
        if not start_up_s:
            return Symptom(self, verdict, 0, intervals)
        verdict = replace(verdict, message=verdict.message + _START_UP)
        return Symptom(self, verdict, 0, intervals, {"start_up_s": start_up_s})
