"""Reading keyed rows a block at a time. Importing this loads numba."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import FullboreError
from ...limits import MAX_ROW_BYTES, MAX_TOKEN_BYTES
from .forms import Form
from .scanning import KEY_BYTES, START, find_rows, parse_rows


class Block(NamedTuple):
    content: bytes
    offset: int  # the bytes of earlier blocks
    lines_before: int  # also those of a header
    places: np.ndarray  # as in `scanning`, within `content`
    keys: np.ndarray  # end to end

    def line_of(self, row: int) -> int:
        return self.lines_before + self.content.count(b"\n", 0, self.places[row, START]) + 1


def scan(path: Path, pieces: Iterable[bytes], form: Form) -> Iterator[Block]:
    """The rows in `pieces`, which are whole lines from below the header."""
    waiting, offset, lines = bytearray(), 0, form.header_lines  # from a row with an open quote on
    for piece in itertools.chain(filter(None, pieces), [b""]):
        is_last = not piece or len(waiting) > MAX_ROW_BYTES
        if waiting and not is_last and b'"' not in piece.replace(b'""', b""):
            waiting += piece
            continue
        content = b"".join([waiting, piece]) if waiting else piece
        line_count = content.count(b"\n")
        places, keys = np.empty((line_count + 1, 5), np.int64), np.empty(len(content), np.uint8)
        data = np.frombuffer(content, np.uint8)
        rows, used = find_rows(data, ord(form.delimiter), form.quoted, form.width > 0, is_last, places, keys)
        places, waiting = places[:rows], bytearray(content[used:])
        block = Block(content[:used], offset, lines, places, keys[: places[:, KEY_BYTES].sum()].copy())
        if places[:, KEY_BYTES].max(initial=0) > MAX_TOKEN_BYTES:
            raise FullboreError(
                f"{path}, line {block.line_of(int(places[:, KEY_BYTES].argmax()))}: the key is over "
                f"{MAX_TOKEN_BYTES:,} bytes long; give --delimiter if it ends at another character.",
                field="delimiter",
            )
        yield block
        offset, lines = offset + used, lines + line_count - waiting.count(b"\n")


def parse(content: bytes | memoryview, spans: np.ndarray, form: Form) -> tuple[np.ndarray, int]:
    """The numbers of the rows at `spans`, and the first row that does not hold just so many, or -1."""
    # Each number takes two bytes at least, so many short rows are refused before they get room.
    fitting = min(len(spans), len(content) // (2 * form.width) + 2)
    values, scratch = np.empty((fitting, form.width), np.float32), np.empty(len(content), np.uint8)
    to_read = scratch.view()
    to_read.flags.writeable = False
    marks = ord(form.delimiter), ord(form.separator), ord(form.point)
    return values, parse_rows(
        np.frombuffer(content, np.uint8), spans[:fitting], marks, scratch, to_read, values
    )
