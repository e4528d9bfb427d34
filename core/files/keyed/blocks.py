"""Reading keyed rows a block at a time. Importing this loads numba."""

import itertools
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import FullboreError, mention
from ...limits import MAX_ROW_BYTES, MAX_TOKEN_BYTES
from ..dialect import REPEATED_HEADER, Repairs
from .row_format import RowFormat
from .scanning import END, KEY_BYTES, LINE, START, count_lines, find_rows, parse_rows


class Block(NamedTuple):
    content: bytes
    offset: int  # the bytes of earlier blocks
    lines_before: int  # also those of a header
    places: np.ndarray  # as in `scanning`, within `content`
    keys: np.ndarray  # end to end

    def line_of(self, row: int) -> int:
        return self.lines_before + int(self.places[row, LINE]) + 1

    def row_text(self, row: int) -> bytes:
        return self.content[self.places[row, START] : self.places[row, END]]


def scan(path: Path, pieces: Iterable[bytes], form: RowFormat, repairs: Repairs) -> Iterator[Block]:
    """The rows in `pieces`, which are whole lines from below the header."""
    waiting, offset, lines = bytearray(), 0, form.header_lines  # from a row with an open quote on
    for piece in itertools.chain(filter(None, pieces), [b""]):
        is_last = not piece or len(waiting) > MAX_ROW_BYTES
        if waiting and not is_last and b'"' not in piece.replace(b'""', b""):
            waiting += piece
            continue
        content = b"".join([waiting, piece]) if waiting else piece
        data = np.frombuffer(content, np.uint8)
        line_count = count_lines(data, 0, len(data))
        places, keys = np.empty((line_count + 1, LINE + 1), np.int64), np.empty(len(content), np.uint8)
        rows, used = find_rows(data, ord(form.delimiter), form.quoted, form.width > 0, is_last, places, keys)
        places, waiting = places[:rows], bytearray(content[used:])
        block = Block(content[:used], offset, lines, places, keys[: places[:, KEY_BYTES].sum()].copy())
        if places[:, KEY_BYTES].max(initial=0) > MAX_TOKEN_BYTES:
            raise FullboreError(
                f"{path}, line {block.line_of(int(places[:, KEY_BYTES].argmax()))}: the key is over "
                f"{MAX_TOKEN_BYTES:,} bytes long; give {mention('delimiter')} if it ends earlier.",
                field="delimiter",
            )
        yield _without_header(block, form.header.encode(), repairs) if form.header else block
        offset, lines = offset + used, lines + line_count - waiting.count(b"\n")


def _without_header(block: Block, header: bytes, repairs: Repairs) -> Block:
    lengths = block.places[:, END] - block.places[:, START]
    alike = np.flatnonzero((lengths == len(header)) | (lengths == len(BOM_UTF8 + header))).tolist()
    if not (repeats := [row for row in alike if block.row_text(row).removeprefix(BOM_UTF8) == header]):
        return block
    kept = np.ones(len(lengths), bool)
    for row in repeats:
        kept[row] = False
        repairs.add(REPEATED_HEADER, block.line_of(row))
    return block._replace(places=block.places[kept], keys=block.keys[kept.repeat(block.places[:, KEY_BYTES])])


def parse(content: bytes | memoryview, spans: np.ndarray, form: RowFormat) -> tuple[np.ndarray, list[int]]:
    """The numbers of the rows at `spans`, and the rows that do not hold just so many."""
    # Each number takes two bytes at least, so many short rows are refused before they get room.
    fitting = min(len(spans), len(content) // (2 * form.width) + 2)
    values, scratch = np.empty((fitting, form.width), np.float32), np.empty(len(content), np.uint8)
    to_read = scratch.view()
    to_read.flags.writeable = False
    marks = ord(form.delimiter), ord(form.separator), ord(form.point)
    is_bad = np.zeros(fitting, bool)
    parse_rows(np.frombuffer(content, np.uint8), spans[:fitting], marks, scratch, to_read, values, is_bad)
    return values, np.flatnonzero(is_bad).tolist()
