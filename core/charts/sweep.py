"""A sweep against the number of workers: its speed, the use of the cores' time, and its memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .. import units
from ..machine.description import Machine
from ..results.result import SweepResult
from ..runs.events import Header
from ..tuning.curve import Curve, Point
from ..tuning.projection import MAX_FIT_ERROR, MIN_POINTS, Projection, fitted_points
from ..tuning.scaling_law import fit_scaling
from .model import Band, Bar, Chart, Line, Pointer, Readout, Stack, Value, rate_chart, worker_extent

_PARTS = {"working": "cpu", "wasted": "waste", "serial": "serial", "waiting": "idle"}


def sweep_charts(result: SweepResult, header: Header) -> Stack:
    """With a second setting, the bars are of its recommended value."""
    machine, curve = header.machine, result.curve or Curve(points=[])
    projection = result.projection or Projection()
    planned = (header.sweep and header.sweep.workers) or (1, machine.usable_cores)
    tried = sorted({*planned, *(point.workers for point in curve.points)})
    counts = sorted({*tried, max(tried[-1], projection.workers or 0)})
    start, end = worker_extent(counts)
    gaps = np.diff([-np.inf, *tried, np.inf])
    bar_widths = np.minimum(0.045 * (end - start), 0.8 * np.minimum(gaps[:-1], gaps[1:]))
    widths = dict(zip(tried, bar_widths.tolist(), strict=True))

    speed = rate_chart("Speed", curve.unit)
    speed.lines = [*_speed_lines(curve, projection, machine)]
    speed.notice, speed.height = "A point appears here as each trial finishes.", min(8, 3 + len(tried))
    time = Chart("The cores' time", "{:.0%}".format, [*_PARTS.items()], ceiling=1, height=2, rank=1)
    for split in (split for split in result.time_splits if split.value == result.recommended_value):
        edges = np.cumsum([0, *(getattr(split, name) for name in _PARTS)]).tolist()
        time.bars += map(
            partial(Bar, split.workers, widths[split.workers]), edges, edges[1:], _PARTS.values()
        )
    memory = Chart("Peak memory", units.size, height=1.4, rank=2)
    for point in curve.points:
        if point.value == result.recommended_value and point.peak_memory_bytes:
            memory.bars.append(
                Bar(point.workers, widths[point.workers], 0, point.peak_memory_bytes, "memory")
            )

    usable = machine.usable_cores
    bands = [
        Band(machine.full_speed_cores, min(usable, counts[-1]), machine.slower_cores_name, True),
        Band(
            usable, end if counts[-1] > usable else 0, f"past the {units.plural(usable, 'usable core')}", True
        ),
    ]
    return Stack(
        "workers",
        [speed, *(chart for chart in (time, memory) if chart.bars)],
        (start, end),
        counts,
        [band for band in bands if band.end > band.start],
        partial(_read, result, (speed, time, memory)),
    )


def trial_marks(points: Sequence[Point], role: str) -> list[Line]:
    """A speck for each trial, and a bar from the slowest of a count's trials to the fastest."""
    ends = [(p.workers, speed) for p in points for speed in (min(p.speeds), max(p.speeds), np.nan)]
    trials = [(point.workers, speed) for point in points for speed in point.speeds]
    return [
        replace(_through(ends, role), stroke="thin"),
        replace(_through(trials, role), stroke="", marker="speck"),
    ]


def ring_around(point: Point, role: str, name: str = "") -> Line:
    return replace(_through([(point.workers, point.speed)], role), stroke="", marker="ring", name=name)


def _through(points: Sequence[tuple[float, float]], role: str) -> Line:
    x, y = np.array(points, float).reshape(-1, 2).T
    return Line(x, y, role)


def _medians(points: Sequence[Point], role: str) -> Line:
    return _through([(point.workers, point.speed) for point in points], role)


def _speed_lines(curve: Curve, projection: Projection, machine: Machine) -> Iterator[Line]:
    pick = curve.recommended()
    for value in dict.fromkeys(point.value for point in curve.points):
        own = [point for point in curve.points if point.value == value]
        is_main = pick is None or value == pick.value
        role, joined = "throughput" if is_main else "muted", own
        if is_main:
            yield from _ideal(own, max(speed for point in curve.points for speed in point.speeds))
            if law := list(_law(fitted := fitted_points(curve, machine), projection, own[-1].workers)):
                yield from law
                joined = own[own.index(fitted[-1]) :]
        name = "" if is_main else f"{curve.setting} {value}"
        yield replace(_medians([p for p in joined if p.sound], role), stroke="thin", name=name)
        sound = [point for point in own if point.sound]
        yield from trial_marks(sound, role)
        yield replace(_medians(sound, role), stroke="", marker="dot")
    if unsound := [point for point in curve.points if not point.sound]:
        yield from trial_marks(unsound, "failure")
        yield replace(_medians(unsound, "failure"), stroke="", marker="cross", name="failed or wrong")
    if pick:
        yield ring_around(pick, "cpu", f"{curve.name(pick)}: {curve.describe(pick.speed)}")


def _ideal(points: list[Point], highest: float) -> Iterator[Line]:
    """It stops a little above the best point, which would else be pressed flat."""
    base = next((point for point in points if point.workers >= 1), points[-1])
    if base is not points[-1]:
        each = base.speed / base.workers
        x = np.array([base.workers, min(points[-1].workers, 1.25 * highest / each)])
        yield Line(x, x * each, "muted", "ideal", stroke="dashed")


def _law(points: list[Point], projection: Projection, most_tried: int) -> Iterator[Line]:
    """The scaling law, where it fits, and what it projects."""
    if len(points) < MIN_POINTS:
        return
    fit = fit_scaling([point.workers for point in points], [point.speed for point in points])
    if fit.error_share > MAX_FIT_ERROR:
        return
    along = np.linspace(points[0].workers, points[-1].workers, 100)
    yield replace(_through([(n, fit.throughput(n)) for n in along], "throughput"), name="fitted")
    if projection.speed and (projection.workers or 0) > most_tried:
        beyond = np.linspace(points[-1].workers, projection.workers or 0, 100)
        line = _through([(n, fit.throughput(n)) for n in beyond], "muted")
        yield replace(line, stroke="dotted", name="projected, not measured")


def _read(result: SweepResult, charts: tuple[Chart, ...], _: Stack, x: float, __: Pointer) -> Readout | None:
    (speed, time, memory), curve, values = charts, result.curve or Curve(points=[]), []
    for point in (point for point in curve.points if point.workers == x):
        setting = f"{curve.setting} {point.value}: " if point.value is not None else ""
        text = f"{setting}{curve.describe(point.speed)}, from {units.plural(len(point.speeds), 'trial')}"
        values.append(Value(speed, text, "throughput" if point.sound else "failure"))
    for split in (s for s in result.time_splits if (s.workers, s.value) == (x, result.recommended_value)):
        shares = ((name, getattr(split, name)) for name in _PARTS)
        values.append(Value(time, ", ".join(f"{s:.0%} {name}" for name, s in shares if s >= 0.005)))
    values += [Value(memory, units.size(bar.top), "memory") for bar in memory.bars if bar.x == x]
    return Readout(x, units.plural(int(x), "worker"), values)
