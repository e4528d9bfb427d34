"""One thread works alone."""

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..intervals import Interval, charges_of, demand
from ..rule import Rule, Symptom, Verdict

# When the main thread and the workers run by turns, more quickly than the samples: the least share of an
# interval for each, and the range of their sum.
_MAIN_SHARE = 0.2
_WORKER_SHARE = 0.1
_BY_TURNS = (0.8, 1.25)

ALONE = Verdict(
    "For {seen_for_s:duration} only one thread was working{at}, and more workers cannot shorten that.",
    "Run that stretch in parallel, cache its result, or overlap it with the rest.",
)
BETWEEN_ROUNDS = Verdict(
    "The workers likely stand still between rounds, while the main thread works alone{at}.",
    "Move that step into the workers, or overlap it with the next round.",
)


class Serial(Rule):
    cause = Cause.SERIAL
    name = "the serial stretch"
    can_be_meant = True

    def explain_idle(self, interval: Interval) -> Verdict | None:
        if interval.saturated:
            return None if self.activity.is_a_workers_turn(interval) else ALONE
        main_tid = self.activity.main_tid
        main = sum(demand(thread) for thread in interval.threads if thread.tid == main_tid)
        worker = max((demand(thread) for thread in interval.threads if thread.tid != main_tid), default=0)
        by_turns = (
            main >= _MAIN_SHARE and worker >= _WORKER_SHARE and _BY_TURNS[0] <= main + worker <= _BY_TURNS[1]
        )
        return BETWEEN_ROUNDS if by_turns else None

    def guilty(self, symptom: Symptom) -> list[Charge]:
        charges = charges_of(symptom.intervals)
        if symptom.verdict is BETWEEN_ROUNDS:
            return [each for each in charges if each.tid == self.activity.main_tid]
        return charges
