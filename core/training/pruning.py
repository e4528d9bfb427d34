"""gensim's `max_vocab_size`, which drops rare words while it counts, and so depends on the text's order."""

from typing import Any

import numpy as np

from ..corpus.encoded import Encoded
from .arrays import compiled_on_use

# Python goes through fewer tokens than this sooner than numba is imported.
NATIVE_FROM_TOKENS = 1_000_000


def surviving_words(corpus: Encoded, max_vocab_size: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the words in gensim's `raw_vocab`, in its order, and their counts there."""
    distinct = len(corpus.counts)
    if not max_vocab_size or distinct <= max_vocab_size:
        return np.arange(distinct), corpus.counts
    order, counts = np.empty(distinct, np.int64), np.zeros(distinct, np.int64)
    arrays = corpus.tokens, corpus.offsets, order, counts
    if len(corpus.tokens) < NATIVE_FROM_TOKENS:
        alive = _count_and_prune(*(array.data for array in arrays), most=max_vocab_size)
    else:
        alive = compiled_on_use(_count_and_prune)(*arrays, int(max_vocab_size))
    return order[:alive], counts[order[:alive]]


def _count_and_prune(tokens: Any, offsets: Any, order: Any, counts: Any, most: int) -> int:
    """Returns how many words are left in `order`. One that is dropped and comes again goes to its end."""
    alive, least = 0, 1
    for document in range(len(offsets) - 1):
        for word in tokens[offsets[document] : offsets[document + 1]]:
            if counts[word] == 0:
                order[alive] = word
                alive += 1
            counts[word] += 1
        if alive > most:
            before, alive = alive, 0
            for word in order[:before]:
                if counts[word] < least:
                    counts[word] = 0
                else:
                    order[alive] = word
                    alive += 1
            least += 1
    return alive
