"""Sharing the work out costs more than it saves."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ...runs.stacks import own_frame
from ...tuning.curve import TOLERANCE
from ...tuning.observations import WHOLE_RUNS
from ..intervals import Interval, charges_of, cpu_share, mean
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling
from ..transfers import is_transfer, is_transferring

_EXITS_PER_S = 10
_SOME_WORK = 0.4  # cores
_SEEN = 0.3  # of the CPU time, that the threads in a sample account for
_HAND_OFF_COST = 0.5  # of the time in which they go on. A guess, as only a sweep can measure it
_COSTLY_TRANSFERS = 0.4  # of the CPU time
_TINY_RUN_S = 1.0

HAND_OFFS = Verdict(
    "The pieces of work are likely too small: processes hand over {switches_per_s:,.0f} times a second{at}.",
    "Send the workers larger chunks or batches.",
    "It goes on for {seen_for_s:duration}.",
    explains=(Cause.CONTENTION,),
)
TRANSFERS = Verdict(
    "Arguments and results cost more to send between the processes than to work on{at}.",
    "Send less: give each worker the large data once, or let it read its own, and return only what is "
    "needed.",
    "Packing and unpacking take {transfer_share:.0%} of the CPU time.",
    explains=(Cause.CONTENTION, Cause.STARVED, Cause.GIL),
)
CHURN = Verdict(
    "Threads or processes start and end so quickly that starting them likely costs more than they do{at}.",
    "Keep one pool for the whole job, and give it larger pieces.",
    explains=(Cause.CONTENTION,),
)
TOO_SMALL = Verdict(
    "The work is likely too small to share out: more workers cost more than they save{at}.",
    "Run it with fewer workers, or give each call more work.",
    explains=(Cause.CONTENTION, Cause.SERIAL),
)


class Overhead(Rule):
    cause = Cause.OVERHEAD

    def explain_idle(self, interval: Interval) -> Verdict | None:
        if interval.is_handing_off:
            return HAND_OFFS
        if is_transferring(interval):
            return TRANSFERS
        exits_per_s = len(interval.sample.exited_tids) / interval.sample.interval_s
        return CHURN if exits_per_s >= _EXITS_PER_S or _has_unseen_work(interval) else None

    def while_busy(self) -> Iterable[Symptom]:
        if own := [each for each in self.activity.intervals if each.is_handing_off]:
            yield Symptom(self, HAND_OFFS, _HAND_OFF_COST * self.activity.share_of(own), own)
        if (share := cpu_share(self.activity.intervals, is_transfer)) >= _COSTLY_TRANSFERS and len(own) < len(
            self.activity.intervals
        ) / 2:
            yield Symptom(self, TRANSFERS, share, self.activity.intervals, saved_share=share)

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        is_tiny = scaling.curve.unit == WHOLE_RUNS and 1 / scaling.focus.speed < _TINY_RUN_S
        gains = scaling.pays or (scaling.is_faster and scaling.is_busy) or not scaling.has_two_counts
        # A library's own threads share the caller's data. If they gain nothing, its steps are too short.
        is_futile = (
            self.activity.has_native_workers(self.activity.intervals) and scaling.speed_up < 1 + TOLERANCE
        )
        if (
            (is_tiny or is_futile)
            and not gains
            and all(symptom.cause == Cause.SERIAL for symptom in symptoms)
        ):
            yield Symptom(self, TOO_SMALL, scaling.lost_share, self.activity.intervals)

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        if symptom.verdict is TRANSFERS:
            return {"transfer_share": cpu_share(symptom.intervals, is_transfer)}
        if symptom.verdict is not HAND_OFFS:
            return {}
        return {"switches_per_s": mean(symptom.intervals, lambda each: each.switches_per_s)}

    def guilty(self, symptom: Symptom) -> list[Charge]:
        charges = charges_of(symptom.intervals)
        return [each for each in charges if is_transfer(each) and own_frame(each.path)] or charges


def _has_unseen_work(interval: Interval) -> bool:
    """Most of the CPU time went to threads or processes that came and went between two samples."""
    seen_cores = sum(thread.running_share for thread in interval.threads)
    return (
        interval.sample.threads is not None
        and interval.busy_cores > _SOME_WORK
        and seen_cores < _SEEN * interval.busy_cores
    )
