"""A trial's samples as arrays to draw, of a size that does not grow with the length of the run."""

import math
from collections import defaultdict

import numpy as np

from ..machine.description import Machine
from ..runs.events import Sample
from ..runs.trial import Trial

COLUMNS = 1024
MAX_CORE_ROWS = 128
MAX_LANES = 256
RUNNING, QUEUED, BLOCKED, DONE = range(4)

_FIRST_COLUMN_S = 1 / 64
# A thread that counts no items earns a lane by running this long. BLAS threads spin for less when they start.
_LANE_AFTER_S = 0.2
_SMOOTHING_SAMPLES = 3


class Timeline:
    """Loads and lanes are means over columns of equal width, which doubles whenever the run outgrows them.

    Times are seconds from the start of the trial.
    """

    def __init__(self, trial: Trial, machine: Machine) -> None:
        self.trial = trial
        self.column_s = _FIRST_COLUMN_S
        self.columns = 0
        self.lane_names: list[str] = []
        cores = machine.allowed_cores
        # On a very large machine, the hyperthreads of one physical core share a row.
        groups = (len(cores) > MAX_CORE_ROWS and machine.first_siblings) or cores
        self.row_cores, self._row_of_core = np.unique(groups, return_inverse=True)
        self._cores_in_row = np.bincount(self._row_of_core)
        self._taken = 0
        self._lane_of: dict[int, int] = {}
        self._ran_s: dict[int, float] = defaultdict(float)
        self._covered_s = np.zeros(COLUMNS, np.float32)
        self._load_s = np.zeros((COLUMNS, len(self.row_cores), 2), np.float32)
        self._lanes_s = np.zeros((COLUMNS, 0, 4), np.float32)

    def catch_up(self) -> None:
        for sample in self.trial.samples[self._taken :]:
            self._add(sample)
        self._taken = len(self.trial.samples)

    def core_loads(self) -> np.ndarray:
        """By column and row: the job's share of the core, then other programs'."""
        return self._means(self._load_s)

    def lanes(self) -> np.ndarray:
        """By column and lane: the shares of RUNNING, QUEUED, BLOCKED and DONE. All 0 before it began."""
        return self._means(self._lanes_s)

    def throughput(self) -> tuple[np.ndarray, np.ndarray]:
        """Times and items a second in the main phase, with NaN between its stretches."""
        times, rates = [np.empty(0)], [np.empty(0)]
        for span in self.trial.main_spans():
            if span.items:
                inside = [
                    (s.t, s.items)
                    for s in self.trial.samples_within(span.start_s, span.end_s)
                    if s.t < span.end_s
                ]
                ends = (span.start_s, span.items_before), (span.end_s, span.items_before + span.items)
                t, items = np.array([ends[0], *inside, ends[1]], float).T
                earlier = np.maximum(0, np.arange(1, len(t)) - _SMOOTHING_SAMPLES)
                rate = (items[1:] - items[earlier]) / np.maximum(t[1:] - t[earlier], 1e-6)
                times += [t - self.trial.started.t, t[-1:] - self.trial.started.t]
                rates += [rate[:1], rate, np.array([math.nan])]
        return np.concatenate(times), np.concatenate(rates)

    def memory(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Times, bytes in all, and the bytes of those that are shared. NaN where there was no reading."""
        rows = [(s.t - self.trial.started.t, s.memory_bytes, s.shared_bytes) for s in self.trial.samples]
        t, total, shared = np.array(rows, float).reshape(-1, 3).T
        return t, total, shared

    def _means(self, sums_s: np.ndarray) -> np.ndarray:
        return sums_s[: self.columns] / np.maximum(self._covered_s[: self.columns, None, None], 1e-9)

    def _add(self, sample: Sample) -> None:
        end_s = sample.t - self.trial.started.t
        while end_s > COLUMNS * self.column_s:
            self._halve()
        start_s = max(0.0, end_s - sample.interval_s)
        first, last = int(start_s / self.column_s), math.ceil(end_s / self.column_s)
        if last <= first:
            return
        overlap_s = np.diff(np.clip(np.arange(first, last + 1) * self.column_s, start_s, end_s))
        lanes = self._lane_shares(sample)
        self.columns = max(self.columns, last)
        self._covered_s[first:last] += overlap_s
        self._lanes_s[first:last] += overlap_s[:, None, None] * lanes
        if sample.core_load and len(sample.core_load) == len(self._row_of_core):
            own = np.array(sample.job_load or sample.core_load)
            rows = [np.bincount(self._row_of_core, load) for load in (own, sample.core_load - own)]
            shares = np.column_stack(rows) / self._cores_in_row[:, None] / 100
            self._load_s[first:last] += overlap_s[:, None, None] * shares

    def _halve(self) -> None:
        for sums in (self._covered_s, self._load_s, self._lanes_s):
            sums[: COLUMNS // 2] = sums[0::2] + sums[1::2]
            sums[COLUMNS // 2 :] = 0
        self.column_s *= 2
        self.columns = math.ceil(self.columns / 2)

    def _lane_shares(self, sample: Sample) -> np.ndarray:
        for tid in sample.exited_tids:
            self._lane_of.pop(tid, None)
            self._ran_s.pop(tid, None)
        threads = sample.threads or []
        workers = {self.trial.started.pid, *(worker.tid for worker in sample.workers)}
        for thread in threads:
            self._ran_s[thread.tid] += thread.running_share * sample.interval_s
            if thread.tid in workers or self._ran_s[thread.tid] >= _LANE_AFTER_S:
                self._give_lane(thread.tid)
        done = {worker.tid for worker in sample.workers if worker.done}
        done -= {worker.tid for worker in sample.workers if not worker.done}
        shares = np.zeros((len(self.lane_names), 4), np.float32)
        for thread in threads:
            if (lane := self._lane_of.get(thread.tid)) is not None:
                shares[lane, :BLOCKED] = thread.running_share, thread.queued_share or 0
        rest_state = np.full(len(shares), DONE)
        rest_state[[lane for tid, lane in self._lane_of.items() if tid not in done]] = BLOCKED
        shares[np.arange(len(shares)), rest_state] = np.maximum(0, 1 - shares.sum(axis=1))
        return shares

    def _give_lane(self, tid: int) -> None:
        """A new thread takes over the lane of one that has exited, as when each epoch starts its own."""
        if tid in self._lane_of or len(self._lane_of) >= MAX_LANES:
            return
        is_main = tid == self.trial.started.pid
        taken = set(self._lane_of.values())
        vacant = (lane for lane, name in enumerate(self.lane_names) if lane not in taken and name != "main")
        lane = None if is_main else next(vacant, None)
        if lane is None:
            lane = len(self.lane_names)
            self.lane_names.append("main" if is_main else str(lane + ("main" not in self.lane_names)))
            self._lanes_s = np.pad(self._lanes_s, ((0, 0), (0, 1), (0, 0)))
        self._lane_of[tid] = lane
