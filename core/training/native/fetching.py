"""Finding the rows that the next words need, and bringing them into the cache before their turn."""

from typing import Any

import numpy as np

from ...parallel.intrinsics import prefetch
from . import steps
from .sampling import LOW_31_BITS, STRIDE, below, called, inlined, mix
from .state import SEPARATE, TILE, Layer, Worker
from .steps import at

# The tables are as likely to be out of the cache as the rows are, and must arrive before those are asked for.
_WORDS_AHEAD = 4
_ROWS_AHEAD = 6
# Asking for all of a long row stalls the core. Given its start, the processor fetches the rest as it is read.
_LONG_ROW, _ROW_START = 512, 64
_DRAWS_AHEAD = (16 * STRIDE + 2**63) % 2**64 - 2**63  # wrapped, as compiled code would


@inlined
def address_of(layer: Layer, place: int) -> int:
    shared, own = at(layer.weights, place * layer.size), at(layer.copies, ~place * layer.stride)
    return own if place < 0 else shared


@inlined
def lock_of(layer: Layer, place: int) -> Any:
    if layer.lock_count == 1:
        return layer.locks[0]
    return layer.locks[(layer.hot_rows[~place] if place < 0 else place) % layer.lock_count]


@inlined
def fetch(layer: Layer, place: int) -> int:
    address = address_of(layer, place)
    steps.prefetch_row(address, layer.size if layer.size <= _LONG_ROW else _ROW_START)
    return address


@inlined
def fetch_tables(w: Worker, index: int) -> None:
    net = w.net
    near, far = (
        w.rows[min(index + _WORDS_AHEAD, w.count - 1)],
        w.rows[min(index + 2 * _WORDS_AHEAD, w.count - 1)],
    )
    prefetch(at(net.word_places, far))
    prefetch(at(net.target_places, far))
    if net.has_tree:
        prefetch(at(net.path_offsets, far))
        steps.prefetch_row(at(net.path_places, net.path_offsets[near]), 16)
        prefetch(at(net.path_codes, net.path_offsets[near]))
    if net.has_ngrams:
        prefetch(at(net.ngram_offsets, far))
        steps.prefetch_row(at(net.ngram_places, net.ngram_offsets[near]), 32)


@inlined
def plan_outputs(w: Worker, index: int) -> None:
    """Fill a row of the ring with the tiles that predict a word.

    The row keeps most of the negatives that it had a lap ago, for another word: they are still in the cache.
    """
    net, outputs, signs, row = w.net, w.outputs, w.signs, w.rows[index]
    turn = (index - w.first) & w.ring_mask
    first, negative = turn * w.ring_width, net.negative
    if negative:
        is_first_lap = index - w.first <= w.ring_mask
        if turn == 0 and not is_first_lap:
            w.column = (w.column + net.renewed) % negative
        column = w.column
        for _ in range(negative if is_first_lap else net.renewed):
            w.random += STRIDE
            prefetch(at(net.noise, 3 * below(mix(w.random + _DRAWS_AHEAD), net.noise_rows) + 1))
            random = mix(w.random)
            entry = 3 * below(random, net.noise_rows)
            place = net.noise[entry + 1 + ((random & LOW_31_BITS) >= net.noise[entry])]
            outputs[first + 1 + column] = fetch(net.targets, np.int64(place))
            column = column + 1 if column + 1 < negative else 0
        outputs[first] = target = fetch(net.targets, np.int64(net.target_places[row]))
        for k in range(first + 1, first + 1 + negative):
            signs[k] = np.float32(0 if outputs[k] == target else -1)
    width = w.noise_width
    if net.has_tree:
        for node in range(net.path_offsets[row], net.path_offsets[row + 1]):
            outputs[first + width] = fetch(net.nodes, np.int64(net.path_places[node]))
            signs[first + width] = 1 - 2 * np.int64(net.path_codes[node])
            width += 1
        while width % TILE:
            outputs[first + width], signs[first + width] = at(w.filling, width % TILE * net.nodes.stride), 0
            width += 1
    w.widths[turn] = width


@inlined
def fetch_input(w: Worker, index: int) -> None:
    net, row = w.net, w.rows[index]
    place = np.int64(net.word_places[row])
    w.sources[index], w.source_gains[index] = fetch(net.words, place), lock_of(net.words, place)
    if net.has_ngrams:
        for ngram in range(net.ngram_offsets[row], net.ngram_offsets[row + 1]):
            fetch(net.ngrams, np.int64(net.ngram_places[ngram]))


@called
def enter_window(w: Worker, index: int) -> None:
    """Add up a FastText word's rows. The sum learns in their stead while the word is in the window."""
    count, gain, scale = _list_members(w, index)
    offset, size = (index & w.sum_mask) * w.net.words.stride, w.net.words.size
    steps.add_up(at(w.sums, offset), at(w.members, 0), count, scale, size)
    steps.copy(at(w.first_sums, offset), at(w.sums, offset), size)
    w.sources[index], w.source_gains[index] = at(w.sums, offset), gain


@called
def leave_window(w: Worker, index: int) -> None:
    count, gain, _ = _list_members(w, index)
    offset, size = (index & w.sum_mask) * w.net.words.stride, w.net.words.size
    if gain:
        steps.subtract(at(w.sums, offset), at(w.first_sums, offset), size)
        steps.spread(at(w.sums, offset), at(w.members, 0), at(w.member_gains, 0), count, 1 / gain, size)


@inlined
def _list_members(w: Worker, index: int) -> tuple[int, Any, Any]:
    """Returns a word's number of rows, how far their scaled sum moves when each steps, and the scale."""
    net, row, members, gains = w.net, w.rows[index], w.members, w.member_gains
    place, count = np.int64(net.word_places[row]), 1
    members[0] = address_of(net.words, place)
    gains[0] = gain = lock_of(net.words, place)
    for ngram in range(net.ngram_offsets[row], net.ngram_offsets[row + 1]):
        place = np.int64(net.ngram_places[ngram])
        members[count], gains[count] = address_of(net.ngrams, place), lock_of(net.ngrams, place)
        gain += gains[count]
        count += 1
    # gensim's skip-gram divides by the number of n-grams, without the word.
    scale = np.float32(1) / np.float32(max(1, count - 1) if net.mode == SEPARATE else 1)
    return count, gain * scale, scale


@called
def merge_copies(w: Worker, level: int) -> None:
    """Merge the copies of the hot rows up to a level into the model, and take in what others learnt."""
    for layer in (w.net.words, w.net.ngrams, w.net.targets, w.net.nodes):
        rows, size, count = layer.hot_rows, layer.size, layer.due[level]
        for hot in range(-_ROWS_AHEAD, count):
            if hot + _ROWS_AHEAD < count:
                steps.claim_row(at(layer.weights, rows[hot + _ROWS_AHEAD] * size), size)
                steps.claim_row(at(layer.bases, (hot + _ROWS_AHEAD) * layer.stride), size)
            if hot >= 0:
                own, base = at(layer.copies, hot * layer.stride), at(layer.bases, hot * layer.stride)
                steps.merge(at(layer.weights, rows[hot] * size), own, base, layer.shares[hot], size)
