"""Records in JSON Lines, such as BEIR's: each object has an id, and a text or a list of numbers."""

import array
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...errors import FullboreError
from ...files.json_lines import is_too_deep, json_objects
from ...files.keyed.headers import KEY_HEADING, TEXT_HEADING
from ...files.keyed.row_format import RowFormat, json_fields
from ...files.lines import start_of_line
from ...files.tables import listed
from ...files.text import check_utf8
from ...limits import MAX_NESTING, MAX_TOKEN_BYTES

_NUMBERS = re.compile(rb"\[\s*-?\d")
_NUMBER = re.compile(rb"-?\d")


def scan_json(path: Path, plain: Path, header_lines: int) -> tuple[RowFormat, list[str], list[np.ndarray]]:
    """The form, what the user should know, and the records' spans, key lengths and keys end to end."""
    spans, lengths, keys = array.array("q"), array.array("q"), bytearray()
    form, key_name, notes = RowFormat("\t"), None, []
    for place, start, line, fields in _objects(path, plain, header_lines):
        if key_name is None:
            key_name, form = _choose(place, fields)
            if len(fields) > 2:
                notes.append(
                    f"Taking {key_name!r} in {path} for the key, and {form.json_name!r} for the rest."
                )
        key = _key(place, fields, key_name)
        value = bytes(fields.get(form.json_name or "", b""))
        if not (value.startswith(b"[") and b'"' not in value if form.width else value.startswith(b'"')):
            what = "list of numbers" if form.width else "text"
            raise FullboreError(f"{place}: the record has no {what} in {form.json_name!r}.")
        spans.extend((start, start + line.index(value), start + len(line)))  # any equal bytes will do
        lengths.append(len(key))
        keys += key
    arrays = [np.array(spans, np.int64).reshape(-1, 3), np.array(lengths, np.int64), np.array(keys, np.uint8)]
    return msgspec.structs.replace(form, header_lines=header_lines), notes, arrays


def _objects(path: Path, plain: Path, header_lines: int) -> Iterator[tuple[str, int, bytes, dict[str, Any]]]:
    with plain.open("rb") as file:
        end = file.seek(start_of_line(plain, header_lines))
        for number, whole in enumerate(file, header_lines + 1):
            unmarked, end = whole.removeprefix(BOM_UTF8), end + len(whole)
            if line := unmarked.rstrip():
                check_utf8(path, line, number)
                try:
                    if line.count(b"[") + line.count(b"{") > MAX_NESTING and is_too_deep(line):
                        raise ValueError("it is nested too deep")
                    yield f"{path}, line {number}", end - len(unmarked), line, json_fields(line)
                except ValueError as error:
                    list(json_objects([line.decode()], path, first_line=number))
                    raise FullboreError(f"{path}, line {number}: {error}.") from None


def _choose(place: str, fields: dict[str, Any]) -> tuple[str, RowFormat]:
    """The name of the key, and the form of what goes with it. Numbers come before text."""
    keys = [name for name in fields if name.strip().lower() in ("id", "_id")]
    keys = keys or [name for name in fields if KEY_HEADING.fullmatch(name.strip())]
    others = {name: bytes(value) for name, value in fields.items() if name not in keys}
    vectors = [name for name, value in others.items() if _NUMBERS.match(value)]
    texts = [name for name, value in others.items() if value.startswith(b'"')]
    named = [name for name in texts if TEXT_HEADING.fullmatch(name.strip())]
    values = vectors or [name for name in named if name.strip().lower() == "text"] or named or texts
    if len(keys) != 1 or len(values) != 1:
        raise FullboreError(
            f"{place}: a record needs one `id`, and one `text` or one list of numbers, but has "
            f"{listed(list(fields))}."
        )
    width = others[values[0]].count(b",") + 1 if vectors else 0
    return keys[0], RowFormat("\t", ",", width=width, quoted=False, is_wrapped=True, json_name=values[0])


def _key(place: str, fields: dict[str, Any], name: str) -> bytes:
    """An id that is a number stays as it was written."""
    key = bytes(fields.get(name, b""))
    if key.startswith(b'"'):
        key = json.loads(key).encode(errors="backslashreplace") if b"\\" in key else key[1:-1]
    elif not _NUMBER.match(key):
        raise FullboreError(f"{place}: the record has no text or number in {name!r}.")
    if len(key) > MAX_TOKEN_BYTES:
        raise FullboreError(f"{place}: the key is over {MAX_TOKEN_BYTES:,} bytes long.")
    return key
