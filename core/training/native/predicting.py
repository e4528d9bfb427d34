"""Predicting each word of a piece from its inputs, and learning from the error: gensim's every mode."""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from . import steps
from .fetching import (
    address_of,
    enter_window,
    fetch_input,
    fetch_tables,
    leave_window,
    lock_of,
    merge_copies,
    plan_outputs,
)
from .sampling import called, inlined
from .state import CONCATENATED, GROUP, MEAN, MERGE_LEVELS, MERGE_TICK, SEPARATE, TILE, Worker
from .steps import at

trailing_zeros: Any = numbers.trailing_zeros


@called
def train_piece(w: Worker, first_alpha: float, last_alpha: float) -> None:
    """Train the words that `select` listed."""
    net = w.net
    planned, document = w.first, -1
    fetched = entered = gone = tags = 0
    fall = (first_alpha - last_alpha) / max(1, w.last - w.first)
    for centre in range(w.first, w.last):
        while planned < min(w.last, centre + w.ahead + 1):
            fetch_tables(w, planned + net.window)
            plan_outputs(w, planned)
            planned += 1
        while net.window and fetched < min(w.count, centre + net.window + w.ahead + 1):
            fetch_input(w, fetched)
            fetched += 1
        while net.has_ngrams and gone < centre - net.window:
            leave_window(w, gone)
            gone += 1
        while net.has_ngrams and entered < min(w.count, centre + net.window + 1):
            enter_window(w, entered)
            entered += 1
        if w.documents[centre] != document:
            document = w.documents[centre]
            tags = _list_tags(w, document)
        _predict(w, centre, tags, np.float32(first_alpha - fall * (centre - w.first)))
        w.trained += 1
        if w.trained % MERGE_TICK == 0:
            merge_copies(w, trailing_zeros(w.trained // MERGE_TICK | 1 << MERGE_LEVELS - 1))
    for index in range(gone, entered):
        leave_window(w, index)


@inlined
def _list_tags(w: Worker, document: int) -> int:
    """Put a document's tags first among the inputs, and return how many it has."""
    text, tags = w.text, w.net.tags
    if w.net.is_frozen:
        w.inputs[0], w.gains[0] = address_of(tags, document), 1
        return 1
    if not text.has_tags:
        return 0
    first, count = text.tag_offsets[document], text.tag_offsets[document + 1] - text.tag_offsets[document]
    for tag in range(count):
        row = text.tag_rows[first + tag]
        w.inputs[tag], w.gains[tag] = address_of(tags, row), lock_of(tags, row)
    return count


@inlined
def _list_context(w: Worker, centre: int, count: int) -> int:
    """Put the words of a window after the tags, and return how many inputs that makes."""
    net, inputs, gains, left, right = w.net, w.inputs, w.gains, w.lefts[centre], w.rights[centre]
    if net.mode == CONCATENATED:
        null, null_gain = address_of(net.words, net.null_place), lock_of(net.words, net.null_place)
        for index in range(centre - net.window, centre + net.window + 1):
            inside = left <= index < right
            inputs[count], gains[count] = (
                (w.sources[index], w.source_gains[index]) if inside else (null, null_gain)
            )
            count += index != centre
    elif net.window:
        sources, source_gains = w.sources, w.source_gains
        for index in range(left, right):
            inputs[count], gains[count] = sources[index], source_gains[index]
            count += index != centre
    return count


@inlined
def _predict(w: Worker, centre: int, tags: int, alpha: Any) -> None:
    net, size, one = w.net, w.net.words.size, np.float32(1)
    turn, count = (centre - w.first) & w.ring_mask, _list_context(w, centre, tags)
    inputs, gains, hidden, change = at(w.inputs, 0), at(w.gains, 0), at(w.hidden, 0), at(w.change, 0)
    learners = tags if net.is_frozen else count
    if count == 0:
        return
    if net.mode == SEPARATE and count == 1 and w.widths[turn] == TILE:
        _predict_from(w, w.inputs[0], turn, alpha, w.inputs[0], w.inputs[0], w.gains[0])
    elif net.mode == SEPARATE and count > 1:
        for first in range(0, count, GROUP):
            _predict_from_each(w, first, min(GROUP, count - first), turn, alpha)
    elif net.mode == CONCATENATED:
        for part in range(count):
            steps.copy(at(w.hidden, part * size), w.inputs[part], size)
        _predict_from(w, hidden, turn, alpha, at(w.zeros, 0), change, one)
        for part in range(learners):
            steps.spread(at(w.change, part * size), at(w.inputs, part), at(w.gains, part), 1, one, size)
    else:
        rows = count
        if net.has_ngrams and net.mode != SEPARATE:
            for index in range(w.lefts[centre], w.rights[centre]):
                row = w.rows[index]
                rows += (net.ngram_offsets[row + 1] - net.ngram_offsets[row]) * (index != centre)
        # As in gensim, it is either the sum or the error that is divided among the rows.
        each = one / np.float32(rows)
        steps.add_up(hidden, inputs, count, each if net.mode == MEAN else one, size)
        _predict_from(w, hidden, turn, alpha, at(w.zeros, 0), change, one)
        steps.spread(change, inputs, gains, learners, one if net.mode == MEAN else each, size)


@called
def _predict_from(w: Worker, row: int, turn: int, alpha: Any, before: int, after: int, gain: Any) -> None:
    """Train the outputs on one row, and leave `before + gain * (the row's own step)` in `after`."""
    size, errors = w.net.targets.size, at(w.errors, 0)
    for column in range(0, w.widths[turn], TILE):
        tile, signs, cutoff = _tile(w, turn, column)
        steps.score_one(row, tile, signs, alpha, cutoff, errors, at(w.loss, 0), size)
        if w.net.is_frozen:
            steps.learn_input(tile, errors, before, after, size)
        else:
            steps.learn_one(row, tile, errors, before, after, gain, size)
        before = after


@called
def _predict_from_each(w: Worker, first: int, count: int, turn: int, alpha: Any) -> None:
    """Train several inputs, each by itself, with the same outputs."""
    size, loss, last = w.net.targets.size, at(w.loss, 0), count - 1
    for column in range(0, w.widths[turn], TILE):
        tile, signs, cutoff = _tile(w, turn, column)
        for i in range(0, last, 2):
            steps.score_two(
                at(w.inputs, first + i), tile, signs, alpha, cutoff, at(w.errors, i * TILE), loss, size
            )
        if count % 2:
            steps.score_one(
                w.inputs[first + last], tile, signs, alpha, cutoff, at(w.errors, last * TILE), loss, size
            )
        steps.learn_many(at(w.inputs, first), at(w.gains, first), count, tile, at(w.errors, 0), size)


@inlined
def _tile(w: Worker, turn: int, column: int) -> tuple[int, int, Any]:
    first = turn * w.ring_width + column
    cutoff = w.net.noise_cutoff if column < w.noise_width else w.net.tree_cutoff
    return at(w.outputs, first), at(w.signs, first), np.float32(cutoff)
