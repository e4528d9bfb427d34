"""Most of the time goes to a slow idiom that has a known cure."""

from collections.abc import Iterable
from functools import cached_property

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..idioms import IDIOMS, Idiom
from ..intervals import Interval, charges_of, cpu_share
from ..rule import Rule, Symptom, Verdict, gain_of

# Of the CPU time, inside the library itself. Time in a function that it calls back is the user's own work.
_MUCH = 0.35
_MOST = 0.6  # needed when the cores are full, and so there are few snapshots
_WEIGHT = 0.3  # against causes that leave cores idle, for which the idiom is then given as the cure

KNOWN_IDIOM = Verdict(
    "Most of the time goes to {idiom}{at}.",
    "",  # the idiom's own
    "It takes {idiom_share:.0%} of the CPU time.",
)


class SlowCode(Rule):
    cause = Cause.SLOW_CODE

    def explain_idle(self, interval: Interval) -> Verdict | None:
        idiom = self._idiom
        return (
            KNOWN_IDIOM if idiom and len(interval.saturated) == 1 and interval.cpu_share(idiom.fits) else None
        )

    def while_busy(self) -> Iterable[Symptom]:
        if self._idiom and self._share_inside(self._idiom) >= _MOST:
            yield Symptom(self, KNOWN_IDIOM, _WEIGHT, self.activity.intervals)

    def measure(self, symptom: Symptom) -> dict[str, object]:
        assert self._idiom
        return {
            "idiom": self._idiom.name,
            "idiom_share": cpu_share(self.activity.intervals, self._idiom.fits),
        }

    def guilty(self, symptom: Symptom) -> list[Charge]:
        assert self._idiom
        return list(filter(self._idiom.fits, charges_of(symptom.intervals)))

    def gain(self, symptom: Symptom) -> float | None:
        assert self._idiom
        activity = self.activity
        share = cpu_share(activity.intervals, self._idiom.fits)
        return gain_of(share * activity.duration_s / (activity.duration_s + activity.start_up_s))

    @cached_property
    def _idiom(self) -> Idiom | None:
        slow = (idiom for idiom in IDIOMS if Cause.SLOW_CODE in idiom.causes)
        return next((idiom for idiom in slow if self._share_inside(idiom) >= _MUCH), None)

    def _share_inside(self, idiom: Idiom) -> float:
        return cpu_share(self.activity.intervals, lambda each: idiom.fits(each) and each.frames[-1].library)
