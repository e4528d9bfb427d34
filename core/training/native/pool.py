"""The workers of one training or inference, and their own memory, which does not grow with the corpus."""

import contextlib
import dataclasses
from typing import Any

import numpy as np
from numba import types

from ...corpus.encoded import Encoded
from ...parallel.caching import is_on_disk
from ...progress import reporting
from ...progress.board import DONE, STATE, WORKING
from ..settings import is_fasttext
from .layers import MOST_COPY_BYTES, padded, refresh_copies, with_copies
from .loop import run_worker
from .parts import piece_size
from .records import own_lines, pack
from .state import CONCATENATED, GROUP, LOSS_LANES, NEXT_PART, STOP, TILE, Network, Text, Work, Worker

# The words between two uses of one negative: more than most documents have, and few enough to stay in L2.
_RING = 64
_RING_BYTES = 1 << 19
# Rows are fetched this many words before their turn, or fewer if they are long.
_AHEAD = 4
_AHEAD_BYTES = 1 << 14
_SLICE = 1 << 20
_WORD_BYTES, _OUTPUT_BYTES = 32, 12  # in the lists of a piece, and in the ring
COPIED = ("words", "ngrams", "targets", "nodes")


def load_code() -> None:
    """Compile the engine, as a phase, unless it is in this process or on disk already."""
    signature = (types.int64, types.int64)
    if signature in run_worker.overloads:
        return
    with contextlib.nullcontext() if is_on_disk(run_worker, signature) else reporting.phase("compiling"):
        run_worker.compile(signature)


class WorkerPool:
    def __init__(self, net: Network, text: Text, work: Work, workers: int) -> None:
        self.work = work
        most = longest(text.offsets), longest(text.tag_offsets) if text.has_tags else 1
        self.workers = [new_worker(net, text, work, *most) for _ in range(min(workers, work.part_count))]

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

    def run_worker(self) -> None:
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


def most_bytes(model: Any, corpus: Encoded) -> int:
    """About the most that `new_worker` allocates, known before the network is built."""
    reach, row_bytes = min(int(model.window), longest(corpus.offsets)), 4 * padded(model.layer1_size)
    layers = 1 + is_fasttext(model) + bool(model.negative) + bool(model.hs)
    copies = 2 * layers * min(MOST_COPY_BYTES, len(model.wv) * row_bytes)
    rows = 3 + TILE + (2 * _power_of_two(2 * reach + 1) if is_fasttext(model) else 0)
    words = piece_size(model, int(model.window)) + 4 * reach
    return copies + rows * row_bytes + _WORD_BYTES * words + _RING * _OUTPUT_BYTES * (model.negative + TILE)


def longest(offsets: np.ndarray) -> int:
    slices = (offsets[first : first + _SLICE + 1] for first in range(0, len(offsets) - 1, _SLICE))
    return max((int(np.diff(some).max()) for some in slices), default=0)


def new_worker(net: Network, text: Text, work: Work, most_words: int, most_tags: int) -> Worker:
    reach = min(net.window, most_words)
    kept = work.piece + 2 * reach + 1
    inputs = most_tags + 2 * (net.window if net.mode == CONCATENATED else reach) + 1
    noise_width = _whole_tiles(1 + net.negative) if net.negative else 0
    width = noise_width + _whole_tiles(longest(net.path_offsets))
    stride = padded(net.targets.size)
    ring = max(2, min(_RING, _power_of_two(_RING_BYTES // (8 * stride * max(TILE, noise_width)))))
    window = _power_of_two(2 * reach + 1) if net.has_ngrams else 0
    members = 1 + longest(net.ngram_offsets)
    hidden, change, zeros = own_lines((3, stride), np.float32)
    sums, first_sums = own_lines((2, window, net.words.stride), np.float32)
    filling = own_lines((TILE, stride), np.float32)
    outputs = own_lines((ring, width), np.int64)
    outputs[:] = filling.ctypes.data + np.arange(width) % TILE * filling.strides[0]
    signs = own_lines((ring, width), np.float32)
    signs[:, 0] = 1
    loss = own_lines(2 * LOSS_LANES, np.float32)
    loss[:LOSS_LANES] = 1
    layers = {name: with_copies(getattr(net, name)) for name in COPIED}
    return Worker(
        net=dataclasses.replace(net, **layers),
        text=text,
        work=work,
        slot=np.empty(0, np.int64),
        totals=own_lines(2, np.float64),
        rows=own_lines(kept, np.int32),
        lefts=own_lines(kept, np.int32),
        rights=own_lines(kept, np.int32),
        documents=own_lines(kept, np.int64),
        sources=own_lines(kept, np.int64),
        source_gains=own_lines(kept, np.float32),
        ring_mask=ring - 1,
        ahead=max(1, min(_AHEAD, ring - 1, _AHEAD_BYTES // (4 * stride * TILE))),
        noise_width=noise_width,
        ring_width=width,
        outputs=outputs,
        signs=signs,
        widths=own_lines(ring, np.int64),
        filling=filling,
        sum_mask=window - 1,
        sums=sums,
        first_sums=first_sums,
        members=own_lines(members, np.int64),
        member_gains=own_lines(members, np.float32),
        inputs=own_lines(inputs, np.int64),
        gains=own_lines(inputs, np.float32),
        hidden=hidden,
        change=change,
        zeros=zeros,
        errors=own_lines(GROUP * TILE + 16, np.float32),
        loss=loss,
        loss_exponents=loss[LOSS_LANES:].view(np.int32),
    )


def _whole_tiles(rows: int) -> int:
    return rows + -rows % TILE


def _power_of_two(at_least: int) -> int:
    return 1 << max(0, at_least - 1).bit_length()
