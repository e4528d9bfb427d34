"""A trial's samples as arrays to draw, of a size that does not grow with the length of the run."""

import math
import time

import numpy as np

from ..machine.description import Machine
from ..runs.trial import Trial
from .model import Points
from .sample_table import BUSY, INTERVAL, ITEMS, MEMORY, SHARED, TIME, SampleTable

STATES = ("running", "waiting for a core", "blocked", "done")  # of a thread, as in `SampleTable.states`
COLUMNS = 1024

_FIRST_COLUMN_S = 1 / 64
_SMOOTHING_SAMPLES = 3
_PROBE_EVERY_S = 1 / 8  # half the time between samples at their closest
# The parts of a column in which it is probed, in an order that spreads the first few.
_PARTS = {1: [0], 2: [0, 1], 4: [0, 2, 1, 3], 8: [0, 4, 2, 6, 1, 5, 3, 7]}
_FEW_SAMPLES = 256  # which are all looked into, in order
_CURVE_BINS = 512


class Timeline:
    """Loads and lanes are means over columns of equal width, which cover the stretch that is looked at.

    A column is the mean of the samples at up to 8 moments in it, so a long run is drawn without reading all
    of it, and a closer look brings every sample back. Times are seconds from the start of the trial.
    """

    def __init__(self, trial: Trial, machine: Machine) -> None:
        self.trial = trial  # may be replaced by the same trial at another time, from `Trial.until`
        self.machine = machine
        self.start_s = 0.0  # of the first column
        self.column_s = _FIRST_COLUMN_S
        self.columns = 0
        self.lane_names: list[str] = []
        self.table = SampleTable(trial.started, machine)
        self.row_names = [f"core {cores[0]}" for cores in self.table.rows]
        self.stretch = (0.0, math.inf)
        self._probes = np.zeros((1, 0), int)  # by moment and column: a sample that is filled in, or -1
        self._rates: tuple[object, Points] | None = None

    def look_at(self, start_s: float, end_s: float) -> None:
        """From the next `catch_up` on, give this stretch in place of the whole trial."""
        self.stretch = start_s, end_s

    def catch_up(self, *, budget_s: float = math.inf) -> bool:
        """Take in the trial as it is now. False if the time ran out, and another call would add detail."""
        table, samples = self.table, self.trial.samples
        deadline = time.perf_counter() + budget_s if len(samples) > _FEW_SAMPLES else math.inf
        table.extend(samples)
        probes = self._place_probes()
        wanted = np.flatnonzero(~table.is_filled[: len(samples)])
        if len(wanted) > _FEW_SAMPLES:
            wanted = probes[(probes >= 0) & ~table.is_filled[probes]]
        is_complete = True
        for index in wanted.tolist():
            if not table.is_filled[index]:
                table.fill(index, samples[index])
                if time.perf_counter() > deadline:
                    is_complete = False
                    break
        self._probes = np.where(table.is_filled[probes], probes, -1) if samples else probes
        begun = table.lanes.begun(samples[-1].t) if samples else []
        self.lane_names = table.lanes.labels(self.trial.stacks.thread_label)[: max(begun, default=-1) + 1]
        return is_complete

    def core_loads(self) -> np.ndarray:
        """By column and row: the job's share of the core, then other programs'."""
        return self._means(self.table.loads)

    def lanes(self) -> np.ndarray:
        """By column and lane: the shares of RUNNING, QUEUED, BLOCKED and DONE. All 0 before it began."""
        return self._means(self.table.states)[:, : len(self.lane_names)]

    def sampled(self) -> np.ndarray:
        """By column: whether anything is known of it."""
        return self._probes.max(axis=0, initial=-1) >= 0

    def sample_at(self, t: float) -> int | None:
        """The index of the sample whose interval holds a time."""
        index = int(self._samples_at(np.array([t]))[0])
        return None if index < 0 else index

    def busy_cores(self) -> Points:
        """Where there are too many samples to draw, each point is the mean of those since the one before."""
        figures = self._figures()
        times = np.append(0, figures[:, TIME])
        busy = np.append(figures[:1, BUSY], figures[:, BUSY]).clip(max=self.machine.usable_cores)
        first, last = np.searchsorted(times, self.stretch)
        step = 1 + (last - first) // (2 * _CURVE_BINS)  # whole steps, so that the points hold still in a pan
        edges = np.arange(max(0, first - 1) // step * step, last + 1 + step, step).clip(max=len(busy))
        edges = edges[np.diff(edges, prepend=-1) > 0]
        return times[edges[1:] - 1], np.diff(np.append(0, np.cumsum(busy))[edges]) / np.diff(edges)

    def throughput(self) -> Points:
        """Times and items a second in the main phase, with NaN between its stretches."""
        return self._thinned(*self._all_rates())

    def highest_throughput(self) -> float:
        self.table.extend(self.trial.samples)
        return float(np.nanmax(self._all_rates()[1], initial=0))

    def throughput_at(self, t: float) -> float | None:
        times, rates = self._all_rates()
        index = int(np.searchsorted(times, t))
        return float(rates[index]) if 0 < index < len(times) and not np.isnan(rates[index - 1]) else None

    def memory(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Times, bytes in all, and the bytes of those that are shared. NaN where there was no reading."""
        figures = self._figures()
        kept = self._outstanding(figures[:, TIME], figures[:, MEMORY])
        return figures[kept, TIME], figures[kept, MEMORY], figures[kept, SHARED]

    def metric(self, name: str) -> Points:
        """The times and values of a curve that the job reported, such as its loss."""
        points = self.trial.metrics.get(name, [])
        times = np.fromiter((point.t for point in points), float, len(points)) - self.trial.started.t
        return self._thinned(times, np.fromiter((point.value for point in points), float, len(points)))

    def _figures(self) -> np.ndarray:
        return self.table.figures[: len(self.trial.samples)]

    def _place_probes(self) -> np.ndarray:
        figures = self._figures()
        last_s = float(figures[-1, TIME]) if len(figures) else 0.0
        start_s, end_s = self.stretch if math.isfinite(self.stretch[1]) else (0.0, last_s)
        # Columns keep their places, and their probes, as the stretch moves or grows.
        self.column_s = 2.0 ** math.ceil(math.log2(max(_FIRST_COLUMN_S, (end_s - start_s) / COLUMNS)))
        first = max(0, math.floor(start_s / self.column_s))
        numbers = np.arange(first, max(first, math.ceil(min(end_s, last_s) / self.column_s)))
        self.start_s, self.columns = first * self.column_s, len(numbers)
        parts = np.array(_PARTS[int(min(8, max(1, self.column_s / _PROBE_EVERY_S)))])[:, None]
        # Uneven steps, so that a job with a rhythm is not always caught on the same beat.
        within = (numbers * 0.6180339887 + parts * 0.4142135624) % 1 if len(parts) > 1 else 0.5
        times = (numbers + (parts + within) / len(parts)) * self.column_s
        return self._samples_at(np.minimum(times, last_s))

    def _samples_at(self, times: np.ndarray) -> np.ndarray:
        figures = self._figures()
        if not len(figures):
            return np.full(times.shape, -1)
        ends_s = np.ascontiguousarray(figures[:, TIME])
        index = np.searchsorted(ends_s, times).clip(max=len(figures) - 1)
        is_inside = (times <= ends_s[index]) & (times >= ends_s[index] - figures[index, INTERVAL] - 1e-3)
        return np.where(is_inside, index, -1)

    def _means(self, percentages: np.ndarray) -> np.ndarray:
        sums = np.zeros((self.columns, *percentages.shape[1:]), np.uint16)
        for probes in self._probes if len(percentages) else ():
            found = percentages.take(probes, axis=0)
            found[probes < 0] = 0
            sums += found
        weights = 0.01 / np.maximum(1, (self._probes >= 0).sum(axis=0))
        return sums * weights.astype(np.float32)[:, None, None]

    def _all_rates(self) -> Points:
        trial, figures = self.trial, self._figures()
        state = len(figures), len(trial.spans), trial.wall_s, trial.status
        if self._rates is None or self._rates[0] != state:
            times, rates, sampled_s = [np.empty(0)], [np.empty(0)], np.ascontiguousarray(figures[:, TIME])
            for span in (span for span in trial.main_spans() if span.items):
                start_s, end_s = span.start_s - trial.started.t, span.end_s - trial.started.t
                first, last = np.searchsorted(sampled_s, (start_s, end_s))
                inside = figures[first:last]
                inside = inside[inside[:, TIME] - inside[:, INTERVAL] >= start_s - 1e-6]
                t = np.concatenate([[start_s], inside[:, TIME], [end_s]])
                ends = np.array([span.items_before, span.items_before + span.items], float)
                items = np.concatenate([ends[:1], inside[:, ITEMS], ends[1:]])
                earlier = np.maximum(0, np.arange(1, len(t)) - _SMOOTHING_SAMPLES)
                rate = (items[1:] - items[earlier]) / np.maximum(t[1:] - t[earlier], 1e-6)
                times += [t, t[-1:]]
                rates += [rate[:1], rate, np.array([math.nan])]
            self._rates = state, (np.concatenate(times), np.concatenate(rates))
        return self._rates[1]

    def _thinned(self, times: np.ndarray, values: np.ndarray) -> Points:
        kept = self._outstanding(times, values)
        return times[kept], values[kept]

    def _outstanding(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The points to draw in the stretch: all, or of each few the highest, the lowest and any gap."""
        first, last = np.searchsorted(times, self.stretch)
        first, last = max(0, first - 1), min(len(times), last + 1)
        if last - first <= 2 * _CURVE_BINS:
            return np.arange(first, last)
        size = 2 ** math.ceil(math.log2((last - first) / _CURVE_BINS))
        first -= first % size
        bins = np.pad(values[first:last], (0, (first - last) % size), mode="edge").reshape(-1, size)
        gaps = np.isnan(bins)
        highest, lowest = np.where(gaps, -np.inf, bins).argmax(1), np.where(gaps, np.inf, bins).argmin(1)
        starts = first + size * np.arange(len(bins))
        picks = [starts + highest, starts + lowest, (starts + gaps.argmax(1))[gaps.any(1)], [first, last - 1]]
        is_picked = np.zeros(last, bool)
        is_picked[np.concatenate(picks).clip(max=last - 1)] = True
        return np.flatnonzero(is_picked)
