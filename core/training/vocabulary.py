"""Giving a model the very vocabulary that gensim would build, from counts that the corpus already has.

This follows gensim's `prepare_vocab`, with arrays in place of its loops over words.
"""

import itertools
import weakref
from collections import defaultdict
from typing import Any

import numpy as np

from ..corpus.encoded import Encoded
from ..errors import FullboreError
from . import huffman, subwords, tags, weights
from .pruning import surviving_words
from .settings import is_doc2vec, is_fasttext
from .sizing import check_fits

_STEPS_OF_GENSIM = ("prepare_vocab", "add_null_word", "create_binary_tree", "make_cum_table")
CUM_TABLE_END = 2**31 - 1
_NULL_WORD = "\0"  # pads the windows of dm_concat
_last_rows: weakref.WeakKeyDictionary[Encoded, tuple[list[Any], np.ndarray]] = weakref.WeakKeyDictionary()


def ensure_vocabulary(model: Any, corpus: Encoded, workers: int | None = None) -> np.ndarray:
    """Build the words and the tags that the model lacks altogether, and keep those that it has.

    Returns `word_rows`, which comes almost free with a new vocabulary.
    """
    if is_fasttext(model) and corpus.spellings.are_integers:
        raise FullboreError(
            "FastText learns from the letters of words, so give the integers as text.", field="corpus"
        )
    needs_tags = is_doc2vec(model) and not len(model.dv)
    n_tags = tags.count_tags(corpus) if needs_tags else 0
    if needs_tags:
        tags.warn_of_gaps(corpus, model.vector_size)
    if len(model.wv):
        check_fits(vector_size=model.vector_size, output_width=0, words=0, tags=n_tags)
        if needs_tags:
            tags.add_tags(model.dv, corpus)
            weights.prepare_tag_weights(model, workers)
        if is_fasttext(model):
            subwords.restore_buckets(model.wv, workers)
        if (rows := word_rows(model, corpus)).max() < 0:
            raise FullboreError("No word of the corpus is in the model's vocabulary.", field="corpus")
        return rows
    numbers, counts = surviving_words(corpus, model.max_vocab_size)
    least = _effective_min_count(model, counts)
    kept = np.flatnonzero(counts >= least)
    check_fits(
        vector_size=model.vector_size,
        output_width=model.layer1_size * (bool(model.hs) + bool(model.negative)),
        words=len(kept),
        tags=n_tags,
        buckets=model.wv.bucket if is_fasttext(model) else 0,
    )
    if needs_tags:
        tags.add_tags(model.dv, corpus)
    model.corpus_count, model.corpus_total_words = len(corpus), len(corpus.tokens)
    if _has_own_steps(model):
        model.raw_vocab = defaultdict(int, zip(corpus.spellings.take(numbers), counts.tolist(), strict=True))
        model.prepare_vocab()
        rows = word_rows(model, corpus)
    else:
        model.raw_vocab, model.effective_min_count = defaultdict(int), least
        rows = _add_words(model, corpus, numbers[kept], counts[kept])
        message = f"effective_min_count={least} retains {len(kept)} of {len(counts)} unique words"
        model.add_lifecycle_event("prepare_vocab", msg=message)
    weights.prepare_weights(model, workers)
    model.add_lifecycle_event("build_vocab", update=False, trim_rule="None")
    return rows


def word_rows(model: Any, corpus: Encoded) -> np.ndarray:
    """The model's row for each distinct word of the corpus, or -1.

    The last answer for a corpus is kept, as a loop that trains one epoch at a time would ask for it in each.
    """
    index = model.wv.key_to_index
    vocabulary, (last, rows) = [*index, *index.values()], _last_rows.get(corpus, (None, None))
    if rows is None or last != vocabulary:
        rows = np.fromiter(map(index.get, corpus.words, itertools.repeat(-1)), np.int32, len(corpus.words))
        _last_rows[corpus] = vocabulary, rows
    return rows.copy()


def _has_own_steps(model: Any) -> bool:
    """Whether a subclass builds its vocabulary in its own way, which gensim's slower code then honours."""
    from gensim.models import Word2Vec

    return any(getattr(type(model), step) is not getattr(Word2Vec, step) for step in _STEPS_OF_GENSIM)


def _add_words(model: Any, corpus: Encoded, numbers: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Give the model the corpus's words with these `numbers`. Returns `word_rows`."""
    vectors, thresholds = model.wv, sample_ints(chances_to_keep(counts, model.sample))
    if model.null_word:
        numbers, counts = np.append(numbers, -1), np.append(counts, 1)
        thresholds = np.append(thresholds, np.uint32(0))
    if model.sorted_vocab:
        order = np.argsort(counts, kind="stable")[::-1]
        numbers, counts, thresholds = numbers[order], counts[order], thresholds[order]
    real = np.flatnonzero(numbers >= 0)
    vectors.index_to_key = corpus.spellings.take(numbers[real])
    if model.null_word:
        vectors.index_to_key.insert(numbers.argmin(), _NULL_WORD)
    vectors.key_to_index = dict(zip(vectors.index_to_key, itertools.count()))
    # gensim takes only numpy's plain integer for a count, and not the `longlong` of the same size.
    vectors.expandos.update(count=counts.astype(np.dtype(int)), sample_int=thresholds)
    if model.hs:
        huffman.assign_codes(vectors)
    if model.negative:
        model.cum_table = cum_table(counts, model.ns_exponent)
    if model.null_word and not corpus.spellings.text.all():  # the corpus may have that very word
        return word_rows(model, corpus)
    rows = np.full(len(corpus.counts), -1, np.int32)
    rows[numbers[real]] = real
    return rows


def chances_to_keep(counts: np.ndarray, sample: float) -> np.ndarray:
    """Each word's chance of being kept in a pass. From 1 up, `sample` is itself a count."""
    total = int(counts.sum())
    threshold = total if not sample else sample * total if sample < 1 else int(sample * (3 + np.sqrt(5)) / 2)
    return np.minimum((np.sqrt(counts / threshold) + 1) * (threshold / counts), 1.0)


def sample_ints(chances: np.ndarray) -> np.ndarray:
    return (chances * (2**32 - 1)).astype(np.uint32)


def cum_table(counts: np.ndarray, exponent: float) -> np.ndarray:
    distinct, places = np.unique(counts, return_inverse=True)
    # numpy's power of a whole array can differ in the last bit from that of one number, which gensim takes.
    sums = np.cumsum(np.array([count ** float(exponent) for count in distinct])[places])
    return np.rint(sums / sums[-1] * CUM_TABLE_END).astype(np.uint32)


def least_count(counts: np.ndarray, min_count: int, max_final_vocab: int | None) -> int:
    """gensim's `effective_min_count`."""
    if max_final_vocab is None:
        return min_count
    first_dropped = int(np.sort(counts)[-1 - max_final_vocab]) if max_final_vocab < len(counts) else 0
    return max(min_count, first_dropped + 1)


def _effective_min_count(model: Any, counts: np.ndarray) -> int:
    least = least_count(counts, model.min_count, model.max_final_vocab)
    limit = "max_final_vocab" if least > max(model.min_count, 1) else "max_vocab_size"
    if (counts >= least).any():
        return least
    if len(counts) and counts.max() < model.min_count:
        raise FullboreError(
            f"No word occurs {model.min_count:,} times, so the vocabulary is empty: "
            f"lower min_count to {counts.max():,} or less.",
            field="min_count",
        )
    raise FullboreError(f"{limit} leaves no word in the vocabulary: raise it.", field=limit)
