"""Dividing a corpus into the parts that workers take from their queue. It depends on no clock."""

from typing import Any

import numpy as np

from ..settings import is_fasttext
from .records import own_lines
from .state import QUEUE_CELLS, Network, Text, Work

# Numbers to update in one piece: a few milliseconds, after which a worker reports and looks for Stop.
_PIECE_WORK = 1 << 26
_LONGEST_PIECE = 1 << 14
_MOST_PARTS = 1 << 16
_PARTS_A_WORKER = 8
_USUAL_TREE_DEPTH = 12
_SLICE = 1 << 20


def piece_size(model: Any, window: int) -> int:
    outputs = model.negative + 1 + (_USUAL_TREE_DEPTH if model.hs else 0)
    rows = outputs * max(1, window) if model.sg else outputs + window
    work = (rows + (40 if is_fasttext(model) else 0)) * max(model.layer1_size, 64)
    return int(max(1, min(_PIECE_WORK // work, _LONGEST_PIECE, model.batch_words)))


def divide(net: Network, text: Text, piece: int, workers: int) -> Work:
    """Parts of about a piece each, with the key and the learning rates still to be set.

    A part ends where a document does, so that one worker has a tag to itself. Only a document that would keep
    the others waiting is divided, and for inference none is.
    """
    offsets, total = text.offsets, len(text.tokens)
    size = max(piece, -(-total // _MOST_PARTS))
    longest = total if net.is_frozen else max(size, total // (_PARTS_A_WORKER * workers) * text.has_tags)
    wanted = np.arange(size, total, size)
    following = offsets.searchsorted(wanted)
    is_whole = offsets[following] - offsets[following - 1] <= longest
    bounds = np.unique(np.concatenate([[0, total], np.where(is_whole, offsets[following], wanted)]))
    documents = offsets.searchsorted(bounds, "right") - 1
    documents[0] = 0
    queue, read = own_lines(QUEUE_CELLS, np.int64), np.zeros((len(bounds) - 1, 2), np.int64)
    return Work(0, 0.0, 0.0, 1, len(bounds) - 1, bounds, documents, piece, queue, read)


def contents(work: Work, offsets: np.ndarray) -> np.ndarray:
    """For each part, the documents with words that begin in it, and its words."""
    begun = np.zeros(len(work.bounds), np.int64)
    for first in range(0, len(offsets) - 1, _SLICE):
        some = offsets[first : first + _SLICE + 1]
        begun += some[:-1][some[:-1] != some[1:]].searchsorted(work.bounds)
    return np.column_stack([np.diff(begun), np.diff(work.bounds)])
