"""What CSV and JSON Lines files share: segments that are blocks of whole lines."""

import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ...errors import FullboreError
from ...files.lines import start_of_line
from ...files.text import check_utf8
from ...limits import MAX_ROW_BYTES
from .files import Survey, TableFile, copy_rows

BLOCK_BYTES = 1 << 20


class Block(NamedTuple):
    content: bytes
    end: int  # in the file
    line: int  # the number of its first line

    def lines(self) -> Iterator[str]:
        return io.StringIO(self.content.decode(), newline="\n")


class TextFile(TableFile):
    """A table in the UTF-8 file `plain`, which is `path` itself or an unpacked copy."""

    segment_noun = "block"
    has_guessed_types = True

    def __init__(self, path: Path, survey: Survey, plain: Path | None = None) -> None:
        super().__init__(path, survey)
        self._plain = plain or path

    def read_segment(self, segment: int, low: int, high: int, names: Sequence[str]) -> pa.Table:
        start, end = self.survey.offsets[segment : segment + 2]
        with self._plain.open("rb") as file:
            file.seek(start)
            table = self.parse(file.read(end - start), segment)
        return table if high - low == self.survey.rows[segment] else copy_rows(table, low, high)

    def parse(self, content: bytes, segment: int) -> pa.Table:
        raise NotImplementedError


def blocks(path: Path, plain: Path, lines_before: int, whole_rows: Callable[[bytes], int]) -> Iterator[Block]:
    """Cut the text into blocks of valid UTF-8. `whole_rows` says how many bytes of a text are whole rows."""
    end, line, rest = start_of_line(plain, lines_before), lines_before + 1, b""
    with plain.open("rb") as file:
        file.seek(end)
        while text := rest + file.read(max(BLOCK_BYTES, len(rest) // 2)):
            cut = whole_rows(text) if file.peek(1) else len(text)
            content, rest = text[:cut], text[cut:]
            if not content and len(rest) > MAX_ROW_BYTES:
                raise FullboreError(
                    f"{path}, line {line}: a quote opens a cell, and is not closed within "
                    f"{MAX_ROW_BYTES:,} bytes."
                )
            if content:
                check_utf8(path, content, line)
                end += cut
                yield Block(content, end, line)
                line += content.count(b"\n")
