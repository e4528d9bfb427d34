"""Many files as one table, with one type for each column."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ...errors import FullboreError, mention
from ...files.hints import Hints
from ...files.tables import folded
from ...progress.reporting import note
from ..staging import in_threads, stage
from .files import Request, TableFile, first_failure, plain_type
from .opening import Paths, find_tables, open_tables
from .pages import PageMap
from .parquet import ParquetFile

_MAP_LAYOUT = 1


class Table:
    def __init__(
        self,
        paths: Paths,
        *,
        columns: Sequence[str] | None,
        types: Mapping[str, Any] | None,
        hints: Hints,
        row_numbers: str | None = None,
        workers: int,
    ) -> None:
        wanted = {name: _parse_type(name, kind) for name, kind in (types or {}).items()}
        as_text = tuple(name for name, kind in wanted.items() if kind == pa.large_string())
        request = Request(_check_columns(columns), as_text, hints)
        found = find_tables(paths)
        files, self._staged = open_tables(found, request, workers)
        if names := _common_spelling(files):
            files, self._staged = open_tables(found, msgspec.structs.replace(request, columns=names), workers)
        for message in [message for file in files for message in file.survey.notes][:10]:
            note(message, warning=True)
        self.files = [file for file in files if file.survey.packed_schema]
        if not self.files:
            raise FullboreError(f"{found[0]} is empty.", field="paths")
        self.schema = _agree([file for file in self.files if file.starts[-1]] or self.files, wanted)
        if row_numbers is not None and (not isinstance(row_numbers, str) or row_numbers in self.schema.names):
            raise FullboreError(
                f"row_numbers must name a new column, not {row_numbers!r}.", field="row_numbers"
            )
        self._row_numbers = row_numbers
        self.names: list[str] = self.schema.names + ([] if row_numbers is None else [row_numbers])
        *self._rows_before, self.num_rows = 0, *itertools.accumulate(file.starts[-1] for file in self.files)
        self.with_nulls = {name for file in self.files for name in file.survey.with_nulls}
        self.with_huge_integers = {name for file in self.files for name in file.survey.with_huge_integers}

    def bands(self, most: int) -> list[list[str]]:
        """The columns in groups that can be read apart at no extra cost."""
        is_columnar = all(isinstance(file, ParquetFile) for file in self.files)
        count = min(most, len(self.schema)) if is_columnar else 1
        return [self.names[first::count] for first in range(count)]

    def read(self, file: int, start: int, stop: int, names: Sequence[str]) -> dict[str, list[pa.Array]]:
        """A row range of one file, as the pieces of each named column."""
        source, stored = self.files[file], [name for name in names if name != self._row_numbers]
        pieces: dict[str, list[pa.Array]] = {name: [] for name in stored}
        for first, table in source.read(start, stop, stored):
            for name in stored:
                column, field = table[name], self.schema.field(name)
                if name in source.survey.only_missing and field.type != column.type:
                    column = pa.chunked_array([pa.nulls(len(column))])
                pieces[name] += _cast(column, field, source.path, first).chunks
        if self._row_numbers is not None and self._row_numbers in names:
            numbers = np.arange(start, stop, dtype=np.int64) + self._rows_before[file]
            pieces[self._row_numbers] = [pa.array(numbers)]
        return pieces

    def prepare_to_split(self, segments: Iterable[tuple[int, int]], workers: int) -> None:
        """Make it cheap to read parts of these segments, each given as its file's index and its own."""
        groups = [
            (file, segment)
            for index, segment in segments
            if isinstance(file := self.files[index], ParquetFile)
        ]
        if not groups:
            return

        def build(folder: Path) -> None:
            maps = in_threads(lambda group: group[0].map_pages(group[1]), groups, workers)
            (folder / "maps").write_bytes(msgspec.msgpack.encode(maps))

        sources = list(dict.fromkeys(file.path for file, _ in groups))
        key = [_MAP_LAYOUT, self.schema.names, [(str(file.path), group) for file, group in groups]]
        staged = stage("pages", build, sources=sources, key=key)
        maps = staged.read("maps", list[dict[int, PageMap]])
        for (file, group), columns in zip(groups, maps, strict=True):
            file.page_maps[group] = columns


def _check_columns(columns: Sequence[str] | None) -> tuple[str, ...] | None:
    if columns is None:
        return None
    names = tuple(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else (columns,)
    if not names or not all(isinstance(name, str) for name in names):
        raise FullboreError(f"columns must be a list of names, not {columns!r:.60}.", field="columns")
    return tuple(dict.fromkeys(map(str, names)))


def _common_spelling(files: Sequence[TableFile]) -> tuple[str, ...] | None:
    """The first file's column names, if the others have the same but for case and spaces."""
    headers = [file.survey.schema.names for file in files if file.survey.packed_schema]
    is_alike = len({tuple(sorted(map(folded, names))) for names in headers}) == 1
    return tuple(headers[0]) if is_alike and len(set(map(frozenset, headers))) > 1 else None


def _parse_type(name: str, kind: Any) -> pa.DataType:
    try:
        if isinstance(kind, str) and (vector := re.fullmatch(r"(\w+)\[(\d+)]", kind)):
            kind = pa.list_(pa.type_for_alias(vector[1]), int(vector[2]))
        elif not isinstance(kind, pa.DataType):
            kind = pa.type_for_alias(kind) if isinstance(kind, str) else pa.from_numpy_dtype(kind)
    except (TypeError, ValueError, pa.ArrowException):
        raise FullboreError(
            f"{kind!r:.40} is no type for the column {name!r}: try 'float32', 'string' or 'float32[128]'.",
            field="types",
        ) from None
    return plain_type(kind)


def _agree(files: Sequence[TableFile], wanted: Mapping[str, pa.DataType]) -> pa.Schema:
    """The columns that all files have. Only types that were guessed or are to be changed may differ."""
    first = files[0].survey.schema
    spellings = {folded(name): name for name in first.names} | {name: name for name in first.names}
    for name in wanted:
        if name not in spellings and folded(name) not in spellings:
            raise FullboreError(f"types names {name!r}, which is not among the columns.", field="types")
    wanted = {spellings.get(name) or spellings[folded(name)]: kind for name, kind in wanted.items()}
    agreed = {name: (_type_in(files[0], first, name), files[0]) for name in first.names}
    for file in files[1:]:
        schema = file.survey.schema
        for name in sorted(agreed.keys() ^ set(schema.names)):
            has, lacks = (files[0], file) if name in agreed else (file, files[0])
            raise FullboreError(
                f"{lacks.path} has no column {name!r}, which {has.path} has: select the columns that all "
                "files share.",
                field="columns",
            )
        for name in schema.names:
            (kind, source), own = agreed[name], _type_in(file, schema, name)
            if own != kind and name not in wanted:
                agreed[name] = _reconcile(name, (kind, source), (own, file))
    # Where no file has a value beside it, `NA` may as well be Namibia.
    texts = {name for file in files for name in file.survey.only_missing if agreed[name][0] == pa.null()}
    kinds = {name: pa.large_string() if name in texts else kind for name, (kind, _) in agreed.items()}
    return pa.schema(list((kinds | wanted).items()))


def _type_in(file: TableFile, schema: pa.Schema, name: str) -> pa.DataType:
    return pa.null() if name in file.survey.only_missing else plain_type(schema.field(name).type)


def _reconcile(
    name: str, one: tuple[pa.DataType, TableFile], other: tuple[pa.DataType, TableFile]
) -> tuple[pa.DataType, TableFile]:
    is_guess = one[1].has_guessed_types or other[1].has_guessed_types
    schemas = [pa.schema([(name, kind)]) for kind, _ in (one, other)]
    try:
        kind = pa.unify_schemas(schemas, promote_options="permissive" if is_guess else "default").types[0]
    except pa.ArrowException:
        raise FullboreError(
            f"The column {name!r} is {_spell(other[0])} in {other[1].path} but {_spell(one[0])} in "
            f"{one[1].path}: give it one type, as with {mention('text_columns', name)}, or leave it out.",
            field="types",
        ) from None
    if {one[0], other[0]} == {pa.int64(), pa.uint64()}:
        kind = pa.uint64()
    return one if kind == one[0] else (kind, other[1])


def _spell(kind: pa.DataType) -> str:
    return re.sub(r"large_|item: ", "", str(kind))


def _cast(column: pa.ChunkedArray, field: pa.Field, path: Path, first_row: int) -> pa.ChunkedArray:
    if column.type == field.type:
        return column
    try:
        return column.cast(field.type)
    except pa.ArrowException as error:
        row = first_failure(len(column), lambda n: pa.concat_arrays(column[:n].chunks).cast(field.type))
        raise FullboreError(
            f"{path}, row {first_row + row + 1:,}: {column[row].as_py()!r:.40} in the column {field.name!r} "
            f"cannot be read as {_spell(field.type)}."
        ) from error
