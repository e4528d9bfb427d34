"""One stage cannot keep the others fed."""

from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..intervals import ACTIVE, Interval, blamed, demand, mean
from ..rule import Rule, Symptom, Verdict

_MOSTLY = 0.5  # of the CPU time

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
        return SLOW_PRODUCER if self._producer_tids(interval) else None

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        return {"producer_share": mean(symptom.intervals, lambda each: max(map(demand, each.threads)))}

    def guilty(self, symptom: Symptom) -> list[Charge]:
        tids = {each.sample.t: self._producer_tids(each) for each in symptom.intervals}
        return blamed(symptom.intervals, lambda each: each.tid in tids[each.t])

    def _producer_tids(self, interval: Interval) -> set[int | None]:
        """A DataLoader without workers is a stage of its own too, for which torch's threads wait."""
        roles = self.activity.roles
        if producer := roles.producer_in(interval):
            return {thread.tid for thread in producer}
        if [thread.tid for thread in interval.saturated] != [roles.main_tid]:
            return set()
        has_consumers = interval.native_cores >= ACTIVE
        return {roles.main_tid} if has_consumers and interval.cpu_share(_is_loading) > _MOSTLY else set()


def _is_loading(charge: Charge) -> bool:
    return any(frame.file == "torch/utils/data/_utils/fetch.py" for frame in charge.frames)
