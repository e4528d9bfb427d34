"""Speed is left unused, and the measurements do not say why."""

from functools import cached_property

from ...runs.causes import Cause
from ..intervals import Interval, mean
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

_SOME_WORK = 0.5  # cores

UNEXPLAINED = Verdict(
    "The job leaves speed unused, with {busy_cores:of_cores} busy{at}, and the measurements do not say why.",
    "Tune it, or look at it with a profiler.",
)
NO_THREADS = Verdict(
    "Only {busy_cores:of_cores} are busy{at}, and this system does not report the threads that would say "
    "why.",
    "Tune it, or run it on Linux.",
)
NO_WAITS = Verdict(
    "Only {busy_cores:of_cores} are busy{at}, and this system does not report what the threads wait for.",
    "Tune it, or look at it with a profiler.",
)
TOO_SHORT = Verdict("The run was too short to diagnose.", "Give it at least a few seconds of work.", None)


class Unknown(Rule):
    cause = Cause.UNKNOWN

    def explain_idle(self, interval: Interval) -> Verdict | None:
        if interval.sample.threads is None:
            return NO_THREADS
        # Threads that share about a core may be held up by the GIL, a lock, hand-offs or other programs.
        is_shared = not interval.saturated and interval.busy_cores >= _SOME_WORK
        takes_turns = is_shared or self.activity.is_a_workers_turn(interval)
        return NO_WAITS if takes_turns and self._lacks_waits else None

    @cached_property
    def _lacks_waits(self) -> bool:
        """Whether the system hides how often threads wait, or what for."""
        threads = [thread for each in self.activity.intervals for thread in each.threads]
        asleep = [thread for thread in threads if thread.state == "S"]
        has_no_kinds = bool(asleep) and not any(thread.blocked_on for thread in asleep)
        return has_no_kinds or all(thread.switches_per_s is None for thread in threads)

    def of_trial(self) -> Symptom:
        activity = self.activity
        if activity.is_too_short:
            return Symptom(self, TOO_SHORT, 0, activity.intervals, {"wall_s": activity.trial.wall_s})
        busy_cores = mean(activity.main_intervals, lambda each: each.busy_cores)
        return Symptom(self, UNEXPLAINED, 1 - busy_cores / activity.cores, activity.main_intervals)

    def of_sweep(self, scaling: Scaling) -> Symptom:
        return Symptom(self, UNEXPLAINED, scaling.lost_share, self.activity.intervals)
