"""What the crosshair says of a trial: the figures of one sample, whatever the zoom."""

import bisect
import math
from typing import TYPE_CHECKING

from ....core import units
from ....core.charts.timeline import Timeline
from ....core.results.live import worker_rates
from ....core.results.wording import describe_number, printable
from ....core.runs.events import Sample
from ....core.runs.stored import whole
from ...plots.crosshair import Readout, Value
from ...plots.panels import Panel
from ...plots.time_panels import clock
from .maps import STATES

if TYPE_CHECKING:
    from .plots import LivePlots

_MAX_CORES_NAMED = 4


def read_out(plots: "LivePlots", timeline: Timeline, x: float) -> Readout | None:
    trial, theme = timeline.trial, plots.theme
    if x > trial.wall_s:
        return None
    span = next((span for span in reversed(trial.spans) if span.start_s <= x + trial.started.t), None)
    heading = clock(x, decimals=2 if x < 60 else 1) + (f" · {printable(span.name)}" if span else "")
    index = timeline.sample_at(x)
    if index is None:
        return Readout(x, heading, [Value(plots.panels[0], "No sample of this moment", theme.muted)])
    sample = whole(trial.samples[index])
    if not timeline.table.is_filled[index]:
        timeline.table.fill(index, sample)
    values = [Value(plots.cores, f"{units.cores(sample.busy_cores, timeline.machine.usable_cores)} busy")]
    if (row := _row_under_pointer(plots, plots.cores, len(timeline.row_names))) is not None:
        values += [Value(plots.cores, text) for text in _describe_cores(timeline, index, row, sample)]
    if timeline.lane_names:
        lane = _row_under_pointer(plots, plots.lanes, len(timeline.lane_names))
        values.append(
            Value(plots.lanes, _describe_lanes(timeline, index, lane, span.unit if span else "items"))
        )
    if (rate := timeline.throughput_at(x)) is not None:
        text = printable(units.rate(rate, trial.item_unit() or "items"))
        values.append(Value(plots.throughput, text, theme.throughput, rate))
    if sample.memory_bytes is not None:
        shared = f", {units.size(sample.shared_bytes)} shared" if sample.shared_bytes else ""
        text = units.size(sample.memory_bytes) + shared
        values.append(Value(plots.memory, text, theme.memory, sample.memory_bytes))
    points = trial.metrics.get(plots.metric_name or "", [])
    if count := bisect.bisect_right(points, x + trial.started.t, key=lambda point: point.t):
        values.append(Value(plots.loss, describe_number(points[count - 1].value), theme.loss))
    return Readout(x, heading, values)


def _row_under_pointer(plots: "LivePlots", panel: Panel, rows: int) -> int | None:
    if plots.pointer is None or panel not in plots.panels or not panel.rect().contains(plots.pointer):
        return None
    return max(0, min(rows - 1, math.floor(panel.value_at(plots.pointer).y()))) if rows else None


def _describe_cores(timeline: Timeline, index: int, row: int, sample: Sample) -> list[str]:
    cores = timeline.table.rows[row]
    own, other = timeline.table.loads[index, row]
    named = ", ".join(map(str, cores[:_MAX_CORES_NAMED])) + "…" * (len(cores) > _MAX_CORES_NAMED)
    rest = f", and {other}% other programs" if other else ""
    return [f"core{'s' * (len(cores) > 1)} {named}: {own}%{rest}"] if sample.core_load else []


def _describe_lanes(timeline: Timeline, index: int, lane: int | None, unit: str) -> str:
    states = timeline.table.states[index]
    if lane is None:
        totals = states.sum(axis=0) / 100
        return (
            ", ".join(f"{n:.1f} {state}" for n, state in zip(totals, STATES, strict=True) if n >= 0.05)
            or "none"
        )
    parts = [f"{share}% {state}" for share, state in zip(states[lane], STATES, strict=True) if share]
    holders = timeline.table.lanes.holders(timeline.trial.samples[index].t)
    rates = worker_rates(timeline.trial, index)
    parts += [printable(units.rate(rates[tid], unit)) for tid in rates if holders.get(tid) == lane]
    name = timeline.lane_names[lane]
    return f"{'main thread' if name == 'main' else f'thread {name}'}: {', '.join(parts) or 'not begun'}"
