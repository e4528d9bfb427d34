"""JSON Lines files: one object a line."""

import contextlib
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ...errors import FullboreError, mention
from ...files.json_lines import is_too_deep, json_objects
from ...files.lines import start_of_line
from ...files.tables import find_columns, folded
from .files import LARGEST_EXACT_FLOAT, Request, Survey, first_failure, nesting_levels, one_line
from .lines import Block, TextFile, blocks

_TEXT_OR_NAN = re.compile(rb'("(?:[^"\\\n]++|\\.)*+")|NaN')
_SAMPLE_LINES = 20


class JsonLinesFile(TextFile):
    may_lack_columns = True

    @staticmethod
    def scan(path: Path, plain: Path, request: Request) -> Survey:
        try:
            return _scan(path, plain, request, as_text=False)
        except FullboreError:
            if not request.as_text:
                raise
        return _scan(path, plain, request, as_text=True)  # slower, so only where a key mixes numbers and text

    def parse(self, content: bytes, segment: int) -> pa.Table:
        names, types = self.survey.schema.names, self.survey.schema.types
        schema = pa.schema(zip(self.survey.own_names, types, strict=True))
        content = _with_text(content, self.survey.text_keys)
        # A key that is always null has nothing to read, and pyarrow cannot be asked for it.
        table = _read(content, pa.schema([field for field in schema if field.type != pa.null()]), "ignore")
        columns = [pa.nulls(len(table)) if f.type == pa.null() else table[f.name] for f in schema]
        return pa.table(columns, names=names)


def _scan(path: Path, plain: Path, request: Request, *, as_text: bool) -> Survey:
    survey = Survey(offsets=[start_of_line(plain, request.hints.header_lines or 0)])
    survey.text_keys = list(map(folded, request.as_text)) if as_text else []
    schema, given_names = pa.schema([]), request.columns or ()
    rows_with: dict[str, int] = {}
    with_long_numbers: dict[str, set[int]] = {}  # the blocks, by their ends

    def each_block() -> Iterator[Block]:
        return blocks(path, plain, request.hints.header_lines or 0, lambda text: text.rfind(b"\n") + 1)

    for block in each_block():
        if not survey.rows:
            request = _as_spelt(request, block.content, path)
        block = block._replace(content=_with_text(block.content, survey.text_keys))
        try:
            schema, table = _learn(schema, block.content, request)
        except (pa.ArrowException, ValueError) as error:
            raise _locate(path, block, schema, request, error) from error
        survey.add(table)
        survey.offsets.append(block.end)
        for name in table.column_names:
            rows_with[name] = rows_with.get(name, 0) + table.num_rows
            if _has_long_numbers(table[name]):
                with_long_numbers.setdefault(name, set()).add(block.end)
    if not sum(survey.rows):
        return Survey(notes=[f"{path} is empty."])
    for name, ends in with_long_numbers.items():
        field = schema.field(name)
        if "double" in str(field.type) and (request.wants_text(name) or not request.is_retyped(name)):
            _refuse_rounding(path, field, (block for block in each_block() if block.end in ends))
    survey.with_nulls |= {name for name, rows in rows_with.items() if rows < sum(survey.rows)}
    spelt = dict(zip(request.columns or (), given_names, strict=True))
    names = {own: spelt.get(own, own) for own in (*spelt, *schema.names) if own in rows_with}
    survey.own_names = list(names)
    survey.with_nulls = {names[own] for own in survey.with_nulls}
    survey.with_huge_integers = {names[own] for own in survey.with_huge_integers}
    survey.set_schema(pa.schema([schema.field(own).with_name(name) for own, name in names.items()]))
    return survey


def _with_text(content: bytes, keys: Sequence[str]) -> bytes:
    """The same lines, in which these keys' values are text, as they were written."""
    if not keys:
        return content
    lines = _tidy(content).split(b"\n")
    for index, line in enumerate(lines):
        with contextlib.suppress(msgspec.DecodeError, RecursionError):  # pyarrow will refuse it too
            row: dict[str, Any] = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
            for key, value in row.items():
                if folded(key) in keys and memoryview(value)[0] not in b'"n':
                    row[key] = bytes(value).decode()
            lines[index] = msgspec.json.encode(row)
    return b"\n".join(lines)


def _has_long_numbers(column: pa.ChunkedArray) -> bool:
    *_, leaf = nesting_levels(column)
    if pa.types.is_struct(leaf.type):
        return any(map(_has_long_numbers, leaf.flatten()))
    if not (pa.types.is_floating(leaf.type) or pa.types.is_integer(leaf.type)):
        return False
    extremes = pc.call_function("min_max", [leaf]).as_py().values()
    return any(abs(extreme or 0) >= LARGEST_EXACT_FLOAT for extreme in extremes)


def _refuse_rounding(path: Path, field: pa.Field, suspects: Iterable[Block]) -> None:
    """pyarrow reads an integer as a float if its key also has fractions, or if it needs over 64 bits."""

    def rounded(value: Any, kind: pa.DataType) -> list[int]:
        if isinstance(value, dict):
            return [n for key, item in value.items() for n in rounded(item, kind.field(key).type)]
        if isinstance(value, list):
            return [n for item in value for n in rounded(item, kind.value_type)]
        return [value] if isinstance(value, int) and kind == pa.float64() and float(value) != value else []

    for block in suspects:
        for number, line in enumerate(_tidy(block.content).split(b"\n"), block.line):
            if line.strip() and (found := rounded(json.loads(line).get(field.name), field.type)):
                raise FullboreError(
                    f"{path}, line {number}: {found[0]!s:.40} under the key {field.name!r} would be "
                    f"rounded to a float: read the key as text, with {mention('text_columns', field.name)}."
                )


def _as_spelt(request: Request, content: bytes, path: Path) -> Request:
    """The request, with the case and spaces that the first lines give its keys."""
    keys: dict[str, None] = {}
    for line in content.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if request.columns else ():
        with contextlib.suppress(ValueError, RecursionError, TypeError):
            keys |= dict.fromkeys({**json.loads(line)})
    known, spelt = list(keys), set(map(folded, keys))
    own = [
        known[find_columns(known, [name], path=path, field="columns")[0]] if folded(name) in spelt else name
        for name in request.columns or ()
    ]
    return (
        msgspec.structs.replace(request, columns=tuple(own)) if own and len(set(own)) == len(own) else request
    )


def _tidy(content: bytes) -> bytes:
    if b"\xef" in content:  # joined files leave their byte-order marks
        content = content.removeprefix(BOM_UTF8).replace(b"\n" + BOM_UTF8, b"\n")
    if b"NaN" in content:  # no JSON, but Python writes it. A missing number arrives as NaN again.
        content = _TEXT_OR_NAN.sub(lambda found: found[1] or b"null", content)
    return content


def _read(content: bytes, schema: pa.Schema | None = None, other_keys: str = "infer") -> pa.Table:
    content = _tidy(content)
    return pyarrow.json.read_json(
        pa.BufferReader(content),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(content) + 1),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=other_keys),
    )


def _learn(schema: pa.Schema, content: bytes, request: Request) -> tuple[pa.Schema, pa.Table]:
    """The schema that fits earlier lines and these, and the wanted columns of these."""
    if re.search(rb"\n(?:\xef\xbb\xbf)?+[ \t]*[^{\s]", b"\n" + content) or is_too_deep(content):
        raise ValueError("a line is no JSON object, or is nested too deep")

    def is_wanted(key: str) -> bool:
        return not request.columns or key in request.columns or request.is_in_filter(key)

    try:
        table = _read(content)
    except pa.ArrowInvalid:
        if not request.columns:
            raise
        # A key that nobody asked for may hold anything.
        objects = map(json.loads, filter(bytes.strip, content.splitlines()))
        kept = ({key: row[key] for key in filter(is_wanted, row)} for row in objects)
        table = _read("\n".join(map(json.dumps, kept)).encode())
    table = table.select(list(filter(is_wanted, table.column_names)))
    fields = [pa.field(name, _exact_type(name, table[name], content)) for name in table.column_names]
    unsigned = {field.name for field in (*schema, *fields) if field.type == pa.uint64()}
    schemas = [
        pa.schema(
            [f.with_type(pa.uint64()) if f.name in unsigned and f.type == pa.int64() else f for f in part]
        )
        for part in (schema, fields)
    ]
    return pa.unify_schemas(schemas, promote_options="permissive"), table


def _exact_type(name: str, column: pa.ChunkedArray, content: bytes) -> pa.DataType:
    """pyarrow rounds integers of 64 bits to floats, and takes text that looks like a date for one."""
    if column.type == pa.float64() and (pc.call_function("max", [column]).as_py() or 0) >= 2**63:
        with contextlib.suppress(pa.ArrowInvalid):
            return _read(content, pa.schema([(name, pa.uint64())]), "ignore")[name].type
    return _without_times(column.type)


def _without_times(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_without_times(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _locate(path: Path, block: Block, schema: pa.Schema, request: Request, error: Exception) -> FullboreError:
    lines = block.content.split(b"\n")
    index = first_failure(len(lines), lambda n: _learn(schema, b"\n".join(lines[:n]) + b"\n", request))
    number = block.line + index
    advice = f"give {mention('header_lines')} if it is a title" if number == 1 else "mend it"
    list(json_objects([lines[index].decode()], path, advice=advice, first_line=number))
    problem = re.sub(r" in row \d+|^JSON parse error: ", "", one_line(error)).rstrip(".")
    if "BIGINT" in problem:
        return FullboreError(
            f"{path}, line {number}: an integer of over 64 bits would be rounded to a float: read its key as "
            f"text, with {mention('text_columns')}."
        )
    if b"Infinity" in _TEXT_OR_NAN.sub(b"", lines[index]):
        problem = "Infinity is no JSON number"
    key = re.match(r"Column\(/([^/)]+)\) changed|Unable to merge: Field (.+) has incompatible", problem)
    way_out = f": to read any value as text, give {mention('text_columns', key[1] or key[2])}" if key else ""
    return FullboreError(
        f"{path}, line {number}: {problem}; JSON Lines has one object a line, and one type a key{way_out}."
    )
