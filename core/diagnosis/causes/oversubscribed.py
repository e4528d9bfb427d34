"""More threads want to run than there are cores for them."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...runs.causes import Cause
from ..activity import BUSY_ENOUGH
from ..intervals import Interval, mean
from ..rule import SHARE_OF_WAITING, Rule, Symptom, Verdict
from .throttled import is_throttled

_CROWDED = 1.6  # threads that want a core, for each core
_QUEUED = 0.7  # threads that wait for a core, for each idle one
_SHARING = 0.5  # saturated threads beyond the cores that they get

TOO_MANY = Verdict(
    "About {runnable_threads:.0f} threads are competing for {machine.usable_cores:cores}{at}.",
    "Use fewer workers, or give BLAS and OpenMP one thread in each.",
    SHARE_OF_WAITING,
    explains=(Cause.CONTENTION,),
)
PINNED = Verdict(
    "Threads queue for a core while others stand idle, so they are likely pinned to too few{at}.",
    "Remove the CPU affinity that the job or a library sets.",
    explains=(Cause.CONTENTION,),
)


class Oversubscribed(Rule):
    cause = Cause.OVERSUBSCRIBED
    name = "the excess of threads"
    matters_if_it_scales = False

    def explain_idle(self, interval: Interval) -> Verdict | None:
        is_queueing = interval.queued_cores >= _QUEUED * self.activity.idle_cores(interval)
        return PINNED if is_queueing and len(interval.saturated) > interval.busy_cores + _SHARING else None

    def while_busy(self) -> Iterable[Symptom]:
        cores = self.activity.machine.usable_cores
        crowded = [
            each
            for each in self.activity.intervals
            if each.busy_cores + each.queued_cores >= _CROWDED * cores
            and each.busy_cores >= BUSY_ENOUGH * cores
            and not (is_throttled(each) or each.is_handing_off)
        ]
        if crowded:
            denied = mean(crowded, lambda each: each.denied_share)
            yield Symptom(self, TOO_MANY, denied * self.activity.share_of(crowded), crowded)

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        return {"runnable_threads": mean(symptom.intervals, lambda i: i.busy_cores + i.queued_cores)}

    def action(self, symptom: Symptom, spec: Mapping[str, Any]) -> dict[str, Any] | None:
        workers, usable = self.activity.trial.workers, self.activity.machine.usable_cores
        if workers is None or symptom.verdict is PINNED:
            return None
        if workers > usable:
            return {"workers": usable}
        return {"blas_threads": 1} if spec.get("blas_threads") != 1 else None
