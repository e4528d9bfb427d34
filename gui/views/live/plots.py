"""The Live view's plots: cores, worker lanes, throughput, memory and loss, over bands for the phases."""

import bisect
import time
from collections.abc import Collection

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QPainter

from ....core import units
from ....core.charts.timeline import Timeline
from ....core.machine.description import Machine
from ....core.progress.reporting import PREPARATION
from ....core.results.wording import describe_number, printable
from ....core.runs.trial import Trial
from ...plots.crosshair import Readout
from ...plots.panels import CAPTION_LINES, Panel
from ...plots.time_panels import TimePanels
from ...theme import Theme
from ...widgets.controls import scaled_font
from .maps import CoreMap, MarginNote, WorkerLanes
from .readout import read_out

ALL = ("cores", "lanes", "throughput", "memory", "loss")

_MAX_BANDS = 200
_NEAR_LIMIT_SHARE = 0.5  # from here on, memory is plotted against its limit
_SLICE_S = 0.01  # of reading a long run's samples, between which the window answers
_REFINED_AFTER_MS = 50  # so that a drag is not slowed by it
_REFINED_EVERY_S = 0.2
_MANY_SAMPLES = 5000
_BAND_LINES = 1.2
_NOTE_SHARE = 0.9  # of the margin, at most
_LINES_FOR_A_STRETCH = 0.5  # the least room for each unit of a panel's stretch


class LivePlots(TimePanels):
    def __init__(self, theme: Theme, *, shows: Collection[str] = ALL, compact: bool = False) -> None:
        """`compact` plots have narrow margins and short legends, to stand side by side."""
        left, right = (2.9, 2.6) if compact else (4.2, 4.6)
        tip = "Cores, threads, throughput and memory over time."
        super().__init__(theme, "Plots", tip, right_margin=right, left_margin=left)
        self.timeline: Timeline | None = None
        self.least_throughput = 0.0  # for the top of its axis, to share a scale with other plots
        self._shows = shows
        self._notes: list[MarginNote] = []
        self._painted_at = 0.0
        self.is_unfinished = False  # more of a long run is still to be read into the picture
        self.grid.setContentsMargins(0, self.line_px * (_BAND_LINES + 1.3), self.line_px * right, 0)
        self.cores = self.add_panel("Cores", stretch=9)
        self.lanes = self.add_panel("Threads", stretch=9 if compact else 6)
        self.throughput = self.add_panel("Throughput", stretch=3)
        self.memory = self.add_panel("Memory", stretch=3)
        self.loss = self.add_panel("Loss", stretch=3)
        self._by_name: dict[str, Panel] = dict(zip(ALL, self.panels, strict=True))
        self._core_map = CoreMap(self.cores, theme, compact=compact)
        self._worker_lanes = WorkerLanes(self.lanes, theme, compact=compact)
        self.core_image, self.lane_image = self._core_map.image, self._worker_lanes.image
        self.throughput_curve = _add_curve(self.throughput, theme.throughput)
        self.memory_curve = _add_curve(self.memory, theme.memory)
        self.loss_curve = _add_curve(self.loss, theme.loss)
        self._shared_curve = _add_curve(self.memory, theme.other)
        self._limit_line = pg.InfiniteLine(angle=0, pen=pg.mkPen(theme.waste))
        self.memory.plot.addItem(self._limit_line)
        self._limit_line.hide()
        self._refining = QTimer(self, singleShot=True)
        self._refining.timeout.connect(self._refine)
        self._choose_panels()

    def draw(self, trial: Trial, machine: Machine, *, end_s: float | None = None) -> None:
        """`end_s` fixes the end of the time axis, as for a replay or for plots side by side."""
        if self.timeline is None or self.timeline.trial.started is not trial.started:
            if self.timeline is not None:
                self.start_afresh()
            self.timeline = Timeline(trial, machine)
        self.timeline.trial = trial
        self._choose_panels()
        self.set_extent(trial.wall_s, growing=trial.status == "running", axis_end_s=end_s)
        self.redraw_range()

    def resized(self) -> None:
        self._choose_panels()
        super().resized()

    def redraw_range(self) -> None:
        if self.timeline is None:
            return
        self.timeline.look_at(*self.shown)
        if _is_far_behind(self.timeline):
            self.is_unfinished = True
            self._refining.start(0)
            return
        self.is_unfinished = not self.timeline.catch_up(budget_s=_SLICE_S / 2)
        if self.is_unfinished:
            self._refining.start(_REFINED_AFTER_MS)
        self._draw_panels()

    def shut_down(self) -> None:
        self._refining.stop()

    def hideEvent(self, event: QHideEvent) -> None:
        self.shut_down()

    def readout_at(self, x: float) -> Readout | None:
        return read_out(self, self.timeline, x) if self.timeline else None

    @property
    def metric_name(self) -> str | None:
        """The curve of the job's own that is plotted."""
        names = list(self.timeline.trial.metrics) if self.timeline else []
        return "loss" if "loss" in names else next(iter(names), None)

    def _refine(self) -> None:
        assert self.timeline
        is_due = time.monotonic() > self._painted_at + _REFINED_EVERY_S and not _is_far_behind(self.timeline)
        self.is_unfinished = not self.timeline.catch_up(budget_s=_SLICE_S)
        if is_due or not self.is_unfinished:
            self._draw_panels()
        if self.is_unfinished:
            self._refining.start(0)

    def _choose_panels(self) -> None:
        """In a low window the lesser panels give way, so that the cores can still be read."""
        wanted = [name for name in ALL if name in self._shows and (name != "loss" or self.metric_name)]
        room = self.height() / self.line_px - _BAND_LINES - 1
        for name in ("loss", "memory", "throughput"):
            needed = sum(CAPTION_LINES + self._by_name[n].stretch * _LINES_FOR_A_STRETCH for n in wanted)
            if needed > room and name in wanted and len(wanted) > 2:
                wanted.remove(name)
        self.arrange([self._by_name[name] for name in wanted])

    def _draw_panels(self) -> None:
        timeline = self.timeline
        assert timeline
        self._painted_at = time.monotonic()
        self._notes = []
        if self.cores in self.panels:
            self._notes += self._core_map.draw(timeline)
        if self.lanes in self.panels:
            self._notes += self._worker_lanes.draw(timeline)
        if self.throughput in self.panels:
            self._draw_throughput(timeline)
        if self.memory in self.panels:
            self._draw_memory(timeline, timeline.machine)
        if self.loss in self.panels:
            self._draw_loss(timeline)
        if not timeline.trial.samples:
            for panel in self.panels:
                panel.notice = "" if timeline.trial.status == "running" else "Too short to sample."
        assert self.sceneObj
        self.sceneObj.prepareForPaint()  # left to the painting, it would ask for a second one
        self.viewport().update()

    def _draw_throughput(self, timeline: Timeline) -> None:
        times, rates = timeline.throughput()
        self.throughput_curve.setData(times, rates)
        trial = timeline.trial
        unit, highest = trial.item_unit(), max(timeline.highest_throughput(), self.least_throughput)
        self.throughput.scale_to(highest, units.size if unit == "bytes" else units.count)
        self.throughput.legend = [(f"{printable(unit)} a second", "")] if unit else []
        silent = "The job counts no items. A script can, with progress.advance()."
        waiting = "Preparing." if trial.status == "running" else "The job did not get to its work."
        self.throughput.notice = "" if unit else silent if trial.main_spans() else waiting

    def _draw_memory(self, timeline: Timeline, machine: Machine) -> None:
        times, total, shared = timeline.memory()
        highest = float(np.nanmax(total, initial=0))
        near_limit = highest > _NEAR_LIMIT_SHARE * machine.memory_limit_bytes
        much_shared = np.nanmax(shared, initial=0) > 0.2 * highest
        self.memory_curve.setData(times, total)
        self._shared_curve.setVisible(bool(much_shared))
        if much_shared:
            self._shared_curve.setData(times, shared)
        self._limit_line.setVisible(near_limit)
        self.memory.scale_to(max(highest, near_limit * machine.memory_limit_bytes), units.size)
        self.memory.notice = "" if highest else "No reading of memory."
        self.memory.legend = [("in all", self.theme.memory), ("shared", self.theme.other)] * bool(much_shared)
        if near_limit:
            self._limit_line.setValue(machine.memory_limit_bytes)
            self._notes.append(
                MarginNote(self.memory, machine.memory_limit_bytes, "limit", self.theme.waste_text)
            )

    def _draw_loss(self, timeline: Timeline) -> None:
        name = self.metric_name or ""
        times, values = timeline.metric(name)
        self.loss.title = "Loss" if name == "loss" else printable(name)
        self.loss_curve.setData(times, values)
        self.loss.scale_to(float(values.max()), "{:.4g}".format, lowest=float(values.min()))
        self.loss.notice = "One reading so far." if len(timeline.trial.metrics[name]) == 1 else ""
        latest = timeline.trial.metrics[name][-1].value
        self.loss.legend = [(f"latest {describe_number(latest)}", "")]

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.fillRect(rect, QColor(self.theme.panel))
        if self.timeline is None:
            return
        trial, last = self.timeline.trial, self.panels[-1]
        box, (start_s, end_s) = last.rect(), self.shown
        first = bisect.bisect_left(trial.spans, start_s + trial.started.t, key=lambda span: span.end_s)
        after = bisect.bisect_right(trial.spans, end_s + trial.started.t, key=lambda span: span.start_s)
        spans = trial.spans[first:after]
        if len(spans) > _MAX_BANDS:
            spans = sorted(spans, key=lambda span: span.duration_s)[-_MAX_BANDS:]
        painter.setFont(self.tick_font)
        painter.setPen(QColor(self.theme.muted))
        for span in spans:
            left, right = (
                box.left() + box.width() * min(1, max(0, (t - trial.started.t - start_s) / (end_s - start_s)))
                for t in (span.start_s, span.end_s)
            )
            if span.name in PREPARATION:
                painter.fillRect(QRectF(left, 0, right - left, box.bottom()), QColor(self.theme.band))
            painter.fillRect(QRectF(left, 0, 1, box.bottom()), QColor(self.theme.idle))
            # The latest phase has the rest of the axis for its name.
            room = (box.right() if span is trial.spans[-1] else right) - left - 6
            name = painter.fontMetrics().elidedText(
                printable(span.name), Qt.TextElideMode.ElideRight, int(room)
            )
            if len(name) > min(4, len(span.name) - 1):
                heading = QRectF(left + 5, 0, room, self.line_px * _BAND_LINES)
                painter.drawText(heading, Qt.AlignmentFlag.AlignVCenter, name)

    def draw_labels(self, painter: QPainter) -> None:
        super().draw_labels(painter)
        for note in self._notes:
            left, middle = note.panel.rect().right(), note.panel.point(0, note.y).y()
            box = QRectF(left, middle - self.line_px * 2, self.width() - left - 2, 4 * self.line_px)
            painter.setFont(scaled_font(self.font(), note.size))
            fitting = _NOTE_SHARE * box.width() / painter.fontMetrics().horizontalAdvance(note.text)
            if 0 < fitting < 1:
                painter.setFont(scaled_font(self.font(), note.size * fitting))
            painter.setPen(QColor(note.colour))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, note.text)


def _is_far_behind(timeline: Timeline) -> bool:
    """Whether taking in the new samples needs a turn of the event loop to itself."""
    return len(timeline.trial.samples) - timeline.table.count > _MANY_SAMPLES


def _add_curve(panel: Panel, colour: str) -> pg.PlotCurveItem:
    # A solid, opaque pen without antialiasing: anything else takes cores from the job that is measured.
    curve = pg.PlotCurveItem(pen=pg.mkPen(colour, width=max(2, panel.line_px // 9)), connect="finite")
    panel.plot.addItem(curve, ignoreBounds=True)
    return curve
