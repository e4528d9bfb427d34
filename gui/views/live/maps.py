"""The two panels that are images: the core map, and the worker lanes."""

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from ....core import units
from ....core.charts.timeline import Timeline
from ....core.results.live import worker_rates
from ...plots.panels import Panel
from ...theme import TICKS, Theme
from .lane_images import blended_lanes, colour_table, fit_rows, heat_table, heatmap, stacked_lanes

MAX_CORE_LANES = 8
STATES = ("running", "waiting for a core", "blocked", "done")

_MIN_STACKED_PX = 4
_MAX_MEAN_SAMPLES = 200


class MarginNote(NamedTuple):
    """Words to the right of a panel."""

    panel: Panel
    y: float
    text: str
    colour: str
    size: float = TICKS


class _Map:
    def __init__(self, panel: Panel, theme: Theme, *, compact: bool) -> None:
        self.image = pg.ImageItem(axisOrder="row-major")
        self._panel, self._theme, self._compact = panel, theme, compact
        panel.plot.addItem(self.image, ignoreBounds=True)
        panel.plot.invertY(True)

    @property
    def _height_px(self) -> int:
        return max(1, int(self._panel.rect().height()))

    def _place(
        self, timeline: Timeline, image: np.ndarray, table: np.ndarray | None, names: list[str]
    ) -> None:
        self.image.setVisible(image.size > 0)
        if image.size:
            self.image.setLookupTable(table, update=False)  # pyright: ignore[reportArgumentType]
            self.image.setImage(image, autoLevels=False)
            self.image.setRect(QRectF(timeline.start_s, 0, timeline.columns * timeline.column_s, len(names)))
        self._panel.set_height_range(0, max(1, len(names)))
        every = 1
        while len(names) / every * self._panel.line_px * (0.8 if every == 1 else 1.1) > self._height_px + 1:
            every *= 2
        self._panel.set_ticks([(index + 0.5, name) for index, name in enumerate(names)][::every])


class CoreMap(_Map):
    def __init__(self, panel: Panel, theme: Theme, *, compact: bool) -> None:
        super().__init__(panel, theme, compact=compact)
        self._lane_table = colour_table(theme.cpu, theme.other, theme.idle)
        self._heat_table = heat_table(theme.other)

    def draw(self, timeline: Timeline) -> list[MarginNote]:
        panel, theme, samples = self._panel, self._theme, timeline.trial.samples
        loads, names, sampled = timeline.core_loads(), timeline.row_names, timeline.sampled()
        told_apart = not samples or any(sample.job_load for sample in samples[:4])
        has_load = not samples or any(sample.core_load for sample in samples[:4])
        panel.notice = "" if has_load else "This system does not report each core's load."
        whose = "this job" if told_apart else "all programs (this system cannot tell them apart)"
        others = [("others" if self._compact else "other programs", theme.other)] if told_apart else []
        if len(names) > MAX_CORE_LANES:
            scale = [
                (f"{level}%", QColor(*self._heat_table[level].tolist()).name()) for level in (0, 50, 100)
            ]
            panel.legend = scale if self._compact else [(f"{whose}:", ""), *scale, *others]
            if (size := max(map(len, timeline.table.rows))) > 1:
                panel.legend.append((f"{size} cores to a row", ""))
            image = heatmap(fit_rows(loads, self._height_px), sampled & has_load)
            self._place(timeline, image, self._heat_table, names)
            return []
        idle = np.maximum(0, (sampled & has_load)[:, None, None] - loads.sum(axis=2, keepdims=True))
        image = stacked_lanes(np.concatenate([loads, idle], axis=2, dtype=np.float32), self._height_px)
        self._place(timeline, image, self._lane_table, names)
        panel.legend = [(whose, theme.cpu), *others]
        return self._figures(timeline)

    def _figures(self, timeline: Timeline) -> list[MarginNote]:
        trial, panel, cores = timeline.trial, self._panel, len(timeline.row_names)
        chosen = trial.samples[-2:] if trial.status == "running" else trial.main_samples() or trial.samples
        chosen = chosen[:: len(chosen) // _MAX_MEAN_SAMPLES + 1]
        read = [(load, s.interval_s) for s in chosen if len(load := s.job_load or s.core_load or ()) == cores]
        size = min(1.15 if self._compact else 1.7, self._height_px / max(1, cores) / panel.line_px * 1.05)
        if not read or size < 0.6:
            return []
        if trial.status != "running":
            panel.legend.append(("figures are means of the main phase", ""))
        means = np.average([load for load, _ in read], axis=0, weights=[seconds for _, seconds in read])
        return [
            MarginNote(panel, lane + 0.5, f"{load:.0f}%", self._theme.cpu, size)
            for lane, load in enumerate(means)
        ]


class WorkerLanes(_Map):
    def __init__(self, panel: Panel, theme: Theme, *, compact: bool) -> None:
        super().__init__(panel, theme, compact=compact)
        colours = (theme.cpu, theme.waste, theme.other, theme.idle)
        self._table = colour_table(*colours)
        panel.legend = list(zip(STATES, colours, strict=True))
        if compact:
            panel.legend = [("waiting", theme.waste), ("blocked", theme.other), ("done", theme.idle)]

    def draw(self, timeline: Timeline) -> list[MarginNote]:
        names, samples = timeline.lane_names, timeline.trial.samples
        if not (names and timeline.columns):
            self._place(timeline, np.empty((0, 0)), None, names)
        elif self._height_px >= _MIN_STACKED_PX * len(names):
            self._place(timeline, stacked_lanes(timeline.lanes(), self._height_px), self._table, names)
        else:
            image = blended_lanes(timeline.lanes(), self._height_px, self._table, self._theme.panel)
            self._place(timeline, image, None, names)
        unavailable = bool(samples) and samples[-1].threads is None
        reason = "This system does not report threads." if unavailable else "No thread has been busy."
        self._panel.notice = "" if names else reason
        return [] if self._compact else self._rates(timeline)

    def _rates(self, timeline: Timeline) -> list[MarginNote]:
        """What each worker counts a second, while it runs and if there is room to say."""
        trial, panel = timeline.trial, self._panel
        has_room = self._height_px >= 0.7 * panel.line_px * len(timeline.lane_names)
        if not (trial.status == "running" and trial.samples and has_room):
            return []
        lanes = timeline.table.lanes.holders(trial.samples[-1].t)
        name = units.size if trial.spans and trial.spans[-1].unit == "bytes" else units.count
        return [
            MarginNote(panel, lanes[tid] + 0.5, f"{name(rate)}/s", self._theme.throughput)
            for tid, rate in worker_rates(trial, len(trial.samples) - 1).items()
            if tid in lanes
        ]
