"""The bodies of the native loops over keys and n-grams. `batches` runs them."""

from typing import Any
from zlib import crc32

import numpy as np

from ..parallel import compiled
from ..parallel.intrinsics import prefetch
from .ngrams import FNV_BASIS, FNV_PRIME

_LOW = 0xFFFFFFFF
_OPEN, _CLOSE = b"<>"
_CRC_STEPS = np.array([crc32(bytes([byte]), _LOW) ^ _LOW for byte in range(256)], np.int64)
# How many rows ahead to fetch. They are scattered over far more memory than any cache holds.
_ROWS_AHEAD = 8
_LINE_BYTES = 64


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


@compiled(internal=True, _nrt=False)
def _is_at(key: Any, text: Any, start: int, end: int) -> bool:
    if start < 0 or end > len(text) or end - start != len(key):
        return False
    matched = 0
    while matched < len(key) and key[matched] == text[start + matched]:
        matched += 1
    return matched == len(key)


@compiled(_nrt=False)
def copy_vector(i: int, wanted: Any, bounds: Any, index: Any, vectors: Any, found: Any, out: Any) -> None:
    """`KeyIndex.find` for key `i`, and its vector. No number in a damaged index leads outside the arrays."""
    text, offsets, entries, buckets = index
    key = wanted[bounds[i] : bounds[i + 1]]
    code = _LOW
    for byte in key:
        code = _CRC_STEPS[(code ^ byte) & 0xFF] ^ (code >> 8)
    code ^= _LOW
    bucket = np.int64(np.uint64(code) * np.uint64(len(entries)) >> np.uint64(32))
    for at in range(buckets[bucket], min(buckets[bucket + 1], len(entries))):
        row = np.int64(entries[at]) & _LOW
        if np.int64(entries[at]) >> 32 & _LOW == code and row < len(entries):
            found[i] = _is_at(key, text, offsets[row], offsets[row + 1])
            if found[i]:
                for column in range(out.shape[1]):
                    out[i, column] = vectors[row, column]
                return


@compiled(error_model="numpy", _nrt=False)
def keep_best(dots: Any, norms: Any, first_row: int, rows: Any, cosines: Any) -> None:
    """Merge a block of dot products into each query's best `rows`, which stay sorted by their `cosines`."""
    last = rows.shape[1] - 1
    for query in range(len(dots)):
        worst = cosines[query, last]
        for column in range(len(norms)):
            cosine = dots[query, column] / norms[column]
            if cosine > worst:
                at = last
                while at > 0 and cosines[query, at - 1] < cosine:
                    rows[query, at], cosines[query, at] = rows[query, at - 1], cosines[query, at - 1]
                    at -= 1
                rows[query, at], cosines[query, at] = first_row + column, cosine
                worst = cosines[query, last]
