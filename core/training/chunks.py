"""Dividing a corpus into chunks: runs of whole documents, or single pieces of a document that is too long."""

from collections.abc import Iterator

import numpy as np

from .settings import MAX_WORDS


def chunk_bounds(offsets: np.ndarray, words: int) -> Iterator[tuple[int, int]]:
    """The first token of each chunk, and the one after its last. Together they cover every token once.

    A chunk has at most `words` words, unless it is one line. A line is a document, or `MAX_WORDS` of one.
    """
    start, total = 0, int(offsets[-1])
    while start < total:
        stop = int(offsets[offsets.searchsorted(start + words, "right") - 1])
        if stop > start:
            yield start, stop
        else:
            stop = int(offsets[offsets.searchsorted(start, "right")])
            yield from ((piece, min(piece + MAX_WORDS, stop)) for piece in range(start, stop, MAX_WORDS))
        start = stop


def lines_of(offsets: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """The documents that have words in a chunk, and where in the chunk each one's words end."""
    first = offsets.searchsorted(start, "right") - 1
    bounds = offsets[first : offsets.searchsorted(stop) + 1]
    filled = (bounds[1:] != bounds[:-1]).nonzero()[0]
    return first + filled, np.minimum(bounds[1:][filled], stop) - start
