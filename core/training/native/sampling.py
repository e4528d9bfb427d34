"""Which words of a piece of text are trained, and how far each one's window reaches.

Both follow from a hash of the word's position. So any worker can tell what was kept just outside its piece,
and a long document trains as one, however it is divided.
"""

from typing import Any

import numpy as np

from ...parallel.caching import compiled
from ...parallel.intrinsics import prefetch
from .state import Worker
from .steps import at

inlined = compiled(internal=True, _nrt=False, forceinline=True, error_model="numpy")
called = compiled(internal=True, _nrt=False, error_model="numpy")

# SplitMix64 (Steele, Lea and Flood, 2014), in which the nth number of a stream is mix(key + n * STRIDE).
STRIDE = 0x9E3779B97F4A7C15 - 2**64
LOW_31_BITS = 2**31 - 1
_TOKENS_AHEAD = 48


@inlined
def mix(number: int) -> Any:
    bits = np.uint64(number)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))


@inlined
def below(random: int, limit: int) -> int:
    """A number below `limit`, from the high half of a random number. The low half is left for another use."""
    return ((random >> 32) & (2**32 - 1)) * limit >> 32


@called
def select(w: Worker, key: int, start: int, stop: int) -> tuple[int, int]:
    """List the kept words of tokens[start:stop], from `w.next_document` on, and their windows.

    Returns how many documents began there, and how many tokens were read.
    """
    tokens, lexicon, offsets = w.text.tokens, w.text.lexicon, w.text.offsets
    rows, lefts, rights, window = w.rows, w.lefts, w.rights, w.net.window
    shrinking = window if w.net.shrinks else 0
    document, position = w.next_document, start
    count = begun = read = w.first = 0
    while position < stop:
        while offsets[document + 1] <= position:
            document += 1
        end, opening = min(offsets[document + 1], stop), count
        begin, before = _margin(w, key, position - 1, offsets[document] - 1, -1)
        finish, after = _margin(w, key, end, offsets[document + 1], 1)
        for token in range(begin + 1, finish):
            prefetch(at(lexicon, 2 * np.int64(tokens[min(token + _TOKENS_AHEAD, stop - 1)])))
            word, random = 2 * np.int64(tokens[token]), mix(key + token * STRIDE)
            rows[count], rights[count] = lexicon[word], window - below(random, shrinking)
            count += (random & LOW_31_BITS) <= lexicon[word + 1]
        for index in range(opening, count):
            reach = rights[index]
            lefts[index], rights[index] = max(opening, index - reach), min(count, index + reach + 1)
            w.documents[index] = document
        w.first, w.last = w.first + before, count - after
        begun += position == offsets[document]
        read += end - position
        position = end
    w.count, w.next_document = count, document
    return begun, read


@inlined
def _margin(w: Worker, key: int, token: int, edge: int, step: int) -> tuple[int, int]:
    """Walk towards the document's edge until a window is full. Returns where, and the words kept."""
    kept = 0
    while token != edge and kept < w.net.window:
        random = mix(key + token * STRIDE)
        kept += (random & LOW_31_BITS) <= w.text.lexicon[2 * np.int64(w.text.tokens[token]) + 1]
        token += step
    return token, kept
