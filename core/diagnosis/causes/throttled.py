"""A cgroup's CPU quota pauses the job."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..intervals import Interval, mean
from ..rule import SHARE_OF_WAITING, Rule, Symptom, Verdict

_PAUSED = 0.15  # of an interval

QUOTA = Verdict(
    "A CPU quota of {quota_cores:g} cores keeps pausing the job.",
    "Raise the container's CPU limit, or use no more workers than it allows.",
    SHARE_OF_WAITING,
    explains=(Cause.CONTENTION,),
)


def is_throttled(interval: Interval) -> bool:
    return interval.throttled_share >= _PAUSED


class Throttled(Rule):
    cause = Cause.THROTTLED
    name = "the throttling"

    def explain_idle(self, interval: Interval) -> Verdict | None:
        return QUOTA if is_throttled(interval) else None

    def while_busy(self) -> Iterable[Symptom]:
        if paused := list(filter(is_throttled, self.activity.intervals)):
            denied = mean(paused, lambda each: each.denied_share)
            yield Symptom(self, QUOTA, denied * self.activity.share_of(paused), paused)

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        return {
            "quota_cores": symptom.intervals[-1].sample.quota_cores or 0,
            "throttled_s": sum(each.throttled_share * each.weight_s for each in symptom.intervals),
        }

    def guilty(self, symptom: Symptom) -> list[Charge]:
        return []

    def action(self, symptom: Symptom, spec: Mapping[str, Any]) -> dict[str, Any] | None:
        usable = self.activity.machine.usable_cores
        return {"workers": usable} if (self.activity.trial.workers or 0) > usable else None
