"""Turning a stretch of an epoch into batches.

    chunks --read--> window --shuffle each column--> blocks --to numpy, cut--> batches --transform-->

Every arrow is a task for the threads, and results are taken in order, so the thread count changes nothing.
"""

import collections
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...progress import board, reporting
from ..tables.files import copy_rows
from ..tables.table import Table
from . import arrays
from .order import Window
from .threads import BATCHES, TRANSFORM, WINDOW, Threads

# A window is loaded a few columns at a time, so that each lot reuses the memory that the last one freed.
_BANDS = 4
_BLOCK_BYTES = 8 << 20
_BLOCK_SINGLE_ROWS = 256  # a dict for each row takes far more memory than its values
_BLOCKS_SHARE_OF_BUDGET = 1 / 10

# Batches, and the progress slot of the thread that made them.
_Made = tuple[Iterable[Any], memoryview]


@dataclass(frozen=True)
class Stream:
    table: Table
    batch_size: int | None
    transform: Callable[[arrays.Batch], Any] | None
    budget_bytes: int
    row_bytes: float

    def batches(self, windows: list[Window], stretch: range, thread_count: int) -> Generator[Any, None, None]:
        """The stretch's batches. The threads end when the generator is finished, closed or collected."""
        threads = Threads(thread_count)
        ahead, batch_rows, rows_left = 2 * thread_count, self.batch_size or 1, len(stretch)
        try:
            blocks = _blocks(self._tables(threads, windows, stretch), self._block_rows(ahead, len(stretch)))
            made = _in_order(threads, (threads.submit(BATCHES, self._cut, block) for block in blocks), ahead)
            if self.transform and self.batch_size:
                # One task a batch, since a transform may be slow, or make a batch many times larger.
                each = (threads.submit(TRANSFORM, self._apply, [b]) for batches, _ in made for b in batches)
                made = _in_order(threads, each, ahead)
            for batches, slot in made:
                for batch in batches:
                    # Counted when delivered, which keeps the rate steady, but in the lane of its maker.
                    slot[board.ITEMS] += min(batch_rows, rows_left)
                    rows_left -= batch_rows
                    yield batch
                    if not thread_count:
                        threads.work_ahead()
        finally:
            threads.close()

    def _block_rows(self, ahead: int, rows: int) -> int:
        block_bytes = min(_BLOCK_BYTES, self.budget_bytes * _BLOCKS_SHARE_OF_BUDGET / (ahead + 2))
        block_rows = int(min(block_bytes / self.row_bytes, rows / (ahead + 1)))
        if self.batch_size is None:
            return min(max(block_rows, 1), _BLOCK_SINGLE_ROWS)
        return max(block_rows // self.batch_size, 1) * self.batch_size

    def _tables(self, threads: Threads, windows: list[Window], stretch: range) -> Iterator[pa.Table]:
        """Each window's part of the stretch, in its final order. One window is loaded ahead."""
        loading = (self._load(threads, window, stretch) for window in windows)
        upcoming = next(loading, None)
        while upcoming:
            ready = [self._assemble([threads.wait_for(column) for column in upcoming])]
            upcoming = next(loading, None)
            yield ready.pop()  # so that this frame does not keep it while the next is awaited

    def _load(self, threads: Threads, window: Window, stretch: range) -> list[Future[Any]]:
        wanted = slice(max(stretch.start - window.start, 0), stretch.stop - window.start)
        permutation = threads.submit(WINDOW, window.permutation)
        columns = {}
        for band in self.table.bands(_BANDS):
            chunks = [threads.submit(WINDOW, self.table.read, *chunk[:3], band) for chunk in window.chunks]
            for name in band:
                columns[name] = threads.submit(WINDOW, _shuffled_column, name, chunks, permutation, wanted)
        return [columns[name] for name in self.table.names]

    def _assemble(self, columns: list[pa.Array | BaseException]) -> pa.Table:
        for column in columns:
            if isinstance(column, BaseException):
                raise column
        return pa.Table.from_arrays(columns, self.table.names)

    def _cut(self, block: pa.Table) -> _Made:
        columns = {
            name: arrays.to_numpy(
                column.chunk(0) if column.num_chunks == 1 else column.combine_chunks(),
                has_nulls=name in self.table.with_nulls,
                is_huge=name in self.table.with_huge_integers,
            )
            for name, column in zip(block.column_names, block.columns, strict=True)
        }
        batches = arrays.cut(columns, self.batch_size)
        return (batches, reporting.slot()) if self.batch_size else self._apply(batches)

    def _apply(self, batches: Iterable[arrays.Batch]) -> _Made:
        transform = self.transform
        return [transform(batch) for batch in batches] if transform else batches, reporting.slot()


def _shuffled_column(
    name: str,
    chunks: list[Future[dict[str, list[pa.Array]]]],
    order: Future[pa.Array | None],
    wanted: slice,
) -> pa.Array | BaseException:
    if error := next(filter(None, (chunk.exception() for chunk in chunks)), None):
        return error  # raised by every column, its traceback would grow with each
    # One column at a time stays in the processor's cache, and its pieces are freed once they are joined.
    column = pa.concat_arrays([piece for chunk in chunks for piece in chunk.result().pop(name)])
    permutation = order.result()
    return column[wanted] if permutation is None else pc.take(column, permutation[wanted], boundscheck=False)


def _blocks(tables: Iterator[pa.Table], block_rows: int) -> Iterator[pa.Table]:
    """The same rows, `block_rows` at a time."""
    rest: list[pa.Table] = []
    for table in tables:
        table = pa.concat_tables([*rest, table])
        whole = table.num_rows - table.num_rows % block_rows
        rest = [copy_rows(table, whole, table.num_rows)] if whole < table.num_rows else []
        for start in range(0, whole, block_rows):
            yield table.slice(start, block_rows)
        del table
    yield from rest


def _in_order(threads: Threads, futures: Iterable[Future[_Made]], ahead: int) -> Iterator[_Made]:
    waiting: collections.deque[Future[_Made]] = collections.deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield threads.wait_for(waiting.popleft())
    while waiting:
        yield threads.wait_for(waiting.popleft())
