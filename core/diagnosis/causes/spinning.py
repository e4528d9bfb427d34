"""A library's threads look busy, but only spin while they wait for the next parallel step."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..intervals import Interval, charges_of
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

# A reading that takes the core of a library's thread holds the step up, so only about half of the time in
# Python shows in the snapshots.
_SHOWN = 0.5
_IN_PYTHON = 0.5  # of the time for which the library's threads are saturated
_FEWEST_IN_PYTHON, _FEWEST_IN_A_SWEEP = (
    3,
    2,
)  # snapshots. A sweep has also shown that the threads gain nothing
_HOLD_THE_GIL = ("numpy", "scipy")  # some of their calls do, while BLAS's threads work

BETWEEN_STEPS = Verdict(
    "The cores look busy, but a library's threads likely spin while Python runs between their steps{at}.",
    "Run those steps on one thread, or give each far more work. OMP_WAIT_POLICY=passive frees the cores.",
    "Python was running in {gil_held_share:.0%} of the readings.",
    explains=(Cause.CONTENTION, Cause.OVERHEAD),
)


class Spinning(Rule):
    cause = Cause.SPINNING
    matters_if_it_scales = False

    def while_busy(self) -> Iterable[Symptom]:
        return self._symptoms(self._places, _FEWEST_IN_PYTHON)

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        if not scaling.falls_short:
            return ()
        seen = [place for each in scaling.repeats for place in Spinning(each)._places]
        return self._symptoms(seen, _FEWEST_IN_A_SWEEP)

    def guilty(self, symptom: Symptom) -> list[Charge]:
        charges = charges_of(symptom.intervals)
        return [each for each in charges if each.holds_gil] or charges

    def _symptoms(self, seen: list[object], fewest: int) -> Iterable[Symptom]:
        times = len(list(filter(None, seen)))
        in_python = min(1.0, times / (len(seen) or 1) / _SHOWN)
        # Any compiled call may hold the GIL while its threads work, but then it is always seen on one line.
        if times >= fewest and in_python >= _IN_PYTHON and len(set(seen)) > 1 and self._intervals:
            wasted = in_python * (1 - 1 / self.activity.cores) * self.activity.share_of(self._intervals)
            evidence = {"gil_held_share": times / len(seen)}
            yield Symptom(self, BETWEEN_STEPS, wasted, self._intervals, evidence, saved_share=wasted)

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
