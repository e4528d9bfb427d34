"""Dividing a corpus into the parts that workers take from their queue. It depends on no clock."""

from typing import Any

import numpy as np

from ..settings import is_fasttext
from .state import QUEUE_CELLS, Work, own_lines

# Numbers to update in one part: a few milliseconds.
_PART_WORK = 1 << 26
_LONGEST_PART = 1 << 14
# A part is trained a piece at a time, whose lists stay in L1. After each, a worker reports and may stop.
_LONGEST_PIECE = 1 << 10
# The learning rate falls from part to part, and workers that train side by side ignore that order. So all
# the parts in hand at once must be a small share of the training, and a shorter part is not worth a worker.
_ROUNDS = 32
SHORTEST_PART = 64
_MOST_PARTS = 1 << 16
_PARTS_A_WORKER = 8
_USUAL_TREE_DEPTH = 12
_SLICE = 1 << 20
_NOTHING = np.empty(0, np.float32)


def usual_size(model: Any, window: int) -> int:
    """The tokens in a part of a large corpus."""
    outputs = model.negative + 1 + (_USUAL_TREE_DEPTH if model.hs else 0)
    rows = outputs * max(1, window) if model.sg else outputs + window
    work = (rows + (40 if is_fasttext(model) else 0)) * max(model.layer1_size, 64)
    return int(max(1, min(_PART_WORK // work, _LONGEST_PART, model.batch_words)))


def piece_size(model: Any, window: int) -> int:
    return min(usual_size(model, window), _LONGEST_PIECE)


def most_workers(tokens: int, epochs: int) -> int:
    return max(1, tokens * epochs // (_ROUNDS * SHORTEST_PART))


def for_training(model: Any, window: int, offsets: np.ndarray, workers: int, *, has_tags: bool) -> Work:
    """With the key and the learning rates still to be set.

    A part ends where a document does, so that one worker has a tag to itself. Only a document that would keep
    the others waiting is divided.
    """
    total = int(offsets[-1])
    size = min(usual_size(model, window), max(SHORTEST_PART, total * model.epochs // (_ROUNDS * workers)))
    longest_whole = total // (_PARTS_A_WORKER * workers) if has_tags else 0
    return _divide(offsets, size, longest_whole, piece_size(model, window))


def for_inference(model: Any, window: int, offsets: np.ndarray, epochs: int, out: np.ndarray) -> Work:
    """No document is divided."""
    size = max(1, usual_size(model, window) // epochs)
    work = _divide(offsets, size, int(offsets[-1]), piece_size(model, window))
    work.epochs, work.inferred = epochs, np.asarray(out)
    return work


def _divide(offsets: np.ndarray, size: int, longest_whole: int, piece: int) -> Work:
    total = int(offsets[-1])
    size = max(size, -(-total // _MOST_PARTS))
    bounds, documents = np.array([0, total], np.int64), np.array([0, len(offsets) - 1], np.int64)
    if total > size:
        wanted = np.arange(size, total, size)
        following = offsets.searchsorted(wanted)
        is_whole = offsets[following] - offsets[following - 1] <= max(size, longest_whole)
        bounds = np.unique(np.concatenate([bounds, np.where(is_whole, offsets[following], wanted)]))
        documents = offsets.searchsorted(bounds, "right") - 1
        documents[0] = 0
    queue, read = own_lines(QUEUE_CELLS, np.int64), np.zeros((len(bounds) - 1, 2), np.int64)
    return Work(0, 0.0, 0.0, 1, len(bounds) - 1, bounds, documents, piece, queue, read, _NOTHING)


def contents(work: Work, offsets: np.ndarray) -> np.ndarray:
    """For each part, the documents with words that begin in it, and its words."""
    begun = np.zeros(len(work.bounds), np.int64)
    for first in range(0, len(offsets) - 1, _SLICE):
        some = offsets[first : first + _SLICE + 1]
        begun += some[:-1][some[:-1] != some[1:]].searchsorted(work.bounds)
    return np.column_stack([np.diff(begun), np.diff(work.bounds)])


def longest(offsets: np.ndarray) -> int:
    slices = (offsets[first : first + _SLICE + 1] for first in range(0, len(offsets) - 1, _SLICE))
    return max((int((some[1:] - some[:-1]).max()) for some in slices), default=0)
