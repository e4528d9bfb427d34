"""Text vectors: word2vec's and fastText's, which start with a line of sizes, GloVe's, and tables of cells."""

import contextlib
import functools
import itertools
import re
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ..errors import FullboreError, mention
from ..files.dialect import Repairs
from ..files.hints import Hints
from ..files.keyed.blocks import Block, scan
from ..files.keyed.detection import detect_form, sample_of
from ..files.keyed.row_format import RowFormat
from ..files.keyed.scanning import LINE
from ..limits import MAX_TOKEN_BYTES
from .detection import NUMBER, SIZES, check_vector_size
from .key_decoding import decode_keys
from .keys import Packed, decode_key, join_packed
from .text_blocks import below, utf8_blocks
from .text_rows import Rows, is_spaced, parse_block
from .writer import Writer

_MAX_BLOCKS_AHEAD = 64
_LINES_JUDGED = 20


class _Tally:
    """What is kept of the blocks, once their vectors are written."""

    def __init__(self, path: Path, form: RowFormat) -> None:
        self.path, self.form = path, form
        self.rows = 0
        self.keys: list[Packed] = []
        self.row_lines = [np.empty(0, np.int64)]
        self.spaced_rows: list[int] = []
        self.unfinished_line = ""  # the last line, if it has no line break

    def add(self, rows: Rows) -> np.ndarray:
        block = rows.block
        if len(block.places) and not block.content.endswith(b"\n"):
            self.unfinished_line = block.row_text(-1).decode(errors="replace")
        if rows.bad is not None:
            row = self.rows + rows.bad
            problem = self.form.fault(block.row_text(rows.bad).decode(errors="replace"), is_first=row == 0)
            is_cut = bool(self.unfinished_line) and rows.bad == len(block.places) - 1
            cut = " The file ends there, so it may be truncated." * is_cut
            raise FullboreError(f"{self.path}, {_place(row, block.line_of(rows.bad))}: {problem}.{cut}")
        self.keys.append(rows.keys)
        self.row_lines.append(block.places[:, LINE] + block.lines_before + 1)
        self.spaced_rows += [self.rows + row for row in rows.spaced]
        self.rows += len(rows.vectors)
        return rows.vectors


def read_text(path: Path, writer: Writer, hints: Hints) -> None:
    with contextlib.closing(utf8_blocks(path, hints.encoding, writer.warn)) as source:
        blocks, repairs = below(source, hints.header_lines or 0), Repairs()
        sample = sample_of(blocks)
        form, is_width_sure = _find_form(path, sample, hints, writer)
        blocks = below(itertools.chain([sample], blocks), form.header_lines - (hints.header_lines or 0))
        tally, parse = _Tally(path, form), functools.partial(parse_block, form, is_width_sure)
        writer.meter.begin(form.promised)
        with contextlib.closing(_parse_all(parse, scan(path, blocks, form, repairs), writer)) as parsed:
            writer.add_matrix("words.vectors", form.width, map(tally.add, parsed))
    for message in repairs.notes(path):
        writer.warn(message.removeprefix(f"{path}, ").capitalize())
    row_lines, (text, offsets) = np.concatenate(tally.row_lines), join_packed(tally.keys)
    _check_ending(tally, int(row_lines[-1]) if tally.rows else form.header_lines, writer)
    spaced_rows = tally.spaced_rows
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


def _find_form(path: Path, sample: bytes, hints: Hints, writer: Writer) -> tuple[RowFormat, bool]:
    """How the rows are written, and whether a header gives their width and most of them bear it out."""
    form, notes = detect_form(path, sample.decode(errors="replace"), hints)
    found_width = form.width
    sizes = SIZES.match(sample) if hints.header_lines is None else None
    if not form.width or (sizes and is_spaced(form)):
        form, notes = _spaced_form(path, sample, sizes, hints), []
    for note in notes:
        writer.warn(note.replace(f" of {path}", ""))
    check_vector_size(path, form.width)
    body = next(below(iter([sample]), form.header_lines - (hints.header_lines or 0)), b"")
    keys = [form.split(line.decode(errors="replace"))[0].encode() for line in _first_lines(body)]
    if (
        not (sizes or hints.delimiter)
        and all(map(NUMBER.fullmatch, keys))
        and re.search(rb"[.,]", b"".join(keys))
    ):
        raise FullboreError(
            f"{path} seems to hold numbers without keys: if the first column is the keys, give the character "
            f"after it with {mention('delimiter')}.",
            field="model",
        )
    if is_spaced(form):
        form = replace(form, delimiter=" ")
    return form, form.promised is not None and form.width == found_width


def _spaced_form(path: Path, sample: bytes, sizes: re.Match[bytes] | None, hints: Hints) -> RowFormat:
    """Rows divided by blanks, judged from the right, because keys may hold spaces."""
    rows = [line.split() for line in _first_lines(sample[sizes.end() :] if sizes else sample.lstrip())]
    numbers = [list(itertools.takewhile(NUMBER.fullmatch, fields[:0:-1])) for fields in rows]
    last = b"".join(field for fields in numbers for field in fields[:3])
    form = RowFormat(
        " ", point=hints.decimal or ("," if b"," in last and b"." not in last else "."), quoted=False
    )
    if sizes:
        lines = sample.count(b"\n", 0, sizes.end() - 1) + 1
        return replace(form, width=int(sizes[2]), promised=int(sizes[1]), header_lines=lines)
    widths = Counter(map(len, numbers))
    if 2 * widths.pop(0, 0) > len(rows) or not widths:
        raise FullboreError(
            f"{path} is no model: it is text, but its lines are not a key and numbers; if they are, give "
            f"{mention('delimiter')} or {mention('header_lines')}.",
            field="model",
        )
    return replace(form, width=widths.most_common(1)[0][0], header_lines=hints.header_lines or 0)


def _first_lines(text: bytes) -> list[bytes]:
    return list(filter(bytes.strip, text.split(b"\n", _LINES_JUDGED)[:_LINES_JUDGED]))


def _place(row: int, line: int) -> str:
    return f"row {row + 1:,} (line {line:,})"


def _check_ending(tally: _Tally, last_line: int, writer: Writer) -> None:
    promised = tally.form.promised
    if promised is not None and tally.rows < promised:
        raise FullboreError(
            f"{tally.path} is truncated: it ends after row {tally.rows:,} (line {last_line:,}), "
            f"and its header counts {promised:,} rows."
        )
    if promised is not None and tally.rows > promised:
        writer.warn(f"The header counts {promised:,} rows, but there are {tally.rows:,}. All were read.")
    *others, last = [
        len(re.split("[.,]", field)[-1]) for field in tally.form.fields(tally.unfinished_line)
    ] or [0]
    if others and last < min(others):
        writer.warn(
            f"Line {last_line:,} ends the file with a short number and no line break: it may be truncated."
        )


def _parse_all(
    parse: Callable[[Block], Rows], blocks: Iterator[Block], writer: Writer
) -> Generator[Rows, None, None]:
    """Parse in parallel and yield in order, while this thread reads ahead and the caller writes."""

    def count(block: Block) -> Rows:
        rows = parse(block)
        writer.meter.advance(len(rows.vectors))
        return rows

    pending: deque[Future[Rows]] = deque()
    with ThreadPoolExecutor(writer.workers) as pool:
        for block in blocks:
            pending.append(pool.submit(count, block))
            if len(pending) > min(2 * writer.workers + 2, _MAX_BLOCKS_AHEAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
