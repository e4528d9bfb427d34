"""A simulated training step. Imports only the standard library and `progress`."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ...progress import is_trial, reporting
from ...runs.causes import Cause

Batch = TypeVar("Batch")

# The share of its time that a step may wait for data and still count as fed.
_FED = 0.05
_EARLY_REPORT_S = 0.5


class Step:
    """Sleeps after each batch, as a loop does while a GPU works, and measures how long it waits for data."""

    def __init__(self, step_ms: float) -> None:
        self._step_s = step_ms / 1000
        self._steps = 0
        self._judged = False
        self._waited_s = self._stepped_s = 0.0
        self._first_batch_s: float | None = None

    def feed_on(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        report_early = is_trial()  # a trial is stopped before its end
        asked = time.perf_counter()
        for batch in batches:
            arrived = time.perf_counter()
            if self._first_batch_s is None:
                self._first_batch_s = arrived - asked
            else:
                self._waited_s += arrived - asked
            yield batch
            if self._step_s:
                time.sleep(max(arrived + self._step_s - time.perf_counter(), 0))
            asked = time.perf_counter()
            self._steps += 1
            self._stepped_s += asked - arrived
            if report_early and self._waited_s + self._stepped_s > _EARLY_REPORT_S:
                report_early = False
                self.report()

    def report(self) -> None:
        reporting.details(batches=self._steps, first_batch_s=self._first_batch_s)
        if not (self._step_s and self._steps):
            return
        times = {"stepping_s": self._stepped_s, "waiting_for_data_s": self._waited_s}
        reporting.details(**times)
        if self._judged:
            return
        self._judged = True
        share = self._waited_s / (self._waited_s + self._stepped_s)
        waited = f"after the first batch, it waited {share:.0%} of the time."
        if share <= _FED:
            advice = "More workers cannot help: the step itself sets the pace."
            reporting.finding(Cause.SCALES, f"The step was kept fed: {waited}", evidence=times, advice=advice)
        else:
            advice = "Use more workers, or do less for each sample."
            reporting.finding(Cause.STARVED, f"The step went hungry: {waited}", evidence=times, advice=advice)
