"""Whole lines of a text file, within the limit on their length: in order, or by their offsets."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from ..errors import FullboreError
from ..limits import MAX_ROW_BYTES
from .compression import compression_of
from .text import open_text, text_form

_USUAL_CHARACTERS = 1 << 22
_STEP_BYTES = 1 << 20


def limited_lines(file: TextIO, path: Path, encoding: str | None) -> Iterator[str]:
    """The lines of `file`, which came from `open_text(path, encoding)`.

    At the first unusually long line, the whole file is measured, so that one past the limit is never held.
    """
    while line := file.readline(_USUAL_CHARACTERS):
        if len(line) == _USUAL_CHARACTERS and line[-1] != "\n":
            _check_line_lengths(path, encoding)
            yield line + file.readline(MAX_ROW_BYTES + 1)
            yield from iter(lambda: file.readline(MAX_ROW_BYTES + 1), "")
        else:
            yield line


def _check_line_lengths(path: Path, encoding: str | None) -> None:
    number, length = 1, 0
    with open_text(path, encoding, announce=lambda _: None) as file:
        while part := file.readline(_USUAL_CHARACTERS):
            length += len(part) - (part[-1] == "\n")
            if length > MAX_ROW_BYTES:
                raise FullboreError(
                    f"{path}, line {number}: the line has more than {MAX_ROW_BYTES:,} characters, which "
                    "only plain text may have: divide it."
                )
            if part[-1] == "\n":
                number, length = number + 1, 0


def plain_text(path: Path, encoding: str | None, copy: Path) -> tuple[Path, list[str]]:
    """The text as plain UTF-8 with LF or CRLF line ends, and what to announce whenever it is used.

    That is `path` itself if possible, and else `copy`, which is written. No line of it is past the limit.
    """
    form = text_form(path, encoding)
    if compression_of(path) is None and form.is_utf8 and form.newline == "\n":
        _check_plain_lines(path, path)
        return path, [form.announcement] if form.announcement else []
    notes: list[str] = []
    with open_text(path, encoding, announce=notes.append) as text, copy.open("wb") as plain:
        unbroken = 0
        # Stopping early keeps a small archive of one endless line from filling the disk.
        while unbroken <= MAX_ROW_BYTES and (block := text.read(_STEP_BYTES)):
            unbroken = 0 if "\n" in block else unbroken + len(block)
            plain.write(block.encode(errors="replace"))
    _check_plain_lines(path, copy)
    return copy, notes


def _check_plain_lines(path: Path, plain: Path) -> None:
    """Hop from a line's start to the last line end within the limit, which reads little of a sound file."""
    start, size_bytes = 0, plain.stat().st_size
    with plain.open("rb") as file:
        while size_bytes - start > MAX_ROW_BYTES:
            for end in range(start + MAX_ROW_BYTES + 1, start, -_STEP_BYTES):
                low = file.seek(max(start, end - _STEP_BYTES))
                if (found := file.read(end - low).rfind(b"\n")) >= 0:
                    start = low + found + 1
                    break
            else:
                raise FullboreError(
                    f"{path}, line {line_at(plain, start)} is over {MAX_ROW_BYTES:,} bytes long."
                )


def line_at(plain: Path, offset: int) -> int:
    with plain.open("rb") as file:
        steps = (min(_STEP_BYTES, offset - done) for done in range(0, offset, _STEP_BYTES))
        return 1 + sum(file.read(step).count(b"\n") for step in steps)


def start_of_line(plain: Path, lines_before: int) -> int:
    """The offset of a line. A byte-order mark is no part of the first."""
    with plain.open("rb") as file:
        if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            file.seek(0)
        for _ in range(lines_before):
            if not file.readline():
                break
        return file.tell()
