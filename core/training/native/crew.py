"""The workers of one training or inference, as Python sees them."""

import contextlib

import numpy as np
from numba import types

from ...parallel.caching import is_on_disk
from ...progress import reporting
from ...progress.board import DONE, STATE, WORKING
from .buffers import COPIED, extent_of, new_worker
from .layers import refresh_copies
from .loop import run_worker
from .records import pack
from .state import NEXT_PART, STOP, Network, Text, Work


def load_code() -> None:
    """Compile the engine, as a phase, unless it is in this process or on disk already."""
    signature = (types.int64, types.int64)
    if signature in run_worker.overloads:
        return
    with contextlib.nullcontext() if is_on_disk(run_worker, signature) else reporting.phase("compiling"):
        run_worker.compile(signature)


class Crew:
    def __init__(self, net: Network, text: Text, work: Work, workers: int) -> None:
        self.work = work
        extent = extent_of(text)
        self.workers = [new_worker(net, text, work, extent) for _ in range(min(workers, work.part_count))]

    def begin(self, entropy: list[int], first_alpha: float, last_alpha: float) -> None:
        """Fill the queue again. `entropy` decides every random number."""
        work = self.work
        work.key = int(np.random.SeedSequence(entropy).generate_state(1, np.uint64).view(np.int64)[0])
        work.first_alpha, work.last_alpha = first_alpha, last_alpha
        work.read[:] = work.queue[NEXT_PART] = 0
        self._idle = list(self.workers)
        for worker in self.workers:
            worker.totals[:] = 0
            for name in COPIED:
                refresh_copies(getattr(worker.net, name))

    def work_as_one(self) -> None:
        """Be one of the workers, until the queue is empty. Call it on a thread for each."""
        worker, cells = self._idle.pop(), reporting.slot()
        worker.slot = np.asarray(cells).view(np.int64)
        record = pack(worker)
        cells[STATE] = WORKING
        run_worker(record.ctypes.data, self.work.part_count + 1)
        cells[STATE] = DONE

    def stop(self) -> None:
        """Each worker ends after its piece."""
        self.work.queue[STOP] = 1

    def totals(self) -> np.ndarray:
        """The words and the loss since `begin`."""
        return np.sum([worker.totals for worker in self.workers], axis=0)
