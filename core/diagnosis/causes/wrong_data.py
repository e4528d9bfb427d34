"""The job's result is wrong. Jobs mostly report this themselves."""

from collections.abc import Iterable

from msgspec import structs

from ... import units
from ...runs.causes import Cause
from ...runs.charges import Charge
from ...runs.events import Audit, Finding
from ..idioms import IDIOMS, Idiom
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
            if any(_is_on_several_threads(idiom, each.charges) for each in intervals):
                yield Symptom(self, KNOWN_FAULT, _BEFORE_ALL, intervals, {"idiom": idiom.name})

    def guilty(self, symptom: Symptom) -> list[Charge]:
        idiom = next(idiom for idiom in IDIOMS if idiom.name == symptom.evidence["idiom"])
        return list(filter(idiom.fits, charges_of(symptom.intervals)))

    def gain(self, symptom: Symptom) -> None:
        return None


def _is_on_several_threads(idiom: Idiom, charges: list[Charge]) -> bool:
    threads = {(each.pid, each.tid) for each in charges if each.running and idiom.fits(each)}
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
