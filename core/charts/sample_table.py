"""A trial's samples as rows of arrays: the figures of all, and the cores and lanes of those asked for."""

import itertools
import math
import operator
from collections import defaultdict, deque

import numpy as np

from ..machine.description import Machine
from ..runs.events import Sample, TrialStarted
from ..runs.stored import whole
from .thread_lanes import ThreadLanes

MAX_CORE_ROWS = 128
RUNNING, QUEUED, BLOCKED, DONE = range(4)
TIME, INTERVAL, ITEMS, MEMORY, SHARED, BUSY = range(6)
_figures_of = operator.attrgetter("t", "interval_s", "items", "memory_bytes", "shared_bytes", "busy_cores")

# A thread that counts no items earns a lane by running this long. BLAS threads spin for less when they start.
_LANE_AFTER_S = 0.2
# Where many threads share a core, as under the GIL, each runs rarely. If the working threads usually get less
# than this share, it stands for a whole core in earning a lane.
_SMALL_SHARE = 0.2
_WORKING_CORES = 0.5  # a job that uses fewer has no working threads to go by
_MOST_BACKDATED = 8  # samples, in which a thread was seen before it earned its lane


def core_rows(machine: Machine) -> list[list[int]]:
    """The cores of each row of the core map. Past 128, hyperthreads share a row, and then neighbours too."""
    cores, siblings = machine.allowed_cores, machine.first_siblings or ()
    is_grouped = len(cores) > MAX_CORE_ROWS and len(siblings) == len(cores)
    physical: dict[int, list[int]] = defaultdict(list)
    for core, first in zip(cores, siblings if is_grouped else cores, strict=True):
        physical[first].append(core)
    groups = [physical[first] for first in sorted(physical)]
    step = math.ceil(len(groups) / MAX_CORE_ROWS) or 1
    return [
        sorted(core for group in groups[first : first + step] for core in group)
        for first in range(0, len(groups), step)
    ]


class SampleTable:
    """The arrays have spare room at their ends. Loads and states are percentages, a byte each."""

    def __init__(self, started: TrialStarted, machine: Machine) -> None:
        self.count = 0
        self.rows = core_rows(machine)
        self.lanes = ThreadLanes(started.pid)
        self.figures = np.zeros((0, 6))  # by sample: TIME from the trial's start, INTERVAL, ITEMS and so on
        self.is_filled = np.zeros(0, bool)
        self.loads = np.zeros((0, len(self.rows), 2), np.uint8)  # the job's, then other programs'
        self.states = np.zeros((0, 0, 4), np.uint8)  # by sample and lane: RUNNING, QUEUED, BLOCKED, DONE
        self._started = started
        row_of = {core: row for row, cores in enumerate(self.rows) for core in cores}
        self._row_of_core = np.array([row_of[core] for core in machine.allowed_cores], int)
        self._cores_in_row = np.bincount(self._row_of_core)
        self._ran_s: dict[int, float] = defaultdict(float)
        self._recent: deque[tuple[int, Sample]] = deque(maxlen=_MOST_BACKDATED)  # the last to be filled

    def extend(self, samples: list[Sample]) -> None:
        """Take in the single figures of those of the trial's samples that are new."""
        if not (new := samples[self.count :]):
            return
        if len(samples) > len(self.figures):
            room = len(samples) * 3 // 2 + 64
            filled = np.flatnonzero(self.is_filled)
            self.figures = _grown(self.figures, np.arange(self.count), room)
            self.is_filled, self.loads, self.states = (
                _grown(array, filled, room) for array in (self.is_filled, self.loads, self.states)
            )
        added = self.figures[self.count : len(samples)]
        added.flat[:] = np.array([*itertools.chain.from_iterable(map(_figures_of, new))], float)
        added[:, TIME] -= self._started.t
        self.count = len(samples)
        for sample in new:
            for tid in sample.exited_tids:
                self.lanes.note_exit(tid, sample.t)
                self._ran_s.pop(tid, None)

    def fill(self, index: int, sample: Sample) -> None:
        """Work out one sample's loads and states."""
        sample = whole(sample)
        self.is_filled[index] = True
        self._recent.append((index, sample))
        for earlier, seen in self._give_lanes(sample) or [(index, sample)]:
            self._fill_states(earlier, seen)
        load, own = sample.core_load, sample.job_load or sample.core_load
        if load and own and len(load) == len(own) == len(self._row_of_core):
            sums = [np.bincount(self._row_of_core, np.array(each, float)) for each in (own, load)]
            sums[1] -= sums[0]
            self.loads[index] = np.rint(np.clip(sums / self._cores_in_row, 0, 100)).T

    def _give_lanes(self, sample: Sample) -> list[tuple[int, Sample]]:
        """To threads that earn one now, from when they were first seen. Returns the samples to redo."""
        threads, holders = sample.threads or [], self.lanes.holders(sample.t)
        strangers = [thread for thread in threads if thread.tid not in holders]
        if not strangers:
            return []
        shares = [thread.running_share for thread in threads]
        usual = sum(share**2 for share in shares) / sum(shares) if sum(shares) >= _WORKING_CORES else 1
        for thread in strangers:
            share = min(1, thread.running_share / usual) if usual < _SMALL_SHARE else thread.running_share
            self._ran_s[thread.tid] += share * sample.interval_s
        workers = {self._started.pid, *(worker.tid for worker in sample.workers)}
        earned = {t.tid for t in strangers if t.tid in workers or self._ran_s[t.tid] >= _LANE_AFTER_S}
        if not earned:
            return []
        since = sorted((pair for pair in self._recent if pair[1].t <= sample.t), key=lambda pair: pair[0])
        for _, seen in since:
            held = self.lanes.holders(seen.t)
            tids = {t.tid: None for t in seen.threads or () if t.tid in earned and t.tid not in held}
            self.lanes.admit(list(tids), seen.t)
        return since

    def _fill_states(self, index: int, sample: Sample) -> None:
        threads, holders = sample.threads or [], self.lanes.holders(sample.t)
        if len(self.lanes.names) > self.states.shape[1]:
            room = len(self.states), len(self.lanes.names) * 9 // 8 + 3
            self.states = _grown(self.states, np.flatnonzero(self.is_filled), *room)
        states = np.zeros(self.states.shape[1:])
        if seen := [thread for thread in threads if thread.tid in holders]:
            lanes = [holders[thread.tid] for thread in seen]
            states[lanes, RUNNING] = [thread.running_share for thread in seen]
            states[lanes, QUEUED] = [thread.queued_share or 0 for thread in seen]
            states = states.clip(0, 1)
        done = {worker.tid for worker in sample.workers if worker.done}
        if done:
            done -= {worker.tid for worker in sample.workers if not worker.done}
        rest_state = np.full(len(states), DONE)
        rest_state[[lane for tid, lane in holders.items() if tid not in done]] = BLOCKED
        begun = self.lanes.begun(sample.t)
        states[begun, rest_state[begun]] = np.maximum(0, 1 - states[begun].sum(axis=1))
        self.states[index] = np.rint(100 * states)


def _grown(array: np.ndarray, rows: np.ndarray, *lengths: int) -> np.ndarray:
    """With new `lengths` for its first axes. Only `rows` are kept: the others' pages are left untouched."""
    grown = np.zeros(lengths + array.shape[len(lengths) :], array.dtype)
    grown[(rows, *map(slice, array.shape[1:]))] = array[rows]
    return grown
