"""One stage cannot keep the others fed."""

from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..intervals import Interval, demand, mean
from ..rule import Rule, Symptom, Verdict

SLOW_PRODUCER = Verdict(
    "One thread is saturated{at}, and the others likely wait for what it produces.",
    "Move reading and preparing into the workers, or make the producer faster.",
)


class Starved(Rule):
    cause = Cause.STARVED
    name = "the shortage of input"
    cures = (("engine", ("iterable",), "auto"),)
    can_be_meant = True

    def explain_idle(self, interval: Interval) -> Verdict | None:
        return SLOW_PRODUCER if self.activity.is_fed(interval) else None

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        return {"producer_share": mean(symptom.intervals, lambda each: max(map(demand, each.threads)))}

    def guilty(self, symptom: Symptom) -> list[Charge]:
        return [c for each in symptom.intervals for c in each.charges if c.tid == self.activity.producer_tid]
