"""Imports and compiling take most of the job's time."""

from collections.abc import Iterable, Sequence

from ...runs.causes import Cause
from ...runs.charges import Charge
from ...tuning.curve import TOLERANCE
from ..intervals import charges_of
from ..rule import Rule, Symptom, Verdict, gain_of
from ..scaling import Scaling
from ..work_time import is_starting_up

_MOST_OF_THE_RUN = 0.7
_LEAST_S = 1.0

DOMINATES = Verdict(
    "Starting up takes {start_up_s:duration}, which is {share:.0%} of the run{at}.",
    "Import only what is used, cache what is compiled, and give each process that is started more to do.",
    None,
)
GROWS = Verdict(
    "The work scales, but with {workers:workers} starting up takes {start_up_s:duration}, which eats the "
    "gain{at}.",
    "Start the workers once and give them more to do, or import less in each of them.",
    None,
)


class StartUp(Rule):
    cause = Cause.START_UP

    def while_busy(self) -> Iterable[Symptom]:
        activity = self.activity
        # A job that is still running, or was cut short, has yet to show how long its work is.
        is_whole = activity.trial.status == "finished" and not activity.trial.stopped_early
        if is_whole and activity.start_up_s >= _LEAST_S and self._share() >= _MOST_OF_THE_RUN:
            yield self._symptom(DOMINATES)

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        if scaling.pays and scaling.whole_speed_up <= 1 + TOLERANCE:
            yield self._symptom(GROWS, workers=scaling.focus.workers)

    def guilty(self, symptom: Symptom) -> list[Charge]:
        return list(filter(is_starting_up, charges_of(symptom.intervals)))

    def gain(self, symptom: Symptom) -> float | None:
        return gain_of(self._share()) if self.activity.duration_s else None

    def _share(self) -> float:
        return 1 - self.activity.work_share

    def _symptom(self, verdict: Verdict, **evidence: int) -> Symptom:
        activity = self.activity
        return Symptom(
            self, verdict, self._share(), activity.start_up, {"start_up_s": activity.start_up_s, **evidence}
        )
