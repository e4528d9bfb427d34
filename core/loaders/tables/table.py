"""Many files as one table, with one type for each column."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ...errors import FullboreError, mention
from ...files.hints import Hints
from ...progress.reporting import note
from ...units import size
from ..staging import CachedFolder, in_threads, stage
from . import schemas
from .files import Request, TableFile
from .finding import Paths, find_tables, partitions
from .opening import REMOTE_READS, open_tables
from .parquet import GroupIndex, ParquetFile

_INDEX_LAYOUT = 2
_NANOSECONDS = "timestamp[ns"


class Table:
    """`names` are the columns to deliver. `schema` also has those that only a filter needs."""

    def __init__(
        self,
        paths: Paths,
        *,
        columns: Sequence[str] | None,
        types: Mapping[str, Any] | None,
        hints: Hints,
        row_numbers: str | None = None,
        workers: int,
        filesystem: Any = None,
        filter_text: str = "",
    ) -> None:
        wanted = {name: schemas.parse_type(name, kind) for name, kind in (types or {}).items()}
        given, found = schemas.check_names(columns), find_tables(paths, filesystem)
        by_folder = partitions(found)
        self.request = request = Request(
            given,
            tuple(name for name, kind in wanted.items() if kind == pa.large_string()),
            hints,
            tuple(name for name, kind in wanted.items() if _NANOSECONDS not in str(kind)),
            tuple(by_folder),
            filter_text,
        )
        files, staged = open_tables(found, request, workers)
        if names := schemas.common_spelling(files):
            files, staged = open_tables(found, msgspec.structs.replace(request, columns=names), workers)
        self._staged: list[CachedFolder | None] = [staged]
        for message in [message for file in files for message in file.survey.notes][:10]:
            note(message, warning=True)
        keys = [key for key in by_folder if not given or key in given or request.is_in_filter(key)]
        known = {
            file: {key: by_folder[key][index] for key in keys if key not in file.survey.schema.names}
            for index, file in enumerate(files)
            if file.survey.packed_schema
        }
        if not known:
            raise FullboreError(f"{found[0]} is empty.", field="paths")
        self.files = list(known)
        filled = {file: values for file, values in known.items() if file.starts[-1]} or known
        self.schema = schemas.agree(filled, wanted)
        self.tensors = schemas.tensors(list(filled), self.schema)
        # For each file, the columns that it does not hold: its partitions, and the keys that it lacks.
        self.constants = [self._constants(file, values) for file, values in known.items()]
        self.names: list[str] = list(given or self.schema.names)
        for name in set(self.names).difference(self.schema.names):
            raise FullboreError(f"No line of {self.files[0].path} has the key {name!r}.", field="columns")
        if row_numbers is not None and (not isinstance(row_numbers, str) or row_numbers in self.schema.names):
            raise FullboreError(
                f"row_numbers must name a new column, not {row_numbers!r}.", field="row_numbers"
            )
        self._row_numbers = row_numbers
        self.names += [] if row_numbers is None else [row_numbers]
        *self.rows_before, self.num_rows = 0, *itertools.accumulate(file.starts[-1] for file in self.files)
        self.is_remote = any(file.is_remote for file in self.files)
        self.with_nulls = {name for file in self.files for name in file.survey.with_nulls}
        self.with_huge_integers = {name for file in self.files for name in file.survey.with_huge_integers}
        self.with_large_cells = {name for file in self.files for name in file.survey.with_large_cells}
        self.with_large_cells &= {field.name for field in self.schema if _holds_bytes(field.type)}
        for file, values in zip(self.files, self.constants, strict=True):
            self.with_nulls |= {
                name for name, value in values.items() if file in filled and not value.is_valid
            }

    def bands(self, most: int) -> list[list[str]]:
        """The columns in groups that can be read apart at no extra cost."""
        is_columnar = all(isinstance(file, ParquetFile) for file in self.files) and not self.is_remote
        count = min(most, len(self.names)) if is_columnar else 1
        return [self.names[first::count] for first in range(count)]

    def sizes_bytes(self, file: int) -> list[int]:
        """The size of each of a file's segments once it is read, with its partition's columns."""
        survey = self.files[file].survey
        row_bytes = sum(pa.repeat(value, 1).nbytes for value in self.constants[file].values())
        return [own + rows * row_bytes for own, rows in zip(survey.sizes_bytes, survey.rows, strict=True)]

    def read(self, file: int, start: int, stop: int, names: Sequence[str]) -> dict[str, list[pa.Array]]:
        """A row range of one file, as the pieces of each named column."""
        source, constants = self.files[file], self.constants[file]
        stored = [name for name in names if name != self._row_numbers and name not in constants]
        pieces: dict[str, list[pa.Array]] = {name: [] for name in stored}
        for first, table in source.read(start, stop, stored) if stored else ():
            for name in stored:
                column, field = table[name], self.schema.field(name)
                if name in source.survey.only_missing and field.type != column.type:
                    column = pa.chunked_array([pa.nulls(len(column))])
                pieces[name] += schemas.cast(column, field, source.path, first).chunks
        for name in constants.keys() & names:
            pieces[name] = [pa.repeat(constants[name], stop - start)]
        if self._row_numbers is not None and self._row_numbers in names:
            numbers = np.arange(start, stop, dtype=np.int64) + self.rows_before[file]
            pieces[self._row_numbers] = [
                pa.Array.from_buffers(pa.int64(), len(numbers), [None, pa.py_buffer(numbers)])
            ]
        return pieces

    def prepare_to_split(
        self, segments: Iterable[tuple[int, int]], workers: int, page_limit_bytes: int
    ) -> None:
        """Make it cheap to read parts of these segments, each given as its file's index and its own.

        A column of large cells with a page over the limit is unpacked into the cache.
        """
        groups = [
            (file, segment)
            for index, segment in segments
            if isinstance(file := self.files[index], ParquetFile) and segment not in file.indexes
        ]
        if not groups:
            return
        threads = max(workers, REMOTE_READS) if self.is_remote else workers

        def index_pages(file: ParquetFile, group: int) -> tuple[GroupIndex, list[str]]:
            sizes = file.page_bytes(group)
            too_large = [name for name, size_bytes in sizes.items() if size_bytes > page_limit_bytes]
            return GroupIndex(
                file.map_pages(group, but=too_large), {}, max(sizes.values(), default=0)
            ), too_large

        def build(folder: Path) -> None:
            found = in_threads(lambda group: index_pages(*group), groups, threads)
            numbers = itertools.count()
            for (file, group), (index, too_large) in zip(groups, found, strict=True):
                for name in too_large:  # one at a time, as decoding a page takes three times its size
                    index.copies[name] = file.unpack(group, name, folder / f"{next(numbers)}.arrow")
            (folder / "indexes").write_bytes(msgspec.msgpack.encode([index for index, _ in found]))
            pa.default_memory_pool().release_unused()

        names = {file: file.identity if file.is_remote else str(file.path) for file in dict(groups)}
        key = [_INDEX_LAYOUT, self.schema.names, [(names[file], group) for file, group in groups]]
        key += [page_limit_bytes] if self.with_large_cells else []
        staged = stage("pages", build, sources=[file.path for file in names if not file.is_remote], key=key)
        self._staged.append(staged)
        indexes = staged.read("indexes", list[GroupIndex])
        for (file, group), index in zip(groups, indexes, strict=True):
            file.indexes[group] = index, staged.path
        (file, _), worst = max(zip(groups, indexes, strict=True), key=lambda pair: pair[1].largest_page_bytes)
        if worst.copies:
            note(
                f"{file.path} has pages of {size(worst.largest_page_bytes)}, which take three times that to "
                f"decode, so an unpacked copy is kept in {staged.path}: to do without it, raise "
                f"{mention('memory_bytes')} or write row groups of about 100 rows.",
                warning=True,
            )

    def _constants(self, file: TableFile, partition: Mapping[str, pa.Scalar]) -> dict[str, pa.Scalar]:
        own = set(file.survey.schema.names)
        return {
            field.name: schemas.cast(
                pa.chunked_array([pa.repeat(partition[field.name], 1)]), field, file.path, 0
            )[0]
            if field.name in partition
            else pa.nulls(1, field.type)[0]
            for field in self.schema
            if field.name not in own
        }


def _holds_bytes(kind: pa.DataType) -> bool:
    return "binary" in str(kind) or "string" in str(kind)
