"""FastText's word vectors, which are means over n-grams, without gensim's Python loop for every n-gram."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

_WORDS_AT_ONCE = 1024


@contextlib.contextmanager
def quick_sums(vectors: Any) -> Iterator[None]:
    """Within the block, gensim's `adjust_vectors` gives the same bits many times sooner."""
    if getattr(vectors, "bucket", 0):
        vectors.adjust_vectors = functools.partial(_adjust_vectors, vectors)
    try:
        yield
    finally:
        vars(vectors).pop("adjust_vectors", None)


def restore_buckets(vectors: Any) -> None:
    """A model that was saved for quick loading may lack the n-grams of its words, which training needs."""
    buckets = vectors.buckets_word
    if buckets is None or len(buckets) != len(vectors) or buckets[0] is None:
        vectors.recalc_char_ngram_buckets()


def _adjust_vectors(vectors: Any) -> None:
    means = np.array(vectors.vectors_vocab)
    for first in range(0, len(means), _WORDS_AT_ONCE):
        block = means[first : first + _WORDS_AT_ONCE]
        buckets = vectors.buckets_word[first : first + _WORDS_AT_ONCE]
        lengths, flat = np.array([len(word) for word in buckets]), np.concatenate(buckets)
        starts = np.cumsum(lengths) - lengths
        for place in range(lengths.max()):
            rows = np.flatnonzero(lengths > place)
            block[rows] += vectors.vectors_ngrams[flat[starts[rows] + place]]
        block /= (lengths + 1).astype(np.float32)[:, None]
    vectors.vectors = means
