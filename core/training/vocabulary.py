"""Giving a model the vocabulary that gensim would build, from counts that the corpus already has."""

import copy
import itertools
from collections import defaultdict
from typing import Any

import numpy as np

from ..corpus.encoded import Encoded
from ..errors import FullboreError
from . import subwords, tags
from .settings import is_doc2vec, is_fasttext
from .sizing import check_fits


def ensure_vocabulary(model: Any, corpus: Encoded) -> None:
    """Build the words and the tags that the model lacks altogether. Those that it has are kept."""
    needs_tags = is_doc2vec(model) and not len(model.dv)
    n_tags = tags.count_tags(corpus) if needs_tags else 0
    if len(model.wv):
        check_fits(vector_size=model.vector_size, output_width=0, words=0, tags=n_tags)
        if needs_tags:
            tags.add_tags(model.dv, corpus)
            model.dv.resize_vectors(seed=model.seed + 7919)  # as in Doc2Vec.init_weights
        if is_fasttext(model):
            subwords.restore_buckets(model.wv)
        return
    counts = _counts(model, corpus)
    check_fits(
        vector_size=model.vector_size,
        output_width=model.layer1_size * (bool(model.hs) + bool(model.negative)),
        words=_count_kept(model, np.fromiter(counts.values(), np.int64, len(counts))),
        tags=n_tags,
        buckets=model.wv.bucket if is_fasttext(model) else 0,
    )
    if needs_tags:
        tags.add_tags(model.dv, corpus)
    model.raw_vocab, model.corpus_count, model.corpus_total_words = counts, len(corpus), len(corpus.tokens)
    model.prepare_vocab()
    with subwords.quick_sums(model.wv):
        model.prepare_weights()
    model.add_lifecycle_event("build_vocab", update=False, trim_rule="None")


def word_rows(model: Any, corpus: Encoded) -> np.ndarray:
    """The model's row for each distinct word of the corpus, or -1."""
    found = map(model.wv.key_to_index.get, corpus.words, itertools.repeat(-1))
    rows = np.fromiter(found, np.int32, len(corpus.words))
    if rows.max() < 0:
        raise FullboreError("No word of the corpus is in the model's vocabulary.", field="corpus")
    return rows


def _counts(model: Any, corpus: Encoded) -> dict[str, int]:
    if not model.max_vocab_size or len(corpus.words) <= model.max_vocab_size:
        return defaultdict(int, zip(corpus.words, corpus.counts.tolist(), strict=True))
    # What pruning removes depends on the order of the text, so gensim has to go through it.
    from gensim.models import Word2Vec

    scanner = copy.copy(model)
    Word2Vec._scan_vocab(scanner, (words for _, words in corpus.pieces()), 100_000, None)
    return scanner.raw_vocab


def _count_kept(model: Any, counts: np.ndarray) -> int:
    least, limit = model.min_count, "max_vocab_size"
    if model.max_final_vocab is not None and model.max_final_vocab < len(counts):
        least, limit = max(least, np.sort(counts)[-1 - model.max_final_vocab] + 1), "max_final_vocab"
    if kept := int((counts >= least).sum()):
        return kept
    if len(counts) and counts.max() < model.min_count:
        raise FullboreError(
            f"No word occurs {model.min_count:,} times, so the vocabulary is empty: "
            f"lower min_count to {counts.max():,} or less.",
            field="min_count",
        )
    raise FullboreError(f"{limit} leaves no word in the vocabulary: raise it.", field=limit)
