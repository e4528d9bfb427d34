"""Finding a job's steady rate from its running count, so that a trial can be stopped early."""

import bisect
from collections import defaultdict
from typing import NamedTuple

from ..progress.reporting import PREPARATION
from ..runs.events import PhaseBegan, Steady

_MIN_WARM_UP_S = 0.4
_WARM_UP_SHARE = 1 / 3  # of the time for which the count has been growing
_MIN_WINDOW_S = 1.5
# The window's two halves must agree this well. The demand eases with time, so that a rough rate ends too.
_AGREEMENT = 0.05
_EASING_PER_S = 0.015
# Workers count in steps, and a step in flight at either end of the window is an error of up to its size.
# Past a few workers their steps overlap, and the errors cancel.
_STEPS_PER_COUNTER = 6
_MAX_STEPS = 40
_NEARLY_OVER_S = 4.0  # a phase with less than this to go is let finish: the real work may come after it
_GONE_FOR_S = 4.0


class _Step(NamedTuple):
    own_s: float  # on a clock that runs only in this phase, which may come and go
    items: int
    at_s: float


class _Count:
    def __init__(self) -> None:
        self.own_s = 0.0
        self.steps: list[_Step] = []

    def add(self, elapsed_s: float, items: int, now_s: float) -> None:
        self.own_s += elapsed_s
        if items > 0:
            self.steps.append(_Step(self.own_s, items + (self.steps[-1].items if self.steps else 0), now_s))

    def rate(self, first: int, last: int) -> float:
        a, b = self.steps[first], self.steps[last]
        return (b.items - a.items) / (b.own_s - a.own_s)

    def steady_from(self, min_steps: int) -> int | None:
        """The step from which the rate has been steady, if there is one."""
        began_s, last = self.steps[0].own_s, len(self.steps) - 1
        counting_s = self.own_s - began_s
        warm_s = began_s + max(_MIN_WARM_UP_S, _WARM_UP_SHARE * counting_s)
        first = bisect.bisect_left(self.steps, warm_s, key=lambda step: step.own_s)
        if last - first < min_steps or self.own_s - self.steps[first].own_s < _MIN_WINDOW_S:
            return None
        early, late = self.rate(first, (first + last) // 2), self.rate((first + last) // 2, last)
        return (
            first
            if abs(late - early) <= (_AGREEMENT + _EASING_PER_S * counting_s) * max(early, late)
            else None
        )


class RateWindow:
    """The window opens and closes on a step of the count, never between two."""

    def __init__(self, only_phase: str | None = None, *, at_least_s: float = 0) -> None:
        self._at_least_s = at_least_s
        self._only_phase = only_phase
        self._counts: dict[str, _Count] = defaultdict(_Count)
        self._before: tuple[float, str | None, int] = (0.0, None, 0)
        self._min_steps = _STEPS_PER_COUNTER

    def observe(self, now_s: float, phase: PhaseBegan, items: int, counters: int) -> Steady | None:
        """The rate, once it is known. `counters` is how many workers are counting."""
        (before_s, before_name, items_before), self._before = self._before, (now_s, phase.name, items)
        if self._only_phase not in (None, phase.name):
            whole = self.whole()
            return whole if whole and now_s - whole.end_s >= _GONE_FOR_S else None
        if phase.name != before_name or (self._only_phase is None and phase.name in PREPARATION):
            return None
        count = self._counts[phase.name]
        count.add(now_s - before_s, items - items_before, now_s)
        self._min_steps = min(_MAX_STEPS, _STEPS_PER_COUNTER * max(1, counters))
        if count.own_s < self._at_least_s:
            return None
        if items <= items_before or (first := count.steady_from(self._min_steps)) is None:
            return None
        steady = self._measured(phase.name, first)
        done = items - phase.items
        is_first_visit = count.steps[-1].items <= done
        if phase.total and is_first_visit and 0 <= phase.total - done < _NEARLY_OVER_S * steady.items_per_s:
            return None
        return steady

    def whole(self) -> Steady | None:
        """For a phase that ended first: the rate from its first step to its last, if there were enough."""
        name = max(
            self._counts,
            key=lambda name: self._counts[name].own_s * bool(self._counts[name].steps),
            default=None,
        )
        return (
            self._measured(name, 0) if name and len(self._counts[name].steps) > 2 * self._min_steps else None
        )

    def _measured(self, name: str, first: int) -> Steady:
        count = self._counts[name]
        start_s, end_s = count.steps[first].at_s, count.steps[-1].at_s
        return Steady(phase=name, start_s=start_s, end_s=end_s, items_per_s=count.rate(first, -1))
