"""fastText's `.bin` and `.ftz` files: a header, a dictionary, the vectors, and an output layer."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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
from .ngrams import Ngrams, Pruning
from .writer import Writer, row_number

# A word, a NUL, its count, and whether it is a label.
_WORD, _LABEL = (rb"[^\0]{0,%d}+\0.{8}%c" % (MAX_TOKEN_BYTES, kind) for kind in (0, 1))
_END_OF_LINE = "</s>"
_CENTROIDS = 256
_BLOCK_NUMBERS = 1 << 20


class _Quantised(NamedTuple):
    """A matrix in product quantisation: a row is one centroid for each of its parts, times any length."""

    codes: np.ndarray
    centroids: list[np.ndarray]
    lengths: np.ndarray | None


def read_facebook(path: Path, writer: Writer, encoding: str | None, scratch: Path) -> None:
    with open_binary(path) as file:
        stream = ByteStream(path, file)
        version, header = _read_header(stream)
        pruned = stream.unpack("<q", "the header")[0] if version else -1
        words, counts = _read_dictionary(stream, _WORD, header.words)
        _read_dictionary(stream, _LABEL, header.labels)
        pruning, ngram_rows = _read_pruning(stream, header, pruned)
        rows = header.words + (header.bucket if pruned < 0 else pruned)
        is_quantised = bool(version) and stream.unpack("<?", "the vectors")[0]
        if is_quantised:
            order = (
                None if pruned < 0 else np.concatenate([np.arange(header.words), header.words + ngram_rows])
            )
            matrix = _expand(
                _read_quantised(stream, (rows, header.dim), "the vectors", scratch), order, scratch
            )
        elif pruned < 0:
            matrix = _map_vectors(stream, (rows, header.dim), scratch)
        else:
            raise stream.damage("its n-grams are pruned, but its vectors are not quantised")
        _skip_output_layer(stream, header, version, is_quantised, scratch)
    own, ngrams = matrix[: header.words], Ngrams(matrix[header.words :], header.min_n, header.max_n, pruning)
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


def _read_pruning(stream: ByteStream, header: Header, count: int) -> tuple[Pruning | None, np.ndarray]:
    """The buckets that were kept, and the row of the file's n-grams that each has. `count` is -1 for all."""
    if count > header.bucket:
        raise stream.damage(f"it claims to keep {count:,} of {header.bucket:,} buckets")
    what = "the list of pruned n-grams"
    pieces = [
        stream.read(8 * min(_BLOCK_NUMBERS, count - done), what) for done in range(0, count, _BLOCK_NUMBERS)
    ]
    pairs = np.frombuffer(b"".join(pieces), "<u4").reshape(-1, 2)
    buckets, rows = pairs[np.argsort(pairs[:, 0])].T
    if count > 0 and (buckets[-1] >= header.bucket or rows.max() >= count or not np.diff(buckets).all()):
        raise stream.damage(f"{what}, which ends there, does not fit the header")
    return Pruning(header.bucket, np.ascontiguousarray(buckets)) if count > 0 else None, rows.astype(np.int64)


def _check_shape(stream: ByteStream, shape: tuple[int, int], what: str) -> None:
    if (found := stream.unpack("<2q", what)) != shape:
        raise stream.damage(f"its matrix is {found[0]:,} x {found[1]:,}, which is not what the header says")


def _map_vectors(stream: ByteStream, shape: tuple[int, int], scratch: Path) -> np.ndarray:
    _check_shape(stream, shape, "the vectors")
    return np.frombuffer(stream.map(4 * shape[0] * shape[1], "the vectors", scratch), FLOAT).reshape(shape)


def _read_quantised(stream: ByteStream, shape: tuple[int, int], what: str, scratch: Path) -> _Quantised:
    has_lengths = stream.unpack("<?", what)[0]
    _check_shape(stream, shape, what)
    codes = np.frombuffer(stream.map(stream.unpack("<I", what)[0], what, scratch), np.uint8)
    centroids = _read_centroids(stream, shape[1], what)
    if len(codes) != shape[0] * len(centroids):
        raise stream.damage(
            f"there are {len(codes):,} codes in {what}, and not one for each part of each row"
        )
    lengths = None
    if has_lengths:
        length_codes = np.frombuffer(stream.map(shape[0], what, scratch), np.uint8)
        lengths = _read_centroids(stream, 1, what)[0][length_codes]
    return _Quantised(codes.reshape(shape[0], len(centroids)), centroids, lengths)


def _read_centroids(stream: ByteStream, width: int, what: str) -> list[np.ndarray]:
    """For each part of a row, the values that its code chooses from. The last part may be narrower."""
    found, parts, usual, last = stream.unpack("<4i", what)
    if found != width or min(parts, last) < 1 or last > usual or (parts - 1) * usual + last != width:
        raise stream.damage(f"the parts of {what} do not add up to {width:,} numbers")
    widths = [usual] * (parts - 1) + [last]
    return [np.frombuffer(stream.read(4 * _CENTROIDS * n, what), FLOAT).reshape(-1, n) for n in widths]


def _expand(quantised: _Quantised, order: np.ndarray | None, scratch: Path) -> np.ndarray:
    """The rows as floats, in the given order, mapped from a nameless file."""
    codes, centroids, lengths = quantised
    width = sum(part.shape[1] for part in centroids)
    if not len(codes):
        return np.empty((0, width), FLOAT)
    step = max(1, _BLOCK_NUMBERS // width)
    with tempfile.TemporaryFile(dir=scratch) as file, np.errstate(all="ignore"):
        for first in range(0, len(codes), step):
            rows = slice(first, first + step) if order is None else order[first : first + step]
            block = np.hstack([part[code] for part, code in zip(centroids, codes[rows].T, strict=True)])
            file.write((block if lengths is None else block * lengths[rows]).data)
        file.flush()
        return np.asarray(np.memmap(file, FLOAT, "r", shape=(len(codes), width)))


def _write_vectors(writer: Writer, header: Header, words: Packed, own: np.ndarray, ngrams: Ngrams) -> None:
    # A classifier may use its buckets for word n-grams alone, which say nothing of a single word.
    if not len(ngrams.vectors) or (header.model == SUPERVISED and header.max_n == 0):
        writer.meter.begin(header.words)
        writer.copy_matrix("words.vectors", own)
        return
    writer.meter.begin(2 * header.words + len(ngrams.vectors))
    writer.copy_fasttext("words", own, ngrams)
    blocks = writer.meter.checking(word_vectors(words, ngrams, own, writer.workers, counted=True))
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


def _skip_output_layer(
    stream: ByteStream, header: Header, version: int, is_quantised: bool, scratch: Path
) -> None:
    """It is not needed, but a file that lacks it is not the file that was saved."""
    what = "the output layer"
    # fastText heeds this flag only in a model whose vectors are quantised.
    if version and stream.unpack("<?", what)[0] and is_quantised:
        _read_quantised(stream, (header.labels, header.dim), what, scratch)
    else:
        rows, columns = stream.unpack("<2q", what)
        if min(rows, columns) < 0:
            raise stream.damage("the output layer's size is negative")
        stream.skip(4 * rows * columns, what)
    if stream.peek(1):
        raise stream.damage("the model ends there, but the file goes on")
