"""Other programs, or the spread of repeats, get in the way of the measurement."""

import statistics
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ...errors import mention
from ...runs.causes import Cause
from ...runs.charges import Charge
from ...tuning.curve import TOLERANCE
from ..intervals import Interval, mean
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

_PARTLY_TAKEN = 0.3  # of the idle cores, which other programs held while the job waited for them
_WHOLLY_TAKEN = 0.7
_MOST_NAMED = 3
_OTHER_LOAD = 0.15  # of the cores, which bends a sweep's curve by well over the tolerance

LOAD = Verdict(
    "Other programs kept {other_cores:of_all_cores} busy, which the job had to wait for{programs:listed}.",
    "Measure again while the machine is otherwise idle.",
)
SPREAD = Verdict(
    "Repeats differ by {noise_share:.0%}, too much to tell {rival_workers[0]} and {rival_workers[1]} "
    "workers apart.",
    f"Tune again while the machine is otherwise idle, or with {mention('whole', True)} if the job's rate "
    "varies.",
    "The recommendation may be a count too high or too low.",
    explains=(Cause.SCALES, Cause.UNKNOWN),
)


class Noise(Rule):
    cause = Cause.NOISE
    name = "the load of other programs"
    matters_if_it_scales = False

    def explain_idle(self, interval: Interval) -> Verdict | None:
        return LOAD if _taken_cores(interval) >= _PARTLY_TAKEN * self.activity.idle_cores(interval) else None

    def claimed_cores(self, interval: Interval, idle_cores: float) -> float:
        taken = _taken_cores(interval)
        return idle_cores if taken >= _WHOLLY_TAKEN * idle_cores else taken

    def other_load(self, scaling: Scaling) -> Iterable[Symptom]:
        """Other programs that were in the way throughout a sweep."""
        activity, machine = self.activity, self.activity.machine
        others = statistics.median([c for t in scaling.trials if (c := t.other_cores()) is not None] or [0])
        spare_cores = len(machine.allowed_cores) - activity.cores
        was_in_the_way = mean(activity.intervals, lambda each: each.queued_cores) > _OTHER_LOAD
        if others - spare_cores > _OTHER_LOAD * machine.usable_cores and was_in_the_way:
            yield Symptom(
                self, LOAD, others / machine.usable_cores, activity.intervals, {"other_cores": others}
            )

    def spread(self, scaling: Scaling) -> Iterable[Symptom]:
        curve = scaling.curve
        for fewer, more in curve.close_calls():
            if min(len(fewer.speeds), len(more.speeds)) > 1 and curve.doubt(fewer, more) > TOLERANCE:
                evidence = {"noise_share": curve.noise_share, "rival_workers": [fewer.workers, more.workers]}
                yield Symptom(self, SPREAD, 0, [], evidence)

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        busy: Counter[str] = Counter()
        for each in self.activity.start_up + self.activity.intervals:
            busy.update(each.sample.others)
        return {
            "other_cores": mean(symptom.intervals, lambda each: each.other_cores),
            "programs": [name for name, _ in busy.most_common(_MOST_NAMED)],
        }

    def guilty(self, symptom: Symptom) -> list[Charge]:
        return []


def _taken_cores(interval: Interval) -> float:
    return min(interval.queued_cores, interval.other_cores)
