"""The arithmetic of training, on rows of any length that are given by their addresses.

A *tile* is `TILE` output rows, such as a word and five negatives, with a *sign* for each: 1 if its score
should rise, -1 if it should fall, and 0 if the row is only filling.
"""

import functools
import math
import operator
from typing import Annotated, Any

from numba import types

from ...parallel.intrinsics import emit_prefetch, intrinsic
from .records import LINE_BYTES
from .simd import FLOAT, INT, LONG, Code, Lanes, step
from .state import LOSS_LANES, TILE

Address = Count = Annotated[Any, types.int64]
Number = Annotated[Any, types.float32]

_LARGEST_SCORE = 40.0
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


@step
def add_up(code: Code, total: Address, rows: Address, count: Count, scale: Number, size: Count) -> None:
    """total = scale * sum(rows)"""
    for part in code.parts(size, registers=2):
        so_far = code.variable(part.width)
        for index in code.range(LONG(0), count):
            so_far.add(part[code.item(rows, index, LONG)])
        part[total] = so_far.get() * scale


@step
def spread(
    code: Code, change: Address, rows: Address, gains: Address, count: Count, scale: Number, size: Count
) -> None:
    """rows[i] += gains[i] * scale * change"""
    for part in code.parts(size, registers=2):
        scaled = part[change] * scale
        for index in code.range(LONG(0), count):
            part[code.item(rows, index, LONG)] += scaled * code.item(gains, index, FLOAT)


@step
def copy(code: Code, into: Address, row: Address, size: Count) -> None:
    for part in code.parts(size):
        part[into] = part[row]


@step
def subtract(code: Code, row: Address, other: Address, size: Count) -> None:
    for part in code.parts(size):
        part[row] -= part[other]


@step
def merge(code: Code, shared: Address, own: Address, base: Address, share: Number, size: Count) -> None:
    """Add a share of what `own` has learnt since it was `base` to `shared`, and start both from there."""
    for part in code.parts(size):
        part[shared] = part[own] = part[base] = part[shared] + (part[own] - part[base]) * share


@step
def score_one(
    code: Code,
    row: Address,
    tile: Address,
    signs: Address,
    alpha: Number,
    cutoff: Number,
    errors: Address,
    loss: Address,
    size: Count,
) -> None:
    """errors[k] = alpha * (label[k] - sigmoid(row @ tile[k])), or 0 if that score is beyond the cutoff."""
    scores = _scores(code, [row], tile, size, 8)
    code.part(0, 8)[errors] = _errors(code, scores, _signs(code, signs, 1, 8), alpha, cutoff, loss, 0)


@step
def score_two(
    code: Code,
    rows: Address,
    tile: Address,
    signs: Address,
    alpha: Number,
    cutoff: Number,
    errors: Address,
    loss: Address,
    size: Count,
) -> None:
    """`score_one` for two rows, whose errors follow each other."""
    scores = _scores(code, [code.item(rows, index, LONG) for index in range(2)], tile, size, 16)
    code.part(0, 16)[errors] = _errors(code, scores, _signs(code, signs, 2, 16), alpha, cutoff, loss, 8)


@step
def learn_one(
    code: Code,
    row: Address,
    tile: Address,
    errors: Address,
    before: Address,
    after: Address,
    gain: Number,
    size: Count,
) -> None:
    """after = before + gain * errors @ tile, and tile[k] += errors[k] * row"""
    outputs, weights = _rows(code, tile), [code.item(errors, k, FLOAT) for k in range(TILE)]
    for part in code.parts(size):
        value, start, terms = part[row], part[before], []
        for output, weight in zip(outputs, weights, strict=True):
            terms.append(part[output])
            part[output] = terms[-1] + value * weight
        part[after] = start + _weighted(terms, weights) * gain


@step
def learn_input(
    code: Code, tile: Address, errors: Address, before: Address, after: Address, size: Count
) -> None:
    """after = before + errors @ tile"""
    outputs, weights = _rows(code, tile), [code.item(errors, k, FLOAT) for k in range(TILE)]
    for part in code.parts(size):
        part[after] = part[before] + _weighted([part[output] for output in outputs], weights)


@step
def learn_many(
    code: Code, rows: Address, gains: Address, count: Count, tile: Address, errors: Address, size: Count
) -> None:
    """rows += gains * errors @ tile, and tile += errors.T @ rows. The tile is written once for all rows."""
    outputs = _rows(code, tile)
    for part in code.parts(size):
        terms, changes = [part[output] for output in outputs], [code.variable(part.width) for _ in outputs]
        for index in code.range(LONG(0), count):
            row = code.item(rows, index, LONG)
            own = code.builder.add(errors, code.builder.mul(index, LONG(4 * TILE)))
            value, weights = part[row], [code.item(own, k, FLOAT) for k in range(TILE)]
            part[row] = value + _weighted(terms, weights) * code.item(gains, index, FLOAT)
            for change, weight in zip(changes, weights, strict=True):
                change.add(value * weight)
        for output, change in zip(outputs, changes, strict=True):
            part[output] += change.get()


@step
def prefetch_row(code: Code, row: Address, size: Count) -> None:
    """Start bringing a row as far as L2, which can wait for many more lines at once than L1 can."""
    _prefetch_row(code, row, size, level=2)


@step
def claim_row(code: Code, row: Address, size: Count) -> None:
    """Start taking a row from other cores' caches, so that writing it will not have to wait."""
    _prefetch_row(code, row, size, to_write=True)


@intrinsic
def at(typing: Any, pointer: Any, index: Any) -> Any:
    """The address of `pointer[index]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(builder.gep(args[0], [args[1]]), LONG)

    return types.int64(pointer, types.int64), generate


def _prefetch_row(code: Code, row: Any, size: Any, **how: Any) -> None:
    length = code.builder.mul(size, LONG(4))
    for offset in code.range(LONG(0), length, LINE_BYTES):
        emit_prefetch(code.builder, code.builder.add(row, offset), **how)
    emit_prefetch(code.builder, code.builder.add(row, code.builder.sub(length, LONG(1))), **how)


def _rows(code: Code, tile: Any) -> list[Any]:
    return [code.item(tile, k, LONG) for k in range(TILE)]


def _weighted(terms: list[Lanes], weights: list[Any]) -> Lanes:
    return functools.reduce(operator.add, map(operator.mul, terms, weights))


def _scores(code: Code, rows: list[Any], tile: Any, size: Any, width: int) -> Lanes:
    outputs = _rows(code, tile)
    dots = [[code.variable(code.lanes) for _ in outputs] for _ in rows]
    for part in code.parts(size):
        values = [part[row].padded(code.lanes) for row in rows]
        for k, output in enumerate(outputs):
            term = part[output].padded(code.lanes)
            for value, own in zip(values, dots, strict=True):
                own[k].add(value * term)
    return code.sums([dot.get() for own in dots for dot in own], width)


def _signs(code: Code, signs: Any, rows: int, width: int) -> Lanes:
    return code.part(0, TILE)[signs][[*range(TILE)] * rows].padded(width)


def _errors(code: Code, scores: Lanes, signs: Lanes, alpha: Any, cutoff: Any, loss: Any, lane: int) -> Lanes:
    odds = _exp(scores * (signs * -1.0)) * (signs * signs)  # against the right answer
    mantissas, exponents = code.part(lane, scores.width), code.part(LOSS_LANES + lane, scores.width, INT)
    product = (mantissas[loss] * (odds + 1.0)).view(INT)
    powers = (product >> _MANTISSA_BITS) - _EXPONENT_BIAS
    exponents[loss] += powers
    mantissas[loss] = (product - (powers << _MANTISSA_BITS)).view(FLOAT)
    rates = (scores * scores).where("<", code.builder.fmul(cutoff, cutoff), signs * alpha, 0.0)
    return rates * odds / (odds + 1.0)


def _exp(x: Lanes) -> Lanes:
    """To 6 parts in 100,000: a power of two, times a polynomial of what is left."""
    x = x.where("<", _LARGEST_SCORE, x, _LARGEST_SCORE)
    x = x.where(">", -_LARGEST_SCORE, x, -_LARGEST_SCORE)
    rounding = 1.5 * 2**_MANTISSA_BITS  # adding it leaves the nearest whole number in the lowest bits
    power = x * (1 / math.log(2)) + rounding
    rest = x - (power - rounding) * math.log(2)
    square = rest * rest
    series = rest + 1.0 + square * (rest * (1 / 6) + 0.5 + square * (1 / 24))
    return (series.view(INT) + (power.view(INT) << _MANTISSA_BITS)).view(FLOAT)
