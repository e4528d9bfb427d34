"""Checking what a parquet footer claims against the file, before any work or memory is planned by it."""

import contextlib
import io
from collections.abc import Sequence

import pyarrow.parquet as pq

from ..remote import AnyPath, size_of
from .page_headers import data_pages, start_of

# A column that claims more values or unpacked bytes than this has its pages counted. A constant one may.
_PLAUSIBLE_RATIO, _ALWAYS_PLAUSIBLE = 1000, 1 << 24


def check_claims(path: AnyPath, footer: pq.FileMetaData, leaves: Sequence[int]) -> None:
    """Raises ValueError or OSError. It reads no page of a usual file."""
    size_bytes, rows = size_of(path), 0
    _check_columns(footer, leaves, size_bytes)
    is_flat = {leaf: footer.schema.column(leaf).max_repetition_level == 0 for leaf in leaves}
    for number in range(footer.num_row_groups):
        group = footer.row_group(number)
        rows += group.num_rows
        if group.num_rows < 0 or group.num_columns != footer.num_columns:
            raise ValueError(f"its footer is damaged in row group {number}")
        for leaf in leaves if group.num_rows else ():
            column = group.column(leaf)
            if column.num_values < group.num_rows or (is_flat[leaf] and column.num_values > group.num_rows):
                raise ValueError(
                    f"row group {number} claims {group.num_rows:,} rows, but {column.num_values:,} values"
                )
            if not 0 < start_of(column) < start_of(column) + column.total_compressed_size <= size_bytes:
                raise ValueError(f"row group {number} claims bytes that the file does not have")
            if column.total_uncompressed_size < 0 or not _is_borne_out(path, column):
                raise ValueError(f"row group {number} claims more than its pages hold")
    # Some writers leave the total at 0.
    if footer.num_rows not in (0, rows):
        raise ValueError(f"its footer claims {footer.num_rows:,} rows, and its row groups {rows:,}")


def _check_columns(footer: pq.FileMetaData, leaves: Sequence[int], size_bytes: int) -> None:
    """Bad size statistics make pyarrow abort if asked about their column, but raise if it plans a read."""
    reader = pq.ParquetReader()
    reader.open(_Unread(size_bytes), metadata=footer, pre_buffer=True)
    with contextlib.suppress(_Planned):
        next(reader.iter_batches(1, range(footer.num_row_groups), list(leaves), use_threads=False), None)


class _Planned(Exception):
    """pyarrow has made its plan, and now asks for data."""


class _Unread(io.IOBase):
    def __init__(self, size_bytes: int) -> None:
        self._size_bytes = size_bytes

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return self._size_bytes

    def readable(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        raise _Planned


def _is_borne_out(path: AnyPath, column: pq.ColumnChunkMetaData) -> bool:
    most = max(_PLAUSIBLE_RATIO * column.total_compressed_size, _ALWAYS_PLAUSIBLE)
    if max(column.num_values, column.total_uncompressed_size) <= most:
        return True
    values = unpacked_bytes = 0
    for page in data_pages(path, column):
        values, unpacked_bytes = values + page.values, unpacked_bytes + page.size_bytes
        if page.end >= start_of(column) + column.total_compressed_size:
            break
    return values == column.num_values and column.total_uncompressed_size <= max(2 * unpacked_bytes, most)
