"""The charts of one trial, drawn as it grows. A long one is read in slices, so that the window answers."""

import time
from collections.abc import Collection

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent

from ...core.charts.timeline import Timeline
from ...core.charts.trial import trial_charts
from ...core.machine.description import Machine
from ...core.runs.trial import Trial
from ..theme import Theme
from .time_plots import TimePlots

_SLICE_S = 0.01
_REFINED_AFTER_MS = 50  # so that a drag is not slowed by it
_REFINED_EVERY_S = 0.2
_MANY_SAMPLES = 5000  # taking in more needs a turn of the event loop to itself


class TrialPlots(TimePlots):
    def __init__(self, theme: Theme, *, shows: Collection[str] | None = None) -> None:
        """`shows` is as in `trial_charts`."""
        tip = "Cores, threads, throughput and memory over time."
        super().__init__(theme, "Plots", tip, margins=(4.2, 4.2))
        self.timeline: Timeline | None = None
        self.is_unfinished = False  # more of a long run is still to be read into the picture
        self._shows = shows
        self._drawn_at = 0.0
        self._refining = QTimer(self, singleShot=True)
        self._refining.timeout.connect(self._refine)

    def show_trial(self, trial: Trial, machine: Machine, *, end_s: float | None = None) -> None:
        """`end_s` fixes the end of the time axis, as for a replay."""
        if self.timeline is None or self.timeline.trial.started is not trial.started:
            if self.timeline is not None:
                self.start_afresh()
            self.timeline = Timeline(trial, machine)
        self.timeline.trial = trial
        self.set_extent(trial.wall_s, growing=trial.status == "running", axis_end_s=end_s)

    def redraw_range(self) -> None:
        if self.timeline is None:
            return
        self.timeline.look_at(*self.shown)
        if self._is_far_behind(self.timeline):
            self.is_unfinished = True
            self._refining.start(0)
            return
        self.is_unfinished = not self.timeline.catch_up(budget_s=_SLICE_S / 2)
        if self.is_unfinished:
            self._refining.start(_REFINED_AFTER_MS)
        self._draw_timeline(self.timeline)

    def shut_down(self) -> None:
        self._refining.stop()

    def hideEvent(self, event: QHideEvent) -> None:
        self.shut_down()

    def _refine(self) -> None:
        timeline = self.timeline
        assert timeline
        is_due = time.monotonic() > self._drawn_at + _REFINED_EVERY_S and not self._is_far_behind(timeline)
        self.is_unfinished = not timeline.catch_up(budget_s=_SLICE_S)
        if is_due or not self.is_unfinished:
            self._draw_timeline(timeline)
        if self.is_unfinished:
            self._refining.start(0)

    def _draw_timeline(self, timeline: Timeline) -> None:
        self._drawn_at = time.monotonic()
        self.is_still = timeline.trial.status != "running" and timeline.table.count < _MANY_SAMPLES
        self.stack = trial_charts(timeline, self._shows)
        self.lay_out()

    @staticmethod
    def _is_far_behind(timeline: Timeline) -> bool:
        return len(timeline.trial.samples) - timeline.table.count > _MANY_SAMPLES
