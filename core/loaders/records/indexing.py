"""Writing a record file's index, and its float32 copy, into folders of the cache."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ...errors import FullboreError, mention
from ...files.dialect import Dialect, Repairs
from ...files.formats import JSON_START
from ...files.hints import Hints
from ...files.keyed.detection import detect_form, sample_of
from ...files.keyed.row_format import RowFormat
from ...files.lines import plain_text, start_of_line
from ...files.text import check_utf8
from ...limits import MAX_VECTOR_SIZE
from ...machine import usable_cores
from ...storage.changes import Stamp
from ...units import plural
from ...vectors.keys import KeyIndex, unpack_keys
from ..staging import in_threads
from .json_records import scan_json
from .text import PLAIN, Text

LAYOUT = 4
FACTS, SPANS, COPY = "facts.json", "spans.npy", "values.f32"

_STEP_BYTES = 4 << 20
_KEYS_JUDGED = 12


class Facts(msgspec.Struct):
    form: RowFormat
    repeats: list[tuple[int, int]]  # each record whose key an earlier one has, and that earlier one
    notes: list[str]


class _Scan(NamedTuple):
    spans: np.ndarray  # where each record starts, where its values start, and where it ends
    key_bytes: np.ndarray
    key_text: np.ndarray
    quotes: np.ndarray
    notes: list[str]


def write_index(folder: Path, path: Path, hints: Hints) -> None:
    plain, notes = plain_text(path, hints.encoding, folder / PLAIN)
    text = Text(path, folder, Stamp(path))
    sample = sample_of(_pieces(plain, start_of_line(plain, hints.header_lines or 0)))
    if not hints.delimiter and re.match(JSON_START.encode(), sample):
        form, guesses, arrays = scan_json(path, plain, hints.header_lines or 0)
        _check_width(path, form)
        found = _Scan(*arrays, quotes=np.zeros(0, np.uint8), notes=[])
    else:
        form, guesses = detect_form(path, sample.decode(errors="replace"), hints)
        _check_width(path, form)
        found = _scan(text, form)
        if form.quoted and not form.width and hints.quoted is None and not _has_csv_quotes(text, form, found):
            form = msgspec.structs.replace(form, quoted=False)
            found = _scan(text, form)
        guesses += found.notes
    if not len(found.spans):
        raise FullboreError(f"{path} holds no records.")
    if len(found.spans) < (form.promised or 0):
        raise FullboreError(
            f"{path} is truncated: it ends after {plural(len(found.spans), 'record')}, and its header counts "
            f"{form.promised:,}; give {mention('header_lines')} to read it as it is."
        )
    keys = KeyIndex.build(found.key_text, np.concatenate([[0], found.key_bytes.cumsum()]))
    facts = Facts(form, keys.repeats(), notes + guesses)
    facts.notes += _remarks(text, facts, hints, found, keys)
    keys.save(folder)
    np.save(folder / SPANS, found.spans)
    (folder / FACTS).write_bytes(msgspec.json.encode(facts))


def _check_width(path: Path, form: RowFormat) -> None:
    if form.width > MAX_VECTOR_SIZE:
        raise FullboreError(
            f"{path} has {form.width:,} numbers a record, and the most is {MAX_VECTOR_SIZE:,}."
        )


def _pieces(plain: Path, start: int) -> Iterator[bytes]:
    with plain.open("rb") as file:
        file.seek(start)
        while piece := file.read(_STEP_BYTES):
            yield piece + file.readline()


def _scan(text: Text, form: RowFormat) -> _Scan:
    from ...files.keyed.blocks import scan
    from ...files.keyed.scanning import KEY_BYTES, QUOTES

    start, parts = start_of_line(text.plain, form.header_lines), []
    repairs = Repairs()
    for block in scan(text.path, _pieces(text.plain, start), form, repairs):
        check_utf8(text.path, block.content, block.lines_before + 1)
        spans, lengths = block.places[:, :KEY_BYTES] + start + block.offset, block.places[:, KEY_BYTES].copy()
        parts.append((spans, lengths, block.keys, block.places[:, QUOTES].astype(np.uint8)))
    return _Scan(*map(np.concatenate, zip(*parts, strict=True)), notes=repairs.notes(text.path))


def _has_csv_quotes(text: Text, form: RowFormat, found: _Scan) -> bool:
    """Whether quotes enclose cells. Files with tabs are often written with no regard to quotes."""
    from ...files.keyed.scanning import BREAK, BREAK_AND_DELIMITER, STRAY

    has_strays, has_tabs = (found.quotes & STRAY).any(), form.delimiter == "\t"
    if has_tabs:
        for start, _, end in found.spans[found.quotes & BREAK_AND_DELIMITER > 0].tolist():
            lines = text.decode(start, end).split("\n")
            has_strays = has_strays or Dialect("\t").are_whole_rows(lines)
        doubtful = found.quotes & (BREAK if has_strays else 0)
    else:
        doubtful = found.quotes & (BREAK | BREAK_AND_DELIMITER if has_strays else 0)
    if doubtful.any():
        raise FullboreError(
            f"{text.place(found.spans[doubtful.argmax(), 0])}: a quote may open a cell of several lines, "
            "or be part of the text; give IndexedRecords quoted=True for the first, or quoted=False.",
            field="quoted",
        )
    return not (has_strays and has_tabs)


def _remarks(text: Text, facts: Facts, hints: Hints, found: _Scan, keys: KeyIndex) -> Iterator[str]:
    form = facts.form
    first_keys = itertools.islice(unpack_keys(keys.arrays["text"], keys.arrays["offsets"]), _KEYS_JUDGED)
    if form.width and all(re.fullmatch(rb"-?\d*[.,]\d+(e[-+]?\d+)?", key) for key in first_keys):
        yield f"The first number on each line of {text.path} is taken for its key, not for a value."
    if form.promised is not None and len(keys) > form.promised:
        yield f"The header of {text.path} counts {form.promised:,} records, but all {len(keys):,} are read."
    if not form.width and form.delimiter == "\t" and hints.quoted is None and found.quotes.any():
        yield (
            f"{text.place(found.spans[found.quotes.argmax(), 0])}: quotes around a cell are taken for no "
            "part of it; give quoted=False to keep them."
        )
    if facts.repeats:
        row = facts.repeats[0][0]
        yield (
            f"{text.place(found.spans[row, 0])}: the key {keys[row]!r:.40} is repeated "
            f"({plural(len(facts.repeats), 'repeat')} in all). A key finds its first record."
        )


def write_copy(folder: Path, text: Text, spans: np.ndarray, form: RowFormat) -> None:
    """Write all records' numbers as one row-major float32 matrix."""
    row_bytes = 4 * form.width
    step = max(_STEP_BYTES // row_bytes, 1)

    def write(first: int) -> None:
        values = text.parse(spans[first : first + step], form, first_start=spans[0, 0])
        with (folder / COPY).open("r+b") as file:
            file.seek(first * row_bytes)
            file.write(values.data)

    (folder / COPY).touch()
    in_threads(write, range(0, len(spans), step), usable_cores())
