"""A library's threads look busy, but only spin while they wait for the next parallel step."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..intervals import Interval, charges_of
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

# The share of snapshots in which Python code runs beside the library's saturated threads. A reading that
# takes one of their cores holds the step up, so at most about half show it. A sweep has also shown that the
# threads gain nothing, so it needs less.
_IN_PYTHON, _FEWEST_IN_PYTHON = 0.35, 3
_IN_PYTHON_IN_A_SWEEP = 0.25
_HOLD_THE_GIL = ("numpy", "scipy")  # some of their calls do, while BLAS's threads work

BETWEEN_STEPS = Verdict(
    "The cores look busy, but a library's threads likely spin while Python runs between their steps{at}.",
    "Run those steps on one thread, or give each far more work. OMP_WAIT_POLICY=passive frees the cores.",
    "Python runs alone for {gil_held_share:.0%} of that time.",
    explains=(Cause.CONTENTION, Cause.OVERHEAD),
)


class Spinning(Rule):
    cause = Cause.SPINNING
    matters_if_it_scales = False

    def while_busy(self) -> Iterable[Symptom]:
        seen = self._places
        # Any compiled call may hold the GIL while its threads work, but then it is always seen on one line.
        is_often = self._in_python >= _IN_PYTHON and len(list(filter(None, seen))) >= _FEWEST_IN_PYTHON
        if is_often and len(set(seen)) > 1:
            yield self._symptom()

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        if scaling.falls_short and scaling.items_cost_more and self._in_python >= _IN_PYTHON_IN_A_SWEEP:
            yield self._symptom()

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        return {"gil_held_share": self._in_python}

    def guilty(self, symptom: Symptom) -> list[Charge]:
        charges = charges_of(symptom.intervals)
        return [each for each in charges if each.holds_gil] or charges

    def _symptom(self) -> Symptom:
        wasted = self._in_python * (1 - 1 / self.activity.cores) * self.activity.share_of(self._intervals)
        return Symptom(self, BETWEEN_STEPS, wasted, self._intervals, saved_share=wasted)

    @cached_property
    def _intervals(self) -> list[Interval]:
        """Those in which the main thread and a library's threads are saturated together."""
        activity = self.activity
        return [
            each
            for each in activity.intervals
            if any(thread.tid == activity.roles.main_tid for thread in each.saturated)
            and len(each.saturated) > 1
            and activity.roles.has_native_workers([each])
        ]

    @cached_property
    def _places(self) -> list[object]:
        """For each snapshot, where the main thread ran Python code, or None."""
        main_tid = self.activity.roles.main_tid
        return [
            thread.frames[-1] if thread.holds_gil and thread.frames[-1].library not in _HOLD_THE_GIL else None
            for each in self._intervals
            for snapshot in each.snapshots
            for thread in snapshot.threads
            if thread.tid == main_tid and snapshot.runnable not in (0, 1)
        ]

    @property
    def _in_python(self) -> float:
        return sum(place is not None for place in self._places) / (len(self._places) or 1)
