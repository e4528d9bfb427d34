"""One trial over time: its cores, threads, throughput, memory and loss, over bands for its phases."""

import bisect
from collections.abc import Callable, Collection, Iterator
from functools import partial

import numpy as np

from .. import units
from ..progress.reporting import PREPARATION
from ..results.live import worker_rates
from ..results.wording import describe_fact, describe_number
from .model import Band, Chart, Lanes, Line, Note, Stack, rate_chart
from .timeline import STATES, Timeline
from .trial_readout import read_trial

MAX_CORE_LANES = 8  # more are a heatmap, with a line of busy cores
MAX_METRICS = 2

_STATE_ROLES = ("cpu", "waste", "idle", "band")
_MAX_BANDS = 200
_MAX_RATES = 25  # beside the threads' lanes. More could not be read.
_MAX_MEAN_SAMPLES = 200
_NEAR_LIMIT_SHARE = 0.5  # from here on, memory is plotted against its limit


def trial_charts(timeline: Timeline, shows: Collection[str] | None = None) -> Stack:
    """The stretch that `timeline` looks at. A chart with nothing to show is left out.

    `shows` picks from Cores, Threads, Throughput, Memory and Loss.
    """
    builders: dict[str, Callable[[Timeline], Iterator[Chart]]] = {
        "Cores": _cores,
        "Threads": _threads,
        "Throughput": _throughput,
        "Memory": _memory,
        "Loss": _metrics,
    }
    charts = [
        chart
        for name, build in builders.items()
        if shows is None or name in shows
        for chart in build(timeline)
    ]
    extent = (0.0, max(timeline.trial.wall_s, 0.01))
    return Stack("time", charts, extent, bands=_phases(timeline), read=partial(read_trial, timeline))


def _phases(timeline: Timeline) -> list[Band]:
    """Of very many, the longest."""
    spans, began_s = timeline.trial.spans, timeline.trial.started.t
    start_s, end_s = timeline.stretch
    first = bisect.bisect_left(spans, start_s + began_s, key=lambda span: span.end_s)
    spans = spans[first : bisect.bisect_right(spans, end_s + began_s, key=lambda span: span.start_s)]
    if len(timeline.trial.spans) == 1:
        return []
    if len(spans) > _MAX_BANDS:
        spans = sorted(sorted(spans, key=lambda s: s.duration_s)[-_MAX_BANDS:], key=lambda s: s.start_s)
    return [Band(s.start_s - began_s, s.end_s - began_s, s.name, s.name in PREPARATION) for s in spans]


def _lanes(timeline: Timeline, shares: np.ndarray, roles: tuple[str, ...], names: list[str]) -> Lanes:
    return Lanes(shares, roles, names, timeline.start_s, timeline.start_s + len(shares) * timeline.column_s)


def _cores(timeline: Timeline) -> Iterator[Chart]:
    trial, names = timeline.trial, timeline.row_names
    chart = Chart("Cores", height=min(5.0, 2.4 + 0.6 * len(names)))
    if not trial.samples:
        chart.notice = "" if trial.status == "running" else "Too short to sample."
    elif not any(sample.core_load for sample in trial.samples[:4]):
        chart.notice = "This system does not report each core's load."
    else:
        loads = timeline.core_loads()
        own, other = loads[..., 0], loads[..., 1]
        shares = np.stack([own, other, np.maximum(0, timeline.sampled()[:, None] - own - other)], axis=2)
        chart.lanes = _lanes(timeline, shares, ("cpu", "other", "idle"), names)
        chart.legend = [("this job", "cpu"), ("other programs", "other"), ("idle", "idle")]
        if not any(sample.job_load for sample in trial.samples[:4]):
            chart.legend = [("all programs (this system cannot tell them apart)", "cpu")]
        if (size := max(map(len, timeline.table.rows))) > 1:
            chart.legend.append((f"{size} cores to a row", ""))
        if len(names) > MAX_CORE_LANES:
            chart.lanes = chart.lanes._replace(is_heatmap=True)
        else:
            chart.notes = _core_figures(timeline)
            if chart.notes and trial.status != "running":
                chart.legend.append(("the figures are averages", ""))
    if trial.samples and (len(names) > MAX_CORE_LANES or not chart.lanes):
        lines = [Line(*timeline.busy_cores(), "cpu")]
        yield Chart("Cores busy", "{:.3g}".format, lines=lines, ceiling=timeline.machine.usable_cores, rank=1)
    yield chart


def _core_figures(timeline: Timeline) -> list[Note]:
    trial, cores = timeline.trial, len(timeline.row_names)
    chosen = trial.samples[-2:] if trial.status == "running" else trial.main_samples() or trial.samples
    chosen = chosen[:: len(chosen) // _MAX_MEAN_SAMPLES + 1]
    read = [(load, s.interval_s) for s in chosen if len(load := s.job_load or s.core_load or ()) == cores]
    if not any(seconds for _, seconds in read):
        return []
    means = np.average([load for load, _ in read], axis=0, weights=[seconds for _, seconds in read])
    return [Note(lane + 0.5, f"{load:.0f}%", "cpu", size=1.5) for lane, load in enumerate(means)]


def _threads(timeline: Timeline) -> Iterator[Chart]:
    trial, names = timeline.trial, timeline.lane_names
    if not (names and timeline.columns):
        return
    legend: list[tuple[str, str]] = list(zip(STATES, _STATE_ROLES, strict=True))
    chart = Chart("Threads", legend=legend, rank=2)
    chart.height = min(4.0, 1.2 + 0.5 * len(names))
    chart.lanes = _lanes(timeline, timeline.lanes(), _STATE_ROLES, names)
    if trial.status == "running" and len(names) <= _MAX_RATES:  # what each worker counts a second
        lanes = timeline.table.lanes.holders(trial.samples[-1].t)
        name = units.size if trial.spans and trial.spans[-1].unit == "bytes" else units.count
        rates = worker_rates(trial, len(trial.samples) - 1).items()
        chart.notes = [
            Note(lanes[t] + 0.5, f"{name(rate)}/s", "throughput") for t, rate in rates if t in lanes
        ]
    yield chart


def _throughput(timeline: Timeline) -> Iterator[Chart]:
    if unit := timeline.trial.item_unit():
        chart = rate_chart("Throughput", unit)
        chart.lines = [Line(*timeline.throughput(), "throughput")]
        chart.reach, chart.height, chart.rank = timeline.highest_throughput(), 1.6, 3
        yield chart


def _memory(timeline: Timeline) -> Iterator[Chart]:
    times, total, shared = timeline.memory()
    if not (highest := float(np.nanmax(total, initial=0))):
        return
    chart = Chart("Memory", units.size, lines=[Line(times, total, "memory")], height=1.6, rank=4)
    if np.nanmax(shared, initial=0) > 0.2 * highest:
        chart.lines.insert(0, Line(times, shared, "shared"))
        chart.legend = [("in all", "memory"), ("shared", "shared")]
    if highest > _NEAR_LIMIT_SHARE * (limit := timeline.machine.memory_limit_bytes):
        chart.lines.append(Line(times[[0, -1]], np.full(2, float(limit)), "waste", stroke="thin"))
        chart.notes = [Note(limit, "limit", "waste")]
    yield chart


def _metrics(timeline: Timeline) -> Iterator[Chart]:
    """The curves that the job reports about itself."""
    metrics = timeline.trial.metrics
    for name in sorted(metrics, key=lambda name: name != "loss")[:MAX_METRICS]:
        times, values = timeline.metric(name)
        if np.isfinite(values).any():
            line = Line(times, values, "loss", marker="dot" if len(values) == 1 else "")
            legend = [(f"latest {describe_number(metrics[name][-1].value)}", "")]
            title = describe_fact(name, None)[0]
            yield Chart(title, describe_number, legend, lines=[line], from_zero=False, height=1.6, rank=5)
