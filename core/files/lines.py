"""Whole lines of a text file, for readers that need them whole, within the limit on their length."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from ..errors import FullboreError
from ..limits import MAX_ROW_BYTES
from .text import open_text

_USUAL_CHARACTERS = 1 << 22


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
