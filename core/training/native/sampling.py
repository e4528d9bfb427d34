"""Which words of a piece of text are trained, how far each one's window reaches, and which negatives it gets.

The first two follow from a hash of the word's position. So any worker can tell what was kept just outside its
piece, and a long document trains as one, however it is divided.
"""

from typing import Any

from .codegen import Record, Variable, as_long_as, count, integer, maximum, minimum, when
from .fetching import row_at
from .state import DRAWN_AT_ONCE

# SplitMix64 (Steele, Lea and Flood, 2014), in which the nth number of a stream is mix(key + n * STRIDE).
STRIDE = 0x9E3779B97F4A7C15 - 2**64
LOW_31_BITS = 2**31 - 1
_TOKENS_AHEAD = 48  # the lexicon is as likely to be out of the cache as the rows are


def mix(bits: Any) -> Any:
    bits = (bits ^ (bits >> 30)) * (0xBF58476D1CE4E5B9 - 2**64)
    bits = (bits ^ (bits >> 27)) * (0x94D049BB133111EB - 2**64)
    return bits ^ (bits >> 31)


def below(random: Any, limit: Any) -> Any:
    """A number below `limit`, from the high half of a random number. The low half is left for another use."""
    return (random >> 32) * limit >> 32


def select(w: Record, key: Any, start: Any, stop: Any) -> tuple[Any, Any]:
    """List the kept words of tokens[start:stop], from `w.next_document` on, and their windows.

    Returns how many documents began there, and how many tokens were read.
    """
    tokens, lexicon, offsets, has_words = w.text.tokens, w.text.lexicon, w.text.offsets, w.variant.has_words
    document, position = Variable(w.next_document), Variable(start)
    kept, begun, read = Variable(0), Variable(0), Variable(0)
    w.first = 0
    for _ in as_long_as(lambda: position < stop):
        for _ in as_long_as(lambda: offsets[document + 1] <= position):
            document.set(document + 1)
        end, opening = minimum(offsets[document + 1], stop), kept.get()
        begin, before = _margin(w, key, position - 1, offsets[document] - 1, -1)
        finish, after = _margin(w, key, end, offsets[document + 1], 1)
        for token in count(begin + 1, finish):
            lexicon.at(2 * tokens[minimum(token + _TOKENS_AHEAD, stop - 1)]).prefetch()
            word, random = lexicon.at(2 * tokens[token]), mix(key + token * STRIDE)
            w.rows[kept] = word[0]
            if w.variant.has_tags:
                w.documents[kept] = document
            if has_words:
                w.rights[kept] = w.net.window - below(random, w.net.shrinking)
            kept += (random & LOW_31_BITS) <= word[1]
        for index in count(opening, kept.get()) if has_words else ():
            reach = w.rights[index]
            w.lefts[index], w.rights[index] = (
                maximum(opening, index - reach),
                minimum(kept, index + reach + 1),
            )
        w.first, w.last = w.first + before, kept - after
        begun += position == offsets[document]
        read += end - position
        position.set(end)
    w.count, w.next_document = kept, document
    return begun, read


def _margin(w: Record, key: Any, start: Any, edge: Any, step: int) -> tuple[Any, Any]:
    """Walk towards the document's edge until a window is full. Returns where, and the words kept."""
    token, kept = Variable(start), Variable(0)
    for _ in as_long_as(lambda: (token != edge) & (kept < w.net.window)) if w.variant.has_words else ():
        keep_to = w.text.lexicon[2 * w.text.tokens[token] + 1]
        kept.set(kept + ((mix(key + token * STRIDE) & LOW_31_BITS) <= keep_to))
        token.set(token + step)
    return token.get(), kept.get()


def restart_negatives(w: Record, key: Any) -> None:
    """Begin a stream. The first prediction reuses negatives from before its own."""
    w.random, w.drawn, w.document = mix(key ^ -1), 0, -1
    w.next_negative = w.fetched = w.variant.reused


def draw_negatives(w: Record, stop: Any) -> None:
    """Put the stream into the ring, at least as far as `stop`.

    Many are drawn at once, because in so short a loop the waits for the table overlap.
    """
    v, net = w.variant, w.net
    with when(w.drawn < stop, likely=False):
        for number in count(w.drawn, stop + DRAWN_AT_ONCE):
            random = mix(w.random + number * STRIDE)
            entry = net.noise.at(3 * below(random, net.noise_rows))
            row = row_at(net.targets, entry[integer(1) + ((random & LOW_31_BITS) >= entry[0])], v.output_size)
            w.negatives[number & v.stream_size - 1] = row
        w.drawn = stop + DRAWN_AT_ONCE
