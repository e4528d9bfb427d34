"""Several runs on shared axes: over time, and against the number of workers."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .. import units
from ..results.compared_run import ComparedRun
from ..results.comparison import Comparison
from ..results.result import SweepResult
from ..results.wording import describe_fact, describe_number
from ..tuning.curve import Curve, Point
from ..tuning.observations import WHOLE_RUNS
from .model import Chart, Line, Points, Stack, rate_chart, worker_extent
from .sweep import ring_around, trial_marks
from .timeline import Timeline
from .trial import MAX_METRICS


def comparison_charts(comparison: Comparison) -> list[Stack]:
    """Against workers if there is a sweep among the runs, and then over time."""
    has_sweep = any(own.header.sweep for own in comparison.runs)
    return [*([scaling_charts(comparison)] if has_sweep else []), time_charts(comparison)]


def time_charts(comparison: Comparison) -> Stack:
    """Each trial from its own start. A sweep shows a trial of its recommended count."""
    trials = [own.trial for own in comparison.runs if own.trial]
    busy, memory = (
        _busy_chart(comparison),
        Chart("Memory", units.size, notice="No reading of memory.", rank=2),
    )
    rates = {unit: rate_chart("Throughput", unit) for trial in trials if (unit := trial.item_unit())}
    names = list(dict.fromkeys(name for trial in trials for name in trial.metrics))[:MAX_METRICS]
    metrics = {name: Chart(describe_fact(name, None)[0], describe_number, rank=3) for name in names}
    for own in _in_drawing_order(comparison):
        if (trial := own.trial) is None:
            continue
        timeline = Timeline(trial, own.header.machine)
        timeline.table.extend(trial.samples)
        readings: dict[Chart, Callable[[Timeline], Points]] = {
            busy: Timeline.busy_cores,
            memory: lambda timeline: timeline.memory()[:2],
            **({rates[unit]: Timeline.throughput} if (unit := trial.item_unit()) else {}),
            **{chart: partial(Timeline.metric, name=name) for name, chart in metrics.items()},
        }
        for chart, read in readings.items():
            closer = partial(_points_within, timeline, read)
            _add(chart, comparison, own, Line(*closer(0, math.inf), "", closer=closer))
    end_s = max([0.01, *(trial.wall_s for trial in trials)])
    return Stack("time", [busy, *_ranked(rates), memory, *metrics.values()], (0, end_s))


def scaling_charts(comparison: Comparison) -> Stack:
    """A sweep is a line through its sound points, at its recommended setting. A whole run is one point."""
    speeds: dict[str, Chart] = {}
    busy = _busy_chart(comparison)
    memory = Chart("Peak memory", units.size, notice="No reading of memory.", rank=2)
    counts: set[int] = set()
    for own in _in_drawing_order(comparison):
        unit, points, pick = _curve_of(own)
        if not points:
            continue
        counts.update(point.workers for point in points)
        chart, role = speeds.setdefault(unit, rate_chart("Speed", unit)), comparison.role_of(own)
        rows = [(p.workers, p.speed, p.busy_cores, p.peak_memory_bytes) for p in points]
        workers, speed, cores, peak = np.array(rows, float).T
        cores = np.minimum(cores, own.header.machine.usable_cores)
        chart.lines += trial_marks(points, role)
        for each, y in ((chart, speed), (busy, cores), (memory, peak)):
            _add(each, comparison, own, Line(workers, y, "", marker="dot"))
        if pick:
            chart.lines.append(ring_around(pick, role))
            chart.legend[1:] = [("○ recommended", "")]
    charts = [*_ranked(speeds), busy, memory]
    charts[0].height *= 2
    return Stack("workers", charts, worker_extent(sorted(counts)), sorted(counts))


def _busy_chart(comparison: Comparison) -> Chart:
    cores = max(own.header.machine.usable_cores for own in comparison.runs)
    return Chart("Cores busy", "{:.3g}".format, notice="Too short to sample.", ceiling=cores, rank=1)


def _ranked(rates: dict[str, Chart]) -> list[Chart]:
    """The first rate is the last chart to give way, and rates in other units are the first."""
    return [replace(chart, rank=4 if index else 0) for index, chart in enumerate(rates.values())]


def _in_drawing_order(comparison: Comparison) -> list[ComparedRun]:
    """The two that the verdict speaks of come last, to lie on top of the rest."""
    return sorted(
        comparison.runs, key=lambda own: ("rival", "before", "after").index(comparison.role_of(own))
    )


def _add(chart: Chart, comparison: Comparison, own: ComparedRun, line: Line) -> None:
    if np.isfinite(line.y).any():
        role = comparison.role_of(own)
        stroke = "thin" if role == "rival" else "solid"
        name = "" if own.name in (f"run {own.key}", f"sweep {own.key}") else own.name
        chart.lines.append(replace(line, role=role, key=own.key, name=name, stroke=stroke))


def _points_within(
    timeline: Timeline, read: Callable[[Timeline], Points], start: float, end: float
) -> Points:
    timeline.look_at(start, end)
    return read(timeline)


def _curve_of(own: ComparedRun) -> tuple[str, list[Point], Point | None]:
    """The unit, the points, and the one that is recommended."""
    result, trial = own.result, own.trial
    if isinstance(result, SweepResult):
        curve = result.curve or Curve(points=[])
        points = [point for point in curve.sound_points() if point.value == result.recommended_value]
        return curve.unit, points, curve.recommended()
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
