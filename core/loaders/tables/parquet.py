"""Parquet files, surveyed from their footers."""

import contextlib
import functools
import hashlib
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import FullboreError
from ...files.parquet.claims import check_claims
from ...files.parquet.page_headers import data_pages, mean_dictionary_bytes
from ...files.remote import AnyPath, RemotePath, describe, open_native
from . import pages, unpacked
from .files import (
    LARGE_CELL_BYTES,
    LARGEST_EXACT_FLOAT,
    UNREADABLE,
    Request,
    Survey,
    TableFile,
    check_nesting,
    copy_rows,
    first_failure,
    is_list,
    one_line,
    plain_type,
)

_VALUE_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "FIXED_LEN_BYTE_ARRAY": 16}
_SAMPLE_ROWS = 64


class GroupIndex(msgspec.Struct):
    """How to read a part of one row group without the rows before it."""

    maps: dict[int, pages.PageMap] = {}  # by leaf
    copies: dict[str, unpacked.Copy] = {}  # by column
    largest_page_bytes: int = 0  # of the columns with large cells


class ParquetFile(TableFile):
    segment_noun = "row group"

    def __init__(self, path: AnyPath, request: Request) -> None:
        super().__init__(path, Survey())
        self.indexes: dict[int, tuple[GroupIndex, Path]] = {}  # with the folder of their copies
        try:
            self._open(request)
        except FullboreError:
            raise
        except Exception as error:
            if isinstance(path, RemotePath):
                raise FullboreError(f"Cannot read {path} as a parquet file ({describe(error)}).") from None
            if isinstance(error, (*UNREADABLE, KeyError)):
                raise FullboreError(f"{path} is not a whole parquet file ({one_line(error)}).") from error
            raise

    def _open(self, request: Request) -> None:
        path, footer = self.path, self._footer()
        reader = pages.open_reader(pa.BufferReader(b""), footer)
        schema = reader.schema_arrow
        check_nesting(schema, path)
        chosen = {name: schema.field(index) for name, index in request.choose(schema.names, path).items()}
        leaves_of: dict[str, list[int]] = {}
        for leaf, parts in enumerate(reader.column_paths):
            leaves_of.setdefault(parts[0], []).append(leaf)
        self._own_names = {name: field.name for name, field in chosen.items()}
        self._leaves = {name: leaves_of[field.name] for name, field in chosen.items()}
        check_claims(path, footer, [leaf for leaves in self._leaves.values() for leaf in leaves])
        # Spark's times reach the year 9999, and pyarrow wraps them round to fit nanoseconds into 64 bits.
        self._int96 = self._stored_as(footer, "INT96")
        self._in_microseconds = {name for name in self._int96 if request.is_retyped(name)}
        if self._in_microseconds:
            coarse = pages.open_reader(pa.BufferReader(b""), footer, unit="us").schema_arrow
            chosen |= {name: coarse.field(self._own_names[name]) for name in self._in_microseconds}
        cell_bytes = self._large_cells(footer)
        survey = self._survey(footer, cell_bytes | self._sample_text(footer, but=cell_bytes))
        survey.set_schema(pa.schema([(name, field.type) for name, field in chosen.items()]))
        survey.with_large_cells |= cell_bytes.keys()
        super().__init__(path, survey)

    @property
    def identity(self) -> str:
        """Tells a remote file from others in the cache."""
        return hashlib.sha256(pickle.dumps((str(self.path), self.stamp.state, self._footer()))).hexdigest()

    def first_sizes_bytes(self) -> list[int]:
        footer = self._footer()
        return self._survey(footer, self._sample_text(footer)).sizes_bytes

    def page_bytes(self, group: int) -> dict[str, int]:
        """The largest page of each column with large cells, once unpacked."""
        facts = self._footer().row_group(group)
        with self.reading(group):
            return {
                name: max(
                    p.own_bytes for i in self._leaves[name] for p in data_pages(self.path, facts.column(i))
                )
                for name in sorted(self.survey.with_large_cells)
            }

    def map_pages(self, group: int, *, but: Sequence[str]) -> dict[int, pages.PageMap]:
        names = [
            field.name for field in self.survey.schema if _is_mappable(field.type) and field.name not in but
        ]
        with self.reading(group):
            return {
                leaf: pages.map_pages(self.path, self._footer(), group, leaf)
                for name in names
                for leaf in self._leaves[name]
            }

    def unpack(self, group: int, name: str, target: Path) -> unpacked.Copy:
        step_rows = max(self.survey.rows[group] * unpacked.BATCH_BYTES // self.survey.sizes_bytes[group], 1)

        def batches() -> Iterator[pa.RecordBatch]:
            with self.reading(group):
                yield from pages.decode(self.path, self._footer(), group, self._leaves[name], step_rows)

        return unpacked.write(batches(), target)

    def read_segment(self, segment: int, low: int, high: int, names: Sequence[str]) -> pa.Table:
        columns = self._read(segment, low, high, [n for n in names if n not in self._in_microseconds], "ns")
        for name, times in self._read(
            segment, low, high, [n for n in names if n in self._int96], "us"
        ).items():
            if name in columns:
                self._check_range(name, times, columns[name].type, self.starts[segment] + low)
            else:
                columns[name] = times
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    def _read(
        self, group: int, low: int, high: int, names: list[str], unit: str
    ) -> dict[str, pa.ChunkedArray]:
        if not names:
            return {}
        footer = self._footer()
        if high - low == self.survey.rows[group]:
            leaves = [leaf for name in names for leaf in self._leaves[name]]
            table = pages.read_whole(self.path, footer, group, leaves, unit)
            return {name: table[self._own_names[name]] for name in names}
        index, folder = self.indexes.get(group) or (GroupIndex(), Path())
        columns = {}
        with open_native(self.path) as file:
            for name in names:
                leaves = self._leaves[name]
                if name in index.copies and name not in self._int96:
                    pieces = unpacked.read(folder, index.copies[name], low, high)
                elif leaves[0] in index.maps:
                    parts = [
                        pages.read_pages(file, footer, group, leaf, index.maps[leaf], low, high, unit)
                        for leaf in leaves
                    ]
                    pieces = [parts[0] if len(parts) == 1 else _joined_fields(parts)]
                else:
                    pieces = _between(pages.decode(self.path, footer, group, leaves, unit=unit), low, high)
                columns[name] = pa.chunked_array(pieces)
        return columns

    def _check_range(self, name: str, times: pa.ChunkedArray, kind: pa.DataType, first_row: int) -> None:
        try:
            times.cast(kind)
        except pa.ArrowInvalid:
            row = first_failure(len(times), lambda n: pa.concat_arrays(times[:n].chunks).cast(kind))
            raise FullboreError(
                f"{self.path}, row {first_row + row + 1:,}: {times[row]!s:.40} in the column {name!r} cannot "
                f"be counted in nanoseconds: give types={{{name!r}: '{times.type}'}}.",
                field="types",
            ) from None

    def _footer(self) -> pq.FileMetaData:
        return _read_footer(self.path, self.stamp.state)

    def _stored_as(self, footer: pq.FileMetaData, kind: str) -> list[str]:
        """The columns with a leaf of this physical type."""
        leaf = footer.schema.column
        return [name for name, at in self._leaves.items() if any(leaf(i).physical_type == kind for i in at)]

    def _survey(self, footer: pq.FileMetaData, row_bytes: dict[str, int]) -> Survey:
        survey = Survey()
        for group in map(footer.row_group, range(footer.num_row_groups)):
            size_bytes, rows = 0, group.num_rows
            for name, leaves in self._leaves.items():
                columns = [group.column(leaf) for leaf in leaves]
                size_bytes += max(sum(map(_decoded_bytes, columns)), row_bytes.get(name, 0) * rows)
                if (statistics := columns[0].statistics) is None:
                    continue
                if statistics.null_count:
                    survey.with_nulls.add(name)
                if statistics.physical_type == "INT64" and statistics.has_min_max:
                    extreme = max(abs(statistics.min_raw), abs(statistics.max_raw))
                    if extreme > LARGEST_EXACT_FLOAT:
                        survey.with_huge_integers.add(name)
            survey.rows.append(rows)
            survey.sizes_bytes.append(size_bytes)
        return survey

    def _large_cells(self, footer: pq.FileMetaData) -> dict[str, int]:
        """Bytes a row of each column of images or the like. To sample one could decode 100 MB."""
        sizes = {}
        for name in self._stored_as(footer, "BYTE_ARRAY") if footer.num_rows else ():
            group = max(map(footer.row_group, range(footer.num_row_groups)), key=lambda group: group.num_rows)
            columns = [group.column(leaf) for leaf in self._leaves[name]]
            if any(c.total_uncompressed_size >= LARGE_CELL_BYTES * max(_present(c), 1) for c in columns):
                with contextlib.suppress(ValueError):  # damage is reported when its rows are read
                    stored = sum(mean_dictionary_bytes(self.path, c) * _present(c) for c in columns)
                    sizes[name] = stored // max(group.num_rows, 1)
        return sizes

    def _sample_text(
        self, footer: pq.FileMetaData, but: Sequence[str] | dict[str, int] = ()
    ) -> dict[str, int]:
        """Bytes a row of each text column. The footer counts a text that often repeats only once."""
        sizes = {}
        # Damage is reported, with its position, when its rows are read. But a failed connection would change
        # this rank's sizes, and so its order.
        ignored = (StopIteration,) if isinstance(self.path, RemotePath) else (*UNREADABLE, StopIteration)
        for name in self._stored_as(footer, "BYTE_ARRAY") if footer.num_rows else ():
            if name not in but:
                with contextlib.suppress(*ignored):
                    sample = next(
                        pages.decode(self.path, footer, 0, self._leaves[name], _SAMPLE_ROWS)
                    ).column(0)
                    sizes[name] = sample.cast(plain_type(sample.type)).nbytes // max(len(sample), 1)
        return sizes


@functools.lru_cache(maxsize=64)
def _read_footer(path: AnyPath, state: object) -> pq.FileMetaData:
    with open_native(path) as file:
        return pq.read_metadata(file)


def _is_mappable(kind: pa.DataType) -> bool:
    """Whether the rows of a column's pages can be counted: it is flat, or a flat list or struct."""
    if pa.types.is_struct(kind):
        return not any(pa.types.is_nested(plain_type(field.type)) for field in kind)
    kind = plain_type(kind)
    return not pa.types.is_nested(kind.value_type if is_list(kind) else kind)


def _joined_fields(parts: list[pa.StructArray]) -> pa.StructArray:
    """One struct from structs of one field each."""
    fields = [part.type.field(0) for part in parts]
    return pa.StructArray.from_arrays([p.field(0) for p in parts], fields=fields, mask=parts[0].is_null())


def _present(column: pq.ColumnChunkMetaData) -> int:
    return column.num_values - ((column.statistics and column.statistics.null_count) or 0)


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
