"""Sharing the work out costs more than it saves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ...runs.stacks import own_frame
from ...tuning.curve import TOLERANCE
from ...tuning.observations import WHOLE_RUNS
from ..intervals import Interval, blamed, charges_of, cpu_share, mean
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling
from ..transfers import is_in_transfer, is_scheduling, is_transfer, is_transferring

_EXITS_PER_S = 10
_SOME_WORK = 0.4  # cores
_UNSEEN = 0.35  # of the CPU time, that went to threads or processes which no sample caught
# Those live for a few milliseconds if the threads that start them wake this often. With the cores full, it
# takes more wakes, and a share of a core spent on the starting, to call that a fault.
_STARTS_PER_S, _STARTS_PER_S_WHILE_BUSY, _STARTING_CORES = 60, 300, 0.08
_LASTING = 0.6  # of the intervals, in which a thread that starts others is seen
_COSTLY_SCHEDULING, _FEWEST_SCHEDULING = 0.5, 5  # of the sightings of running threads, and how many
_HAND_OFF_COST = 0.5  # of the time in which they go on. A guess, as only a sweep can measure it
_COSTLY_TRANSFERS = 0.4  # of the CPU time
_FEWEST_SIGHTINGS = 3  # of those
_OFTEN = 0.3  # of the idle intervals. Any pool that closes ends many threads at once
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
SCHEDULING = Verdict(
    "The tasks are too small: handing them out takes longer than running them{at}.",
    "Give each task many items: a slice of the list, a whole partition, or a larger chunk size.",
    "Handing them out takes {scheduling_share:.0%} of the CPU time.",
    explains=(Cause.CONTENTION, Cause.STARVED, Cause.GIL, Cause.SERIAL),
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
        if is_transferring(interval) or (interval.is_switching and interval.cpu_share(is_transfer)):
            return TRANSFERS
        return CHURN if self._is_churning(interval) and self._churns_often else None

    def while_busy(self) -> Iterable[Symptom]:
        activity, intervals = self.activity, self.activity.intervals
        if handing_off := [each for each in intervals if each.is_handing_off]:
            yield Symptom(self, HAND_OFFS, _HAND_OFF_COST * activity.share_of(handing_off), handing_off)
        share = cpu_share(intervals, is_transfer)
        is_costly = (
            share >= _COSTLY_TRANSFERS
            and sum(map(is_in_transfer, activity.running_stacks)) >= _FEWEST_SIGHTINGS
        )
        if is_costly and len(handing_off) < len(intervals) / 2:
            saved = share * min(1.0, activity.busy_cores)  # a job that mostly waits would gain little
            yield Symptom(self, TRANSFERS, saved, intervals, saved_share=saved)
        if churning := [
            i for i in intervals if self._keeps_starting(i, _STARTS_PER_S_WHILE_BUSY, _STARTING_CORES)
        ]:
            yield Symptom(self, CHURN, _HAND_OFF_COST * activity.share_of(churning), churning)
        yield from self._scheduling()

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        repeats = scaling.repeats(self.activity) if scaling.falls_short else []
        seen = [stack for each in repeats for stack in each.running_stacks]
        share = sum(map(is_in_transfer, seen)) / (len(seen) or 1)
        if share >= _COSTLY_TRANSFERS and share * len(seen) >= _FEWEST_SIGHTINGS - 1:
            evidence = {"transfer_share": share}
            yield Symptom(self, TRANSFERS, scaling.lost_share, self.activity.intervals, evidence)
        is_tiny = scaling.curve.unit == WHOLE_RUNS and 1 / scaling.focus.speed < _TINY_RUN_S
        gains = scaling.pays or (scaling.is_faster and scaling.is_busy) or not scaling.has_two_counts
        # A library's own threads share the caller's data. If they gain nothing, its steps are too short.
        is_futile = (
            self.activity.roles.has_native_workers(self.activity.intervals)
            and scaling.speed_up < 1 + TOLERANCE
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
        if symptom.verdict is SCHEDULING:
            return blamed(symptom.intervals, lambda each: each.caught and is_scheduling(each.frames))
        if symptom.verdict is CHURN:
            return blamed(symptom.intervals, lambda each: each.caught) or charges
        transfers = [each for each in charges if is_transfer(each) and own_frame(each.path)]
        # A manager's process has no line of its own, and works for the lines that call its proxies.
        return [each for each in transfers if _calls_a_proxy(each)] or transfers or charges

    def _scheduling(self) -> Iterable[Symptom]:
        """A pool's own Python code takes longer than the tasks that it hands out."""
        activity = self.activity
        threads = [t for i in activity.intervals for s in i.snapshots for t in s.threads if t.is_running]
        # A thread that has only just been woken is in the pool's code too, but does not hold the GIL.
        seen = [is_scheduling(t.frames) for t in threads if t.holds_gil or not is_scheduling(t.frames)]
        if sum(seen) >= max(_FEWEST_SCHEDULING, _COSTLY_SCHEDULING * len(seen)):
            share = sum(seen) / len(seen)
            saved = share * min(1.0, activity.busy_cores)
            yield Symptom(self, SCHEDULING, saved, activity.intervals, {"scheduling_share": share}, saved)

    def _is_churning(self, interval: Interval) -> bool:
        """One job of make's or a shell's may be several programs, so only Python's exits are counted."""
        known = self.activity.trial.stacks.processes
        exits = sum(tid not in known or known[tid].is_python for tid in interval.sample.exited_tids)
        return exits >= _EXITS_PER_S * interval.sample.interval_s or self._keeps_starting(
            interval, _STARTS_PER_S
        )

    def _keeps_starting(self, interval: Interval, wakes_per_s: float, cores: float = 0) -> bool:
        is_unseen = interval.unseen_cores >= _UNSEEN * interval.busy_cores
        if interval.busy_cores <= _SOME_WORK or not is_unseen or interval.is_bulky:
            return False
        starters = [thread for thread in interval.threads if thread.tid in self._lasting_tids]
        return (
            sum(thread.switches_per_s or 0 for thread in starters) >= wakes_per_s
            and sum(thread.running_share for thread in starters) >= cores
        )

    @cached_property
    def _churns_often(self) -> bool:
        return mean(self.activity.idle, self._is_churning) >= _OFTEN

    @cached_property
    def _lasting_tids(self) -> set[int]:
        seen = Counter(thread.tid for each in self.activity.intervals for thread in each.threads)
        return {tid for tid, times in seen.items() if times >= _LASTING * len(self.activity.intervals)}


def _calls_a_proxy(charge: Charge) -> bool:
    return any((f.file, f.function) == ("multiprocessing/managers.py", "_callmethod") for f in charge.frames)
