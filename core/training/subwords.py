"""FastText's n-grams, and its word vectors, which are means over them, without gensim's Python loops."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from .arrays import flattened

# Fewer words than this are done without numba sooner than it is imported.
NATIVE_FROM_WORDS = 20_000

_WORDS_AT_ONCE = 1024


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
    table, means = flattened(vectors.buckets_word), np.array(vectors.vectors_vocab, order="C")
    if len(means) < NATIVE_FROM_WORDS:
        _average_in_numpy(*table, vectors.vectors_ngrams, means)
    else:
        from ..parallel import library_for
        from ..vectors.native_ngrams import average_ngrams

        ngrams = np.asarray(vectors.vectors_ngrams, order="C").view()
        ngrams.flags.writeable = False  # as `vectors` passes it, so that one compilation serves both
        library_for(average_ngrams, len(means), *table, ngrams, 1, means, workers=workers)
    vectors.vectors = means


def hash_words(vectors: Any, workers: int | None) -> None:
    if len(vectors) < NATIVE_FROM_WORDS or not vectors.bucket:
        type(vectors).recalc_char_ngram_buckets(vectors)
        return
    from ..vectors.keys import encode_keys
    from ..vectors.native_ngrams import ngram_rows
    from ..vectors.ngrams import Ngrams

    ngrams = Ngrams(vectors.vectors_ngrams, int(vectors.min_n), int(vectors.max_n))
    offsets, buckets = ngram_rows(encode_keys(vectors.index_to_key), ngrams, workers)
    vectors.buckets_word = [buckets[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]


def _average_in_numpy(
    offsets: np.ndarray, buckets: np.ndarray, ngrams: np.ndarray, means: np.ndarray
) -> None:
    for first in range(0, len(means), _WORDS_AT_ONCE):
        block = means[first : first + _WORDS_AT_ONCE]
        starts = offsets[first : first + _WORDS_AT_ONCE + 1]
        lengths = np.diff(starts)
        for place in range(lengths.max()):
            rows = np.flatnonzero(lengths > place)
            block[rows] += ngrams[buckets[starts[rows] + place]]
        block /= (lengths + 1).astype(np.float32)[:, None]
