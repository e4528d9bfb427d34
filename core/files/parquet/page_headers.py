"""The pages of a parquet column, from their headers alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from .thrift import read_struct

# From parquet.thrift: the fields of PageHeader, and the encodings that refer to the dictionary.
_SIZE, _COMPRESSED_SIZE, _DATA_V1, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8
_DICTIONARY_ENCODINGS = (2, 8)


class Page(NamedTuple):
    offset: int
    end: int
    values: int
    rows: int | None
    uses_dictionary: bool
    size_bytes: int  # unpacked, with its header and any dictionary just before it


def start_of(column: pq.ColumnChunkMetaData) -> int:
    return min(column.data_page_offset, column.dictionary_page_offset or column.data_page_offset)


def data_pages(path: Path, column: pq.ColumnChunkMetaData) -> Iterator[Page]:
    offset, values_left = start_of(column), column.num_values
    size_bytes = 0
    with path.open("rb", buffering=1024) as file:
        while values_left > 0:
            file.seek(offset)
            header = read_struct(file)
            try:
                end = file.tell() + max(header[_COMPRESSED_SIZE], 0)
                size_bytes += file.tell() - offset + header[_SIZE]
                if _DICTIONARY not in header:
                    data = header.get(_DATA_V2) or header[_DATA_V1]
                    rows, encoding = (data[3], data[4]) if _DATA_V2 in header else (None, data[2])
                    values_left -= data[1]
                    yield Page(offset, end, data[1], rows, encoding in _DICTIONARY_ENCODINGS, size_bytes)
                    size_bytes = 0
            except (KeyError, TypeError):
                raise ValueError(f"the page header at byte {offset:,} cannot be read") from None
            offset = end
