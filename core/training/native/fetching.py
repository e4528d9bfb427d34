"""Finding the rows that the next words need, and bringing them into the cache before their turn."""

from typing import Any

import numpy as np

from . import steps
from .sampling import LOW_31_BITS, STRIDE, below, called, inlined, mix
from .state import SEPARATE, TILE, Layer, Worker
from .steps import at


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
def fetch(w: Worker, layer: Layer, place: int) -> int:
    address = address_of(layer, place)
    if w.net.is_frozen:
        steps.prefetch_to_read(address, layer.size)
    else:
        steps.prefetch_to_write(address, layer.size)
    return address


@inlined
def plan_outputs(w: Worker, index: int) -> None:
    """Fill a row of the ring with the tiles that predict a word.

    The row keeps most of the negatives that it had a lap ago, for another word, as they are still in the cache.
    """
    net, outputs, signs, row = w.net, w.outputs, w.signs, w.rows[index]
    turn = (index - w.first) & w.ring_mask
    first, negative = turn * w.ring_width, net.negative
    if negative:
        column = 0
        if index - w.first > w.ring_mask:
            column = w.column = (w.column + net.renewed) % negative if turn == 0 else w.column
        for _ in range(net.renewed if index - w.first > w.ring_mask else negative):
            w.random += STRIDE
            random = mix(w.random)
            entry = 3 * below(random, net.noise_rows)
            place = net.noise[entry + 1 + ((random & LOW_31_BITS) >= net.noise[entry])]
            outputs[first + 1 + column] = fetch(w, net.targets, np.int64(place))
            column = column + 1 if column + 1 < negative else 0
        outputs[first] = target = fetch(w, net.targets, np.int64(net.target_places[row]))
        for k in range(first + 1, first + 1 + negative):
            signs[k] = np.float32(0 if outputs[k] == target else -1)
    width = w.noise_width
    if net.has_tree:
        for node in range(net.path_offsets[row], net.path_offsets[row + 1]):
            outputs[first + width] = fetch(w, net.nodes, np.int64(net.path_places[node]))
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
    w.sources[index], w.source_gains[index] = fetch(w, net.words, place), lock_of(net.words, place)
    if net.has_ngrams:
        for ngram in range(net.ngram_offsets[row], net.ngram_offsets[row + 1]):
            fetch(w, net.ngrams, np.int64(net.ngram_places[ngram]))


@called
def enter_window(w: Worker, index: int) -> None:
    """Add up a FastText word's rows. The sum learns in their stead for as long as the word is in the window."""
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
    """Returns how many rows a word has, how far their scaled sum moves when each takes a step, and the scale."""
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
def merge_copies(layer: Layer) -> None:
    for hot in range(layer.hot_count):
        if hot + 4 < layer.hot_count:
            steps.prefetch_to_write(at(layer.weights, layer.hot_rows[hot + 4] * layer.size), layer.size)
        shared, own = at(layer.weights, layer.hot_rows[hot] * layer.size), hot * layer.stride
        steps.merge(shared, at(layer.copies, own), at(layer.bases, own), layer.shares[hot], layer.size)
