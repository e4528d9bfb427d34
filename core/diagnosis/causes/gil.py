"""Threads take turns at Python's global interpreter lock."""

from collections import Counter
from functools import cached_property
from typing import Any

from ...runs.causes import Cause
from ...runs.events import ThreadSample
from ..intervals import Interval, demand, mean
from ..rule import Rule, Symptom, Verdict

_WAKES_PER_S = 100  # a thread that waits for the GIL wakes every 5 ms, to ask for it again
_BLOCKED = 0.2  # of an interval, for a thread's wakes to count
_IN_PYTHON = 0.6  # of a core, that the process's threads use between them
_OFTEN = 0.15  # of the idle intervals
_GIL_WAITS = ("timed-lock", "some-lock")

TAKING_TURNS = Verdict(
    "The threads are likely taking turns at Python's GIL, so only {busy_cores:of_cores} are busy.",
    "Use processes, or move the work into code that releases the GIL.",
    explains=(Cause.CONTENTION,),
)


class Gil(Rule):
    cause = Cause.GIL
    name = "the GIL"
    cures = (("engine", ("iterable",), "auto"), ("reader", ("rows",), "batches"))

    def explain_idle(self, interval: Interval) -> Verdict | None:
        if interval.is_handing_off or self.activity.is_fed(interval):
            return None
        # The sampler often catches such a thread just woken, and queued behind the sampler itself.
        askers = {t.pid for t in interval.threads if _keeps_waking(t) and t.blocked_on in (None, *_GIL_WAITS)}
        in_python = (sum(demand(t) for t in interval.threads if t.pid == pid) for pid in askers & self._pids)
        return TAKING_TURNS if any(cores >= _IN_PYTHON for cores in in_python) else None

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        return {"switches_per_s": mean(symptom.intervals, lambda each: each.switches_per_s)}

    @cached_property
    def _pids(self) -> set[int]:
        """The processes in which threads are seen again and again in the kind of wait that the GIL uses."""
        idle = self.activity.idle
        seen = Counter(
            pid
            for each in idle
            for pid in {t.pid for t in each.threads if t.blocked_on in _GIL_WAITS and _keeps_waking(t)}
        )
        return {pid for pid, times in seen.items() if times >= _OFTEN * len(idle)}


def _keeps_waking(thread: ThreadSample) -> bool:
    blocked = 1 - demand(thread)
    return blocked >= _BLOCKED and (thread.switches_per_s or 0) >= _WAKES_PER_S * blocked
