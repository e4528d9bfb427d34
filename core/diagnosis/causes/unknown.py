"""Speed is left unused, and the measurements do not say why."""

from ...runs.causes import Cause
from ..intervals import Interval, mean
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

UNEXPLAINED = Verdict(
    "The job leaves speed unused, with {busy_cores:of_cores} busy, and the measurements do not say why.",
    "Tune it, or look at it with a profiler.",
)
NO_THREADS = Verdict(
    "Only {busy_cores:of_cores} are busy, and this system does not report the threads that would say why.",
    "Tune it, or run it on Linux.",
)
TOO_SHORT = Verdict("The run was too short to diagnose.", "Give it at least a few seconds of work.", None)


class Unknown(Rule):
    cause = Cause.UNKNOWN

    def explain_idle(self, interval: Interval) -> Verdict | None:
        return NO_THREADS if interval.sample.threads is None else None

    def of_trial(self) -> Symptom:
        activity = self.activity
        if activity.is_too_short:
            return Symptom(self, TOO_SHORT, 0, activity.intervals, {"wall_s": activity.trial.wall_s})
        busy_cores = mean(activity.main_intervals, lambda each: each.busy_cores)
        return Symptom(self, UNEXPLAINED, 1 - busy_cores / activity.cores, activity.main_intervals)

    def of_sweep(self, scaling: Scaling) -> Symptom:
        return Symptom(self, UNEXPLAINED, scaling.lost_share, self.activity.intervals)
