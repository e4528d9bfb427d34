"""Text vectors: word2vec's and fastText's, which start with a line of sizes, GloVe's, and tables of cells."""

import contextlib
import functools
import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import FullboreError
from ..files.hints import Hints
from ..files.keyed import blocks as cells
from ..files.keyed import scanning
from ..files.keyed.detection import detect_form, sample_of
from ..files.keyed.forms import Form
from ..limits import MAX_TOKEN_BYTES
from .detection import SIZES, check_vector_size
from .key_decoding import decode_keys
from .keys import Packed, decode_key, join_packed
from .text_blocks import below, utf8_blocks
from .text_rows import IS_SPACED, KEY_END, LINE, START, split_rows
from .text_shape import Shape, check_has_keys, fault_of, is_doubtful, seems_cut, shape_of
from .writer import Writer

_MAX_BLOCKS_AHEAD = 64
_LINES_JUDGED = 20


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
            if self.rows + row == 0 and "--header-lines" not in problem:
                cut += " If the line is part of a title or header, give --header-lines."
            raise FullboreError(f"{self.path}, {_place(self.rows + row, self.lines + line)}: {problem}.{cut}")
        self.keys.append(block.keys)
        self.row_lines.append(block.row_lines + self.lines)
        self.spaced_rows.append(block.spaced_rows + self.rows)
        self.rows += len(block.vectors)
        self.lines += block.lines
        self.unfinished_line = block.unfinished_line or self.unfinished_line
        return block.vectors


def read_text(path: Path, writer: Writer, hints: Hints) -> None:
    with contextlib.closing(utf8_blocks(path, hints.encoding, writer.warn)) as source:
        shape, parse, blocks = _plan(path, below(source, hints.header_lines or 0), hints, writer)
        tally = _Tally(path, shape.header_lines)
        writer.meter.begin(shape.promised)
        with contextlib.closing(_parse_all(parse, blocks, writer)) as parsed:
            writer.add_matrix("words.vectors", shape.width, map(tally.add, parsed))
    _check_ending(tally, shape, writer)
    row_lines, (text, offsets) = np.concatenate(tally.row_lines), join_packed(tally.keys)
    spaced_rows = np.concatenate(tally.spaced_rows)
    del tally

    def locate(row: int) -> str:
        return _place(row, row_lines[row])

    if len(too_long := np.flatnonzero(np.diff(offsets) > MAX_TOKEN_BYTES)):
        raise FullboreError(f"{path}, {locate(too_long[0])}: its key is over {MAX_TOKEN_BYTES:,} bytes long.")
    text, offsets = decode_keys((text, offsets), None, writer, locate)
    writer.warn_of_rows(
        "Some keys hold a space or are empty, so their numbers were taken from the right",
        spaced_rows,
        lambda row: f"{decode_key(text[offsets[row] : offsets[row + 1]].tobytes())!r:.40} in {locate(row)}",
    )
    writer.end_table("words", (text, offsets), locate=locate)


def _plan(
    path: Path, blocks: Iterator[bytes], hints: Hints, writer: Writer
) -> tuple[Shape, Callable[[Any], _Rows], Iterator[Any]]:
    """The file's shape, the parser for it, and the blocks for that to parse."""
    sample, given = sample_of(blocks), hints.header_lines or 0
    form, notes = detect_form(path, sample.decode(errors="replace"), hints)
    blocks = itertools.chain([sample], blocks)
    # Only the reader of rows divided by blanks takes numbers from the right of a key with spaces in it.
    is_plain = form.delimiter in " \t" and form.separator == " " and not (form.quoted or form.is_wrapped)
    if not form.width or (is_plain and hints.header_lines is None and SIZES.match(sample)):
        shape = shape_of(path, sample, hints)
        return shape, functools.partial(_parse, shape), below(blocks, shape.header_lines - given)
    for note in notes:
        writer.warn(note.replace(f" of {path}", ""))
    first = next(below(iter([sample]), form.header_lines - given), b"")
    blocks = below(blocks, form.header_lines - given)
    if is_plain:
        shape = shape_of(path, first, hints._replace(header_lines=form.header_lines))
        return shape._replace(promised=form.promised), functools.partial(_parse, shape), blocks
    check_vector_size(path, form.width)
    rows = (line.decode(errors="replace") for line in first.split(b"\n", _LINES_JUDGED)[:_LINES_JUDGED])
    check_has_keys(path, [form.split(row)[0].encode() for row in rows if form.width_of(row)], hints)
    shape = Shape(form.promised, form.width, form.point.encode(), form.header_lines)
    return shape, functools.partial(_parse_cells, form), cells.scan(path, blocks, form)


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


def _parse_all(
    parse: Callable[[Any], _Rows], blocks: Iterator[Any], writer: Writer
) -> Generator[_Rows, None, None]:
    """Parse in parallel and yield in order, while this thread reads ahead and the caller writes."""

    def count(block: Any) -> _Rows:
        rows = parse(block)
        writer.meter.advance(len(rows.vectors))
        return rows

    pending: deque[Future[_Rows]] = deque()
    with ThreadPoolExecutor(writer.workers) as pool:
        for block in blocks:
            pending.append(pool.submit(count, block))
            if len(pending) > min(2 * writer.workers + 2, _MAX_BLOCKS_AHEAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _parse_cells(form: Form, block: cells.Block) -> _Rows:
    content, starts = block.content, block.places[:, scanning.START]
    vectors, bad = cells.parse(content, np.ascontiguousarray(block.places[:, : scanning.KEY_BYTES]), form)
    breaks = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    row_lines, fault = np.searchsorted(breaks, starts), None
    if bad >= 0:
        row = content[starts[bad] : block.places[bad, scanning.END]].decode(errors="replace")
        fault = bad, int(row_lines[bad]), form.fault(row, is_first=not (block.offset or bad))
    keys = block.keys, np.concatenate([[0], block.places[:, scanning.KEY_BYTES].cumsum()])
    unfinished = content[content.rfind(b"\n") + 1 :].decode(errors="replace")
    unfinished = " ".join(["key", *form.fields(unfinished)]).encode() if unfinished else b""
    return _Rows(vectors, keys, row_lines, np.empty(0, np.int64), len(breaks), fault, unfinished)


def _parse(shape: Shape, block: bytes) -> _Rows:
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
    lines = block.count(b"\n") if fault else lines
    return _Rows(vectors[:rows], keys, places[:, LINE], spaced_rows, lines, fault, unfinished)


def _line_at(block: bytes, start: int) -> bytes:
    end = block.find(b"\n", start)
    return block[start : end if end >= 0 else None]
