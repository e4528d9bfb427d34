"""Writing a record file's index, and its float32 copy, into folders of the cache."""

import itertools
import mmap
import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from ...errors import FullboreError
from ...machine import usable_cores
from ...units import plural
from ...vectors.keys import KeyIndex, unpack_keys
from ..staging import in_threads, start_of_line, unpack_text
from .forms import Form, detect_form

LAYOUT = 1
FACTS, SPANS, PLAIN, COPY = "facts.json", "spans.npy", "plain.txt", "values.f32"

_STEP_BYTES = 8 << 20
_SAMPLE_LINES = 12


class Facts(msgspec.Struct):
    form: Form
    repeats: list[tuple[int, int]]  # each record whose key an earlier one has, and that earlier one
    notes: list[str]


class Text:
    """A mapped record file. A map has no position that processes or threads could share."""

    def __init__(self, path: Path, index_folder: Path) -> None:
        self.path = path
        self.plain = index_folder / PLAIN if (index_folder / PLAIN).exists() else path
        with self.plain.open("rb") as file:
            is_empty = os.fstat(file.fileno()).st_size == 0
            self.content = b"" if is_empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.data = np.frombuffer(self.content, np.uint8)

    def decode(self, start: int, end: int) -> str:
        try:
            return self.content[start:end].decode()
        except UnicodeDecodeError:
            raise FullboreError(
                f"{self.place(start)}: the text is not UTF-8; give the file's real encoding.",
                field="encoding",
            ) from None

    def parse(self, spans: np.ndarray, form: Form) -> np.ndarray:
        """The numbers of these records."""
        from .scanning import parse_records

        values = np.empty((len(spans), form.width), np.float32)
        bad = parse_records(self.data, spans, ord(form.separator), ord(form.point), values)
        if bad >= 0:
            start, _, end = spans[bad]
            raise FullboreError(f"{self.place(start)}: {form.fault(self.decode(start, end))}.")
        return values

    def place(self, offset: int) -> str:
        """The file and line, for a message. It counts lines, so it is slow."""
        before = self.data[:offset]
        steps = range(0, offset, _STEP_BYTES)
        return (
            f"{self.path}, line {1 + sum(np.count_nonzero(before[i : i + _STEP_BYTES] == 10) for i in steps)}"
        )


def write_index(folder: Path, path: Path, delimiter: str | None, encoding: str | None) -> None:
    from .scanning import find_records

    unpack_text(path, encoding, folder / PLAIN)
    text = Text(path, folder)
    with text.plain.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        form = detect_form([line.rstrip("\r\n") for line in itertools.islice(file, _SAMPLE_LINES)], delimiter)
    start, size = start_of_line(text.plain, form.header_lines), len(text.data)
    parts = []
    for step in range(start, max(size, start + 1), _STEP_BYTES):
        line_ends = step + np.flatnonzero(text.data[step : step + _STEP_BYTES] == ord("\n"))
        if step + _STEP_BYTES >= size:
            line_ends = np.append(line_ends, size)
        parts.append(find_records(text.data, start, line_ends, ord(form.delimiter)))
        start = int(line_ends[-1]) + 1 if len(line_ends) else start
    spans, key_text, key_lengths = map(np.concatenate, zip(*parts, strict=True))
    if not len(spans):
        raise FullboreError(f"{path} holds no records.")
    keys = KeyIndex.build(key_text, np.concatenate([[0], key_lengths.cumsum()]))
    repeats = keys.repeats()
    facts = Facts(form, repeats, list(_remarks(text, form, spans, keys, repeats)))
    keys.save(folder)
    np.save(folder / SPANS, spans)
    (folder / FACTS).write_bytes(msgspec.json.encode(facts))


def _remarks(
    text: Text, form: Form, spans: np.ndarray, keys: KeyIndex, repeats: list[tuple[int, int]]
) -> Iterator[str]:
    if form.header_lines:
        yield f"Taking line {form.header_lines} of {text.path} for a header."
    first_keys = unpack_keys(keys.arrays["text"], keys.arrays["offsets"][: _SAMPLE_LINES + 1])
    if form.width and all(re.fullmatch(rb"-?\d*\.\d+(e[-+]?\d+)?", key) for key in first_keys):
        yield f"The first number on each line of {text.path} is taken for its key, not for a value."
    if repeats:
        row = repeats[0][0]
        yield (
            f"{text.place(spans[row, 0])}: the key {keys[row]!r:.40} is repeated "
            f"({plural(len(repeats), 'repeat')} in all). A key finds its first record."
        )


def write_copy(folder: Path, text: Text, spans: np.ndarray, form: Form) -> None:
    """Write all records' numbers as one row-major float32 matrix."""
    row_bytes = 4 * form.width
    step = max(_STEP_BYTES // row_bytes, 1)

    def write(first: int) -> None:
        with (folder / COPY).open("r+b") as file:
            file.seek(first * row_bytes)
            file.write(text.parse(np.array(spans[first : first + step]), form).data)

    (folder / COPY).touch()
    in_threads(write, range(0, len(spans), step), usable_cores())
