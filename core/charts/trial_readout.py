"""What the crosshair says of a trial: the figures of one sample, whatever the zoom."""

import bisect
import math

from .. import units
from ..results.live import worker_rates
from ..results.wording import describe_fact, describe_number
from ..runs.stored import whole
from .layout import clock
from .model import Pointer, Readout, Stack, Value
from .timeline import STATES, Timeline

_MAX_CORES_NAMED = 4


def read_trial(timeline: Timeline, stack: Stack, x: float, pointer: Pointer) -> Readout | None:
    trial, at_s = timeline.trial, x + timeline.trial.started.t
    if x > trial.wall_s:
        return None
    span = next((span for span in reversed(trial.spans) if span.start_s <= at_s), None)
    heading = clock(x, decimals=2 if x < 60 else 1) + (f" · {span.name}" if span else "")
    index = timeline.sample_at(x)
    if index is None:
        return Readout(x, heading, [Value(stack.charts[0], "No sample of this moment", "muted")])
    sample = whole(trial.samples[index])
    if not timeline.table.is_filled[index]:
        timeline.table.fill(index, sample)
    metrics = {describe_fact(name, None)[0]: points for name, points in trial.metrics.items()}
    values = []
    for chart in stack.charts:
        row = None
        if chart.lanes and pointer and pointer[0] is chart:
            row = max(0, min(len(chart.lanes.names) - 1, math.floor(pointer[1])))
        if chart.title == "Cores":
            values.append(
                Value(chart, f"{units.cores(sample.busy_cores, timeline.machine.usable_cores)} busy")
            )
            if row is not None and sample.core_load:
                values.append(Value(chart, _describe_cores(timeline, index, row)))
        elif chart.title == "Threads":
            values.append(Value(chart, _describe_lanes(timeline, index, row, span.unit if span else "items")))
        elif chart.title == "Throughput" and (rate := timeline.throughput_at(x)) is not None:
            values.append(Value(chart, units.rate(rate, trial.item_unit() or "items"), "throughput", rate))
        elif chart.title == "Memory" and sample.memory_bytes is not None:
            shared = f", {units.size(sample.shared_bytes)} shared" if sample.shared_bytes else ""
            values.append(
                Value(chart, units.size(sample.memory_bytes) + shared, "memory", sample.memory_bytes)
            )
        elif count := bisect.bisect_right(metrics.get(chart.title, []), at_s, key=lambda point: point.t):
            values.append(Value(chart, describe_number(metrics[chart.title][count - 1].value), "loss"))
    return Readout(x, heading, values)


def _describe_cores(timeline: Timeline, index: int, row: int) -> str:
    cores = timeline.table.rows[row]
    own, other = timeline.table.loads[index, row]
    named = ", ".join(map(str, cores[:_MAX_CORES_NAMED])) + "…" * (len(cores) > _MAX_CORES_NAMED)
    rest = f", and {other}% other programs" if other else ""
    return f"core{'s' * (len(cores) > 1)} {named}: {own}%{rest}"


def _describe_lanes(timeline: Timeline, index: int, lane: int | None, unit: str) -> str:
    states = timeline.table.states[index]
    if lane is None:
        totals = zip(states.sum(axis=0) / 100, STATES, strict=True)
        return ", ".join(f"{n:.1f} {state}" for n, state in totals if n >= 0.05) or "none"
    parts = [f"{share}% {state}" for share, state in zip(states[lane], STATES, strict=True) if share]
    holders = timeline.table.lanes.holders(timeline.trial.samples[index].t)
    rates = worker_rates(timeline.trial, index)
    parts += [units.rate(rates[tid], unit) for tid in rates if holders.get(tid) == lane]
    name = timeline.lane_names[lane]
    name = "main thread" if name == "main" else f"thread {name}" if name.isdigit() else name
    return f"{name}: {', '.join(parts) or 'not begun'}"
