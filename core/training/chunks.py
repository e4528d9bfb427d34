"""Dividing a corpus into chunks: runs of whole documents, or single pieces of a document that is too long."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .settings import MAX_WORDS


class Chunk(NamedTuple):
    start: int
    stop: int
    first_alpha: float
    last_alpha: float


class Report(NamedTuple):
    """What the compiled code says it read."""

    lines: int
    words: int
    loss: float = 0.0


def chunk_bounds(offsets: np.ndarray, size: Callable[[int], int]) -> Iterator[tuple[int, int]]:
    """The first token of each chunk, and the one after its last. Together they cover every token once.

    A chunk has at most `size(words left)` words, unless it is one line. A line is a document, or `MAX_WORDS`
    of one. The lines of a longer document are chunks of their own.
    """
    start, total = 0, int(offsets[-1])
    while start < total:
        first = offsets.searchsorted(start, "right") - 1
        bounds = offsets[first : offsets.searchsorted(start + size(total - start), "right")]
        too_long = np.flatnonzero(np.diff(bounds) > MAX_WORDS)
        stop = int(bounds[too_long[0] if len(too_long) else -1])
        if stop > start:
            yield start, stop
        else:
            stop = int(offsets[first + 1])
            yield from ((piece, min(piece + MAX_WORDS, stop)) for piece in range(start, stop, MAX_WORDS))
        start = stop


def lines_of(offsets: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """The documents that have words in a chunk, and where in the chunk each one's words end."""
    first = offsets.searchsorted(start, "right") - 1
    bounds = offsets[first : offsets.searchsorted(stop) + 1]
    filled = (bounds[1:] != bounds[:-1]).nonzero()[0]
    return first + filled, np.minimum(bounds[1:][filled], stop) - start
