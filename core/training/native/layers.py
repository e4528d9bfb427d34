"""A model's matrices as layers, and which of their rows are hot enough for each worker to have a copy."""

import dataclasses
from typing import Any

import numpy as np

from ...errors import FullboreError
from .records import LINE_BYTES, own_lines
from .state import MERGE_LEVELS, MERGE_TICK, Layer

# How many of other workers' updates to a row a copy should miss at most.
_MOST_UNSEEN = 48
# Past this many the workers are all correcting the same error, and the sum of their corrections overshoots.
# Scaling them down sooner leaves the hottest rows undertrained. `training_quality.py --lockstep` shows both.
_MOST_SUMMED = 400
# A row can pass from one core to another about once in the time that this many words take.
_HANDOVER_WORDS = 0.5
# A merge costs about two uses of the shared row, so a copy has to save more than that.
_FEWEST_USES = 3
MOST_COPY_BYTES = 1 << 20


def layer_of(
    weights: np.ndarray,
    locks: Any = (1.0,),
    uses: np.ndarray | None = None,
    workers: int = 1,
    updates: int = 1,
) -> Layer:
    """`uses` says how often each row is written, for each word that is trained. Without it no row is hot.

    A write holds as many `updates` as skip-gram has words in a window.
    """
    locks = np.ascontiguousarray(locks, np.float32).ravel()
    if not len(locks):
        raise FullboreError("One of the model's lockf arrays is empty: it needs at least one number.")
    size = weights.shape[1]
    stride = padded(size)
    hot, levels, shares = _schedule(
        np.empty(0) if uses is None or workers == 1 else uses, updates, workers, stride
    )
    nothing = np.empty(0, np.float32)
    return Layer(
        weights=np.asarray(weights),
        size=size,
        locks=locks,
        lock_count=len(locks),
        hot_rows=hot.astype(np.int32),
        due=levels.searchsorted(np.arange(MERGE_LEVELS), "right"),
        shares=shares.astype(np.float32),
        stride=stride,
        copies=nothing,
        bases=nothing,
    )


def _schedule(
    uses: np.ndarray, updates: int, workers: int, stride: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hot rows, hottest first; how often each is merged, as a level; and how much of it is."""
    rows = np.flatnonzero(uses * (MERGE_TICK << MERGE_LEVELS - 1) >= _FEWEST_USES)
    rows = rows[np.argsort(-uses[rows], kind="stable")][: MOST_COPY_BYTES // (4 * stride)]
    unseen = uses[rows] * updates * (workers - 1)  # for each word that one worker trains
    # With very many workers, the hottest rows cannot be merged that often. Their updates are scaled down.
    words = np.maximum(_MOST_UNSEEN / unseen, _HANDOVER_WORDS * workers)
    levels = np.log2(words / MERGE_TICK).clip(0, MERGE_LEVELS - 1).astype(np.int64)
    words = MERGE_TICK << levels
    pays = uses[rows] * words >= _FEWEST_USES
    return rows[pays], levels[pays], np.clip(_MOST_SUMMED / (unseen * words), 1 / workers, 1)[pays]


def places_in(layer: Layer, rows: np.ndarray) -> np.ndarray:
    places = np.arange(len(layer.weights), dtype=np.int32)
    places[layer.hot_rows] = ~np.arange(len(layer.hot_rows))
    return places[rows]


def with_copies(layer: Layer) -> Layer:
    """The layer as one worker sees it."""
    copies, bases = own_lines((2, len(layer.hot_rows), layer.stride), np.float32)
    return dataclasses.replace(layer, copies=copies, bases=bases)


def refresh_copies(layer: Layer) -> None:
    layer.copies[:, : layer.size] = layer.bases[:, : layer.size] = layer.weights[layer.hot_rows]


def padded(size: int) -> int:
    """The numbers in the whole cache lines that a row of this size takes."""
    return size + -size % (LINE_BYTES // 4)
