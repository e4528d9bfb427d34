"""A new model's random vectors: the same bits as gensim draws, but drawn on all cores."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ..machine import usable_cores
from . import subwords
from .settings import is_doc2vec, is_fasttext

# Even, as one step of the generator gives two numbers. A block stays in a core's cache while it is scaled.
_BLOCK = 1 << 17
_BLOCKS_A_TASK = 16
_TAG_SEED = 7919  # as in Doc2Vec.init_weights


def prepare_weights(model: Any, workers: int | None) -> None:
    """`model.prepare_weights()`, which keeps any vectors that it finds in the right shape."""
    draw_weights(model, workers)
    with subwords.fast_ngrams(model.wv, workers):
        model.prepare_weights()


def draw_weights(model: Any, workers: int | None) -> None:
    """Those of the words, n-grams and tags that the model does not have yet."""
    vectors = model.wv
    if is_fasttext(model):
        _fill(vectors, "vectors_vocab", len(vectors), model.seed, workers)
        _fill(vectors, "vectors_ngrams", vectors.bucket, model.seed + 1, workers)
    else:
        _fill(vectors, "vectors", len(vectors), model.seed, workers)
    if is_doc2vec(model):
        prepare_tag_weights(model, workers)


def prepare_tag_weights(model: Any, workers: int | None) -> None:
    _fill(model.dv, "vectors", len(model.dv), model.seed + _TAG_SEED, workers)
    model.dv.resize_vectors(seed=model.seed + _TAG_SEED)


def _fill(vectors: Any, name: str, rows: int, seed: int, workers: int | None) -> None:
    if (present := getattr(vectors, name)) is None or not len(present):
        setattr(vectors, name, random_vectors(rows, vectors.vector_size, seed, workers))


def random_vectors(rows: int, size: int, seed: int, workers: int | None) -> np.ndarray:
    """gensim's `prep_vectors((rows, size), seed=seed)`."""
    vectors = np.empty((rows, size), np.float32)
    flat, stretch = vectors.reshape(-1), _BLOCK * _BLOCKS_A_TASK

    def draw(first: int) -> None:
        generator = np.random.Generator(np.random.PCG64(seed).advance(first // 2))
        for start in range(first, min(first + stretch, len(flat)), _BLOCK):
            block = generator.random(dtype=np.float32, out=flat[start : start + _BLOCK])
            block *= 2.0
            block -= 1.0
            block /= size

    with ThreadPoolExecutor(workers or usable_cores(), "fullbore-weights") as pool:
        list(pool.map(draw, range(0, len(flat), stretch)))
    return vectors
