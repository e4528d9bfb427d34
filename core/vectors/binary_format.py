"""word2vec's binary format: a line of sizes, then for each row a key, a space and raw floats."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..files import open_binary
from ..limits import MAX_TOKEN_BYTES
from .byte_stream import ByteStream
from .detection import SAMPLE_BYTES, SIZES, check_vector_size
from .key_decoding import decode_keys
from .keys import Packed, join_packed, pack_keys
from .layout import FLOAT
from .writer import Writer, row_number

_BREAKS = re.compile(rb"\A(?:\r?\n)+")


def read_binary(path: Path, writer: Writer, encoding: str | None) -> None:
    with open_binary(path) as file:
        stream = ByteStream(path, file)
        sizes = SIZES.match(stream.peek(SAMPLE_BYTES))
        if sizes is None:
            raise stream.damage("its line of sizes is missing")
        stream.read(sizes.end(), "the line of sizes")
        promised, width = int(sizes[1]), int(sizes[2])
        check_vector_size(path, width)
        writer.meter.begin(promised)
        keys: list[Packed] = []
        writer.add_matrix(
            "words.vectors", width, writer.meter.counting(_blocks(stream, promised, width, keys))
        )
    text, offsets = join_packed(keys)
    if len(offsets) - 1 > promised:
        writer.warn(
            f"The header counts {promised:,} rows, but there are {len(offsets) - 1:,}. All were read."
        )
    writer.end_table("words", decode_keys((text, offsets), encoding, writer, row_number))


def _blocks(stream: ByteStream, promised: int, width: int, keys: list[Packed]) -> Iterator[np.ndarray]:
    longest = MAX_TOKEN_BYTES + 4 * width + 3
    rows = 0
    for batch in _batches(stream, width, longest):
        keys.append(pack_keys([_BREAKS.sub(b"", row[: -4 * width - 1]) for row in batch]))
        rows += len(batch)
        yield np.frombuffer(b"".join([row[-4 * width :] for row in batch]), FLOAT).reshape(-1, width)
    rest = stream.peek(longest)
    if rows < promised or rest.strip():
        where = f"{row_number(rows)} of {promised:,}"
        if len(rest) < longest and len(rest.partition(b" ")[2]) < 4 * width:
            raise stream.truncation(where)
        raise stream.damage(
            f"{where} is not a key of up to {MAX_TOKEN_BYTES:,} bytes followed by {width:,} raw numbers"
        )


def _batches(stream: ByteStream, width: int, longest: int) -> Iterator[list[bytes]]:
    """word2vec puts a line break between rows, and gensim does not. Where there is one, there must be all.

    Breaks are all that shows a lost or added byte, after which the numbers would be read out of step.
    """
    row = rb"[^ \0]{0,%d}+ .{%d}" % (MAX_TOKEN_BYTES, 4 * width)
    yield from stream.records(rb"\n*+" + row, longest, 1)
    between = rb"(?:\r?\n)++" if stream.peek(2).startswith((b"\n", b"\r\n")) else rb"\n*+"
    yield from stream.records(between + row, longest, sys.maxsize)
