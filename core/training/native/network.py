"""From a gensim model to the tables that compiled code reads. No weights are copied."""

import functools
import math
from typing import Any

import numpy as np

from ...errors import FullboreError
from ..arrays import flattened
from ..settings import concatenates, is_doc2vec, is_fasttext, weights_of
from .sharing import UNSHARED, Usage, layer_of, places_in
from .state import CONCATENATED, MEAN, SEPARATE, SUM, TILE, Network, Variant, padded, whole_tiles

_ALWAYS, _NEVER = 2**31 - 1, -1
_SETTINGS = ("sg", "hs", "negative", "window", "shrink_windows", "cbow_mean", "sample", "batch_words")
# How many predictions a negative serves in, as fetching a new one costs more than the arithmetic. Skip-gram
# shares it among a window's words already. A layer that stays in the cache anyway draws them all anew.
_USES_OF_A_NEGATIVE = {MEAN: 5, SUM: 5, SEPARATE: 2, CONCATENATED: 2}
_CACHED_LAYER_BYTES = 1 << 19
# The predictions between two of those: more than most documents have words, and few enough to stay in L2.
_LAP, _LAP_BYTES = 64, 1 << 18
# Rows are fetched this many words before their turn, or fewer if they are long.
_AHEAD, _AHEAD_BYTES = 4, 1 << 14
_GROUP = 10


class Tables:
    """What follows from the model alone. A frozen model is one that infers."""

    def __init__(self, model: Any, *, is_frozen: bool = False) -> None:
        vectors, self.variant = model.wv, variant_of(model, is_frozen=is_frozen)
        self._basis = _basis_of(model)
        self.window = int(model.window) if self.variant.has_words else 0
        self._keep_to = np.full(len(vectors), _ALWAYS)
        if model.sample:
            self._keep_to = vectors.expandos["sample_int"].astype(np.int64) >> 1
        self._ngram_offsets, self._buckets = flattened(
            vectors.buckets_word if self.variant.has_ngrams else []
        )
        self._path_offsets, self._points = flattened(vectors.expandos["point"] if model.hs else [])
        code_offsets, self._codes = flattened(vectors.expandos["code"] if model.hs else [], np.int8)
        if model.hs and (
            len(code_offsets) != len(vectors) + 1 or not np.array_equal(self._path_offsets, code_offsets)
        ):
            raise FullboreError("The model's tree does not fit its words: call its create_binary_tree().")
        self._noise = np.ones(len(vectors), np.int64)
        if model.negative:
            self._noise = noise = np.diff(model.cum_table.astype(np.int64), prepend=0)
            if len(noise) != len(vectors) or noise.min() < 0 or not noise.any():
                raise FullboreError(
                    "The model's cum_table does not fit its words: call its make_cum_table()."
                )

    def fit(self, model: Any) -> bool:
        """Whether the model still has the settings and the very arrays that these were made from."""
        (settings, arrays), (own_settings, own_arrays) = _basis_of(model), self._basis
        return settings == own_settings and [*map(id, arrays)] == [*map(id, own_arrays)]

    def lexicon(self, word_rows: np.ndarray) -> np.ndarray:
        """`Text.lexicon`, from the model's row for each distinct word of a corpus, or -1."""
        keep_to = np.where(word_rows < 0, _NEVER, self._keep_to[word_rows])
        return np.column_stack([word_rows, keep_to]).astype(np.int32)

    def usage(self, model: Any, lexicon: np.ndarray, counts: np.ndarray) -> dict[str, Usage]:
        """How the layers are written, on a corpus whose distinct words have these counts."""
        v, (rows, keep_to) = self.variant, lexicon.T
        kept = np.bincount(np.maximum(rows, 0), counts * (keep_to + 1.0), len(model.wv))
        shares = kept / max(1, kept.sum())
        updates = self.window + v.has_tags if v.mode == SEPARATE else 1
        used = functools.partial(Usage, trained_words=model.epochs * kept.sum() / (_ALWAYS + 1))
        usage = (
            {"nodes": used(_summed(shares, self._path_offsets, self._points), updates)} if v.has_tree else {}
        )
        if v.mode == CONCATENATED:
            # It loses quality to stale copies, and its slow steps seldom meet but at the padding's row.
            return usage | {"words": used(np.bincount([model.wv.get_index("\0")]), 1)}
        if v.negative:
            usage["targets"] = used(shares + v.negative * self._noise / self._noise.sum(), updates)
        # A word's row is written at each prediction in whose window it stands, and FastText's rows only once.
        # Each write adds up the errors of all the tiles of negatives.
        tiles = max(1, v.noise_width // TILE)
        if v.has_ngrams:
            usage["ngrams"] = used(_summed(shares, self._ngram_offsets, self._buckets), tiles)
        return usage | {"words": used(shares * (1 if v.has_ngrams else self.window), tiles)}

    def network(self, model: Any, usage: dict[str, Usage], workers: int) -> Network:
        """Only the layers in `usage` can have hot rows."""
        arrays, rows = _arrays_of(model), np.arange(len(model.wv))
        unused = np.empty((len(rows), 0), np.float32), None
        layers = {
            name: layer_of(*arrays.get(name, unused), usage.get(name, UNSHARED), workers, float(model.alpha))
            for name in ("words", "ngrams", "tags", "targets", "nodes")
        }
        noise, word_places = alias_table(self._noise), places_in(layers["words"], rows)
        noise[:, 1:] = places_in(layers["targets"], noise[:, 1:])
        joins = self.variant.mode == CONCATENATED
        return Network(
            **layers,
            window=self.window,
            shrinking=self.window if model.shrink_windows and not joins else 0,
            word_places=word_places,
            null_place=int(word_places[model.wv.get_index("\0")]) if joins else 0,
            ngram_offsets=self._ngram_offsets,
            ngram_places=places_in(layers["ngrams"], self._buckets),
            target_places=places_in(layers["targets"], rows),
            noise=noise,
            noise_rows=len(noise),
            path_offsets=self._path_offsets,
            path_places=places_in(layers["nodes"], self._points),
            path_signs=1 - 2 * self._codes,
        )


def variant_of(model: Any, *, is_frozen: bool = False) -> Variant:
    mode = CONCATENATED if concatenates(model) else SEPARATE if model.sg else MEAN if model.cbow_mean else SUM
    only_tags = is_doc2vec(model) and not model.dm and (is_frozen or not model.dbow_words)
    cutoff, negative = 8.0 if is_fasttext(model) else 6.0, int(model.negative)
    row_bytes, has_words = 4 * padded(int(model.layer1_size)), bool(model.window) and not only_tags
    reuses = len(model.wv) * row_bytes > _CACHED_LAYER_BYTES and not (mode == SEPARATE and has_words)
    uses = _USES_OF_A_NEGATIVE[mode] if reuses and not is_frozen else 1
    scale, shift = (1.0, 0.0) if is_frozen else _table_bend(512 if is_fasttext(model) else 1000, cutoff)
    return Variant(
        mode=mode,
        size=int(model.vector_size),
        output_size=int(model.layer1_size),
        is_frozen=is_frozen,
        has_words=has_words,
        has_tags=is_doc2vec(model),
        has_ngrams=bool(is_fasttext(model) and model.wv.bucket),
        has_locks=not is_frozen and _has_locks(model),
        has_tree=bool(model.hs),
        tree_cutoff=cutoff,
        noise_cutoff=math.inf if is_fasttext(model) and not model.sg else cutoff,
        score_scale=scale,
        score_shift=shift,
        negative=negative,
        renewed=math.ceil(negative / uses),
        lap=max(2, min(_LAP, _LAP_BYTES // (row_bytes * whole_tiles(1 + negative)))),
        ahead=max(1, min(_AHEAD, _AHEAD_BYTES // (row_bytes * TILE))),
        group=_GROUP,
    )


def _table_bend(entries: int, cutoff: float) -> tuple[float, float]:
    """gensim rounds down both its entries for each unit of score and the index, so its scores come out low.

    Without that bias, fewer of a DM model's documents find themselves than in gensim.
    """
    scale = entries // (2 * cutoff) * 2 * cutoff / entries
    return scale, (scale - 1) * cutoff - cutoff / entries


def _arrays_of(model: Any) -> dict[str, tuple[np.ndarray, Any]]:
    """The weights and the locks of each layer that the model has."""
    names = {"wv.vectors_ngrams": "ngrams", "dv.vectors": "tags", "syn1neg": "targets", "syn1": "nodes"}
    arrays = {}
    for place, weights in weights_of(model).items():
        owner, _, name = place.rpartition(".")
        arrays[names.get(place, "words")] = (
            weights,
            getattr(getattr(model, owner), f"{name}_lockf") if owner else None,
        )
    return arrays


def _has_locks(model: Any) -> bool:
    return any(
        locks is not None and np.any(np.not_equal(locks, 1)) for _, locks in _arrays_of(model).values()
    )


def _basis_of(model: Any) -> tuple[list[Any], list[Any]]:
    arrays = [array for pair in _arrays_of(model).values() for array in pair]
    return [getattr(model, name) for name in _SETTINGS], [*arrays, model.cum_table]


def _summed(shares: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each row, the shares of the words in whose lists it is."""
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
