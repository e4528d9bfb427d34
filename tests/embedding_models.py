"""Small gensim models, and files made by hand, for the tests of model formats."""

import random
import struct

import numpy as np

WORDS = [f"word{n}" for n in range(60)] + ["café", "наука", "東京", "🙂x", "a", "</s>"]
UNKNOWN = ["wordy", "naïve", "京都", "z", "", "two words"]


def sentences():
    choose = random.Random(0).choices
    return [choose(WORDS, k=12) for _ in range(100)]


def train(kind, **options):
    from gensim import models

    corpus = sentences()
    if kind == "Doc2Vec":
        corpus = [
            models.doc2vec.TaggedDocument(words, [n, f"topic{n % 3}"]) for n, words in enumerate(corpus)
        ]
    return getattr(models, kind)(corpus, min_count=1, workers=1, epochs=2, **{"vector_size": 12} | options)


def assert_same_vectors(ours, theirs):
    assert list(ours.index_to_key) == list(theirs.index_to_key)
    assert np.array_equal(ours.vectors, theirs.vectors)


def word2vec_binary(rows, *, count=None, between=b"\n"):
    """`rows` are pairs of a key in bytes and its numbers."""
    header = b"%d %d\n" % (len(rows) if count is None else count, len(rows[0][1]))
    return header + b"".join(
        key + b" " + np.array(numbers, "<f4").tobytes() + between for key, numbers in rows
    )


def facebook_classifier(words, matrix, *, max_n):
    """A supervised model with one label, laid out as fastText's `saveModel` does it."""
    rows, width = matrix.shape
    settings = [width, 5, 5, 1, 5, 2, 3, 3, rows - len(words), 2 if max_n else 0, max_n, 100, 1e-4]
    header = struct.pack("<2i12id3i2q", 793712314, 12, *settings, len(words) + 1, len(words), 1, 99, -1)
    entries = [(word, 0) for word in words] + [("__label__x", 1)]
    dictionary = b"".join(word.encode() + struct.pack("<xqb", 7, kind) for word, kind in entries)
    layers = [struct.pack("<?2q", False, *m.shape) + m.astype("<f4").tobytes() for m in (matrix, matrix[:1])]
    return header + dictionary + b"".join(layers)
