"""Reading from the middle of a parquet row group.

pyarrow decodes a column of a row group only from its start, and one group can be larger than memory. But a
column is a dictionary followed by pages that stand alone. So pyarrow is shown a file in which the wanted
pages directly follow the dictionary, and decodes just those.
"""

import bisect
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...files.parquet.page_headers import data_pages, start_of
from ...files.remote import AnyPath, RemotePath, open_native

_STEP_BYTES = 1 << 20


class PageMap(NamedTuple):
    """The pages of one column of one row group that begin with a row. Both lists close with the end."""

    rows: list[int]
    offsets: list[int]
    dictionary_rows: int  # how many rows, from the first, may need the dictionary


def map_pages(path: AnyPath, footer: pq.FileMetaData, group: int, leaf: int) -> PageMap:
    """Find the pages of a leaf that lies in at most one list."""
    pages = list(data_pages(path, footer.row_group(group).column(leaf)))
    values_before = np.cumsum([0, *(page.values for page in pages)])
    if footer.schema.column(leaf).max_repetition_level == 0:
        rows = values_before
    elif all(page.rows is not None for page in pages):
        rows = np.cumsum([0, *(page.rows or 0 for page in pages)])
    else:
        rows = _rows_at(values_before, decode(path, footer, group, [leaf]))
    if not pages or rows[-1] != footer.row_group(group).num_rows:
        raise ValueError("its pages do not hold the rows that the footer counts")
    offsets = np.array([*(page.offset for page in pages), pages[-1].end])
    last = max((index for index, page in enumerate(pages) if page.uses_dictionary), default=-1)
    dictionary_rows = next(int(row) for row in rows[last + 1 :] if row >= 0)
    return PageMap(rows[rows >= 0].tolist(), offsets[rows >= 0].tolist(), dictionary_rows)


def read_pages(
    file: pa.NativeFile,
    footer: pq.FileMetaData,
    group: int,
    leaf: int,
    pages: PageMap,
    low: int,
    high: int,
    unit: str,
) -> pa.Array:
    """Rows `low` to `high` of one leaf of a row group."""
    first, last = bisect.bisect_right(pages.rows, low) - 1, bisect.bisect_left(pages.rows, high)
    column = footer.row_group(group).column(leaf)
    start = start_of(column)
    dictionary_bytes = pages.offsets[0] - start if pages.rows[first] < pages.dictionary_rows else 0
    content = memoryview(pa.allocate_buffer(dictionary_bytes + pages.offsets[last] - pages.offsets[first]))
    for offset, part in (
        (start, content[:dictionary_bytes]),
        (pages.offsets[first], content[dictionary_bytes:]),
    ):
        file.seek(offset)
        if len(part) and file.readinto(part) < len(part):
            raise ValueError("the file ends inside a page")
    spliced = _Splice(content, start, start + column.total_compressed_size)
    reader = open_reader(spliced, footer, buffer_bytes=len(content), unit=unit)
    batches = reader.iter_batches(high - pages.rows[first], [group], [leaf], use_threads=False)
    for batch in batches:
        return pa.concat_arrays([batch.column(0).slice(low - pages.rows[first])])
    raise ValueError("its pages hold no rows")


def decode(
    path: AnyPath,
    footer: pq.FileMetaData,
    group: int,
    leaves: list[int],
    step_rows: int | None = None,
    unit: str = "ns",
) -> Iterator[pa.RecordBatch]:
    """Some columns of a row group from its start, a little at a time."""
    facts = footer.row_group(group)
    values = sum(facts.column(leaf).num_values for leaf in leaves)
    size_bytes = max(8 * values, sum(facts.column(leaf).total_uncompressed_size for leaf in leaves), 1)
    step_rows = step_rows or max(1, facts.num_rows * _STEP_BYTES // size_bytes)
    with open_native(path) as file:
        buffer_bytes = _STEP_BYTES if isinstance(path, RemotePath) else 1 << 16
        reader = open_reader(file, footer, buffer_bytes=buffer_bytes, unit=unit)
        yield from reader.iter_batches(step_rows, [group], leaves, use_threads=False)


def read_whole(path: AnyPath, footer: pq.FileMetaData, group: int, leaves: list[int], unit: str) -> pa.Table:
    with open_native(path) as file:
        reader = open_reader(file, footer, unit=unit, joins_reads=isinstance(path, RemotePath))
        return reader.read_row_group(group, leaves, use_threads=False)


def open_reader(
    source: object,
    footer: pq.FileMetaData,
    *,
    buffer_bytes: int = 0,
    unit: str = "ns",
    joins_reads: bool = False,
) -> pq.ParquetReader:
    """`unit` is that of INT96 times. `joins_reads` fetches neighbouring columns in one request."""
    reader = pq.ParquetReader()
    reader.open(
        source,
        metadata=footer,
        buffer_size=buffer_bytes,
        pre_buffer=joins_reads,
        coerce_int96_timestamp_unit=unit,
        page_checksum_verification=True,
    )
    return reader


def _rows_at(value_counts: np.ndarray, batches: Iterator[pa.RecordBatch]) -> np.ndarray:
    """The row of a list column that starts after each count of values, or -1 if that is inside a row."""
    rows = np.where(value_counts == 0, 0, -1)
    rows_before = values_before = 0
    for batch in batches:
        # An empty or missing list is stored as one value.
        lengths = pc.call_function("list_value_length", [batch.column(0)]).fill_null(1).to_numpy()
        ends = values_before + np.cumsum(np.maximum(lengths, 1), dtype=np.int64)
        within = slice(*np.searchsorted(value_counts, [values_before, ends[-1]], side="right"))
        found = np.searchsorted(ends, value_counts[within])
        rows[within] = np.where(ends[found] == value_counts[within], rows_before + found + 1, -1)
        rows_before, values_before = rows_before + len(ends), ends[-1]
    return rows


class _Splice(io.IOBase):
    """A file that has only `content`, at `start`, but claims the size that the footer calls for."""

    def __init__(self, content: memoryview, start: int, size_bytes: int) -> None:
        self._content, self._start, self._size_bytes = content, start, size_bytes
        self._position = 0

    def seek(self, offset: int, whence: int = 0, /) -> int:
        self._position = offset + (0, self._position, self._size_bytes)[whence]
        return self._position

    def readable(self) -> bool:
        return True

    def read(self, size: int) -> memoryview:
        part = self._content[self._position - self._start :][:size]
        self._position += len(part)
        return part
