"""Finding a job's steady rate from its running count, so that a trial can be stopped early."""

import bisect

from ..progress.reporting import PREPARATION
from ..runs.events import Steady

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


class RateWindow:
    """The window opens and closes on a step of the count, never between two."""

    def __init__(self, only_phase: str | None = None) -> None:
        self._only_phase = only_phase
        self._phase: str | None = None
        self._items = 0
        self._steps: list[tuple[float, int]] = []
        self._min_steps = _STEPS_PER_COUNTER

    def observe(self, now_s: float, phase: str, items: int, counters: int) -> Steady | None:
        """The rate, once it is steady. `counters` is how many workers are counting."""
        stepped, self._items = items != self._items, items
        if phase != self._only_phase if self._only_phase else phase in PREPARATION:
            return None
        if phase != self._phase:
            self._phase, self._steps = phase, []
            return None
        if not stepped:
            return None
        self._steps.append((now_s, items))
        self._min_steps = min(_MAX_STEPS, _STEPS_PER_COUNTER * max(1, counters))
        counting_s = now_s - self._steps[0][0]
        first = bisect.bisect_left(
            self._steps, (self._steps[0][0] + max(_MIN_WARM_UP_S, _WARM_UP_SHARE * counting_s), 0)
        )
        last = len(self._steps) - 1
        if last - first < self._min_steps or now_s - self._steps[first][0] < _MIN_WINDOW_S:
            return None
        middle = (first + last) // 2
        early, late = self._between(first, middle).items_per_s, self._between(middle, last).items_per_s
        is_steady = abs(late - early) <= (_AGREEMENT + _EASING_PER_S * counting_s) * max(early, late)
        return self._between(first, last) if is_steady else None

    def _between(self, first: int, last: int) -> Steady:
        (start_s, items_before), (end_s, items) = self._steps[first], self._steps[last]
        return Steady(start_s=start_s, end_s=end_s, items_per_s=(items - items_before) / (end_s - start_s))

    def whole(self) -> Steady | None:
        """For a job that ended first: the rate from its first step to its last, if there were enough."""
        return self._between(0, -1) if len(self._steps) > 2 * self._min_steps else None
