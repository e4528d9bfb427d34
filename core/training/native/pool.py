"""The workers of one training or inference, and their own memory, which does not grow with the corpus."""

import ctypes
import dataclasses
import math
import sys
from typing import Any, NamedTuple

import numpy as np

from ...progress import reporting
from ...progress.board import CELLS, DONE, STATE, WORKING
from .compiling import worker_code
from .network import variant_of
from .parts import longest, piece_size
from .sharing import MOST_COPY_BYTES, refresh_copies, with_copies
from .state import (
    KEPT_WORDS,
    LOSS_BITS,
    NEXT_PART,
    OUTPUTS,
    SCORE_LANES,
    STOP,
    TILE,
    WORDS,
    Loss,
    Network,
    Packed,
    Text,
    Variant,
    Work,
    Worker,
    own_lines,
    padded,
    power_of_two,
    whole_tiles,
)

_WORD_BYTES, _OUTPUT_BYTES = 48, 12  # in the lists of a piece, and in the tiles
_COPIED = ("words", "ngrams", "targets", "nodes")
_ENDLESS = 2**62
# CPython's own clock needs no GIL, and exists on every system.
_CLOCK = ctypes.pythonapi[
    "PyTime_PerfCounterRaw" if sys.version_info >= (3, 13) else "_PyTime_GetPerfCounter"
]


class Totals(NamedTuple):
    words: int
    loss: float
    untrained_loss: float  # of a model that gives every answer even odds
    kept_words: int = 0  # that are in the vocabulary, and were not sampled away


class WorkerPool:
    """`reach` is the furthest that a window reaches in any document that the workers will get."""

    def __init__(
        self, variant: Variant, net: Network, text: Text, work: Work, reach: int, workers: int
    ) -> None:
        self.code, self.work, self.reach = worker_code(variant), work, reach
        count = min(workers, work.part_count)
        self.workers = [Packed(_new_worker(variant, net, text, work, reach)) for _ in range(count)]

    def begin(self, entropy: list[int], first_alpha: float, last_alpha: float) -> None:
        """Fill the queue again. `entropy` decides every random number."""
        work = self.work
        work.key = int(np.random.SeedSequence(entropy).generate_state(1, np.uint64).view(np.int64)[0])
        work.first_alpha, work.last_alpha = first_alpha, last_alpha
        work.read[:] = work.queue[NEXT_PART] = work.queue[STOP] = 0
        self._idle = list(self.workers)
        for packed in self.workers:
            packed.update(work=work, position=0, part_end=0, trained=-1)
            packed.record.totals[:], packed.record.loss.mantissas[:] = 0, 1
            for name in _COPIED:
                if len((layer := getattr(packed.record.net, name)).hot_rows):
                    refresh_copies(layer)

    def run_worker(self) -> None:
        """Be one of the workers, until the queue is empty. Call it on a thread for each."""
        packed, cells = self._idle.pop(), reporting.slot()
        packed.update(slot=np.asarray(cells).view(np.int64))
        cells[STATE] = WORKING
        self.code(packed.address, _ENDLESS)
        cells[STATE] = DONE
        packed.update(slot=np.zeros(CELLS, np.int64))  # the thread's own may pass to another

    def run_briefly(self, turns: int = _ENDLESS) -> None:
        """Do a little work on the calling thread, which does not show as a worker and cannot be stopped."""
        self.code(self.workers[0].address, turns)

    def stop(self) -> None:
        """Each worker ends after its piece."""
        self.work.queue[STOP] = 1

    def totals(self) -> Totals:
        """Since `begin`."""
        workers = [packed.record for packed in self.workers]
        totals = np.sum([worker.totals for worker in workers], axis=0).tolist()
        bits = totals[LOSS_BITS] + float(np.log2([worker.loss.mantissas for worker in workers]).sum())
        return Totals(totals[WORDS], bits * math.log(2), totals[OUTPUTS] * math.log(2), totals[KEPT_WORDS])


def most_bytes(model: Any, offsets: np.ndarray) -> int:
    """About the most that one worker allocates, known before the network is built."""
    v, reach = variant_of(model), min(int(model.window), longest(offsets))
    row_bytes, layers = 4 * padded(v.output_size), 1 + v.has_ngrams + bool(v.negative) + v.has_tree
    copies = 2 * layers * min(MOST_COPY_BYTES, len(model.wv) * row_bytes)
    rows = 2 + TILE + (2 * power_of_two(2 * reach + 1) if v.has_ngrams else 0)
    words = piece_size(model, int(model.window)) + 4 * reach
    return copies + rows * row_bytes + _WORD_BYTES * words + _OUTPUT_BYTES * (v.stream_size + v.noise_width)


def _new_worker(v: Variant, net: Network, text: Text, work: Work, reach: int) -> Worker:
    kept, stride = work.piece + 2 * reach + 2, padded(v.output_size)
    width = v.noise_width + whole_tiles(longest(net.path_offsets)) + SCORE_LANES
    window = power_of_two(2 * reach + 1) if v.has_ngrams else 0
    hidden, change = own_lines((2, stride), np.float32)
    sums, first_sums = own_lines((2, window, padded(v.size)), np.float32)
    filling = own_lines((TILE, stride), np.float32)
    outputs, signs = own_lines(width, np.uintp), own_lines(width, np.float32)
    outputs[:], signs[0] = filling.ctypes.data + np.arange(width) % TILE * filling.strides[0], 1
    return Worker(
        net=dataclasses.replace(net, **{name: with_copies(getattr(net, name)) for name in _COPIED}),
        text=text,
        work=work,
        clock=ctypes.cast(_CLOCK, ctypes.c_void_p).value or 0,
        slot=np.zeros(CELLS, np.int64),
        totals=own_lines(4, np.int64),
        loss=Loss(own_lines(SCORE_LANES, np.float32), *own_lines((2, SCORE_LANES), np.int32)),
        rows=own_lines(kept, np.int32),
        lefts=own_lines(kept, np.int32),
        rights=own_lines(kept, np.int32),
        documents=own_lines(kept, np.int64),
        sources=own_lines(kept, np.uintp),
        source_gains=own_lines(kept, np.float32),
        targets=own_lines(kept, np.uintp),
        members_before=own_lines(kept, np.int64),
        negatives=own_lines(v.stream_size, np.uintp),
        sum_mask=window - 1,
        sums=sums,
        first_sums=first_sums,
        outputs=outputs,
        signs=signs,
        filling=filling,
        hidden=hidden,
        change=change,
        errors=own_lines(v.group * SCORE_LANES, np.float32),
        width=v.noise_width,
    )
