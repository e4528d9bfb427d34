"""Work on many keys or queries at once, natively and on all cores. Importing this loads numba."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ..parallel import library_for
from ..parallel.arguments import worker_count
from ..parallel.budget import single_threaded_blas
from . import kernels
from .keys import ARRAYS, Packed, encode_keys
from .layout import Table
from .ngrams import Ngrams

_BLOCK_BYTES = 8 << 20
# A tile of dot products fits a core's own cache.
_TILE_QUERIES, _TILE_ROWS = 256, 1024


def ngram_rows(words: Packed, ngrams: Ngrams, workers: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Where each word's n-grams start, and the rows of them all."""
    text, offsets = map(_read_only, words)
    shape, starts = (ngrams.min_n, ngrams.max_n, len(ngrams.vectors)), np.zeros(len(offsets), np.int64)

    def fill(rows: np.ndarray) -> np.ndarray:
        library_for(
            kernels.hash_ngrams, len(offsets) - 1, text, offsets, shape, starts, rows, workers=workers
        )
        return rows

    fill(np.empty(0, np.uint32))
    np.cumsum(starts, out=starts)
    return starts, fill(np.empty(starts[-1], np.uint32))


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
        library_for(
            kernels.average_ngrams, len(block), *arguments, workers=workers, counts=1 if counted else None
        )
        yield block


def look_up(table: Table, keys: Sequence[Any], workers: int | None) -> tuple[np.ndarray, list[int]]:
    """A vector for each key, and the places of those for which there is none yet."""
    vectors, found = np.empty((len(keys), table.vectors.shape[1]), np.float32), np.zeros(len(keys), bool)
    try:
        wanted = encode_keys(keys)
    except TypeError:
        return vectors, list(range(len(keys)))
    if len(table.keys):
        index = tuple(table.keys.arrays[name] for name in ARRAYS)
        library_for(
            kernels.copy_vector, len(keys), *wanted, index, table.vectors, found, vectors, workers=workers
        )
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
                kernels.keep_best(
                    directions[some] @ vectors[tile].T, norms[tile], first, rows[some], cosines[some]
                )
        return rows, cosines

    threads = worker_count(workers)
    with single_threaded_blas(), ThreadPoolExecutor(threads) as pool:
        rows, cosines = map(np.hstack, zip(*pool.map(take_tiles, range(threads)), strict=True))
    order = np.lexsort((rows, -cosines))[:, :count]
    best = zip(np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1), strict=True)
    return [(row[row >= 0], cosine[row >= 0]) for row, cosine in best]


def _read_only(array: np.ndarray) -> np.ndarray:
    """numba compiles apart for arrays that can be written, so it is shown one kind only."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
