"""The Live view's plots: cores, worker lanes, throughput and memory, over named bands for the phases."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from ...core import units
from ...core.machine.description import Machine
from ...core.progress.reporting import PREPARATION
from ...core.reports.timeline import Timeline
from ..controls import scaled_font
from ..panels import Panel, Panels, round_step
from ..theme import Theme
from .lane_images import colour_table, heat_table, heatmap, stacked_lanes

_MAX_CORE_LANES = 8
_MAX_BANDS = 200
_NEAR_LIMIT_SHARE = 0.5  # from here on, memory is plotted against its limit
_TIME_STEPS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600)


class LivePlots(Panels):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Plots", "Cores, threads, throughput and memory over time.", right_margin=4.6)
        self.timeline: Timeline | None = None
        self._readouts: list[
            tuple[Panel, float, str, str, float]
        ] = []  # where, what, its colour and its size
        self.grid.setContentsMargins(0, self.line_px * 3, self.line_px * 4.6, 0)
        self.cores = self.add_panel("Cores", stretch=9)
        self.lanes = self.add_panel("Threads", stretch=5)
        self.throughput = self.add_panel("Throughput", stretch=3)
        self.memory = self.add_panel("Memory", stretch=4, bottom_axis=True)
        self.core_image, self.lane_image = (self._add_image(panel) for panel in (self.cores, self.lanes))
        self.throughput_curve = self._add_curve(self.throughput, theme.throughput)
        self.memory_curve = self._add_curve(self.memory, theme.memory)
        self._shared_curve = self._add_curve(self.memory, theme.other)
        self._limit_line = pg.InfiniteLine(angle=0, pen=pg.mkPen(theme.waste))
        self.memory.plot.addItem(self._limit_line)
        self._core_table = colour_table(theme.cpu, theme.other, theme.idle)
        self._lane_table = colour_table(theme.cpu, theme.waste, theme.other, theme.idle)
        self._heat_table = heat_table(theme.other)
        states = ("running", "waiting for a core", "blocked", "done")
        self.lanes.legend = list(zip(states, (theme.cpu, theme.waste, theme.other, theme.idle), strict=True))

    def draw(self, timeline: Timeline, machine: Machine, *, is_over: bool) -> None:
        self.timeline = timeline
        self._readouts = []
        timeline.catch_up()
        self._scale_time(timeline.trial.wall_s, is_over=is_over)
        self._draw_cores(timeline, is_over=is_over)
        self._draw_lanes(timeline)
        self._draw_throughput(timeline)
        self._draw_memory(timeline, machine)
        if not timeline.trial.samples:
            for panel in self.panels:
                panel.notice = "Too short to sample." if is_over else ""
        self.viewport().update()

    def _add_image(self, panel: Panel) -> pg.ImageItem:
        image = pg.ImageItem(axisOrder="row-major")
        panel.plot.addItem(image)
        panel.plot.invertY(True)
        return image

    def _add_curve(self, panel: Panel, colour: str) -> pg.PlotDataItem:
        # A solid, opaque pen without antialiasing: anything else takes cores from the job that is measured.
        return panel.plot.plot(pen=pg.mkPen(colour, width=2), connect="finite", autoDownsample=True)

    def _scale_time(self, wall_s: float, *, is_over: bool) -> None:
        # While the run grows, the axis grows in jumps, so that the plots do not creep under the eye.
        end_s = (
            max(wall_s, 0.01) if is_over else 10 * 1.5 ** np.ceil(np.log(max(1, wall_s / 10)) / np.log(1.5))
        )
        step = next((s for s in _TIME_STEPS_S if s >= end_s / 9), None) or 3600 * round_step(end_s / 9 / 3600)
        divisor, unit = (3600, "h") if step >= 3600 else (60, "min") if step >= 60 else (1, "s")
        ticks = [(t, f"{t / divisor:g} {unit}") for t in np.arange(0, end_s * 1.001, step)]
        if self.memory.plot.viewRange()[0] != [0, end_s]:
            self.memory.plot.getAxis("bottom").setTicks([ticks])
            for panel in self.panels:
                panel.plot.setXRange(0, end_s, padding=0)

    def _draw_cores(self, timeline: Timeline, *, is_over: bool) -> None:
        loads, names = timeline.core_loads(), [f"core {core}" for core in timeline.row_cores]
        samples = timeline.trial.samples
        told_apart = not samples or any(sample.job_load for sample in samples[:4])
        whose = "this job" if told_apart else "all programs (this system cannot tell them apart)"
        others = [("other programs", self.theme.other)] if told_apart else []
        self.cores.notice = ""
        if len(names) > _MAX_CORE_LANES:
            scale = [
                (f"{level}%", QColor(*self._heat_table[level].tolist()).name()) for level in (0, 50, 100)
            ]
            self.cores.legend = [(f"{whose}:", ""), *scale, *others]
            self._place(self.cores, self.core_image, heatmap(loads), self._heat_table, names)
            return
        idle = np.maximum(0, 1 - loads.sum(axis=2, keepdims=True))
        image = stacked_lanes(np.concatenate([loads, idle], axis=2), int(self.cores.rect().height()))
        self._place(self.cores, self.core_image, image, self._core_table, names)
        self.cores.legend = [(whose, self.theme.cpu), *others]
        chosen = (timeline.trial.main_samples() or samples) if is_over else samples[-2:]
        if recent := [load for sample in chosen if (load := sample.job_load or sample.core_load)]:
            size = min(1.7, self.cores.rect().height() / len(names) / self.line_px * 0.9)
            for lane, load in enumerate(np.mean(recent, axis=0)):
                self._readouts.append((self.cores, lane + 0.5, f"{load:.0f}%", self.theme.cpu, size))
            if is_over:
                self.cores.legend.append(("figures are means of the main phase", ""))

    def _draw_lanes(self, timeline: Timeline) -> None:
        names, samples = timeline.lane_names, timeline.trial.samples
        image = (
            stacked_lanes(timeline.lanes(), int(self.lanes.rect().height())) if names else np.empty((0, 0))
        )
        self._place(self.lanes, self.lane_image, image, self._lane_table, names)
        unavailable = bool(samples) and samples[-1].threads is None
        reason = "This system does not report threads." if unavailable else "No thread has been busy."
        self.lanes.notice = "" if names else reason

    def _place(
        self, panel: Panel, item: pg.ImageItem, image: np.ndarray, table: np.ndarray, names: list[str]
    ) -> None:
        assert self.timeline
        item.setVisible(image.size > 0)
        if image.size:
            item.setImage(image, autoLevels=False, levels=None, lut=table)
            item.setRect(QRectF(0, 0, self.timeline.columns * self.timeline.column_s, len(names)))
        panel.plot.setYRange(0, max(1, len(names)), padding=0)
        every = int(len(names) * self.line_px * 0.85 / max(1.0, panel.rect().height())) + 1
        panel.set_ticks([(index + 0.5, name) for index, name in enumerate(names)][::every])

    def _draw_throughput(self, timeline: Timeline) -> None:
        times, rates = timeline.throughput()
        self.throughput_curve.setData(times, rates)
        unit = timeline.trial.item_unit()
        highest = float(np.nanmax(rates)) if rates.size else 0
        self.throughput.scale_to(highest, units.size if unit == "bytes" else units.count)
        self.throughput.legend = [(f"{unit} a second", "")] if unit else []
        silent = "The job counts no items. A script can, with progress.advance()."
        self.throughput.notice = "" if rates.size else silent if timeline.trial.main_spans() else "Preparing."

    def _draw_memory(self, timeline: Timeline, machine: Machine) -> None:
        times, total, shared = timeline.memory()
        highest = float(np.nanmax(total, initial=0))
        near_limit = highest > _NEAR_LIMIT_SHARE * machine.memory_limit_bytes
        much_shared = np.nanmax(shared, initial=0) > 0.2 * highest
        self.memory_curve.setData(times, total)
        self._shared_curve.setData(*((times, shared) if much_shared else ([], [])))
        self._limit_line.setVisible(near_limit)
        self._limit_line.setValue(machine.memory_limit_bytes)
        self.memory.scale_to(max(highest, near_limit * machine.memory_limit_bytes), units.size)
        self.memory.notice = "" if highest else "No reading of memory."
        self.memory.legend = (
            [("in all", self.theme.memory), ("shared", self.theme.other)] if much_shared else []
        )
        if near_limit:
            self._readouts.append((self.memory, machine.memory_limit_bytes, "limit", self.theme.waste, 0.9))

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, QColor(self.theme.panel))
        if self.timeline is None:
            return
        trial = self.timeline.trial
        painter.setFont(scaled_font(self.font(), 0.9))
        for span in trial.spans[-_MAX_BANDS:]:
            left, right = (self.memory.point(t - trial.started.t, 0).x() for t in (span.start_s, span.end_s))
            band = QRectF(left, 0, right - left, self.memory.rect().bottom())
            if span.name in PREPARATION:
                painter.fillRect(band, QColor(self.theme.band))
            painter.fillRect(QRectF(left, 0, 1, band.height()), QColor(self.theme.idle))
            heading = QRectF(left + 5, 0, band.width() - 6, self.line_px * 1.3)
            name = painter.fontMetrics().elidedText(
                span.name, Qt.TextElideMode.ElideRight, int(heading.width())
            )
            if len(name) > min(3, len(span.name) - 1):
                painter.setPen(QColor(self.theme.muted))
                painter.drawText(heading, Qt.AlignmentFlag.AlignVCenter, name)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        super().drawForeground(painter, rect)
        for panel, y, text, colour, size in self._readouts:
            painter.setFont(scaled_font(self.font(), size))
            painter.setPen(QColor(colour))
            left, middle = panel.rect().right(), panel.point(0, y).y()
            box = QRectF(left, middle - self.line_px, self.width() - left - 2, 2 * self.line_px)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
