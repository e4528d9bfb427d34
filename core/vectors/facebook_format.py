"""fastText's `.bin` format: a header, a dictionary, the word and n-gram vectors, and an output layer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import FullboreError
from ..files import open_binary
from ..limits import MAX_TOKEN_BYTES
from . import facebook_header
from .byte_stream import ByteStream
from .detection import check_vector_size
from .facebook_header import NEWEST_VERSION, SUPERVISED, Header
from .key_decoding import decode_keys
from .keys import KeyIndex, Packed, join_packed, pack_keys
from .layout import COUNT, FLOAT
from .native_ngrams import word_vectors
from .ngrams import Ngrams
from .writer import Writer, row_number

# A word, a NUL, its count, and whether it is a label.
_WORD, _LABEL = (rb"[^\0]{0,%d}+\0.{8}%c" % (MAX_TOKEN_BYTES, kind) for kind in (0, 1))
_END_OF_LINE = "</s>"


def read_facebook(path: Path, writer: Writer, encoding: str | None, scratch: Path) -> None:
    with open_binary(path) as file:
        stream = ByteStream(path, file)
        version, header = _read_header(stream)
        pruned = stream.unpack("<q", "the header")[0] if version else -1
        words, counts = _read_dictionary(stream, _WORD, header.words)
        _read_dictionary(stream, _LABEL, header.labels)
        if version and (pruned >= 0 or stream.unpack("<?", "the vectors")[0]):
            raise FullboreError(
                f"{path} is a quantised fastText model (.ftz): use the .bin that it came from."
            )
        own, ngrams = _map_vectors(stream, header, scratch)
        _skip_output_layer(stream, version)
    words = decode_keys(words, encoding, writer, row_number)
    _write_vectors(writer, header, words, own, ngrams)
    writer.end_table("words", words, counts=counts)


def _read_header(stream: ByteStream) -> tuple[int, Header]:
    version = stream.unpack("<2i", "the header")[1] if stream.peek(4) == facebook_header.MAGIC else 0
    if version > NEWEST_VERSION:
        raise FullboreError(
            f"{stream.path} has fastText's format {version}, and Fullbore reads up to {NEWEST_VERSION}."
        )
    header = facebook_header.unpack(stream.read(facebook_header.SIZE_BYTES, "the header"))
    if not header.is_sound:
        raise stream.damage("the header that ends there contradicts itself")
    check_vector_size(stream.path, header.dim)
    if header.model == SUPERVISED and version < NEWEST_VERSION:
        header = header._replace(max_n=0)  # such classifiers ignored the setting
    return version, header


def _read_dictionary(stream: ByteStream, pattern: bytes, size: int) -> tuple[Packed, np.ndarray]:
    longest = MAX_TOKEN_BYTES + 10
    keys, counts = [], bytearray()
    for batch in stream.records(pattern, longest, size):
        keys.append(pack_keys([entry[:-10] for entry in batch]))
        counts += b"".join([entry[-9:-1] for entry in batch])
    if len(counts) // 8 < size:
        where = f"{row_number(len(counts) // 8)} of the dictionary's {size:,}"
        rest = stream.peek(longest)
        if len(rest) < longest and len(rest.partition(b"\0")[2]) < 9:
            raise stream.truncation(where)
        raise stream.damage(f"{where} is not a word of up to {MAX_TOKEN_BYTES:,} bytes and its count")
    return join_packed(keys), np.frombuffer(counts, COUNT)


def _map_vectors(stream: ByteStream, header: Header, scratch: Path) -> tuple[np.ndarray, Ngrams]:
    shape = stream.unpack("<2q", "the vectors")
    if shape != (header.words + header.bucket, header.dim):
        raise stream.damage(f"its matrix is {shape[0]:,} x {shape[1]:,}, which is not what the header says")
    matrix = np.frombuffer(stream.map(4 * shape[0] * shape[1], "the vectors", scratch), FLOAT).reshape(shape)
    return matrix[: header.words], Ngrams(matrix[header.words :], header.min_n, header.max_n)


def _write_vectors(writer: Writer, header: Header, words: Packed, own: np.ndarray, ngrams: Ngrams) -> None:
    # A classifier may use its buckets for word n-grams alone, which say nothing of a single word.
    if header.bucket == 0 or (header.model == SUPERVISED and header.max_n == 0):
        writer.meter.begin(header.words)
        writer.copy_matrix("words.vectors", own)
        return
    writer.meter.begin(2 * header.words + header.bucket)
    writer.copy_fasttext("words", own, ngrams)
    blocks = writer.meter.showing(word_vectors(words, ngrams, own, writer.workers, counted=True))
    if header.model == SUPERVISED:
        blocks = _with_bare_row(blocks, KeyIndex.build(*words).find(_END_OF_LINE), own)
    writer.add_matrix("words.vectors", header.dim, blocks)


def _with_bare_row(blocks: Iterator[np.ndarray], row: int, own: np.ndarray) -> Iterator[np.ndarray]:
    """fastText gives its end-of-line word no n-grams. gensim does, and is followed for the files it reads."""
    first = 0
    for block in blocks:
        if first <= row < first + len(block):
            block[row - first] = own[row]
        first += len(block)
        yield block


def _skip_output_layer(stream: ByteStream, version: int) -> None:
    """It is not needed, but a file that lacks it is not the file that was saved."""
    rows, columns = stream.unpack("<x2q" if version else "<2q", "the output layer")
    if min(rows, columns) < 0:
        raise stream.damage("the output layer's size is negative")
    stream.skip(4 * rows * columns, "the output layer")
    if stream.peek(1):
        raise stream.damage("the model ends there, but the file goes on")
