"""Looking up many keys, or answering many searches, natively and on all cores. Importing this loads numba."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from zlib import crc32

import numpy as np

from ..parallel import compiled, library_for
from ..parallel.arguments import worker_count
from ..parallel.blas import single_threaded_blas
from .keys import ARRAYS, encode_keys
from .layout import Table
from .native_ngrams import word_vectors

_LOW = 0xFFFFFFFF
_CRC_STEPS = np.array([crc32(bytes([byte]), _LOW) ^ _LOW for byte in range(256)], np.int64)
# A tile of dot products fits a core's own cache.
_TILE_QUERIES, _TILE_ROWS = 256, 1024
_RUN = 128


def look_up(table: Table, keys: Sequence[Any], workers: int | None) -> tuple[np.ndarray, list[int]]:
    """A vector for each key, and the places of those for which there is none yet."""
    vectors, found = np.empty((len(keys), table.vectors.shape[1]), np.float32), np.zeros(len(keys), bool)
    try:
        wanted = encode_keys(keys)
    except TypeError:
        return vectors, list(range(len(keys)))
    if len(table.keys):
        index = tuple(table.keys.arrays[name] for name in ARRAYS)
        library_for(copy_vector, len(keys), *wanted, index, table.vectors, found, vectors, workers=workers)
    missing = np.flatnonzero(~found).tolist()
    if table.ngrams is None or not missing:
        return vectors, missing
    unknown = encode_keys([str(keys[place]) for place in missing])
    vectors[missing] = np.concatenate(list(word_vectors(unknown, table.ngrams, None, workers)))
    return vectors, []


def search(
    vectors: np.ndarray, norms: np.ndarray, directions: np.ndarray, count: int, workers: int | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each unit vector, the `count` nearest rows and their cosines. Rows of zeros are left out."""
    tiles = iter(range(0, len(vectors), _TILE_ROWS))

    def take_tiles(_: int) -> tuple[np.ndarray, np.ndarray]:
        rows = np.full((len(directions), count), -1)
        cosines = np.full(rows.shape, -np.inf, np.float32)
        for first in tiles:
            tile = slice(first, first + _TILE_ROWS)
            for query in range(0, len(directions), _TILE_QUERIES):
                some = slice(query, query + _TILE_QUERIES)
                keep_best(directions[some] @ vectors[tile].T, norms[tile], first, rows[some], cosines[some])
        return rows, cosines

    threads = worker_count(workers)
    with single_threaded_blas(), ThreadPoolExecutor(threads) as pool:
        rows, cosines = map(np.hstack, zip(*pool.map(take_tiles, range(threads)), strict=True))
    order = np.lexsort((rows, -cosines))[:, :count]
    best = zip(np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1), strict=True)
    return [(row[row >= 0], cosine[row >= 0]) for row, cosine in best]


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
        for start in range(0, len(norms), _RUN):
            some_dots, some_norms = dots[query, start : start + _RUN], norms[start : start + _RUN]
            better = False
            for k in range(len(some_norms)):  # vectorised, and most runs end here
                better |= some_dots[k] / some_norms[k] > worst
            for k in range(len(some_norms) if better else 0):
                cosine = some_dots[k] / some_norms[k]
                if cosine > worst:
                    at = last
                    while at > 0 and cosines[query, at - 1] < cosine:
                        rows[query, at], cosines[query, at] = rows[query, at - 1], cosines[query, at - 1]
                        at -= 1
                    rows[query, at], cosines[query, at] = first_row + start + k, cosine
                    worst = cosines[query, last]
