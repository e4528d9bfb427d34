"""The order of an epoch, as a pure function of the files' layout, the memory budget, the seed and the epoch.

Files are cut into chunks, which are row ranges. Chunks are dealt into windows, which fit in memory, and the
rows of a window are shuffled together.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..tables.files import TableFile

# The window being delivered, the next one, that one's shuffled copy, and room for decoding and batches.
WINDOWS_IN_BUDGET = 4
# More chunks to a window mix better, but each part of a segment decodes some of the others' data again. So a
# segment stays whole if a window can hold a fair number of its kind.
_USUAL_CHUNKS, _FEWEST_CHUNKS = 32, 12
_POSITION_BYTES = 8  # a row's key in its window's permutation
_LARGEST_WINDOW_BYTES = 2**31 * _POSITION_BYTES  # so that its rows can be counted in 32 bits


class Chunk(NamedTuple):
    file: int
    start: int
    stop: int
    size_bytes: int


@dataclass(frozen=True)
class Window:
    chunks: list[Chunk]
    start: int  # in the epoch's sequence
    stop: int
    seed: tuple[int, ...] | None

    def permutation(self) -> pa.Array | None:
        """Sorts rows by random keys. Unlike numpy's shuffle, that frees the GIL, and is faster too."""
        if self.seed is None:
            return None
        rows = self.stop - self.start
        keys = np.random.PCG64(self.seed).random_raw(rows)
        keys.view(np.uint32)[::2] = np.arange(rows, dtype=np.uint32)  # the low half of each
        keys.sort()
        return pa.Array.from_buffers(pa.uint32(), rows, [None, pa.py_buffer(keys.astype(np.uint32))])


class Layout:
    """The chunks of some files, in file order. `split` lists the segments that lie in more than one."""

    def __init__(self, files: Sequence[TableFile], budget_bytes: int) -> None:
        self._window_bytes = min(budget_bytes // WINDOWS_IN_BUDGET, _LARGEST_WINDOW_BYTES)
        self.chunks: list[Chunk] = []
        self.split: list[tuple[int, int]] = []
        for index, file in enumerate(files):
            self._cut(index, file)
        self.size_bytes = sum(chunk.size_bytes for chunk in self.chunks)

    def windows(self, start: int, stop: int, seed: tuple[int, int] | None) -> list[Window]:
        """The windows that hold this stretch of the sequence. With no seed, it is in file order."""
        if start >= stop:
            return []
        count = math.ceil(self.size_bytes / self._window_bytes)
        if seed is None:
            # Nothing is mixed, so windows can be smaller, which brings the first batch sooner.
            order, count = np.arange(len(self.chunks)), 2 * count
        else:
            # The streams of PCG64 and RandomState are frozen, so a checkpoint outlives an upgrade of numpy.
            order = _deal(len(self.chunks), count, np.random.RandomState(np.random.PCG64(seed)))
        sizes = np.array([chunk.size_bytes for chunk in self.chunks])[order]
        window_of = ((np.cumsum(sizes) - sizes / 2) * (count / self.size_bytes)).astype(np.int64)
        windows, position = [], 0
        for number, members in enumerate(np.split(order, np.flatnonzero(np.diff(window_of)) + 1)):
            chunks = [self.chunks[index] for index in np.sort(members)]
            end = position + sum(chunk.stop - chunk.start for chunk in chunks)
            if position < stop and start < end:
                windows.append(Window(chunks, position, end, seed and (*seed, number + 1)))
            position = end
        return windows

    def _cut(self, index: int, file: TableFile) -> None:
        """Join small segments and split large ones."""
        joining, target_bytes = False, self._window_bytes // _USUAL_CHUNKS
        for segment, rows in enumerate(file.survey.rows):
            start, size_bytes = (
                file.starts[segment],
                file.survey.sizes_bytes[segment] + rows * _POSITION_BYTES,
            )
            stays_whole = size_bytes * _FEWEST_CHUNKS <= self._window_bytes
            parts = min(1 if stays_whole else round(size_bytes / target_bytes), rows)
            if parts == 1 and joining and self.chunks[-1].size_bytes + size_bytes <= target_bytes:
                last = self.chunks.pop()
                self.chunks.append(Chunk(index, last.start, start + rows, last.size_bytes + size_bytes))
            elif parts:
                edges = [start + rows * part // parts for part in range(parts + 1)]
                self.chunks += [
                    Chunk(index, low, high, size_bytes // parts) for low, high in itertools.pairwise(edges)
                ]
                joining = parts == 1
                if parts > 1:
                    self.split.append((index, segment))


def _deal(chunks: int, windows: int, random: np.random.RandomState) -> np.ndarray:
    """Shuffle chunks so that each window draws evenly from the whole dataset.

    Each run of `windows` neighbours gives one chunk to every window. A plain shuffle would leave some windows
    without any rows of a file, which matters when files are sorted by class or by time.
    """
    dealt_to = np.argsort(random.random_sample((math.ceil(chunks / windows), windows)), axis=1)
    return np.argsort(dealt_to.ravel()[:chunks] + random.random_sample(chunks), kind="stable")
