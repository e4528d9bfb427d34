"""Line charts as plain data, which the window and the HTML report both draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from .. import units
from ..runs.trial import Trial
from ..tuning.curve import Curve, Point
from ..tuning.observations import WHOLE_RUNS
from .comparison import Comparison
from .contender import Contender
from .results import SweepResult
from .standing import Standing
from .timeline import Timeline
from .wording import describe_fact, describe_number

_MAX_POINTS = 2048
_MAX_METRICS = 2


@dataclass(frozen=True)
class Line:
    """NaN in `y` is a gap. `role` is `before`, `after` or `rival` in a comparison, and else a metric's hue."""

    x: np.ndarray
    y: np.ndarray
    role: str = ""
    key: str = ""
    name: str = ""
    spread: tuple[np.ndarray, np.ndarray] | None = None  # the lowest and highest trial at each point
    chosen: int | None = None  # the recommended point

    def end(self) -> tuple[float, float]:
        last = np.flatnonzero(np.isfinite(self.y))[-1]
        return float(self.x[last]), float(self.y[last])

    def thinned(self, most: int, *, peaks: bool) -> "Line":
        """With at most so many points, each the mean of its neighbours, or their highest."""
        if len(self.x) <= most:
            return self
        starts = np.linspace(0, len(self.x), most, endpoint=False).astype(int)
        known = np.add.reduceat(np.isfinite(self.y), starts, dtype=int)
        means = np.add.reduceat(np.nan_to_num(self.y), starts) / np.where(known, known, np.nan)
        x = self.x[np.append(starts[1:], len(self.x)) - 1]
        return replace(self, x=x, y=np.fmax.reduceat(self.y, starts) if peaks else means)


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    describe: Callable[[float], str]
    notice: str  # shown if there are no lines
    lines: list[Line] = field(default_factory=list)
    ceiling: float = 0  # a value that the axis must reach, and that lines only pass by rounding
    peaks: bool = False  # the highest values matter more than the means

    def highest(self) -> float:
        tops = (np.nanmax(line.spread[1] if line.spread else line.y) for line in self.lines)
        return self.ceiling or float(max(tops, default=0))

    def lowest(self) -> float:
        return float(min([0, *(np.nanmin(line.y) for line in self.lines)]))


@dataclass(frozen=True)
class Stack:
    """Charts that share their horizontal axis."""

    axis: Literal["time", "workers"]
    charts: list[Chart]

    def positions(self) -> np.ndarray:
        return np.unique(np.concatenate([[], *(line.x for chart in self.charts for line in chart.lines)]))


def comparison_charts(comparison: Comparison) -> Stack:
    """Against workers if only sweeps are compared, and else against time."""
    only_sweeps = all(own.header.sweep for own in comparison.contenders)
    return (scaling_charts if only_sweeps else time_charts)(comparison.contenders, comparison)


def time_charts(standings: Sequence[Standing], comparison: Comparison | None = None) -> Stack:
    """Each trial from its own start. A sweep shows a trial of its recommended count."""
    charts = _Charts(comparison)
    cores = max(own.header.machine.usable_cores for own in standings)
    busy = charts.add("Cores busy", "", "{:.3g}".format, "Too short to sample.", ceiling=cores)
    counted = [own.trial.item_unit() for own in standings if own.trial]
    rates = {unit: charts.add_rate("Throughput", unit) for unit in dict.fromkeys(counted) if unit}
    memory = charts.add("Memory", "", units.size, "No reading of memory.", peaks=True)
    names = dict.fromkeys(name for own in standings if own.trial for name in own.trial.metrics)
    metrics = {
        name: charts.add(describe_fact(name, None)[0], "", describe_number, "")
        for name in list(names)[:_MAX_METRICS]
    }
    for own in standings:
        if (trial := own.trial) is None:
            continue
        timeline = Timeline(trial, own.header.machine)
        charts.draw(busy, own, "cpu", _busy_cores(trial, own.header.machine.usable_cores))
        if unit := trial.item_unit():
            charts.draw(rates[unit], own, "throughput", Line(*timeline.throughput()))
        charts.draw(memory, own, "memory", Line(*timeline.memory()[:2]))
        for name, chart in metrics.items():
            points = [(point.t - trial.started.t, point.value) for point in trial.metrics.get(name, [])]
            charts.draw(chart, own, "throughput", Line(*np.array(points, float).reshape(-1, 2).T))
    return Stack("time", charts.all)


def scaling_charts(standings: Sequence[Standing], comparison: Comparison | None = None) -> Stack:
    """A sweep is a line through its sound points, at its recommended setting. A whole run is one point."""
    charts = _Charts(comparison)
    curves = [(own, *_curve_of(own)) for own in standings]
    counted = dict.fromkeys(unit for _, unit, points, _ in curves if points)
    speeds = {unit: charts.add_rate("Speed", unit) for unit in counted}
    cores = max(own.header.machine.usable_cores for own in standings)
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
        peaks: bool = False,
    ) -> Chart:
        self.all.append(Chart(title, caption, describe, notice, ceiling=ceiling, peaks=peaks))
        return self.all[-1]

    def add_rate(self, title: str, unit: str) -> Chart:
        return self.add(
            title, f"{unit} a second", units.size if unit == "bytes" else units.count, "No counts."
        )

    def draw(self, chart: Chart, own: Standing, hue: str, line: Line) -> None:
        if not np.isfinite(line.y).any():
            return
        line = replace(line.thinned(_MAX_POINTS, peaks=chart.peaks), role=hue)
        if self._comparison and isinstance(own, Contender):
            line = replace(line, role=self._comparison.role_of(own), key=own.key, name=own.name)
        chart.lines.append(line)
        # The two that the verdict speaks of are drawn last, on top of the rest.
        chart.lines.sort(key=lambda line: (line.role != "rival", line.role == "after"))


def _busy_cores(trial: Trial, usable: int) -> Line:
    rows = [(sample.t - trial.started.t, min(sample.busy_cores, usable)) for sample in trial.samples]
    return Line(*np.array([*((0, busy) for _, busy in rows[:1]), *rows], float).reshape(-1, 2).T)


def _curve_of(own: Standing) -> tuple[str, list[Point], int | None]:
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
