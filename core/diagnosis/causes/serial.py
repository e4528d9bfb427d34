"""One thread works alone."""

from ...runs.causes import Cause
from ...runs.charges import Charge, at_main_thread
from ..intervals import Interval, blamed, charges_of, demand
from ..rule import Rule, Symptom, Verdict

# When the main thread and the workers run by turns, more quickly than the samples: the least share of an
# interval for each, and the range of their sum.
MAIN_SHARE = 0.2
_WORKER_SHARE = 0.1
_BY_TURNS = (0.8, 1.25)
ONE_CORE = (0.75, 1.08)  # the range of busy cores in which one thread works at a time

ALONE = Verdict(
    "For {seen_for_s:duration} only one thread was working{at}, and more workers cannot shorten that.",
    "Run that stretch in parallel, cache its result, or overlap it with the rest.",
)
BETWEEN_ROUNDS = Verdict(
    "The workers likely stand still between rounds, while the main thread works alone{at}.",
    "Move that step into the workers, or overlap it with the next round.",
)
ONE_AT_A_TIME = Verdict(
    "The workers are given one task at a time{at}, so only one of them works.",
    "Submit every task before waiting for any result, or use the pool's map.",
)


class Serial(Rule):
    cause = Cause.SERIAL
    name = "the serial stretch"
    can_be_meant = True

    def explain_idle(self, interval: Interval) -> Verdict | None:
        roles = self.activity.roles
        if roles.is_a_workers_turn(interval):
            return ONE_AT_A_TIME if roles.workers_wait_for_tasks else None
        if interval.saturated:
            return ALONE
        main_tid = roles.main_tid
        main = sum(demand(thread) for thread in interval.threads if thread.tid == main_tid)
        worker = max((demand(thread) for thread in interval.threads if thread.tid != main_tid), default=0)
        by_turns = (
            main >= MAIN_SHARE and worker >= _WORKER_SHARE and _BY_TURNS[0] <= main + worker <= _BY_TURNS[1]
        )
        if by_turns or (main >= MAIN_SHARE and roles.workers_wait_for_tasks and worker >= _WORKER_SHARE):
            return BETWEEN_ROUNDS
        if interval.busy_cores < ONE_CORE[0]:
            return None
        if interval.busy_cores <= _BY_TURNS[1] and roles.workers_wait_for_tasks:
            return ONE_AT_A_TIME
        is_a_succession = interval.sample.exited_tids or interval.unseen_cores >= _WORKER_SHARE * 2
        return ALONE if is_a_succession and interval.busy_cores <= _BY_TURNS[1] else None

    def guilty(self, symptom: Symptom) -> list[Charge]:
        charges, main_tid = charges_of(symptom.intervals), self.activity.roles.main_tid
        if symptom.verdict is BETWEEN_ROUNDS:
            return blamed(symptom.intervals, lambda each: each.tid == main_tid) or charges
        if symptom.verdict is ONE_AT_A_TIME:
            return at_main_thread(self.activity.trial, charges, main_tid)
        return charges
