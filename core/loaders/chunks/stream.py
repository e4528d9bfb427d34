"""Turning a stretch of an epoch into batches.

    chunks --read--> window --shuffle each column--> blocks --to numpy, cut--> batches --transform-->

Every arrow is a task for the threads, and results are taken in order, so the thread count changes nothing.
"""

import collections
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import nullcontext
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...progress import board, reporting
from ..tables.files import copy_rows
from ..tables.opening import REMOTE_READS
from . import arrays
from .order import Chunk, Layout, Window
from .rows import Rows
from .threads import BATCHES, TRANSFORM, WINDOW, Threads

# A window is loaded a few columns at a time, so that each lot reuses the memory that the last one freed.
_BANDS = 4
_BLOCK_BYTES = 8 << 20
_BLOCK_SINGLE_ROWS = 256  # a dict for each row takes far more memory than its values
_BLOCKS_SHARE_OF_BUDGET = 1 / 10
_DECODING_COPIES = 3  # a page of large cells is held packed, unpacked, and as a dictionary
# Text is gathered block by block, just before Python copies it anyway, which saves a copy of the window.
_TAKEN_LATE = (pa.large_string(), pa.large_binary())

# Batches, and the progress slot of the thread that made them.
_Made = tuple[Iterable[Any], memoryview]
_Pieces = dict[str, list[pa.Array]]


class Stream:
    def __init__(
        self,
        rows: Rows,
        layout: Layout,
        batch_size: int | None,
        transform: Callable[[arrays.Batch], Any] | None,
        budget_bytes: int,
    ) -> None:
        self.rows, self.table, self.batch_size, self.transform = rows, rows.table, batch_size, transform
        self._blocks_rows = budget_bytes * _BLOCKS_SHARE_OF_BUDGET / layout.row_bytes
        self._has_text = bool({pa.large_string(), pa.large_binary()} & {*self.table.schema.types})
        self._largest_block_rows = _BLOCK_BYTES / layout.row_bytes
        # However many threads there are, large cells are decoded only as far as that fits in a window.
        at_once = layout.window_bytes // max(_DECODING_COPIES * layout.largest_bytes, 1)
        self._decoding = (
            threading.Semaphore(max(at_once, 1)) if self.table.with_large_cells else nullcontext()
        )

    def batches(self, windows: list[Window], stretch: range, thread_count: int) -> Generator[Any, None, None]:
        """The stretch's batches. The threads end when the generator is finished, closed or collected."""
        threads = loaders = Threads(thread_count)
        batch_rows, rows_left = self.batch_size or 1, len(stretch)
        ahead = min(2 * thread_count, max(int(self._blocks_rows / batch_rows) - 1, 1))
        try:
            if self.table.is_remote:  # waiting for the network must not hold up batches
                loaders = Threads(max(thread_count, REMOTE_READS))
            blocks = _blocks(self._tables(loaders, windows, stretch), self._block_rows(ahead, len(stretch)))
            made = _in_order(threads, (threads.submit(BATCHES, self._cut, block) for block in blocks), ahead)
            if self.transform and self.batch_size:
                # One task a batch, since a transform may be slow, or make a batch many times larger.
                each = (threads.submit(TRANSFORM, self._apply, [b]) for batches, _ in made for b in batches)
                made = _in_order(threads, each, max(ahead, thread_count))
            for batches, slot in made:
                for batch in batches:
                    # Counted when delivered, which keeps the rate steady, but in the lane of its maker.
                    slot[board.ITEMS] += batch_rows if rows_left > batch_rows else rows_left
                    rows_left -= batch_rows
                    yield batch
                    if not thread_count:
                        threads.work_ahead()
        finally:
            for pool in {threads, loaders}:
                pool.close()

    def _block_rows(self, ahead: int, rows: int) -> int:
        block_rows = int(min(self._largest_block_rows, self._blocks_rows / (ahead + 2), rows / (ahead + 1)))
        if self.batch_size is None:
            return min(max(block_rows, 1), _BLOCK_SINGLE_ROWS)
        return max(block_rows // self.batch_size, 1) * self.batch_size

    def _tables(self, threads: Threads, windows: list[Window], stretch: range) -> Iterator[pa.Table]:
        """Each window's part of the stretch, in its final order. One window is loaded ahead."""
        loading = (self._load(threads, window, stretch) for window in windows)
        upcoming = next(loading, None)
        while upcoming:
            ready = [self._assemble([threads.wait_for(column) for column in upcoming])]
            if self.table.with_large_cells or self._has_text:
                pa.default_memory_pool().release_unused()  # cells of uneven sizes leave gaps
            upcoming = next(loading, None)
            yield ready.pop()  # so that this frame does not keep it while the next is awaited

    def _load(self, threads: Threads, window: Window, stretch: range) -> list[Future[Any]]:
        wanted = slice(max(stretch.start - window.start, 0), stretch.stop - window.start)
        permutation = threads.submit(WINDOW, window.permutation)
        masks = {chunk: threads.submit(WINDOW, self.rows.mask, chunk) for chunk in window.chunks}
        columns = {}
        for band in self.table.bands(_BANDS):
            chunks = [threads.submit(WINDOW, self._read, chunk, band, mask) for chunk, mask in masks.items()]
            for name in band:
                shuffle = _shuffled_cells if name in self.table.with_large_cells else _shuffled_copy
                columns[name] = threads.submit(WINDOW, _column, shuffle, name, chunks, permutation, wanted)
        return [columns[name] for name in self.table.names]

    def _read(self, chunk: Chunk, names: list[str], mask: Future[pa.Array | None]) -> _Pieces:
        kept = mask.result()
        with self._decoding:
            pieces = self.table.read(*chunk[:3], names)
            if kept is None:
                return pieces
            return {name: pa.chunked_array(parts).filter(kept).chunks for name, parts in pieces.items()}

    def _assemble(self, columns: list[pa.Array | BaseException]) -> pa.Table:
        for column in columns:
            if isinstance(column, BaseException):
                raise column
        return pa.Table.from_arrays(columns, self.table.names)

    def _cut(self, block: pa.Table) -> _Made:
        block = _gathered(block)
        columns = dict(
            zip(block.column_names, map(self._to_numpy, block.column_names, block.columns), strict=True)
        )
        batches = arrays.cut(columns, self.batch_size)
        return (batches, reporting.slot()) if self.batch_size else self._apply(batches)

    def _to_numpy(self, name: str, column: pa.ChunkedArray) -> np.ndarray:
        if name in self.table.with_large_cells:  # which are not worth joining first
            return np.fromiter(column.to_pylist(), object, len(column))
        array = arrays.to_numpy(
            column.chunk(0) if column.num_chunks == 1 else column.combine_chunks(),
            has_nulls=name in self.rows.with_nulls,
            is_huge=name in self.table.with_huge_integers,
        )
        return arrays.folded(array, self.table.tensors[name]) if name in self.table.tensors else array

    def _apply(self, batches: Iterable[arrays.Batch]) -> _Made:
        transform = self.transform
        return [transform(batch) for batch in batches] if transform else batches, reporting.slot()


def _column(
    shuffle: Callable[[list[pa.Array], pa.Array], pa.Array | pa.ChunkedArray],
    name: str,
    chunks: list[Future[_Pieces]],
    order: Future[pa.Array | None],
    wanted: slice,
) -> pa.Array | pa.ChunkedArray | BaseException:
    if error := next(filter(None, (chunk.exception() for chunk in chunks)), None):
        return error  # raised by every column, its traceback would grow with each
    pieces, permutation = [piece for chunk in chunks for piece in chunk.result().pop(name)], order.result()
    return pa.chunked_array(pieces)[wanted] if permutation is None else shuffle(pieces, permutation[wanted])


def _shuffled_copy(pieces: list[pa.Array], rows: pa.Array) -> pa.Array:
    # One column at a time stays in the processor's cache, and its pieces are freed once they are joined.
    column = pa.concat_arrays(pieces)
    pieces.clear()
    if column.type in _TAKEN_LATE:
        return pa.DictionaryArray.from_arrays(rows, column, safe=False)
    return pc.take(column, rows, boundscheck=False)


def _shuffled_cells(pieces: list[pa.Array], rows: pa.Array) -> pa.ChunkedArray:
    """Large cells stay where they were decoded, and only references to them are shuffled."""
    numbers, ends = np.array(rows.to_pylist()), np.cumsum([len(piece) for piece in pieces])
    homes = np.searchsorted(ends, numbers, side="right")
    places = zip(homes.tolist(), (numbers - np.r_[0, ends][homes]).tolist(), strict=True)
    return pa.chunked_array([pieces[home].slice(row, 1) for home, row in places])


def _blocks(tables: Iterator[pa.Table], block_rows: int) -> Iterator[pa.Table]:
    """The same rows, `block_rows` at a time."""
    rest: list[pa.Table] = []
    for table in tables:
        if rest:
            missing = block_rows - rest[0].num_rows
            rest, table = [pa.concat_tables([*rest, _gathered(table[:missing])])], table[missing:]
            if rest[0].num_rows == block_rows:
                yield rest.pop()
        whole = table.num_rows - table.num_rows % block_rows
        for start in range(0, whole, block_rows):
            yield table.slice(start, block_rows)
        if whole < table.num_rows:
            rest = [copy_rows(_gathered(table[whole:]), 0, table.num_rows - whole)]
        del table
    yield from rest


def _gathered(table: pa.Table) -> pa.Table:
    """With the cells themselves, in the columns that hold only their positions."""
    columns = [
        pa.chunked_array([part.dictionary_decode() for part in column.chunks], column.type.value_type)
        if pa.types.is_dictionary(column.type)
        else column
        for column in table.columns
    ]
    return pa.Table.from_arrays(columns, table.column_names)


def _in_order(threads: Threads, futures: Iterable[Future[_Made]], ahead: int) -> Iterator[_Made]:
    waiting: collections.deque[Future[_Made]] = collections.deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield threads.wait_for(waiting.popleft())
    while waiting:
        yield threads.wait_for(waiting.popleft())
