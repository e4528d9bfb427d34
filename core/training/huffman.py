"""The Huffman tree of hierarchical softmax, with the very codes that gensim gives."""

from typing import Any

import numpy as np

from .arrays import compiled_on_use

# Python builds the tree of fewer words than this sooner than numba is imported.
NATIVE_FROM_WORDS = 20_000


def assign_codes(vectors: Any) -> None:
    """gensim's `create_binary_tree`. Each word's code and points are views of two flat arrays."""
    offsets, codes, points = _paths(*_tree(vectors.expandos["count"]))
    bounds = offsets.tolist()
    for name, flat in (("code", codes), ("point", points)):
        views = map(flat.__getitem__, map(slice, bounds, bounds[1:]))
        vectors.expandos[name] = np.fromiter(views, object, len(bounds) - 1)


def _tree(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parent of each node but the root, and which child it is. Inner nodes come after the words."""
    words = len(counts)
    weights = np.concatenate([counts, np.zeros(words - 1, np.int64)], dtype=np.int64)
    arrays = weights, np.arange(words), np.empty(2 * words - 2, np.int64)
    if words < NATIVE_FROM_WORDS:
        _join_lightest(*(array.data for array in arrays))
    else:
        compiled_on_use(_join_lightest)(*arrays)
    return words + arrays[2] // 2, arrays[2] % 2


def _join_lightest(weights: Any, heap: Any, places: Any) -> None:
    """Fill `places` with the order in which the nodes leave the heap, two for each inner node.

    gensim breaks ties by where `heapq` leaves them, so these are the very moves of that module.
    """

    def rise(node: int, at: int, top: int) -> None:
        while at > top and weights[node] < weights[heap[(at - 1) // 2]]:
            heap[at] = heap[(at - 1) // 2]
            at = (at - 1) // 2
        heap[at] = node

    def sink(node: int, top: int, size: int) -> None:
        at, child = top, 2 * top + 1
        while child < size:
            if child + 1 < size:
                child += weights[heap[child]] >= weights[heap[child + 1]]
            heap[at] = heap[child]
            at, child = child, 2 * child + 1
        rise(node, at, top)

    words = size = len(heap)
    for top in range(size // 2 - 1, -1, -1):
        sink(heap[top], top, size)
    for place in range(len(places)):
        lightest, inner, size = heap[0], words + place // 2, size - 1
        sink(heap[size], 0, size)
        places[lightest] = place
        weights[inner] += weights[lightest]
        if place % 2:
            rise(inner, size, 0)
            size += 1


def _paths(parents: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All the words climb to the root together, once to measure their paths and once to write them.

    Word i's path from the root is `offsets[i] : offsets[i + 1]` of the turns and of the inner nodes.
    """
    root, words = len(parents), len(parents) // 2 + 1
    depths = np.zeros(words, np.int64)
    climbing, nodes = np.arange(words), np.arange(words)
    while (below := nodes != root).any():
        climbing, nodes = climbing[below], parents[nodes[below]]
        depths[climbing] += 1
    offsets = np.concatenate([[0], np.cumsum(depths)])
    codes, points = np.empty(offsets[-1], np.uint8), np.empty(offsets[-1], np.uint32)
    places, nodes = offsets[1:], np.arange(words)
    while (below := nodes != root).any():
        places, nodes = places[below] - 1, nodes[below]
        codes[places], nodes = turns[nodes], parents[nodes]
        points[places] = nodes - words
    return offsets, codes, points
