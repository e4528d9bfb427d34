"""Text vectors: word2vec's and fastText's, which start with a line of sizes, and GloVe's, which do not."""

import codecs
import contextlib
import itertools
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import FullboreError
from ..intake import open_binary, open_text, text_form
from .detection import MAX_VECTOR_SIZE, read_head
from .key_decoding import decode_keys
from .keys import Packed, decode_key, join_packed
from .meter import Meter
from .text_rows import IS_SPACED, KEY_END, LINE, START, split_rows
from .text_shape import Shape, fault_of, is_doubtful, seems_cut, shape_of
from .writer import Writer

_BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 32 * MAX_VECTOR_SIZE
_MAX_BLOCKS_AHEAD = 64
# The start of a UTF-8 character, at the end of a key.
_CUT_CHARACTER = re.compile(
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})(?=[ \t]|\Z)"
)


class _Rows(NamedTuple):
    """What a block held. Rows and lines count from the block's start."""

    vectors: np.ndarray
    keys: Packed
    row_lines: np.ndarray
    spaced_rows: np.ndarray
    lines: int
    fault: tuple[int, int, str] | None  # the row, the line, and what is wrong
    unfinished_line: bytes  # the last line, if it has no line break


class _Tally:
    """What is kept of the blocks, once their vectors are written."""

    def __init__(self, path: Path, header_lines: int) -> None:
        self.path = path
        self.rows, self.lines = 0, header_lines
        self.keys: list[Packed] = []
        self.row_lines = [np.empty(0, np.int64)]
        self.spaced_rows = [np.empty(0, np.int64)]
        self.unfinished_line = b""

    def add(self, block: _Rows) -> np.ndarray:
        if block.fault:
            row, line, problem = block.fault
            cut = " The file ends there, so it may be truncated." * (
                bool(block.unfinished_line) and line >= block.lines
            )
            raise FullboreError(f"{self.path}, {_place(self.rows + row, self.lines + line)}: {problem}.{cut}")
        self.keys.append(block.keys)
        self.row_lines.append(block.row_lines + self.lines)
        self.spaced_rows.append(block.spaced_rows + self.rows)
        self.rows += len(block.vectors)
        self.lines += block.lines
        self.unfinished_line = block.unfinished_line
        return block.vectors


def read_text(path: Path, writer: Writer, encoding: str | None) -> None:
    with contextlib.closing(_utf8_blocks(path, encoding, writer)) as blocks:
        first = next(blocks, b"")
        shape = shape_of(path, first)
        tally = _Tally(path, first.count(b"\n", 0, shape.header_bytes))
        writer.meter.begin(shape.promised)
        parsed = _parse_all(itertools.chain([first[shape.header_bytes :]], blocks), shape, writer)
        with contextlib.closing(parsed):
            writer.add_matrix("words.vectors", shape.width, map(tally.add, parsed))
    _check_ending(tally, shape, writer)
    row_lines, (text, offsets) = np.concatenate(tally.row_lines), join_packed(tally.keys)
    spaced_rows = np.concatenate(tally.spaced_rows)
    del tally

    def locate(row: int) -> str:
        return _place(row, row_lines[row])

    text, offsets = decode_keys((text, offsets), None, writer, locate)
    writer.warn_of_rows(
        "Some keys hold a space or are empty, so their numbers were taken from the right",
        spaced_rows,
        lambda row: f"{decode_key(text[offsets[row] : offsets[row + 1]].tobytes())!r:.40} in {locate(row)}",
    )
    writer.end_table("words", (text, offsets), locate=locate)


def _place(row: int, line: int) -> str:
    return f"row {row + 1:,} (line {line + 1:,})"


def _check_ending(tally: _Tally, shape: Shape, writer: Writer) -> None:
    if shape.promised is not None and tally.rows < shape.promised:
        raise FullboreError(
            f"{tally.path} is truncated: it ends after row {tally.rows:,} (line {tally.lines:,}), "
            f"and its header counts {shape.promised:,} rows."
        )
    if shape.promised is not None and tally.rows > shape.promised:
        writer.warn(
            f"The header counts {shape.promised:,} rows, but there are {tally.rows:,}. All were read."
        )
    if seems_cut(tally.unfinished_line):
        writer.warn(
            f"Line {tally.lines:,} ends the file with a short number and no line break: it may be truncated."
        )


def _parse_all(blocks: Iterator[bytes], shape: Shape, writer: Writer) -> Any:
    """Parse in parallel and yield in order, while this thread reads ahead and the caller writes."""
    pending: deque[Future[_Rows]] = deque()
    with ThreadPoolExecutor(writer.workers) as pool:
        for block in blocks:
            pending.append(pool.submit(_parse, block, shape, writer.meter))
            if len(pending) > min(2 * writer.workers + 2, _MAX_BLOCKS_AHEAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _parse(block: bytes, shape: Shape, meter: Meter) -> _Rows:
    # Each number takes two bytes at least, and the pages of the spare rows are never touched.
    room = len(block) // (2 * shape.width) + 1
    vectors, places = np.empty((room, shape.width), np.float32), np.empty((room, 4), np.int64)
    text = np.empty(len(block), np.uint8)
    rows, lines, bad = split_rows(np.frombuffer(block, np.uint8), shape.point[0], vectors, places, text)
    places = places[:rows]
    fault = (rows, lines, fault_of(_line_at(block, bad), shape)) if bad >= 0 else None
    spaced_rows = np.flatnonzero(places[:, IS_SPACED])
    for row in spaced_rows.tolist():
        line = _line_at(block, places[row, START])
        if is_doubtful(line, block[places[row, START] : places[row, KEY_END]], shape):
            fault = row, int(places[row, LINE]), fault_of(line, shape)
            break
    offsets = np.concatenate([[0], places[:, KEY_END] - places[:, START]]).cumsum()
    keys, unfinished = (text[: offsets[-1]].copy(), offsets), block[block.rfind(b"\n") + 1 :]
    meter.advance(rows)
    lines = block.count(b"\n") if fault else lines
    return _Rows(vectors[:rows], keys, places[:, LINE], spaced_rows, lines, fault, unfinished)


def _line_at(block: bytes, start: int) -> bytes:
    end = block.find(b"\n", start)
    return block[start : end if end >= 0 else None]


def _utf8_blocks(path: Path, encoding: str | None, writer: Writer) -> Any:
    """Blocks of whole lines. UTF-8 is passed on unchecked, as a bad byte in a key is mended later."""
    is_raw = _is_plain_utf8(path, encoding)
    with open_binary(path) if is_raw else open_text(path, encoding, announce=writer.warn) as file:
        for index in itertools.count():
            block: Any = file.read(_BLOCK_BYTES)
            rest = file.readline(_MAX_LINE_BYTES)
            if len(rest) == _MAX_LINE_BYTES:
                raise FullboreError(
                    f"{path} has a line of over {_MAX_LINE_BYTES:,} bytes, which is no row of a model."
                )
            if not block:
                return
            block = block + rest if is_raw else (block + rest).encode("utf-8", "surrogatepass")
            yield block if index else block.removeprefix(codecs.BOM_UTF8)


def _is_plain_utf8(path: Path, encoding: str | None) -> bool:
    head = read_head(path)
    if encoding is None and b"\0" not in head and b"\n" in head:
        # Keys that were cut short would otherwise be taken as signs of a Western code page.
        with contextlib.suppress(UnicodeError):
            return bool(head.isascii() or _CUT_CHARACTER.sub(b"", head).decode())
    try:
        form = text_form(path, encoding)
    except FullboreError as error:
        if encoding is not None:
            raise
        raise FullboreError(
            f"{path} is in no model format that Fullbore reads: it starts with {head[:16]!r}.", field="model"
        ) from error
    return form.is_utf8 and form.newline is not None
