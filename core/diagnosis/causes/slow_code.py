"""Most of the time goes to a slow idiom that has a known cure."""

from collections.abc import Callable, Iterable
from functools import cached_property

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..idioms import IDIOMS, Idiom
from ..intervals import Interval, charges_of, cpu_share
from ..rule import Rule, Symptom, Verdict, gain_of

# Of the CPU time, inside the library itself. Time in a function that it calls back is the user's own work.
_MUCH = 0.35
_MOST = 0.6  # needed when the cores are full, and so there are few snapshots
_FEWEST_SIGHTINGS = 3
_WEIGHT = 0.3  # against causes that leave cores idle, for which the idiom is then given as the cure

KNOWN_IDIOM = Verdict(
    "Most of the time goes to {idiom}{at}.",
    "",  # the idiom's own
    "It takes {idiom_share:.0%} of the CPU time.",
)


class SlowCode(Rule):
    cause = Cause.SLOW_CODE

    def explain_idle(self, interval: Interval) -> Verdict | None:
        is_alone = len(interval.saturated) == 1
        is_within = self._times and self._times[0] <= interval.sample.t <= self._times[-1]
        return KNOWN_IDIOM if is_alone and is_within else None

    def while_busy(self) -> Iterable[Symptom]:
        is_seen = len(self.activity.running_stacks) >= _FEWEST_SIGHTINGS
        if is_seen and self._idiom and self._share_inside(self._idiom) >= _MOST:
            yield Symptom(self, KNOWN_IDIOM, _WEIGHT, self.activity.intervals)

    def measure(self, symptom: Symptom) -> dict[str, object]:
        assert self._idiom
        return {"idiom": self._idiom.name, "idiom_share": cpu_share(self.activity.intervals, self._fits)}

    def guilty(self, symptom: Symptom) -> list[Charge]:
        return list(filter(self._fits, charges_of(symptom.intervals)))

    def gain(self, symptom: Symptom) -> float | None:
        return gain_of(cpu_share(self.activity.intervals, self._fits) * self.activity.work_share)

    @cached_property
    def _idiom(self) -> Idiom | None:
        slow = (idiom for idiom in IDIOMS if Cause.SLOW_CODE in idiom.causes)
        return next((idiom for idiom in slow if self._share_inside(idiom) >= _MUCH), None)

    @cached_property
    def _times(self) -> list[float]:
        """At which it was seen."""
        return [i.sample.t for i in self.activity.intervals if self._idiom and i.cpu_share(self._fits)]

    @cached_property
    def _fits(self) -> Callable[[Charge], bool]:
        assert self._idiom
        return self._idiom.matcher(self.activity.trial.stacks)

    def _share_inside(self, idiom: Idiom) -> float:
        fits = idiom.matcher(self.activity.trial.stacks)
        return cpu_share(
            self.activity.intervals, lambda each: fits(each) and (idiom.line or each.frames[-1].library)
        )
