"""Finding the rows that words need, bringing them into the cache before their turn, and merging hot rows."""

import functools
from collections.abc import Iterator
from typing import Any

from . import steps
from .codegen import FLOAT, Array, Record, count, minimum, when, where
from .simd import Shape
from .state import SEPARATE, padded
from .steps import Input

_ROWS_AHEAD = 6
# Asking for all of a long row stalls the core. Given its start, the processor fetches the rest as it is read.
_LONG_ROW, _ROW_START = 512, 64


def row_at(layer: Record, place: Any, size: int) -> Array:
    return where(place < 0, layer.copies.at((place ^ -1) * padded(size)), layer.weights.at(place * size))


def input_at(w: Record, layer: Record, place: Any) -> Input:
    row = row_at(layer, place, w.variant.size)
    if not w.variant.has_locks:
        return Input(row)
    number = where(place < 0, layer.hot_rows[where(place < 0, place ^ -1, 0)], place)
    return Input(row, layer.locks[number % layer.lock_count])


def source(w: Record, index: Any) -> Input:
    """What stands for a word of the piece in the windows of others."""
    has_gains = w.variant.has_locks or w.variant.has_ngrams
    return Input(w.sources[index], w.source_gains[index] if has_gains else 1.0)


def look_up_rows(w: Record) -> None:
    """Find the rows of all the words of a piece. In so short a loop, the waits for the tables overlap."""
    v, net = w.variant, w.net
    for index in count(0, w.count):
        word = w.rows[index]
        if v.negative:
            w.targets[index] = row_at(net.targets, net.target_places[word], v.output_size)
        if v.has_words:
            w.sources[index], w.source_gains[index] = input_at(w, net.words, net.word_places[word])
        if v.has_tree:
            steps.prefetch_row(net.path_places.at(net.path_offsets[word]), 16, level=2)
            net.path_signs.at(net.path_offsets[word]).prefetch(level=2)
        if v.has_ngrams:
            first, stop = net.ngram_offsets[word], net.ngram_offsets[word + 1]
            steps.prefetch_row(net.ngram_places.at(first), 17, level=2)
            w.members_before[index + 1] = w.members_before[index] + 1 + stop - first


def fetch(w: Record, row: Array, size: int) -> None:
    """Start bringing a row into the cache, and taking it from other cores if it will be written.

    A path or a word's n-grams are many rows. Those go only to L2, which can wait for more lines at once.
    """
    v = w.variant
    is_near = not (v.has_tree or v.has_ngrams)
    size = size if size <= _LONG_ROW else _ROW_START
    steps.prefetch_row(row, size, level=1 if is_near else 2, to_write=is_near and not v.is_frozen)


def fetch_ahead(w: Record, centre: Any) -> None:
    """Fetch the rows of the words that will soon be predicted, or enter the window."""
    v, net, last = w.variant, w.net, w.count - 1
    predicted = minimum(centre + v.ahead, last)
    if v.negative:
        fetch(w, w.targets[predicted], v.output_size)
    if v.has_tree:
        word = w.rows[predicted]
        stop = net.path_offsets[word + 1]
        for node in count(net.path_offsets[word], stop):
            fetch(w, row_at(net.nodes, net.path_places[node], v.output_size), v.output_size)
    if v.has_words:
        entering = minimum(centre + net.window + v.ahead, last)
        for row, _ in _members(w, entering) if v.has_ngrams else [source(w, entering)]:
            fetch(w, row, v.size)


def enter_window(w: Record, index: Any) -> None:
    """Add up a FastText word's rows. The sum learns in their place while the word is in the window."""
    total, first_total = _sums(w, index)
    rows = w.members_before[index + 1] - w.members_before[index]
    # gensim's skip-gram divides by the number of n-grams, without the word.
    scale = 1.0 / where(rows > 1, rows - 1, 1).to(FLOAT) if w.variant.mode == SEPARATE else 1.0
    steps.add_up(total, functools.partial(_members, w, index), scale, w.inputs_shape)
    steps.copy(first_total, total, w.inputs_shape)
    # The gain is how far the sum moves when each of its rows takes a step.
    w.sources[index], w.source_gains[index] = total, 0.0 if w.variant.has_locks else rows.to(FLOAT) * scale
    for _, gain in _members(w, index) if w.variant.has_locks else ():
        w.source_gains[index] += gain * scale


def leave_window(w: Record, index: Any) -> None:
    """Give each of a FastText word's rows the steps that their sum has taken."""
    total, first_total = _sums(w, index)
    gain = w.source_gains[index]
    with when(gain != 0.0):
        steps.subtract(total, first_total, w.inputs_shape)
        steps.spread(total, functools.partial(_members, w, index), 1.0 / gain, w.inputs_shape)


def _sums(w: Record, index: Any) -> tuple[Array, Array]:
    offset = (index & w.sum_mask) * padded(w.variant.size)
    return w.sums.at(offset), w.first_sums.at(offset)


def _members(w: Record, index: Any) -> Iterator[Input]:
    net, word = w.net, w.rows[index]
    yield input_at(w, net.words, net.word_places[word])
    for ngram in count(net.ngram_offsets[word], net.ngram_offsets[word + 1]):
        yield input_at(w, net.ngrams, net.ngram_places[ngram])


def merge_copies(w: Record, level: Any) -> None:
    """Merge the copies of the hot rows up to a level into the model, and take in what others learnt."""
    v, net = w.variant, w.net
    for is_used, layer, shape in (
        (v.has_words, net.words, w.inputs_shape),
        (v.has_ngrams, net.ngrams, w.inputs_shape),
        (v.negative, net.targets, w.outputs_shape),
        (v.has_tree, net.nodes, w.outputs_shape),
    ):
        if is_used:
            _merge_rows(layer, layer.due[level], shape)


def _merge_rows(layer: Record, rows: Any, shape: Shape) -> None:
    size, stride = shape.size, padded(shape.size)
    for coming in count(0, where(rows > 0, rows + _ROWS_AHEAD, 0)):
        # Take the row from other cores' caches now, so that writing it will not have to wait.
        with when(coming < rows):
            steps.prefetch_row(layer.weights.at(layer.hot_rows[coming] * size), size, to_write=True)
            steps.prefetch_row(layer.bases.at(coming * stride), size, to_write=True)
        with when((hot := coming - _ROWS_AHEAD) >= 0):
            own, base = layer.copies.at(hot * stride), layer.bases.at(hot * stride)
            steps.merge(layer.weights.at(layer.hot_rows[hot] * size), own, base, layer.shares[hot], shape)
