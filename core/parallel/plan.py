"""The memory that one run of a loop works on, as Python sees it. `scheduler` describes its cells."""

import array
import itertools

import numpy as np

from . import scheduler
from .scheduler import ROW_BYTES, ROW_CELLS


def fixed_ranges(size: int, workers: int) -> list[tuple[int, int]]:
    """The start and end of each worker's range, cut as `prange` cuts them."""
    each, longer = divmod(size, workers)
    return list(itertools.pairwise(k * each + min(k, longer) for k in range(workers + 1)))


class Plan:
    """`size` positions for `workers` lanes.

    Position p stands for item `order[p]`, or for item p. Doing it counts `counts[p + 1] - counts[p]`, or 1.
    Both are contiguous int64 arrays.
    """

    def __init__(
        self,
        size: int,
        workers: int,
        schedule: str,
        order: np.ndarray | None = None,
        counts: np.ndarray | None = None,
    ) -> None:
        self.size, self.workers, self.schedule = size, workers, schedule
        self.order, self.counts = order, counts
        self.cells = cells = array.array("q", bytes(ROW_BYTES * (1 + workers)))
        self.address = cells.buffer_info()[0]
        self.lanes = range(ROW_CELLS, len(cells), ROW_CELLS)  # each lane's first cell
        cells[scheduler.SIZE] = cells[scheduler.LIMIT] = size
        cells[scheduler.WORKERS] = workers
        cells[scheduler.SCHEDULE] = scheduler.SCHEDULES.index(schedule)
        if order is not None:
            cells[scheduler.ORDER] = order.ctypes.data
        if counts is not None:
            cells[scheduler.COUNTS] = counts.ctypes.data
        for worker, lane in enumerate(self.lanes):
            cells[lane + scheduler.PLAN] = self.address
            cells[lane + scheduler.NEIGHBOUR] = worker
            cells[lane + scheduler.PIECE_SIZE] = 1
        if schedule == "split":
            cells[scheduler.QUEUE] = size
            for lane, (start, end) in zip(self.lanes, fixed_ranges(size, workers), strict=True):
                cells[lane + scheduler.NEXT], cells[lane + scheduler.END] = start, end

    def take_first(self) -> int:
        """Leave the first position to the caller, before any worker starts. Returns its item."""
        self.cells[self.lanes[0] + scheduler.NEXT if self.schedule == "split" else scheduler.QUEUE] = 1
        return 0 if self.order is None else int(self.order[0])

    def request_reports(self) -> None:
        """Make every worker report after its current item."""
        for lane in self.lanes:
            self.cells[lane + scheduler.ATTENTION] = 1

    def halt(self, position: int = 0) -> None:
        """Start nothing more from `position` on."""
        self.cells[scheduler.LIMIT] = min(position, self.cells[scheduler.LIMIT])
        self.request_reports()

    def busy_s(self) -> list[float]:
        """How long each worker spent on items."""
        return [self.cells[lane + scheduler.WORKED_NS] / 1e9 for lane in self.lanes]

    def time_fixed_ranges(self) -> None:
        """Have the workers measure `fixed_ranges_s`, which costs them two system calls for each piece."""
        self.cells[scheduler.TIMES_RANGES] = 1

    def fixed_ranges_s(self) -> list[float]:
        """The CPU time of each of `split`'s ranges, whoever did its items."""
        return [self.cells[lane + scheduler.FIXED_RANGE_NS] / 1e9 for lane in self.lanes]
