"""The pages of a parquet column, from their headers alone."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow.parquet as pq

from ..remote import AnyPath, open_buffered
from .thrift import read_struct

# From parquet.thrift: the fields of PageHeader, and the encodings that refer to the dictionary.
_SIZE, _COMPRESSED_SIZE, _DATA_V1, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8
_DICTIONARY_ENCODINGS = (2, 8)
_HEADER_BYTES = 1024


class Page(NamedTuple):
    offset: int
    end: int
    values: int
    rows: int | None
    uses_dictionary: bool
    size_bytes: int  # unpacked, with its header and any dictionary just before it
    own_bytes: int  # unpacked: of this page, or of that dictionary if it is larger


def start_of(column: pq.ColumnChunkMetaData) -> int:
    return min(column.data_page_offset, column.dictionary_page_offset or column.data_page_offset)


def mean_dictionary_bytes(path: AnyPath, column: pq.ColumnChunkMetaData) -> int:
    """The mean size of the values in the column's dictionary, or 0 if it has none."""
    with open_buffered(path, _HEADER_BYTES) as file:
        file.seek(start_of(column))
        header = read_struct(file)
    try:
        return header[_SIZE] // max(header[_DICTIONARY][1], 1)
    except (KeyError, TypeError):
        return 0


def data_pages(path: AnyPath, column: pq.ColumnChunkMetaData) -> Iterator[Page]:
    offset, values_left = start_of(column), column.num_values
    size_bytes = own_bytes = 0
    with open_buffered(path, _HEADER_BYTES) as file:
        while values_left > 0:
            file.seek(offset)
            header = read_struct(file)
            try:
                end = file.tell() + max(header[_COMPRESSED_SIZE], 0)
                size_bytes += file.tell() - offset + header[_SIZE]
                own_bytes = max(own_bytes, header[_SIZE])
                if _DICTIONARY not in header:
                    data = header.get(_DATA_V2) or header[_DATA_V1]
                    rows, encoding = (data[3], data[4]) if _DATA_V2 in header else (None, data[2])
                    values_left -= data[1]
                    uses_dictionary = encoding in _DICTIONARY_ENCODINGS
                    yield Page(offset, end, data[1], rows, uses_dictionary, size_bytes, own_bytes)
                    size_bytes = own_bytes = 0
            except (KeyError, TypeError):
                raise ValueError(f"the page header at byte {offset:,} cannot be read") from None
            offset = end
