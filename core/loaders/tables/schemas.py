"""The one type of each column over many files, as they have it or as the user gave it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ...errors import FullboreError, mention
from ...files.remote import AnyPath
from ...files.tables import folded
from ...progress.reporting import note
from .files import TableFile, first_failure, plain_type


class Tensor(NamedTuple):
    """How the flat rows of an Arrow tensor column are folded."""

    shape: tuple[int, ...]
    axes: tuple[int, ...]  # the order in which those of `shape` arrive


def check_names(columns: Sequence[str] | None) -> tuple[str, ...] | None:
    if columns is None:
        return None
    names = tuple(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else (columns,)
    if not names or not all(isinstance(name, str) for name in names):
        raise FullboreError(f"columns must be a list of names, not {columns!r:.60}.", field="columns")
    return tuple(dict.fromkeys(map(str, names)))


def common_spelling(files: Sequence[TableFile]) -> tuple[str, ...] | None:
    """The first file's column names, if the others have the same but for case and spaces."""
    headers = [file.survey.schema.names for file in files if file.survey.packed_schema]
    is_alike = len({tuple(sorted(map(folded, names))) for names in headers}) == 1
    return tuple(headers[0]) if is_alike and len(set(map(frozenset, headers))) > 1 else None


def parse_type(name: str, kind: Any) -> pa.DataType:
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


def agree(files: Mapping[TableFile, Mapping[str, pa.Scalar]], wanted: Mapping[str, pa.DataType]) -> pa.Schema:
    """The columns that all files have, given their partitions. Only guessed or changed types may differ."""
    types = {file: _types_in(file) | {n: v.type for n, v in known.items()} for file, known in files.items()}
    agreed: dict[str, tuple[pa.DataType, TableFile]] = {}
    for file, own in types.items():
        agreed |= {name: (kind, file) for name, kind in own.items() if name not in agreed}
    spellings = {folded(name): name for name in agreed} | {name: name for name in agreed}
    for name in wanted:
        if name not in spellings and folded(name) not in spellings:
            raise FullboreError(f"types names {name!r}, which is not among the columns.", field="types")
    wanted = {spellings.get(name) or spellings[folded(name)]: kind for name, kind in wanted.items()}
    lacking: dict[str, TableFile] = {}
    for file, own in types.items():
        for name, (kind, source) in agreed.items():
            if name not in own and not file.may_lack_columns:
                raise FullboreError(
                    f"{file.path} has no column {name!r}, which {source.path} has: select the columns that "
                    "all files share.",
                    field="columns",
                )
            if name not in own:
                lacking.setdefault(name, file)
            elif own[name] != kind and name not in wanted:
                agreed[name] = _reconcile(name, (kind, source), (own[name], file))
    for name, file in list(lacking.items())[:10]:
        note(f"No line of {file.path} has the key {name!r}, so it is missing in those rows.", warning=True)
    # Where no file has a value beside it, `NA` may as well be Namibia.
    texts = {name for file in files for name in file.survey.only_missing if agreed[name][0] == pa.null()}
    kinds = {name: pa.large_string() if name in texts else kind for name, (kind, _) in agreed.items()}
    return pa.schema(list((kinds | wanted).items()))


def tensors(files: Sequence[TableFile], schema: pa.Schema) -> dict[str, Tensor]:
    """The tensor columns, but for those that were given a type of another shape."""
    found: dict[str, Tensor] = {}
    for file in files:
        for field in file.survey.schema:
            if isinstance(field.type, pa.FixedShapeTensorType):
                shape, kind = tuple(field.type.shape), schema.field(field.name).type
                tensor = Tensor(shape, tuple(field.type.permutation or range(len(shape))))
                is_kept = getattr(kind, "list_size", None) == field.type.storage_type.list_size
                if is_kept and found.setdefault(field.name, tensor) != tensor:
                    raise FullboreError(
                        f"The tensors in the column {field.name!r} of {file.path} have another shape than "
                        "those before: leave the column out.",
                        field="columns",
                    )
    return found


def _types_in(file: TableFile) -> dict[str, pa.DataType]:
    missing = file.survey.only_missing
    return {f.name: pa.null() if f.name in missing else plain_type(f.type) for f in file.survey.schema}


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


def cast(column: pa.ChunkedArray, field: pa.Field, path: AnyPath, first_row: int) -> pa.ChunkedArray:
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
