"""Threads sleep, wait for input, or take turns at a lock."""

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..intervals import ACTIVE, Interval, blamed, charges_of
from ..rule import Rule, Symptom, Verdict

_SOME_WORK = 0.05  # cores
_LOCK_HELD = 0.8  # cores, which workers that take turns add up to

ASLEEP = Verdict(
    "The job spends much of its time asleep{at}, with {busy_cores:of_cores} busy.",
    "Remove the sleeps, or use more workers than cores so that their waits overlap.",
)
FOR_INPUT = Verdict(
    "The job is mostly waiting for the network or another program{at}, with {busy_cores:of_cores} busy.",
    "Use more workers than cores so that their waits overlap, or send larger requests.",
)
AT_A_LOCK = Verdict(
    "The workers are likely waiting for each other at a lock{at}, with {busy_cores:of_cores} busy.",
    "Do less while holding the lock, or give each worker its own data.",
)
FOR_SOMETHING = Verdict(
    "The job is mostly waiting{at}, with {busy_cores:of_cores} busy.",
    "Find what it waits for. If the waits are independent, more workers than cores will overlap them.",
)


class Waiting(Rule):
    cause = Cause.WAITING
    can_be_meant = True

    def explain_idle(self, interval: Interval) -> Verdict | None:
        if self.activity.roles.is_a_workers_turn(interval):
            return AT_A_LOCK
        pollers = self.activity.roles.pollers(interval)
        waits = {thread.blocked_on for thread in interval.threads if thread.tid not in pollers}
        if "sleep" in waits:
            return ASLEEP
        turns = sum(thread.running_share >= ACTIVE for thread in interval.threads)
        if interval.busy_cores >= _LOCK_HELD and turns > 1 and not self.activity.roles.job_pauses:
            return AT_A_LOCK
        return FOR_INPUT if waits & {"input", "pipe"} else FOR_SOMETHING

    def gain(self, symptom: Symptom) -> float | None:
        """A job that does next to nothing but wait gives no measure of what it would take without."""
        return super().gain(symptom) if self.activity.busy_cores >= _SOME_WORK else None

    def guilty(self, symptom: Symptom) -> list[Charge]:
        """At a lock, what is done while it is held. Otherwise the wait itself."""
        charges = charges_of(symptom.intervals)
        if symptom.verdict is AT_A_LOCK:
            return blamed(symptom.intervals, lambda each: each.caught) or charges
        return [each for each in charges if not each.running] or charges
