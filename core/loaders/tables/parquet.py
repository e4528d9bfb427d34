"""Parquet files, surveyed from their footers."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import FullboreError
from ...files.parquet.claims import check_claims
from . import pages
from .files import (
    LARGEST_EXACT_FLOAT,
    UNREADABLE,
    Request,
    Survey,
    TableFile,
    check_nesting,
    copy_rows,
    is_list,
    one_line,
    plain_type,
)

_VALUE_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "FIXED_LEN_BYTE_ARRAY": 16}
_SAMPLE_ROWS = 64


class ParquetFile(TableFile):
    segment_noun = "row group"

    def __init__(self, path: Path, request: Request) -> None:
        super().__init__(path, Survey())
        try:
            self._open(request)
        except (*UNREADABLE, KeyError) as error:
            raise FullboreError(f"{path} is not a whole parquet file ({one_line(error)}).") from error

    def _open(self, request: Request) -> None:
        path, footer, reader = self.path, self._footer(), pq.ParquetReader()
        with pa.OSFile(str(path)) as file:
            reader.open(file, metadata=footer)
            schema, leaf_paths = reader.schema_arrow, reader.column_paths
        check_nesting(schema, path)
        chosen = {name: schema.field(index) for name, index in request.choose(schema.names, path).items()}
        leaves_of: dict[str, list[int]] = {}
        for leaf, parts in enumerate(leaf_paths):
            leaves_of.setdefault(parts[0], []).append(leaf)
        self._own_names = {name: field.name for name, field in chosen.items()}
        self._leaves = {name: leaves_of[field.name] for name, field in chosen.items()}
        self._mappable = [self._leaves[name][0] for name, field in chosen.items() if _is_mappable(field.type)]
        self.page_maps: dict[int, dict[int, pages.PageMap]] = {}
        check_claims(path, footer, [leaf for leaves in self._leaves.values() for leaf in leaves])
        survey = self._survey(footer)
        survey.set_schema(pa.schema([(name, field.type) for name, field in chosen.items()]))
        super().__init__(path, survey)

    def map_pages(self, group: int) -> dict[int, pages.PageMap]:
        """What `page_maps` needs for a part of this row group to be read without the rows before it."""
        with self.reading(group):
            return {leaf: pages.map_pages(self.path, self._footer(), group, leaf) for leaf in self._mappable}

    def read_segment(self, segment: int, low: int, high: int, names: Sequence[str]) -> pa.Table:
        footer, wanted = self._footer(), {name: self._leaves[name] for name in names}
        if high - low == self.survey.rows[segment]:
            table = pages.read_whole(
                self.path, footer, segment, [leaf for ls in wanted.values() for leaf in ls]
            )
            return pa.Table.from_arrays([table[self._own_names[name]] for name in names], names)
        maps = self.page_maps.get(segment, {})
        columns = {
            name: pages.read_pages(self.path, footer, segment, leaves[0], maps[leaves[0]], low, high)
            if leaves[0] in maps
            else pa.chunked_array(_between(pages.decode(self.path, footer, segment, leaves), low, high))
            for name, leaves in wanted.items()
        }
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    def _footer(self) -> pq.FileMetaData:
        return _read_footer(self.path, self.stamp.state)

    def _survey(self, footer: pq.FileMetaData) -> Survey:
        survey = Survey()
        sampled_bytes = self._sample_text(footer)
        for group in map(footer.row_group, range(footer.num_row_groups)):
            size_bytes = 0
            for name, leaves in self._leaves.items():
                columns = [group.column(leaf) for leaf in leaves]
                size_bytes += max(
                    sum(map(_decoded_bytes, columns)), sampled_bytes.get(name, 0) * group.num_rows
                )
                if (statistics := columns[0].statistics) is None:
                    continue
                if statistics.null_count:
                    survey.with_nulls.add(name)
                if statistics.physical_type == "INT64" and statistics.has_min_max:
                    extreme = max(abs(statistics.min_raw), abs(statistics.max_raw))
                    if extreme > LARGEST_EXACT_FLOAT:
                        survey.with_huge_integers.add(name)
            survey.rows.append(group.num_rows)
            survey.sizes_bytes.append(size_bytes)
        return survey

    def _sample_text(self, footer: pq.FileMetaData) -> dict[str, int]:
        """Bytes a row of each text column. The footer counts a text that often repeats only once."""
        sizes = {}
        for name, leaves in self._leaves.items():
            if footer.num_rows and any(footer.schema.column(i).physical_type == "BYTE_ARRAY" for i in leaves):
                # Damage is reported, with its position, when its rows are read.
                with contextlib.suppress(*UNREADABLE, StopIteration):
                    sample = next(pages.decode(self.path, footer, 0, leaves, _SAMPLE_ROWS)).column(0)
                    sizes[name] = sample.cast(plain_type(sample.type)).nbytes // max(len(sample), 1)
        return sizes


@functools.lru_cache(maxsize=64)
def _read_footer(path: Path, state: object) -> pq.FileMetaData:
    with pa.OSFile(str(path)) as file:
        return pq.read_metadata(file)


def _is_mappable(kind: pa.DataType) -> bool:
    """Whether a column is stored as one run of pages, whose rows can be counted."""
    kind = plain_type(kind)
    return not pa.types.is_nested(kind.value_type if is_list(kind) else kind)


def _decoded_bytes(column: pq.ColumnChunkMetaData) -> int:
    size_bytes = column.num_values * _VALUE_BYTES.get(column.physical_type, 8)
    return size_bytes + (column.total_uncompressed_size if column.physical_type == "BYTE_ARRAY" else 0)


def _between(batches: Iterator[pa.RecordBatch], low: int, high: int) -> list[pa.Array]:
    """Rows `low` to `high` of the only column."""
    arrays = []
    for batch in batches:
        if low < batch.num_rows:
            arrays += copy_rows(pa.table(batch), max(low, 0), min(high, batch.num_rows)).column(0).chunks
        low, high = low - batch.num_rows, high - batch.num_rows
        if high <= 0:
            break
    return arrays
