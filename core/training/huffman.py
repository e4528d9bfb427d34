"""The Huffman tree of hierarchical softmax, with the very codes that gensim gives."""

import heapq
import itertools
from typing import Any, NamedTuple

import numpy as np


class CodeTable(NamedTuple):
    """Word i's path from the root is `offsets[i] : offsets[i + 1]` of the turns and of the inner nodes."""

    offsets: np.ndarray
    codes: np.ndarray
    points: np.ndarray


class _Weight(float):
    """A node's count. gensim breaks ties by where `heapq` leaves them, so the node must not be compared."""

    __slots__ = ("node",)
    node: int


def assign_codes(vectors: Any) -> None:
    """gensim's `create_binary_tree`. Each word's code and points are views of two flat arrays."""
    table = _paths(*_tree(vectors.expandos["count"]))
    paths = list(itertools.starmap(slice, itertools.pairwise(table.offsets.tolist())))
    vectors.expandos["code"] = np.fromiter(map(table.codes.__getitem__, paths), object, len(paths))
    vectors.expandos["point"] = np.fromiter(map(table.points.__getitem__, paths), object, len(paths))


def code_table(vectors: Any) -> CodeTable:
    """The codes that a model has, wherever they came from, as flat arrays."""
    codes, points = (vectors.expandos[name].tolist() for name in ("code", "point"))
    return CodeTable(
        np.cumsum([0, *map(len, codes)], dtype=np.int64),
        np.concatenate(codes).astype(np.uint8, copy=False),
        np.concatenate(points).astype(np.uint32, copy=False),
    )


def _tree(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parent of each node but the root, and which child it is. Inner nodes come after the words."""
    heap = list(map(_Weight, counts.tolist()))
    for node, weight in enumerate(heap):
        weight.node = node
    heapq.heapify(heap)
    children = []
    for node in range(len(counts), 2 * len(counts) - 1):
        left, right = heapq.heappop(heap), heapq.heappop(heap)
        joined = _Weight(left + right)
        joined.node = node
        heapq.heappush(heap, joined)
        children += left.node, right.node
    places = np.empty(len(children), np.int64)
    places[children] = np.arange(len(children))
    return len(counts) + places // 2, places % 2


def _paths(parents: np.ndarray, turns: np.ndarray) -> CodeTable:
    """All the words climb to the root together, once to measure their paths and once to write them."""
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
    return CodeTable(offsets, codes, points)
