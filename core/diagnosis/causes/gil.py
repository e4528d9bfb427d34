"""Threads take turns at Python's global interpreter lock."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ...runs.events import ThreadSample
from ..activity import BUSY_ENOUGH
from ..intervals import ACTIVE, Interval, blamed, charges_of, demand, mean
from ..rule import Rule, Symptom, Verdict
from ..transfers import is_transferring

_WAKES_PER_S = 100  # a thread that waits for the GIL wakes every 5 ms, to ask for it again
_BLOCKED = 0.2  # of an interval, for a thread's wakes to count
_IN_PYTHON = 0.6  # of a core, that the process's threads use between them
_OFTEN = 0.15  # of the idle intervals
_GIL_WAITS = ("timed-lock",)  # "some-lock" may as well be one of the job's own
_CONTENDED = 0.6  # of the time for which the stacks show it held, which leaves little for a second thread
_LIMITING = 0.35  # of the time, past which more cores will soon add nothing
_ERRORS = 1.3  # standard errors by which the snapshots must show that
_CEILING_WEIGHT = 0.2  # enough to be told, after any cause that costs much on this machine
_FEWEST_SNAPSHOTS = 5
_FEWEST_FOR_A_CEILING = 10
_UNLOCKED = 0.3  # of the intervals, in which two of the threads are at no lock of their own
_TAKES_PART = 0.2  # of an even share of the process's CPU time

_USE_PROCESSES = "Use processes, or move the work into code that releases the GIL."
TAKING_TURNS = Verdict(
    "The GIL keeps {idle_cores:idle} idle{at}.", _USE_PROCESSES, explains=(Cause.CONTENTION,)
)
LIKELY_TAKING_TURNS = Verdict(
    "The threads are likely taking turns at Python's GIL, which keeps {idle_cores:idle} idle{at}.",
    _USE_PROCESSES,
    explains=(Cause.CONTENTION,),
)
CEILING = Verdict(
    "The GIL is held for {gil_held_share:.0%} of the time{at}. By that forecast, no machine would keep more "
    "than {ceiling_cores:.1f} cores busy.",
    _USE_PROCESSES,
    None,
    explains=(Cause.CONTENTION,),
)


class Gil(Rule):
    cause = Cause.GIL
    name = "the GIL"
    cures = (("engine", ("iterable",), "auto"), ("reader", ("rows",), "batches"))

    def explain_idle(self, interval: Interval) -> Verdict | None:
        if interval.is_switching or is_transferring(interval) or self.activity.roles.producer_in(interval):
            return None
        # The sampler often catches such a thread just woken, and queued behind the sampler itself.
        askers = {t.pid for t in interval.threads if _keeps_waking(t) and t.blocked_on in (None, *_GIL_WAITS)}
        contended = {pid for pid, held in self.held_shares.items() if held >= _CONTENDED}
        for pid in (askers & self._waking_pids) | contended:
            own = [demand(thread) for thread in interval.threads if thread.pid == pid]
            if sum(own) >= _IN_PYTHON and (pid in askers or sum(share >= ACTIVE for share in own) > 1):
                return TAKING_TURNS if pid in self.held_shares else LIKELY_TAKING_TURNS
        # Threads that live for less than a sample, as gensim's do in a short epoch, show only in the stacks.
        is_brief = interval.unseen_cores >= _IN_PYTHON and any(s.pid in contended for s in interval.snapshots)
        return TAKING_TURNS if is_brief else None

    def claimed_cores(self, interval: Interval, idle_cores: float) -> float:
        """What the holder of the GIL loses to other programs is not the GIL's doing."""
        return idle_cores - min(
            max(0.0, 1 - interval.busy_cores), interval.queued_cores, interval.other_cores
        )

    def while_busy(self) -> Iterable[Symptom]:
        """Few cores can be full although the GIL would leave many idle."""
        activity = self.activity
        if len(self._held) != 1 or not activity.busy_cores >= BUSY_ENOUGH * activity.cores > 1:
            return
        [seen] = self._held.values()
        held = sum(seen) / len(seen)
        error = math.sqrt(held * (1 - held) / len(seen))
        if len(seen) >= _FEWEST_FOR_A_CEILING and held - _ERRORS * error >= _LIMITING:
            yield Symptom(
                self,
                CEILING,
                _CEILING_WEIGHT,
                activity.intervals,
                {"ceiling_cores": activity.busy_cores / held},
            )

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        held = {"gil_held_share": max(self.held_shares.values())} if self.held_shares else {}
        return held | {"switches_per_s": mean(symptom.intervals, lambda each: each.switches_per_s)}

    def guilty(self, symptom: Symptom) -> list[Charge]:
        """A line that held the GIL only before there were other threads kept nobody waiting."""
        snapshots = self.activity.trial.stacks.snapshots
        in_company = {t.frames for each in snapshots if len(each.threads) > 1 for t in each.threads}
        holders = blamed(symptom.intervals, lambda each: each.holds_gil and each.frames in in_company)
        return holders or charges_of(symptom.intervals)

    @cached_property
    def held_shares(self) -> dict[int, float]:
        """For each process in which several Python threads work, the share of that time with the GIL held."""
        return {pid: sum(seen) / len(seen) for pid, seen in self._held.items()}

    @cached_property
    def _held(self) -> dict[int, list[bool]]:
        held: dict[int, list[bool]] = defaultdict(list)
        holders: dict[int, set[int | None]] = defaultdict(set)
        unlocked, threaded = Counter[int](), Counter[int]()
        for interval in self.activity.intervals:
            sharing = self._sharing_threads(interval)
            shared = {pid for pid, own in sharing.items() if sum(t.blocked_on != "lock" for t in own) > 1}
            unlocked.update(shared)
            threaded.update(sharing.keys())
            for snapshot in interval.snapshots:
                if snapshot.pid in shared:
                    own = {thread.tid for thread in snapshot.threads if thread.holds_gil}
                    held[snapshot.pid].append(bool(own))
                    holders[snapshot.pid] |= own
        return {
            pid: seen
            for pid, seen in held.items()
            if len(seen) >= _FEWEST_SNAPSHOTS
            and len(holders[pid]) > 1
            and unlocked[pid] >= _UNLOCKED * threaded[pid]
        }

    @staticmethod
    def _sharing_threads(interval: Interval) -> dict[int, list[ThreadSample]]:
        """For each process whose work is shared between several threads, those threads."""
        threads: dict[int, list[ThreadSample]] = defaultdict(list)
        for thread in interval.threads:
            threads[thread.pid].append(thread)
        sharing = {}
        for pid, own in threads.items():
            total = sum(map(demand, own))
            workers = [thread for thread in own if demand(thread) >= _TAKES_PART * total / len(own)]
            if total >= _IN_PYTHON and len(workers) > 1:
                sharing[pid] = workers
        return sharing

    @cached_property
    def _waking_pids(self) -> set[int]:
        """The processes in which threads are seen again and again in the kind of wait that the GIL uses."""
        idle = self.activity.idle
        seen = Counter(
            pid
            for each in idle
            for pid in {t.pid for t in each.threads if t.blocked_on in _GIL_WAITS and _keeps_waking(t)}
        )
        known = self.activity.trial.stacks.processes
        return {
            pid
            for pid, times in seen.items()
            if times >= _OFTEN * len(idle) and (pid not in known or known[pid].is_python)
        }


def _keeps_waking(thread: ThreadSample) -> bool:
    blocked = 1 - demand(thread)
    return blocked >= _BLOCKED and (thread.switches_per_s or 0) >= _WAKES_PER_S * blocked
