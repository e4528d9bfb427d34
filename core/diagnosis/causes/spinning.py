"""A library's threads look busy, but only spin while they wait for the next parallel step."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..activity import Activity
from ..intervals import Interval, charges_of
from ..rule import Rule, Symptom, Verdict
from ..scaling import Scaling

# With every core full, a reading takes the core of one of the library's threads, and so holds the step up.
# Then only about this share of the time in Python shows in the snapshots.
_SHOWN = 0.35
_IN_PYTHON = 0.5  # of the time
_FEWEST_IN_PYTHON = 3  # snapshots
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
        is_full = self.activity.cores == self.activity.machine.usable_cores
        return self._symptoms(self._places, _SHOWN if is_full else 1)

    def in_sweep(self, scaling: Scaling, symptoms: Sequence[Symptom]) -> Iterable[Symptom]:
        """The trials with the fewest threads show how much of the work is Python's, and are not disturbed."""
        repeats = scaling.repeats(scaling.of_fewest) if scaling.falls_short and self._intervals else []
        return self._symptoms(
            [place for each in repeats for place in _python_places(each, each.intervals)], 1
        )

    def guilty(self, symptom: Symptom) -> list[Charge]:
        charges = charges_of(symptom.intervals)
        return [each for each in charges if each.holds_gil] or charges

    def _symptoms(self, seen: list[object], shown: float) -> Iterable[Symptom]:
        times = len(list(filter(None, seen)))
        in_python = min(1.0, times / (len(seen) or 1) / shown)
        # Any compiled call may hold the GIL while its threads work, but then it is always seen on one line.
        if times >= _FEWEST_IN_PYTHON and in_python >= _IN_PYTHON and len({*seen, *self._places}) > 1:
            wasted = in_python * (1 - 1 / self.activity.cores) * self.activity.share_of(self._intervals)
            evidence = {"gil_held_share": times / len(seen)}
            yield Symptom(self, BETWEEN_STEPS, wasted, self._intervals, evidence, saved_share=wasted)

    @cached_property
    def _places(self) -> list[object]:
        return _python_places(self.activity, self._intervals)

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


def _python_places(activity: Activity, intervals: Sequence[Interval]) -> list[object]:
    """For each snapshot, where the main thread ran Python code, or None."""
    return [
        thread.frames[-1] if thread.holds_gil and thread.frames[-1].library not in _HOLD_THE_GIL else None
        for each in intervals
        for snapshot in each.snapshots
        for thread in snapshot.threads
        # A snapshot from before the library's threads had started says nothing of them.
        if thread.tid == activity.roles.main_tid
        and (snapshot.runnable or math.inf) >= min(2, len(each.saturated))
    ]
