"""Speed is left unused, and the measurements do not say why."""

from functools import cached_property

from ...runs.causes import Cause
from ..intervals import ACTIVE, Interval, mean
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
_EITHER = (
    "Only {busy_cores:of_cores} are busy{at}. That may be the GIL or a lock, but this system does not report"
)
_LOOK = "Try processes in place of threads: if that fills the cores, it was the GIL."
NO_SWITCHES = Verdict(f"{_EITHER} how often the threads wait (schedstat, on Linux).", _LOOK)
NO_WAITS = Verdict(f"{_EITHER} what the threads wait for (wchan, on Linux).", _LOOK)
NO_LOCK_KINDS = Verdict(f"{_EITHER} which kind of lock the threads wait at (syscall, on Linux).", _LOOK)
TOO_SHORT = Verdict("The run was too short to diagnose.", "Give it at least a few seconds of work.", None)


class Unknown(Rule):
    cause = Cause.UNKNOWN

    def explain_idle(self, interval: Interval) -> Verdict | None:
        if interval.sample.threads is None:
            return NO_THREADS
        # Threads that share about a core may be held up by the GIL, a lock, hand-offs or other programs.
        is_shared = not interval.saturated and interval.busy_cores >= _SOME_WORK
        takes_turns = is_shared or self.activity.roles.is_a_workers_turn(interval)
        return self._missing_reading if takes_turns else None

    @cached_property
    def _missing_reading(self) -> Verdict | None:
        threads = [thread for each in self.activity.intervals for thread in each.threads]
        waits = {thread.blocked_on for thread in threads if thread.state == "S"}
        if waits == {None}:
            return NO_WAITS
        if all(thread.switches_per_s is None for thread in threads):
            return NO_SWITCHES
        # One thread of a process has no rival for the GIL.
        has_threads = any(thread.tid != thread.pid and thread.running_share >= ACTIVE for thread in threads)
        return NO_LOCK_KINDS if has_threads and "some-lock" in waits and "lock" not in waits else None

    def of_trial(self) -> Symptom:
        activity = self.activity
        if activity.is_too_short:
            return Symptom(self, TOO_SHORT, 0, activity.intervals, {"wall_s": activity.trial.wall_s})
        busy_cores = mean(activity.main_intervals, lambda each: each.busy_cores)
        return Symptom(self, UNEXPLAINED, 1 - busy_cores / activity.cores, activity.main_intervals)

    def of_sweep(self, scaling: Scaling) -> Symptom:
        return Symptom(self, UNEXPLAINED, scaling.lost_share, self.activity.intervals)
