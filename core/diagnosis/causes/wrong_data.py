"""The job's result is wrong. Jobs mostly report this themselves."""

from collections.abc import Iterable

from msgspec import structs

from ... import units
from ...runs.causes import Cause
from ...runs.charges import Charge
from ...runs.events import Audit, Finding
from ...tuning.curve import Curve
from ...tuning.outputs.verdict import FirstDifference
from ..idioms import IDIOMS
from ..intervals import charges_of
from ..rule import Rule, Symptom, Verdict

_BEFORE_ALL = 3.0  # as a weight

KNOWN_FAULT = Verdict(
    "The result is wrong: the job runs {idiom}{at}.",
    "",  # the idiom's own
    "Do not rely on this run's output.",
)


class WrongData(Rule):
    cause = Cause.WRONG_DATA

    def dangers(self) -> Iterable[Symptom]:
        """A call that is known to go wrong on more than one thread."""
        intervals = self.activity.intervals
        for idiom in (idiom for idiom in IDIOMS if Cause.WRONG_DATA in idiom.causes):
            fits = idiom.matcher(self.activity.trial.stacks)
            if any(_is_on_several_threads(filter(fits, each.charges)) for each in intervals):
                yield Symptom(self, KNOWN_FAULT, _BEFORE_ALL, intervals, {"idiom": idiom.name})

    def guilty(self, symptom: Symptom) -> list[Charge]:
        idiom = next(idiom for idiom in IDIOMS if idiom.name == symptom.evidence["idiom"])
        return list(filter(idiom.matcher(self.activity.trial.stacks), charges_of(symptom.intervals)))

    def gain(self, symptom: Symptom) -> None:
        return None


def _is_on_several_threads(charges: Iterable[Charge]) -> bool:
    threads = {(each.pid, each.tid) for each in charges if each.running}
    return len(threads) > len({pid for pid, _ in threads})


def audit_finding(audit: Audit, workers: int) -> Finding:
    return Finding(
        cause=Cause.WRONG_DATA.value,
        message=(
            f"With {units.plural(workers, 'worker')}, {audit.missed:,} of {audit.expected:,} {audit.unit} "
            f"were missed and {audit.repeated:,} repeated."
        ),
        evidence={**structs.asdict(audit), "workers": workers},
        advice="Do not rely on this run's output.",
        cost="The result is wrong.",
    )


def output_finding(difference: FirstDifference, curve: Curve) -> Finding:
    """For a command whose output depends on the count. Bytes that Fullbore cannot read may rightly do so."""
    if difference.kind == "bytes":
        cost = "That is wrong, unless the program's format rightly depends on the count."
        advice = "Some compressed formats do, so compare what the two outputs hold, and judge for yourself."
    else:
        cost = "At least one of the answers is wrong, unless the program is meant to vary with the count."
        advice = (
            "Look for a remainder that is dropped when the work is divided, workers that share one random "
            "seed, and results that are gathered out of order or without a lock. Training that takes no "
            "locks, as gensim's, is meant to vary."
        )
    pick, fastest = curve.recommended(), max(curve.points, key=lambda point: point.speed)
    if pick and not fastest.sound and (gain := fastest.speed / pick.speed) >= 1.1:
        advice += f" If the difference is harmless, use {curve.name(fastest)}, which is {gain:.1f}x as fast."
    return Finding(
        cause=Cause.WRONG_DATA.value,
        message=f"The output depends on the worker count: {difference.describe()}.",
        evidence={"workers": difference.workers},
        advice=advice,
        cost=cost,
    )
