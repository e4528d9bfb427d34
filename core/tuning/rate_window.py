"""Measuring a job's rate from a short stretch of its main phase, so that a trial can be stopped early."""

from ..progress.reporting import PREPARATION

WARM_UP_S = 0.3
MEASURE_S = 1.5
# Workers count in steps, and a step in flight at either end of the window is an error of up to its size.
MIN_STEPS_PER_WORKER = 5
MIN_STEPS = 12


class RateWindow:
    """Watches the item count. The window opens and closes on a step of the count, never between two."""

    def __init__(self, workers: int) -> None:
        # Past a few workers their steps overlap, and the errors cancel.
        self._min_steps = max(MIN_STEPS, MIN_STEPS_PER_WORKER * min(workers, 8))
        self._phase: str | None = None
        self._items = 0
        self._restart()

    def observe(self, now_s: float, phase: str, items: int) -> float | None:
        """Items a second, once enough has been seen."""
        stepped, self._items = items != self._items, items
        if phase != self._phase or phase in PREPARATION:
            self._phase = phase
            self._restart()
            return None
        if not stepped:
            return None
        if self._first_step_s is None:
            self._first_step_s = now_s
        elif self._opened is not None:
            self._steps += 1
            opened_s, items_then = self._opened
            if now_s - opened_s >= MEASURE_S and self._steps >= self._min_steps:
                return (items - items_then) / (now_s - opened_s)
        elif now_s - self._first_step_s >= WARM_UP_S:
            self._opened = (now_s, items)
        return None

    def _restart(self) -> None:
        self._first_step_s: float | None = None
        self._opened: tuple[float, int] | None = None
        self._steps = 0
