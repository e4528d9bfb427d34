"""The arithmetic of training.

A *tile* is `TILE` output rows, such as a word and five negatives, with a *sign* for each: 1 if its score
should rise, -1 if it should fall, and 0 if the row is only filling.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .codegen import FLOAT, INT, Array, Part, Record, Variable, count, maximum, minimum, where, zeros
from .simd import Shape, resized, sums
from .state import LINE_BYTES, SCORE_LANES

SCORES = Part(0, SCORE_LANES)
_LARGEST_SCORE = 40.0
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


class Input(NamedTuple):
    row: Array
    gain: Any = 1.0  # its share of the learning rate


Inputs = Callable[[], Iterator[Input]]  # writes a loop over some inputs


def add_up(total: Array, inputs: Inputs, scale: Any, shape: Shape) -> None:
    """total = scale * sum(inputs)"""
    for block in shape.blocks():
        so_far = [Variable(zeros(part.width)) for part in block]
        for row, _ in inputs():
            for part, subtotal in zip(block, so_far, strict=True):
                subtotal += row[part]
        for part, subtotal in zip(block, so_far, strict=True):
            total[part] = subtotal * scale


def spread(change: Array, inputs: Inputs, scale: Any, shape: Shape) -> None:
    """row += gain * scale * change, for each input"""
    for block in shape.blocks():
        scaled = [change[part] * scale for part in block]
        for row, gain in inputs():
            for part, step in zip(block, scaled, strict=True):
                row[part] += step * gain


def copy(into: Array, row: Array, shape: Shape) -> None:
    for part in shape.parts():
        into[part] = row[part]


def clear(row: Array, shape: Shape) -> None:
    for part in shape.parts():
        row[part] = zeros(part.width)


def subtract(row: Array, other: Array, shape: Shape) -> None:
    for part in shape.parts():
        row[part] -= other[part]


def merge(shared: Array, own: Array, base: Array, share: Any, shape: Shape) -> None:
    """Add a share of what `own` has learnt since it was `base` to `shared`, and start both from there."""
    for part in shape.parts():
        shared[part] = own[part] = base[part] = shared[part] + (own[part] - base[part]) * share


def scores(
    rows: Sequence[Array], tile: Sequence[Array], shape: Shape, coming: Array | None = None
) -> list[Any]:
    """For each row, a vector whose lane k is row @ tile[k]. The row `coming` is fetched meanwhile."""
    dots = [[Variable(zeros(shape.lanes)) for _ in tile] for _ in rows]
    for part in _fetching(coming, shape):
        values = [resized(row[part], shape.lanes) for row in rows]
        for k, output in enumerate(tile):
            term = resized(output[part], shape.lanes)
            for value, own in zip(values, dots, strict=True):
                own[k] += value * term
    return [sums([dot.get() for dot in own], SCORE_LANES) for own in dots]


def errors(scores: Any, signs: Any, alpha: Any, cutoff: Any, loss: Record | None) -> Any:
    """alpha * (label - sigmoid(score)) in each lane, or 0 where the score is beyond the cutoff."""
    counted = signs * signs
    odds = _exp(scores * (signs * -1.0)) * counted  # against the right answer
    if loss:
        product = (loss.mantissas[SCORES] * (odds + 1.0)).view(INT)
        powers = (product >> _MANTISSA_BITS) - _EXPONENT_BIAS
        loss.exponents[SCORES] += powers
        loss.mantissas[SCORES] = (product - (powers << _MANTISSA_BITS)).view(FLOAT)
        loss.outputs[SCORES] += counted.view(INT) >> 29  # 1 for 1.0, and 0 for 0.0
    return where(scores * scores < cutoff * cutoff, signs * alpha, 0.0) * odds / (odds + 1.0)


def learn(
    rows: Sequence[Array],
    tile: Sequence[Array],
    errors: Sequence[Array],
    learners: Sequence[Input],
    shape: Shape,
    *,
    is_frozen: bool = False,
    replaces: bool = False,
    coming: Array | None = None,
) -> None:
    """learners[i] += gain * errors[i] @ tile, and tile[k] += errors[i][k] * rows[i] unless it is frozen.

    With `replaces`, the learners start from zero.
    """
    weights = [[own[k].repeated(shape.lanes) for own in errors] for k in range(len(tile))]
    for part in _fetching(coming, shape):
        values, changes = [row[part] for row in rows], []
        for output, full_weights in zip(tile, weights, strict=True):
            term = moved = output[part]
            for i, weight in enumerate(resized(full, part.width) for full in full_weights):
                changes[i : i + 1] = [term * weight + changes[i] if changes[i:] else term * weight]
                moved = moved + values[i] * weight
            if not is_frozen:
                output[part] = moved
        for (row, gain), change in zip(learners, changes, strict=True):
            row[part] = change * gain if replaces else row[part] + change * gain


def _fetching(row: Array | None, shape: Shape) -> Iterator[Part]:
    for part in shape.parts():
        if row is not None:
            row.at(part.start).prefetch(to_write=True)
        yield part


def prefetch_row(row: Array, size: int, **how: Any) -> None:
    line = LINE_BYTES // 4
    for column in count(0, size, line):
        row.at(column).prefetch(**how)
    if size % line not in (1, 4):  # only then is the last number sure to be on one of those lines
        row.at(size - 1).prefetch(**how)


def _exp(x: Any) -> Any:
    """To 6 parts in 100,000: a power of two, times a polynomial of what is left."""
    x = maximum(minimum(x, _LARGEST_SCORE), -_LARGEST_SCORE)
    rounding = 1.5 * 2**_MANTISSA_BITS  # adding it leaves the nearest whole number in the lowest bits
    power = x * (1 / math.log(2)) + rounding
    rest = x - (power - rounding) * math.log(2)
    square = rest * rest
    series = rest + 1.0 + square * (rest * (1 / 6) + 0.5 + square * (1 / 24))
    return (series.view(INT) + (power.view(INT) << _MANTISSA_BITS)).view(FLOAT)
