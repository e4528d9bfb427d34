"""How workers share the model: which rows each has a copy of, and how many workers can share it safely.

A worker that learns in a copy does not see what the others learn in theirs. When they have all corrected the
same error, the sum of their corrections overshoots it, and the model is ruined. So each row is one of three:

- copied, and merged so often that what goes unseen is too little to overshoot;
- copied and *damped*, if cores could not hand it round fast enough, and merging that often would not help.
  Its workers' steps are scaled down, at most to their mean, which cannot overshoot;
- written in the model itself, where nothing goes unseen.

A damped row learns more slowly. That is harmless for the few hottest rows of a large vocabulary, which still
learn far faster than the rest. Where it would be more than those, fewer workers train. It also draws out the
start, in which the weights grow from nothing and the hottest rows lead the others. So the shorter a training
is, the less a row may be damped, and one that would need more is written in the model itself.
"""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .state import MERGE_LEVELS, MERGE_TICK, Layer, own_lines, padded

# The learning rates of the updates that a copy misses may add up to this. One update removes about its rate's
# share of an error, or less, and a sum of corrections overshoots once it removes the error twice.
_MOST_UNSEEN_RATE = 1.25
# Even a safe lag slows the start, so a training of fewer words than this gets less, down to a quarter.
_WORDS_FOR_FULL_LAG = 8_000_000
# A row can pass from one core to another about once in the time that this many words take.
_HANDOVER_WORDS = 0.5
# A merge costs about two uses of the shared row, so a copy has to save more than that.
_FEWEST_USES = 3
_MOST_DAMPED_SHARE = 0.02  # of the vocabulary
# The words that a training needs for each factor by which a row is damped.
_START_WORDS = 1_000_000
_MOST_UNDAMPED_WORKERS = 16  # more would only queue for the hottest rows
MOST_COPY_BYTES = 1 << 20


class Usage(NamedTuple):
    writes: np.ndarray  # to each row of a layer, for each word that is trained
    updates: int  # in one write, such as skip-gram's from all the words of a window
    trained_words: float  # in all the epochs, after sampling


UNSHARED = Usage(np.empty(0), 1, 0)


def most_workers(usage: Iterable[Usage], words: int) -> float:
    """How many workers can train a model of this many words, with few of its rows damped."""
    spared = int(_MOST_DAMPED_SHARE * words)
    hottest = max((-np.partition(-w, spared)[spared] for w, *_ in usage if len(w) > spared), default=0)
    return max(1, math.ceil(1 / (hottest * _HANDOVER_WORDS)) - 1) if hottest else math.inf


def most_workers_for_length(usage: Iterable[Usage]) -> int:
    """How many workers a training is long enough for. A row is damped by their number at most."""
    return max(_MOST_UNDAMPED_WORKERS, int(max(each.trained_words for each in usage) / _START_WORDS))


def layer_of(weights: np.ndarray, locks: Any, usage: Usage, workers: int, alpha: float) -> Layer:
    locks = np.ascontiguousarray(1 if locks is None else locks, np.float32).ravel()
    most_rows = MOST_COPY_BYTES // (4 * padded(max(1, weights.shape[1])))
    hot, levels, shares = _schedule(usage if workers > 1 else UNSHARED, workers, alpha, most_rows)
    nothing = np.empty(0, np.float32)
    return Layer(
        weights=np.asarray(weights),
        locks=locks,
        lock_count=len(locks),
        hot_rows=hot.astype(np.int32),
        due=levels.searchsorted(np.arange(MERGE_LEVELS), "right"),
        shares=shares.astype(np.float32),
        copies=nothing,
        bases=nothing,
    )


def _schedule(usage: Usage, workers: int, alpha: float, most_rows: int) -> tuple[np.ndarray, ...]:
    """The hot rows, hottest first; how often each is merged, as a level; and how much of it is."""
    rows = np.flatnonzero(usage.writes * (MERGE_TICK << MERGE_LEVELS - 1) >= _FEWEST_USES)
    rows = rows[np.argsort(-usage.writes[rows], kind="stable")][:most_rows]
    writes = usage.writes[rows]
    unseen_rate = _MOST_UNSEEN_RATE * np.clip(usage.trained_words / _WORDS_FOR_FULL_LAG, 0.25, 1)
    safe_words = unseen_rate / (alpha * writes * usage.updates * (workers - 1))
    words = np.maximum(safe_words, _HANDOVER_WORDS * workers)
    levels = np.log2(words / MERGE_TICK).clip(0, MERGE_LEVELS - 1).astype(np.int64)
    words = MERGE_TICK << levels
    pays = (words <= safe_words) & (writes * words >= _FEWEST_USES)
    shares = np.clip(safe_words / words, 1 / workers, 1)
    is_harmless = shares >= min(1, _START_WORDS / max(1, usage.trained_words))
    copied = pays | ((writes * workers * _HANDOVER_WORDS >= 1) & is_harmless)
    return rows[copied], levels[copied], shares[copied]


def places_in(layer: Layer, rows: np.ndarray) -> np.ndarray:
    places = np.arange(len(layer.weights), dtype=np.int32)
    places[layer.hot_rows] = ~np.arange(len(layer.hot_rows))
    return places[rows]


def with_copies(layer: Layer) -> Layer:
    """The layer as one worker sees it."""
    copies, bases = own_lines((2, len(layer.hot_rows), padded(layer.weights.shape[1])), np.float32)
    return dataclasses.replace(layer, copies=copies, bases=bases)


def refresh_copies(layer: Layer) -> None:
    size = layer.weights.shape[1]
    layer.copies[:, :size] = layer.bases[:, :size] = layer.weights[layer.hot_rows]
