"""Covering rows of a known length with the processor's vectors.

LLVM makes its portable vectors into AVX-512, AVX2, SSE or NEON. All that depends on the processor is how many
lanes are taken at a time.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .codegen import Part, Value, count

_QUAD = 4  # every instruction set shuffles cheaply within four lanes
_BLOCK_REGISTERS = 13  # of AVX2's sixteen


class Shape(NamedTuple):
    """The numbers in a row, and in one of the processor's vectors."""

    size: int
    lanes: int

    def parts(self) -> Iterator[Part]:
        """A loop over the row's whole vectors, and then the narrower ones that are left."""
        whole = self.size - self.size % self.lanes
        for column in count(0, whole, self.lanes):
            yield Part(column, self.lanes)
        yield from self._cover(whole, self.size - whole)

    def blocks(self) -> Iterator[list[Part]]:
        """The row in blocks that fit in the registers. At the usual sizes it is one block."""
        width = _BLOCK_REGISTERS * self.lanes
        whole = self.size - self.size % width
        for column in count(0, whole, width):
            yield list(self._cover(column, width))
        if whole < self.size:
            yield list(self._cover(whole, self.size - whole))

    def _cover(self, start: Any, length: int) -> Iterator[Part]:
        done = 0
        while done < length:
            width = min(self.lanes, 1 << (length - done).bit_length() - 1)
            yield Part(start + done, width)
            done += width


def resized(vector: Value, width: int) -> Any:
    """Its first lanes, with zeros after them if it has too few."""
    own = vector.instruction.type.count
    return vector if own == width else vector.lanes([min(lane, own) for lane in range(width)])


def sums(vectors: list[Any], width: int) -> Any:
    """Lane i is the sum of `vectors[i]`. They are added side by side, far sooner than one by one."""
    lanes = vectors[0].instruction.type.count
    within = [quad + lane for quad in range(0, lanes, _QUAD) for lane in (0, 2, lanes, lanes + 2)]
    for _ in range(2):
        vectors = _fold(vectors, within, 1)
    between = [quad + lane for quad in range(0, 2 * lanes, 2 * _QUAD) for lane in range(_QUAD)]
    for _ in range((lanes // _QUAD).bit_length() - 1):
        vectors = _fold(vectors, between, _QUAD)
    return vectors[0].lanes(range(width), vectors[-1])


def _fold(vectors: list[Any], lanes: list[int], apart: int) -> list[Any]:
    pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
    others = [lane + apart for lane in lanes]
    return [left.lanes(lanes, right) + left.lanes(others, right) for left, right in pairs]
