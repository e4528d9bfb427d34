"""The rows that a dataset delivers: a table, the selection from it, and its chunks."""

import copy
import zlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ...errors import FullboreError, mention
from ...progress.reporting import note
from ...units import plural, size
from ..staging import in_threads
from ..tables.opening import REMOTE_READS
from ..tables.selection import Filter, Selection
from ..tables.table import Table
from .order import WINDOWS_IN_BUDGET, Chunk, Layout

_WELL_MIXED_CHUNKS = 4
_PAGES_IN_WINDOW = 4  # decoding a page takes three times its size, besides the rows that come out


class Rows:
    """The kept rows of each chunk are counted once. Which they are is worked out again at each reading."""

    def __init__(self, table: Table, budget_bytes: int, expression: Any, workers: int) -> None:
        self.table, self._budget_bytes = table, budget_bytes
        self.layout = self._whole = Layout(table, budget_bytes)
        self.with_nulls = table.with_nulls
        self._first: Layout | None = None
        self._selection = Selection(None if expression is None else Filter(expression, table))
        if self._selection.filter:
            self._prepare(self._whole, workers)
            # A filter such as `label.is_valid()` leaves integers that need not arrive as floats.
            self.with_nulls = self.with_nulls.difference(self._selection.filter.columns) | (
                self._count(workers) & self.with_nulls
            )
            if table.num_rows and not self.layout.num_rows:
                note(f"None of the {plural(table.num_rows, 'row')} passes the filter.", warning=True)

    def split(self, fractions: Sequence[float], seed: int, workers: int) -> list[Self]:
        parts = []
        for selection in self._selection.split(fractions, seed):
            parts.append(part := copy.copy(self))
            part._selection, part._first = selection, None
            part._count(workers)
        return parts

    def has_layout(self, digest: object) -> bool:
        if digest != self.layout.digest and self._selection.keeps_all and not self._first:
            self._first = Layout(self.table, self._budget_bytes, first=True)
        return digest in (self.layout.digest, (self._first or self.layout).digest)

    def prepared(self, digest: str, workers: int) -> Layout:
        """The layout with this digest, with the pages of its large row groups indexed."""
        layout = self.layout if digest == self.layout.digest else self._first
        assert layout is not None
        self._prepare(layout, workers)
        return layout

    def mask(self, chunk: Chunk) -> pa.Array | None:
        """Which of the chunk's rows are kept, or None for all."""
        if chunk.rows == chunk.stop - chunk.start:
            return None
        kept, _ = self._selection.apply(self.table, *chunk[:3])
        if np.count_nonzero(kept) != chunk.rows:
            raise FullboreError(
                f"The filter now keeps other rows of {self.table.files[chunk.file].path} than when they were "
                "counted: it must give the same answer each time.",
                field="filter",
            )
        bits = pa.py_buffer(np.packbits(kept, bitorder="little"))
        return pa.Array.from_buffers(pa.bool_(), len(kept), [None, bits])

    def warn_of_poor_mixing(self) -> None:
        layout = self._whole
        enough_bytes = layout.largest_bytes * _WELL_MIXED_CHUNKS
        if self.table.is_remote and layout.window_count > 1 and enough_bytes > 1.5 * layout.window_bytes:
            budget = mention("memory_bytes", enough_bytes * WINDOWS_IN_BUDGET)
            note(
                f"Remote row groups of {size(layout.largest_bytes)} are read whole, so a batch draws on "
                f"only one or two: to mix more, give {budget} or more.",
                warning=True,
            )

    def _prepare(self, layout: Layout, workers: int) -> None:
        self.table.prepare_to_split(layout.split, workers, layout.window_bytes // _PAGES_IN_WINDOW)

    def _count(self, workers: int) -> set[str]:
        """Narrow the layout to the selection, and return the filter's columns that still have nulls."""

        def count(chunk: Chunk) -> tuple[int, int, set[str]]:
            kept, with_nulls = self._selection.apply(self.table, *chunk[:3])
            return int(np.count_nonzero(kept)), zlib.crc32(np.packbits(kept).tobytes()), with_nulls

        threads = max(workers, REMOTE_READS) if self.table.is_remote else workers
        found = in_threads(count, self._whole.chunks, threads)
        self.layout = self._whole.keeping([each[0] for each in found], [each[1] for each in found])
        return {name for each in found for name in each[2]}
