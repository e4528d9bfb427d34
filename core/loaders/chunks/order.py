"""The order of an epoch, as a pure function of the files' layout, the memory budget, the seed and the epoch.

Files are cut into chunks, which are row ranges. Chunks are dealt into windows, which fit in memory, and the
rows of a window are shuffled together.
"""

import copy
import hashlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from ..tables.files import TableFile
from ..tables.parquet import ParquetFile
from ..tables.table import Table

# The window being delivered, the next one, that one's shuffled copy, and room for decoding and batches.
WINDOWS_IN_BUDGET = 4
_POSITION_BYTES = 8  # a row's key in its window's permutation
_LARGEST_WINDOW_BYTES = 2**31 * _POSITION_BYTES  # so that its rows can be counted in 32 bits


class _Grain(NamedTuple):
    """How many chunks a window holds. More mix better, but a part of a segment costs more than its share."""

    fewest: int  # a segment stays whole if a window holds this many of its size
    parts: int  # or else it is cut so that a window holds this many


_FIRST = _Grain(12, 32)  # see `Layout`
_USUAL = _Grain(8, 32)
_LARGE_CELLS = _Grain(4, 12)  # each part decodes whole pages, which hold a hundred cells or more
_REMOTE = _Grain(1, 4)  # a part takes two requests for each column, and a whole row group one in all


class Chunk(NamedTuple):
    file: int
    start: int
    stop: int
    size_bytes: int
    rows: int  # that the dataset keeps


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
    """The chunks of a table, in file order. `split` lists the segments that lie in more than one.

    A saved position names its layout by `digest`. One that Fullbore 0.1 saved may mean the `first` layout,
    which has one grain for all files and does not count partitions.
    """

    def __init__(self, table: Table, budget_bytes: int, *, first: bool = False) -> None:
        self.window_bytes = self._fill_bytes = min(budget_bytes // WINDOWS_IN_BUDGET, _LARGEST_WINDOW_BYTES)
        self.chunks: list[Chunk] = []
        self.split: list[tuple[int, int]] = []
        for index, file in enumerate(table.files):
            sizes_bytes = file.first_sizes_bytes() if first else table.sizes_bytes(index)
            self._cut(index, file, sizes_bytes, _FIRST if first else _grain_of(file))
        self.num_rows = table.num_rows
        self.row_bytes = max(sum(chunk.size_bytes for chunk in self.chunks), 1) / max(self.num_rows, 1)
        self.largest_bytes = max((chunk.size_bytes for chunk in self.chunks), default=0)
        facts = np.array([chunk[:4] for chunk in self.chunks], "<i8").tobytes()
        if not first and any(_grain_of(file) is not _USUAL for file in table.files):
            # A window can come out a chunk larger than was meant, and these chunks take more to decode.
            room_bytes = max(self.largest_bytes, self.window_bytes // 4)
            self._fill_bytes = max(self.window_bytes - room_bytes, self.largest_bytes)
            facts += b"%d" % self._fill_bytes
        self.digest = _digest(facts)

    @property
    def window_count(self) -> int:
        return math.ceil(sum(chunk.size_bytes for chunk in self.chunks) / self._fill_bytes)

    def keeping(self, counts: Sequence[int], checksums: Sequence[int]) -> Self:
        """The same, with only so many rows of each chunk. The checksums tell which rows."""
        kept = copy.copy(self)
        kept.chunks = [chunk._replace(rows=n) for chunk, n in zip(self.chunks, counts, strict=True) if n]
        kept.num_rows = sum(counts)
        kept.digest = _digest(self.digest.encode() + np.array(checksums, "<i8").tobytes())
        return kept

    def windows(self, start: int, stop: int, seed: tuple[int, int] | None) -> list[Window]:
        """The windows that hold this stretch of the sequence. With no seed, it is in file order."""
        if start >= stop:
            return []
        count = self.window_count
        if seed is None:
            # Nothing is mixed, so windows can be smaller, which brings the first batch sooner.
            order, count = np.arange(len(self.chunks)), 2 * count
        else:
            # The streams of PCG64 and RandomState are frozen, so a checkpoint outlives an upgrade of numpy.
            order = _deal(len(self.chunks), count, np.random.RandomState(np.random.PCG64(seed)))
        sizes = np.array([chunk.size_bytes for chunk in self.chunks])[order]
        window_of = ((np.cumsum(sizes) - sizes / 2) * (count / int(sizes.sum()))).astype(np.int64)
        windows, position = [], 0
        for number, members in enumerate(np.split(order, np.flatnonzero(np.diff(window_of)) + 1)):
            chunks = [self.chunks[index] for index in np.sort(members)]
            end = position + sum(chunk.rows for chunk in chunks)
            if position < stop and start < end:
                windows.append(Window(chunks, position, end, seed and (*seed, number + 1)))
            position = end
        return windows

    def _cut(self, index: int, file: TableFile, sizes_bytes: Sequence[int], grain: _Grain) -> None:
        """Join small segments and split large ones."""
        joining, joined_bytes = False, self.window_bytes // _USUAL.parts
        for segment, rows in enumerate(file.survey.rows):
            start, size_bytes = file.starts[segment], sizes_bytes[segment] + rows * _POSITION_BYTES
            stays_whole = size_bytes * grain.fewest <= self.window_bytes
            parts = min(1 if stays_whole else round(size_bytes / (self.window_bytes // grain.parts)), rows)
            if parts == 1 and joining and self.chunks[-1].size_bytes + size_bytes <= joined_bytes:
                last = self.chunks.pop()
                self.chunks.append(
                    Chunk(index, last.start, start + rows, last.size_bytes + size_bytes, last.rows + rows)
                )
            elif parts:
                edges = [start + rows * part // parts for part in range(parts + 1)]
                self.chunks += [
                    Chunk(index, low, high, size_bytes // parts, high - low)
                    for low, high in itertools.pairwise(edges)
                ]
                joining = parts == 1
                if parts > 1:
                    self.split.append((index, segment))


def _grain_of(file: TableFile) -> _Grain:
    if isinstance(file, ParquetFile) and file.survey.with_large_cells:
        return _LARGE_CELLS
    return _REMOTE if file.is_remote else _USUAL


def _digest(facts: bytes) -> str:
    return hashlib.sha256(facts).hexdigest()[:16]


def _deal(chunks: int, windows: int, random: np.random.RandomState) -> np.ndarray:
    """Shuffle chunks so that each window draws evenly from the whole dataset.

    Each run of `windows` neighbours gives one chunk to every window. A plain shuffle would leave some windows
    without any rows of a file, which matters when files are sorted by class or by time.
    """
    dealt_to = np.argsort(random.random_sample((math.ceil(chunks / windows), windows)), axis=1)
    return np.argsort(dealt_to.ravel()[:chunks] + random.random_sample(chunks), kind="stable")
