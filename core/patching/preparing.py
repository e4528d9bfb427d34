"""gensim's steps from counts to a model that is ready, with arrays in place of its loops over words.

Each gives the same bits as gensim's own, and leaves an unusual case to it.
"""

import copy
import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from gensim.utils import keep_vocab_item

from ..training import huffman, subwords, vocabulary, weights

Method = Callable[..., Any]


def prepare_vocab(
    original: Method,
    model: Any,
    update: bool = False,
    keep_raw_vocab: bool = False,
    trim_rule: Any = None,
    min_count: Any = None,
    sample: Any = None,
    dry_run: bool = False,
) -> dict[str, int]:
    raw, vectors = model.raw_vocab, model.wv
    is_usual = bool(raw) and set(map(type, raw.values())) == {int} and min(raw.values()) > 0
    if dry_run or not is_usual:
        return original(model, update, keep_raw_vocab, trim_rule, min_count, sample, dry_run)
    min_count, sample = min_count or model.min_count, sample or model.sample
    counts = np.fromiter(raw.values(), np.int64, len(raw))
    least = model.effective_min_count = vocabulary.least_count(counts, min_count, model.max_final_vocab)
    if trim_rule is None:
        is_kept = counts >= least
    else:
        is_kept = np.array([keep_vocab_item(word, n, least, trim_rule) for word, n in raw.items()], bool)
    if not is_kept.any():
        return original(model, update, keep_raw_vocab, trim_rule, min_count, sample)
    if not update:
        vectors.index_to_key, vectors.key_to_index = [], {}
        model.min_count, model.sample = min_count, sample
    kept, known = list(itertools.compress(raw, is_kept.tolist())), len(vectors)
    new = list(itertools.filterfalse(vectors.key_to_index.__contains__, kept))
    vectors.key_to_index.update(zip(new, itertools.count(known)))
    vectors.index_to_key.extend(new)
    vectors.allocate_vecattrs(["count", "sample_int"], [int, np.uint32])
    added = np.fromiter(map(raw.get, vectors.index_to_key, itertools.repeat(0)), np.int64, len(vectors))
    vectors.expandos["count"][:] = vectors.expandos["count"] + added if update else added
    counts = counts[is_kept]
    chances = vocabulary.chances_to_keep(counts, sample)
    rows = np.fromiter(map(vectors.key_to_index.__getitem__, kept), np.int64, len(kept))
    vectors.expandos["sample_int"][rows] = vocabulary.sample_ints(chances)
    if not keep_raw_vocab:
        model.raw_vocab = defaultdict(int)
    message = f"effective_min_count={least} retains {len(kept)} of {len(raw)} unique words, {len(new)} new"
    model.add_lifecycle_event("prepare_vocab", msg=message)
    if model.null_word:
        model.add_null_word()
    if model.sorted_vocab and not update:
        vectors.sort_by_descending_frequency()
    if model.hs:
        model.create_binary_tree()
    if model.negative:
        model.make_cum_table()
    return {
        "drop_unique": len(raw) - len(kept),
        "retain_total": int(counts.sum()),
        "downsample_unique": int((chances < 1).sum()),
        "downsample_total": int(np.cumsum(chances * counts)[-1]),
        "num_retained_words": len(kept),
    }


def make_cum_table(original: Method, model: Any, domain: int = vocabulary.CUM_TABLE_END) -> None:
    if domain == vocabulary.CUM_TABLE_END and _has_counts(model.wv):
        model.cum_table = vocabulary.cum_table(model.wv.expandos["count"], model.ns_exponent)
    else:
        original(model, domain)


def create_binary_tree(original: Method, model: Any) -> None:
    if _has_counts(model.wv):
        huffman.assign_codes(model.wv)
    else:
        original(model)


def _has_counts(vectors: Any) -> bool:
    counts = getattr(vectors, "expandos", {}).get("count", ())
    return len(counts) == len(vectors) > 1 and np.asarray(counts).dtype.kind == "i" and np.min(counts) > 0


def init_weights(original: Method, model: Any) -> None:
    if isinstance(model.seed, int) and model.seed >= 0 and len(model.wv):
        weights.draw_weights(model, max(1, model.workers))
    original(model)


def estimate_memory(
    original: Method, model: Any, vocab_size: int | None = None, report: Any = None
) -> dict[str, int]:
    """FastText's hashes every word in Python, only to count the n-grams."""
    vectors = model.wv
    if not vectors.bucket or not _is_text(vectors):
        return original(model, vocab_size, report)
    unhashed = copy.copy(model)
    unhashed.wv = copy.copy(vectors)
    unhashed.wv.key_to_index = {}
    report = original(unhashed, vocab_size, report)
    lengths = np.fromiter(map(len, vectors.key_to_index), np.int64)
    ngram_bytes = 4 * int(subwords.count_ngrams(vectors, lengths).sum())
    report["buckets_word"] += ngram_bytes
    report["total"] += ngram_bytes
    return report


def hash_words(original: Method, vectors: Any) -> None:
    if _is_text(vectors) and vectors.bucket < 2**32:
        subwords.hash_words(vectors)
    else:
        original(vectors)


def adjust_vectors(original: Method, vectors: Any) -> None:
    own, ngrams, size = vectors.vectors_vocab, vectors.vectors_ngrams, vectors.vector_size
    fits = np.shape(own) == (len(vectors), size) and np.shape(ngrams) == (vectors.bucket, size)
    if fits and len(vectors) and own.dtype == ngrams.dtype == np.float32:
        subwords.adjust_vectors(vectors)
    else:
        original(vectors)


def _is_text(vectors: Any) -> bool:
    return set(map(type, vectors.index_to_key)) <= {str, np.str_}
