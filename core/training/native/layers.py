"""A model's matrices as layers, and which of their rows are hot enough for each worker to have a copy."""

import dataclasses
from typing import Any

import numpy as np

from ...errors import FullboreError
from .records import LINE_BYTES, own_lines
from .state import Layer

# All the workers together train this many words between two merges by any one of them.
WORDS_A_ROUND = 16384
_SOONEST_MERGE = 256
# A merge costs about two uses of the shared row, so a copy has to save more than that.
_FEWEST_USES = 4
_MOST_COPY_BYTES = 1 << 17
# How many of other workers' updates to a row a copy may miss, and still count in full. Beyond that the workers
# are all correcting the same error, and the sum of their corrections would overshoot it.
_MOST_UNSEEN = 64


def merge_interval(workers: int) -> int:
    return max(_SOONEST_MERGE, WORDS_A_ROUND // workers)


def layer_of(
    weights: np.ndarray, locks: Any = (1.0,), uses: np.ndarray | None = None, workers: int = 1
) -> Layer:
    """`uses` says how often each row is written, for each word that is trained. Without it no row is hot."""
    locks = np.ascontiguousarray(locks, np.float32).ravel()
    if not len(locks):
        raise FullboreError("One of the model's lockf arrays is empty: it needs at least one number.")
    size = weights.shape[1]
    stride = padded(size)
    hot, shares = np.empty(0, np.int32), np.empty(0, np.float32)
    if uses is not None and workers > 1:
        between = uses * merge_interval(workers)
        hot = np.flatnonzero(between >= _FEWEST_USES)
        hot = hot[np.argsort(-between[hot], kind="stable")][: _MOST_COPY_BYTES // (4 * stride)]
        shares = np.clip(_MOST_UNSEEN / (between[hot] * (workers - 1)), 1 / workers, 1)
    nothing = np.empty(0, np.float32)
    return Layer(
        weights=np.asarray(weights),
        size=size,
        locks=locks,
        lock_count=len(locks),
        hot_count=len(hot),
        hot_rows=hot.astype(np.int32),
        shares=shares.astype(np.float32),
        stride=stride,
        copies=nothing,
        bases=nothing,
    )


def places_in(layer: Layer, rows: np.ndarray) -> np.ndarray:
    places = np.arange(len(layer.weights), dtype=np.int32)
    places[layer.hot_rows] = ~np.arange(layer.hot_count)
    return places[rows]


def with_copies(layer: Layer) -> Layer:
    """The layer as one worker sees it. Its first merge fills the copies."""
    copies, bases = own_lines((2, layer.hot_count, layer.stride), np.float32)
    return dataclasses.replace(layer, copies=copies, bases=bases)


def padded(size: int) -> int:
    """The numbers in the whole cache lines that a row of this size takes."""
    return size + -size % (LINE_BYTES // 4)
