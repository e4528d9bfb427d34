"""Line charts as plain data, which the window and the HTML report both draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from .. import units
from ..results.compared_run import ComparedRun
from ..results.comparison import Comparison
from ..results.result import SweepResult
from ..results.run_summary import RunSummary
from ..results.wording import describe_fact, describe_number
from ..runs.trial import Trial
from ..tuning.curve import Curve, Point
from ..tuning.observations import WHOLE_RUNS
from .layout import Tick, time_ticks, value_ticks, worker_ticks
from .timeline import Timeline

_MAX_POINTS = 800
_MAX_METRICS = 2

Points = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Line:
    """NaN in `y` is a gap. `role` is `before`, `after` or `rival` in a comparison, or a metric's hue."""

    x: np.ndarray
    y: np.ndarray
    role: str = ""
    key: str = ""
    name: str = ""
    spread: tuple[np.ndarray, np.ndarray] | None = None  # the lowest and highest trial at each point
    chosen: int | None = None  # the recommended point
    closer: Callable[[float, float], Points] | None = None

    def within(self, start: float, end: float) -> Points:
        """The points to draw for a stretch. Of a long run, a shorter stretch gives finer ones."""
        return self.closer(start, end) if self.closer else (self.x, self.y)


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    describe: Callable[[float], str]
    notice: str  # shown if there are no lines
    lines: list[Line] = field(default_factory=list)
    guides: list[Line] = field(default_factory=list)  # to judge the lines by, and not measured
    ceiling: float = 0  # the top of the axis, if that does not depend on the lines

    def ticks(self, steps: int) -> list[Tick]:
        """From the bottom of the vertical axis to its top."""
        if top := self.ceiling:
            values = [0, top / 2, top] if steps > 1 and top % 2 == 0 else [0, top]
        else:
            values = value_ticks(self._lowest(), self._highest(), steps)
        return [(value, self.describe(value) if value else "0") for value in values]

    def _highest(self) -> float:
        tops = (np.nanmax(line.spread[1] if line.spread else line.y) for line in (*self.lines, *self.guides))
        return float(max(tops, default=0))

    def _lowest(self) -> float:
        return float(min([0, *(np.nanmin(line.y) for line in self.lines)]))


@dataclass(frozen=True)
class Stack:
    """Charts that share their horizontal axis."""

    axis: Literal["time", "workers"]
    charts: list[Chart]
    end_s: float = 0

    def positions(self) -> np.ndarray:
        return np.unique(np.concatenate([[], *(line.x for chart in self.charts for line in chart.lines)]))

    def by_importance(self) -> list[int]:
        """The charts' indices, for where not all have room: the first rate, and then what all share."""
        rates = [index for index, chart in enumerate(self.charts) if chart.caption]
        return sorted(range(len(self.charts)), key=lambda index: (index not in rates[:1], index in rates))

    def extent(self) -> tuple[float, float]:
        """The range of the horizontal axis."""
        positions = self.positions()
        first, last = (float(positions[0]), float(positions[-1])) if positions.size else (1.0, 1.0)
        if self.axis == "time":
            return 0.0, max(last, self.end_s, 0.01)
        margin = max(0.15, 0.03 * (last - first))
        return first - margin, last + margin

    def ticks(self, room: float = 30) -> list[Tick]:
        """`room` is how many worker counts would fit along the axis."""
        if self.axis == "time":
            return time_ticks(*self.extent())
        return worker_ticks([int(count) for count in self.positions()], room)


def comparison_charts(comparison: Comparison) -> Stack:
    """Against workers if only sweeps are compared, and else against time."""
    only_sweeps = all(own.header.sweep for own in comparison.runs)
    return (scaling_charts if only_sweeps else time_charts)(comparison.runs, comparison)


def time_charts(summaries: Sequence[RunSummary], comparison: Comparison | None = None) -> Stack:
    """Each trial from its own start. A sweep shows a trial of its recommended count."""
    charts = _Charts(comparison)
    cores = max(own.header.machine.usable_cores for own in summaries)
    busy = charts.add("Cores busy", "", "{:.3g}".format, "Too short to sample.", ceiling=cores)
    counted = [own.trial.item_unit() for own in summaries if own.trial]
    rates = {unit: charts.add_rate("Throughput", unit) for unit in dict.fromkeys(counted) if unit}
    memory = charts.add("Memory", "", units.size, "No reading of memory.")
    names = dict.fromkeys(name for own in summaries if own.trial for name in own.trial.metrics)
    metrics = {
        name: charts.add(describe_fact(name, None)[0], "", describe_number, "")
        for name in list(names)[:_MAX_METRICS]
    }
    for own in summaries:
        if (trial := own.trial) is None:
            continue
        timeline = Timeline(trial, own.header.machine)
        timeline.catch_up(budget_s=0)  # which takes in the figures, and leaves the cores and threads
        charts.draw(busy, own, "cpu", _busy_cores(trial, own.header.machine.usable_cores))
        if unit := trial.item_unit():
            charts.draw(rates[unit], own, "throughput", _line_of(timeline, Timeline.throughput))
        charts.draw(memory, own, "memory", _line_of(timeline, lambda own: own.memory()[:2]))
        for name, chart in metrics.items():
            charts.draw(chart, own, "loss", _line_of(timeline, partial(Timeline.metric, name=name)))
    return Stack("time", charts.all, max((own.trial.wall_s for own in summaries if own.trial), default=0))


def scaling_charts(summaries: Sequence[RunSummary], comparison: Comparison | None = None) -> Stack:
    """A sweep is a line through its sound points, at its recommended setting. A whole run is one point."""
    charts = _Charts(comparison)
    curves = [(own, *_curve_of(own)) for own in summaries]
    counted = dict.fromkeys(unit for _, unit, points, _ in curves if points)
    speeds = {unit: charts.add_rate("Speed", unit) for unit in counted}
    cores = max(own.header.machine.usable_cores for own in summaries)
    busy = charts.add("Cores busy", "", "{:.3g}".format, "No trial has finished.", ceiling=cores)
    memory = charts.add("Peak memory", "", units.size, "No reading of memory.")
    for own, unit, points, chosen in curves:
        if not points:
            continue
        rows = [
            (p.workers, p.speed, min(p.speeds), max(p.speeds), p.busy_cores, p.peak_memory_bytes)
            for p in points
        ]
        workers, speed, low, high, cores_busy, peak = np.array(rows, float).T
        if comparison is None and len(points) > 1 and workers[0] >= 1:
            # It leaves the chart a little above the best point, which would else be pressed flat.
            reach = np.array([workers[0], min(workers[-1], 1.25 * high.max() / speed[0] * workers[0])])
            speeds[unit].guides.append(Line(reach, reach * speed[0] / workers[0], "ideal", name="ideal"))
        charts.draw(speeds[unit], own, "throughput", Line(workers, speed, spread=(low, high), chosen=chosen))
        charts.draw(busy, own, "cpu", Line(workers, np.minimum(cores_busy, own.header.machine.usable_cores)))
        charts.draw(memory, own, "memory", Line(workers, peak))
    return Stack("workers", charts.all)


class _Charts:
    def __init__(self, comparison: Comparison | None) -> None:
        self._comparison = comparison
        self.all: list[Chart] = []

    def add(
        self,
        title: str,
        caption: str,
        describe: Callable[[float], str],
        notice: str,
        *,
        ceiling: float = 0,
    ) -> Chart:
        self.all.append(Chart(title, caption, describe, notice, ceiling=ceiling))
        return self.all[-1]

    def add_rate(self, title: str, unit: str) -> Chart:
        return self.add(
            title, f"{unit} a second", units.size if unit == "bytes" else units.count, "No counts."
        )

    def draw(self, chart: Chart, own: RunSummary, hue: str, line: Line) -> None:
        if not np.isfinite(line.y).any():
            return
        line = replace(line, role=hue)
        if self._comparison and isinstance(own, ComparedRun):
            line = replace(line, role=self._comparison.role_of(own), key=own.key, name=own.name)
        chart.lines.append(line)
        # The two that the verdict speaks of are drawn last, on top of the rest.
        chart.lines.sort(key=lambda line: (line.role != "rival", line.role == "after"))


def _line_of(timeline: Timeline, read: Callable[[Timeline], Points]) -> Line:
    def closer(start_s: float, end_s: float) -> Points:
        timeline.look_at(start_s, end_s)
        return read(timeline)

    return Line(*closer(0, math.inf), closer=closer)


def _busy_cores(trial: Trial, usable: int) -> Line:
    """Where there are too many samples to draw, each point is the mean of those since the one before."""
    times = np.array([trial.started.t, *(sample.t for sample in trial.samples)]) - trial.started.t
    busy = np.minimum([sample.busy_cores for sample in (*trial.samples[:1], *trial.samples)], usable)

    def closer(start_s: float, end_s: float) -> Points:
        first, last = np.searchsorted(times, (start_s, end_s))
        edges = np.unique(np.linspace(max(0, first - 1), min(len(busy), last + 1), _MAX_POINTS).astype(int))
        return times[edges[1:] - 1], np.diff(np.append(0, np.cumsum(busy))[edges]) / np.diff(edges)

    return Line(*closer(0, math.inf), closer=closer)


def _curve_of(own: RunSummary) -> tuple[str, list[Point], int | None]:
    """The unit, the points, and which of them is recommended."""
    result, trial = own.result, own.trial
    if isinstance(result, SweepResult):
        curve = result.curve or Curve(points=[])
        pick = curve.recommended()
        points = [point for point in curve.sound_points() if point.value == result.recommended_value]
        return curve.unit, points, points.index(pick) if pick else None
    if trial is None or trial.workers is None or not (own.is_sound and own.is_whole):
        return WHOLE_RUNS, [], None
    speed = result.items_per_s or 1 / max(trial.working_s() or trial.wall_s, 1e-6)
    point = Point(
        workers=trial.workers,
        speed=speed,
        speeds=[speed],
        busy_cores=result.busy_cores,
        peak_memory_bytes=result.peak_memory_bytes,
    )
    return own.unit or WHOLE_RUNS, [point], None
