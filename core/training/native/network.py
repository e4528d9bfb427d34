"""From a gensim model and a corpus to the tables that compiled code reads. No weights are copied."""

import math
from typing import Any

import numpy as np

from ...corpus.encoded import Encoded
from ...errors import FullboreError
from ..arrays import flattened
from ..settings import concatenates, is_doc2vec, is_fasttext
from .layers import layer_of, places_in
from .state import CONCATENATED, MEAN, SEPARATE, SUM, Network, Text

_ALWAYS, _NEVER = 2**31 - 1, -1
_NO_ROWS = np.empty(0, np.int32)
# How many predictions a negative serves in. Skip-gram shares it among a window's words already, and DBOW and
# concatenated DM lose quality by it.
_USES_OF_A_NEGATIVE = 5


def text_of(model: Any, corpus: Encoded, word_rows: np.ndarray, tag_rows: np.ndarray | None) -> Text:
    keep_to = np.full(len(model.wv), _ALWAYS)
    if model.sample:
        keep_to = model.wv.expandos["sample_int"].astype(np.int64) >> 1
    lexicon = np.column_stack([word_rows, np.where(word_rows < 0, _NEVER, keep_to[word_rows])])
    return Text(
        tokens=corpus.tokens,
        offsets=corpus.offsets,
        lexicon=lexicon.astype(np.int32),
        has_tags=tag_rows is not None,
        tag_offsets=corpus.tag_offsets,
        tag_rows=np.ascontiguousarray(() if tag_rows is None else tag_rows, np.int64),
    )


def network_of(model: Any, shares: np.ndarray, workers: int, inferred: np.ndarray | None = None) -> Network:
    """`shares` has each word's share of the words that will be trained.

    With `inferred`, the model is frozen, and those rows take the place of its document vectors.
    """
    vectors, frozen, mode = model.wv, inferred is not None, _mode(model)
    rows, workers = np.arange(len(vectors)), 1 if frozen else workers
    no_words = is_doc2vec(model) and not model.dm and (frozen or not model.dbow_words)
    window = 0 if no_words else int(model.window)
    updates = max(1, window) if mode == SEPARATE else 1
    unused = np.empty((0, model.layer1_size), np.float32)

    # A word's row is written at each prediction in whose window it stands, and FastText's rows only once.
    has_ngrams = is_fasttext(model) and vectors.bucket > 0
    # Concatenated DM loses quality to stale copies, and its slow steps seldom meet but at the padding's row.
    has_copies = mode != CONCATENATED
    uses = shares * (1 if has_ngrams else window) * has_copies
    null_row = vectors.get_index("\0") if mode == CONCATENATED else 0
    uses[null_row] += mode == CONCATENATED
    kind = "vectors_vocab" if is_fasttext(model) else "vectors"
    words = layer_of(getattr(vectors, kind), getattr(vectors, f"{kind}_lockf"), uses, workers)

    ngram_offsets, buckets = flattened(vectors.buckets_word if has_ngrams else [])
    ngrams = layer_of(unused)
    if has_ngrams:
        uses = _uses(shares, ngram_offsets, buckets)
        ngrams = layer_of(vectors.vectors_ngrams, vectors.vectors_ngrams_lockf, uses, workers)

    targets, noise = layer_of(unused), np.empty((0, 3), np.int32)
    if model.negative:
        weights = np.diff(model.cum_table.astype(np.int64), prepend=0)
        if len(weights) != len(rows) or weights.min() < 0 or not weights.any():
            raise FullboreError("The model's cum_table does not fit its words: call its make_cum_table().")
        uses = (shares + model.negative * weights / weights.sum()) * has_copies
        targets = layer_of(model.syn1neg, uses=uses, workers=workers, updates=updates)
        noise = alias_table(weights)
        noise[:, 1:] = places_in(targets, noise[:, 1:])

    path_offsets, points = flattened(vectors.expandos["point"] if model.hs else [])
    code_offsets, codes = flattened(vectors.expandos["code"] if model.hs else [])
    nodes = layer_of(unused)
    if model.hs:
        if len(path_offsets) != len(rows) + 1 or not np.array_equal(path_offsets, code_offsets):
            raise FullboreError("The model's tree does not fit its words: call its create_binary_tree().")
        uses = _uses(shares, path_offsets, points)
        nodes = layer_of(model.syn1, uses=uses, workers=workers, updates=updates)

    tags = layer_of(unused)
    if is_doc2vec(model):
        tags = layer_of(model.dv.vectors, model.dv.vectors_lockf) if inferred is None else layer_of(inferred)

    cutoff = 8 if is_fasttext(model) else 6  # gensim learns nothing from a score beyond it
    reuse = 1 if frozen or mode in (SEPARATE, CONCATENATED) else _USES_OF_A_NEGATIVE
    return Network(
        words=words,
        ngrams=ngrams,
        tags=tags,
        targets=targets,
        nodes=nodes,
        mode=mode,
        is_frozen=frozen,
        window=window,
        shrinks=bool(model.shrink_windows) and mode != CONCATENATED,
        word_places=places_in(words, rows),
        null_place=int(places_in(words, rows)[null_row]),
        has_ngrams=has_ngrams,
        ngram_offsets=ngram_offsets,
        ngram_places=places_in(ngrams, buckets),
        negative=int(model.negative),
        renewed=math.ceil(model.negative / reuse),
        target_places=places_in(targets, rows if model.negative else _NO_ROWS),
        noise=noise,
        noise_rows=len(noise),
        noise_cutoff=math.inf if is_fasttext(model) and not model.sg else cutoff,
        has_tree=bool(model.hs),
        path_offsets=path_offsets,
        path_places=places_in(nodes, points),
        path_codes=codes.astype(np.uint8),
        tree_cutoff=cutoff,
    )


def word_shares(text: Text, counts: np.ndarray, words: int) -> np.ndarray:
    """Each word's share of what survives sampling. `counts` are those of the corpus's distinct words."""
    rows, keep_to = text.lexicon.T
    kept = np.bincount(np.maximum(rows, 0), counts * (keep_to + 1.0), words)
    return kept / max(1, kept.sum())


def _mode(model: Any) -> int:
    if concatenates(model):
        return CONCATENATED
    return SEPARATE if model.sg else MEAN if model.cbow_mean else SUM


def _uses(shares: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.bincount(rows, np.repeat(shares, np.diff(offsets)))


def alias_table(weights: np.ndarray) -> np.ndarray:
    """For whole weights, rows of a threshold and two choices, to draw from in constant time (Walker, 1977).

    Take any row and a 31-bit random number: below the threshold the first choice is drawn, else the second.
    """
    # Each row holds an equal mass. A word that is short of it is topped up from one that has too much.
    mass = int(weights.sum())
    own = weights.astype(np.int64) * len(weights)
    short, rich = np.flatnonzero(own < mass), np.flatnonzero(own >= mass)
    needed, spare = np.cumsum(np.append(0, mass - own[short])), np.cumsum(own[rich] - mass)
    others = np.arange(len(weights))
    others[short] = rich[spare.searchsorted(needed[:-1], "right")]
    # A rich word serves its last short one in full, and the next rich word makes up what that took from it.
    own[rich] = mass - (needed[needed.searchsorted(spare)] - spare)
    others[rich[:-1]] = rich[1:]
    thresholds = np.minimum(np.rint(own / mass * 2**31), _ALWAYS)
    return np.column_stack([thresholds, np.arange(len(weights)), others]).astype(np.int32)
