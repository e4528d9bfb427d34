"""fastText's character n-grams for many words at once, in native code. Importing this loads numba."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..parallel import compiled, library_for
from ..parallel.intrinsics import prefetch
from .keys import Packed
from .ngrams import FNV_BASIS, FNV_PRIME, Ngrams

_BLOCK_BYTES = 8 << 20
_LOW = 0xFFFFFFFF
_OPEN, _CLOSE = b"<>"
# How many rows ahead to fetch. They are scattered over far more memory than any cache holds.
_ROWS_AHEAD = 8
_LINE_BYTES = 64


def ngram_rows(words: Packed, ngrams: Ngrams, workers: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Where each word's n-grams start, and the rows of them all."""
    text, offsets = map(_read_only, words)
    shape, starts = (ngrams.min_n, ngrams.max_n, ngrams.buckets), np.zeros(len(offsets), np.int64)

    def fill(rows: np.ndarray) -> np.ndarray:
        library_for(hash_ngrams, len(offsets) - 1, text, offsets, shape, starts, rows, workers=workers)
        return rows

    fill(np.empty(0, np.uint32))
    np.cumsum(starts, out=starts)
    rows = fill(np.empty(starts[-1], np.uint32))
    if ngrams.pruning:
        rows, is_kept = ngrams.pruning.rows(rows)
        starts = np.concatenate([[0], is_kept.cumsum()])[starts]
    return starts, rows


def word_vectors(
    words: Packed, ngrams: Ngrams, own: np.ndarray | None, workers: int | None, *, counted: bool = False
) -> Iterator[np.ndarray]:
    """Blocks of FastText vectors: for each word, the mean of its n-grams and of its `own` vector, if any."""
    text, offsets = words
    matrix = _read_only(np.ascontiguousarray(ngrams.vectors, np.float32))
    step = max(1, _BLOCK_BYTES // (4 * matrix.shape[1] + 256))
    for first in range(0, len(offsets) - 1, step):
        starts, rows = ngram_rows((text, offsets[first : first + step + 1]), ngrams, workers)
        block = np.zeros((len(starts) - 1, matrix.shape[1]), np.float32)
        if own is not None:
            block[:] = own[first : first + step]
        arguments = starts, rows, matrix, int(own is not None), block
        library_for(average_ngrams, len(block), *arguments, workers=workers, counts=1 if counted else None)
        yield block


def _read_only(array: np.ndarray) -> np.ndarray:
    """numba compiles apart for arrays that can be written, so it is shown one kind only."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


@compiled(internal=True, _nrt=False)
def _bracketed(word: Any, at: int) -> int:
    """A byte of `<word>`, as a signed number."""
    return _OPEN if at == 0 else _CLOSE if at > len(word) else np.int8(word[at - 1])  # pyright: ignore


@compiled(internal=True, _nrt=False)
def _continues(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@compiled(error_model="numpy", _nrt=False)
def hash_ngrams(i: int, text: Any, offsets: Any, shape: Any, starts: Any, rows: Any) -> None:
    """Write the n-gram rows of word `i` from `rows[starts[i]]` on. With no `rows`, only count them."""
    min_n, max_n, bucket = shape
    word = text[offsets[i] : offsets[i + 1]]
    length, count = len(word) + 2, 0
    for start in range(length):
        if _continues(_bracketed(word, start)):
            continue
        code, n, at = FNV_BASIS, 0, start
        while at < length and n < max_n:
            code = (code ^ _bracketed(word, at)) * FNV_PRIME & _LOW
            at += 1
            if at < length and _continues(_bracketed(word, at)):
                continue
            n += 1
            if n >= min_n and (n > 1 or (start > 0 and at < length)):
                if len(rows):
                    rows[starts[i] + count] = np.uint32(code) % np.uint32(bucket)
                count += 1
    if not len(rows):
        starts[i + 1] = count


@compiled(error_model="numpy", _nrt=False)
def average_ngrams(i: int, starts: Any, rows: Any, ngrams: Any, own: int, out: Any) -> None:
    """Mix the n-grams into `out[i]`, which counts as `own` vectors. The sums go in gensim's order."""
    total, row_bytes = out[i], ngrams.strides[0]
    for at in range(starts[i], starts[i + 1]):
        coming = np.intp(ngrams.ctypes.data) + rows[min(at + _ROWS_AHEAD, len(rows) - 1)] * row_bytes
        for address in range(coming, coming + row_bytes + _LINE_BYTES - 1, _LINE_BYTES):
            prefetch(address)
        ngram = ngrams[rows[at]]
        for column in range(len(total)):
            total[column] += ngram[column]
    count = np.float32(max(starts[i + 1] - starts[i] + own, 1))
    for column in range(len(total)):
        total[column] /= count
