"""FastText's n-grams, and its word vectors, which are means over them, without gensim's Python loops.

This is numpy on threads, and not `vectors.native_ngrams`, since importing numba takes as long as the work.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ..machine import usable_cores
from ..vectors.ngrams import FNV_BASIS, FNV_PRIME
from .arrays import flattened

# A block stays in a core's cache, and its steps are still long beside their turns with the GIL.
_WORDS_AT_ONCE, _BLOCK_BYTES = 4096, 1 << 19
_MOST_THREADS = 8


@contextlib.contextmanager
def fast_ngrams(vectors: Any, workers: int | None = None) -> Iterator[None]:
    """Within the block, gensim's hashing and `adjust_vectors` give the same bits many times sooner."""
    if getattr(vectors, "bucket", 0):
        vectors.adjust_vectors = functools.partial(adjust_vectors, vectors, workers)
        vectors.recalc_char_ngram_buckets = functools.partial(hash_words, vectors, workers)
    try:
        yield
    finally:
        for name in ("adjust_vectors", "recalc_char_ngram_buckets"):
            vars(vectors).pop(name, None)


def restore_buckets(vectors: Any, workers: int | None = None) -> None:
    """A model that was saved for quick loading may lack the n-grams of its words, which training needs."""
    buckets = vectors.buckets_word
    if buckets is None or len(buckets) != len(vectors) or buckets[0] is None:
        hash_words(vectors, workers)


def adjust_vectors(vectors: Any, workers: int | None = None) -> None:
    """Make each word's vector the mean of its own and those of its n-grams, summed in gensim's order."""
    if not vectors.bucket:
        vectors.vectors = vectors.vectors_vocab
        return
    restore_buckets(vectors, workers)
    own, ngrams = np.asarray(vectors.vectors_vocab), np.ascontiguousarray(vectors.vectors_ngrams)
    means, (offsets, buckets) = np.empty(own.shape, own.dtype), flattened(vectors.buckets_word)
    lengths = np.diff(offsets)
    order = np.argsort(-lengths, kind="stable")  # so that the words which have an nth n-gram come first

    def average(some: slice) -> None:
        words = order[some]
        sums, starts, counts = own[words], offsets[words], lengths[words]
        for place, having in enumerate((-counts).searchsorted(-np.arange(counts[0])).tolist()):
            sums[:having] += ngrams.take(buckets[starts[:having] + place], axis=0)
        sums /= (counts + 1).astype(np.float32)[:, None]
        means[words] = sums

    _in_blocks(average, len(means), max(1, _BLOCK_BYTES // max(1, own[:1].nbytes)), workers)
    vectors.vectors = means


def hash_words(vectors: Any, workers: int | None = None) -> None:
    """gensim's `recalc_char_ngram_buckets`."""
    words, sizes = vectors.index_to_key, range(max(1, vectors.min_n), vectors.max_n + 1)

    def buckets_of(some: slice) -> list[np.ndarray]:
        lengths = np.fromiter(map(len, words[some]), np.int64)
        buckets = _hashes(words[some], lengths, sizes) % np.uint32(vectors.bucket)
        bounds = [0, *count_ngrams(vectors, lengths).cumsum().tolist()]
        return list(map(buckets.__getitem__, map(slice, bounds, bounds[1:])))

    if vectors.bucket and sizes:
        blocks = _in_blocks(buckets_of, len(words), _WORDS_AT_ONCE, workers)
        vectors.buckets_word = list(itertools.chain.from_iterable(blocks))
    else:
        vectors.buckets_word = [np.array([], np.uint32)] * len(words)


def count_ngrams(vectors: Any, lengths: np.ndarray) -> np.ndarray:
    """For words of these lengths. The brackets around a word count as letters, but not by themselves."""
    sizes = range(max(1, vectors.min_n), min(vectors.max_n, int(lengths.max(initial=0)) + 2) + 1)
    return sum(((lengths + 3 - n).clip(0) if n > 1 else lengths for n in sizes), np.zeros_like(lengths))


def _hashes(words: list[str], lengths: np.ndarray, sizes: range) -> np.ndarray:
    """Those of `Ngrams.rows`, word after word. All the n-grams grow together, by a character at a time."""
    sizes = range(sizes.start, min(sizes.stop, int(lengths.max()) + 3))
    text = np.frombuffer(f"<{'><'.join(words)}>{' ' * sizes.stop}".encode(), np.int8)
    starts = np.flatnonzero(text >= -64)  # of characters
    widths, ends = np.diff(starts, append=len(text)), np.cumsum(lengths + 2)
    # The kth byte of each character, widened as a signed number, as fastText does.
    nth_bytes = [text.take(starts + k, mode="clip").astype(np.uint32) for k in range(widths.max())]
    left = np.repeat(ends, lengths + 2) - np.arange(ends[-1])
    codes = np.full(len(left), FNV_BASIS, np.uint32)
    table, is_ngram = np.empty((len(left), len(sizes)), np.uint32), np.empty((len(left), len(sizes)), bool)
    for n in range(1, sizes.stop):
        last = slice(n - 1, n - 1 + len(left))
        for k, bytes_ in enumerate(nth_bytes):
            longer = (codes ^ bytes_[last]) * np.uint32(FNV_PRIME)
            codes = np.where(widths[last] > k, longer, codes) if k else longer
        if n in sizes:
            table[:, n - sizes.start], is_ngram[:, n - sizes.start] = codes, left >= n
    if 1 in sizes:
        is_ngram[ends - 1, 0] = is_ngram[ends - lengths - 2, 0] = False
    return table.ravel()[is_ngram.ravel()]


def _in_blocks(work: Callable[[slice], Any], count: int, size: int, workers: int | None) -> list[Any]:
    blocks = [slice(first, first + size) for first in range(0, count, size)]
    with ThreadPoolExecutor(min(workers or usable_cores(), _MOST_THREADS), "fullbore-ngrams") as threads:
        return list(threads.map(work, blocks))
