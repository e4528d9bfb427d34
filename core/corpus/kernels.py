"""The native loops that split UTF-8 text and number its words. `native_counting` runs them.

The words so far are a `lexicon` of three arrays:

spellings  the words in first-seen order, each followed by a line end
starts     word k is spellings[starts[k] : starts[k + 1] - 1]
slots      a hash table with linear probing. A row holds a word's first and last 8 bytes, and its length
           and number, so that a word of up to 16 bytes is recognised without a look at `spellings`

Every text, `spellings` too, is followed by `PADDING` bytes that can be read.
"""

from typing import Any

import numpy as np

from ..parallel import compiled
from ..parallel.intrinsics import natural, prefetch

PADDING = 8
# The columns of `pieces`, which has a row for each stretch of text that one worker takes.
START, STOP, IS_ASCII, TOKENS, DOCUMENTS, UNKNOWN = range(6)

_HEAD, _TAIL, _ENTRY = range(3)
_NUMBER_BITS = 32
# How many words ahead to fetch slots. Those of rare words are in no cache, and waiting would triple the time.
_AHEAD = 16
_SPACE, _LINE_END = b" \n"
_MIX, _MIX_AGAIN = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D  # odd, with their bits well spread

_inner = compiled(internal=True, forceinline=True, _nrt=False)


@_inner
def _eight_bytes(text: Any, at: int) -> Any:
    value = 0
    for k in range(8):  # LLVM makes this one load
        value |= np.int64(text[natural(at) + k]) << 8 * k
    return value


@_inner
def _ends_of(text: Any, start: int, length: int) -> tuple[int, int]:
    """A word's first and last 8 bytes. They are the same if it has no more."""
    mask = ((1 << 4 * min(length, 8)) << 4 * min(length, 8)) - 1  # one shift by 64 would be undefined
    return _eight_bytes(text, start) & mask, _eight_bytes(text, start + max(length - 8, 0)) & mask


@_inner
def _mixed(code: int, value: int) -> int:
    code = (code ^ value) * _MIX
    return (code ^ (code >> 32 & 0xFFFFFFFF)) * _MIX_AGAIN


@_inner
def _home_of(text: Any, start: int, length: int, slots: Any) -> int:
    """The slot where the search for a word begins."""
    head, tail = _ends_of(text, start, length)
    code = _mixed(head * _MIX_AGAIN + length, tail)
    for at in range(8, length - 8, 8):
        code = _mixed(code, _eight_bytes(text, start + at))
    return code >> 32 & (len(slots) - 1)


@_inner
def _fetch_home(text: Any, start: int, length: int, slots: Any) -> int:
    home = _home_of(text, start, length, slots)
    address = np.intp(slots.ctypes.data) + home * slots.strides[0]
    prefetch(address)
    prefetch(address + 2 * slots.strides[0] - 1)  # the next slot is often wanted too
    return home


@_inner
def _slot_of(text: Any, start: int, length: int, home: int, lexicon: Any) -> int:
    """The slot that holds a word, or else the empty one where it belongs."""
    spellings, starts, slots = lexicon
    head, tail = _ends_of(text, start, length)
    slot = home
    while True:
        slot = natural(slot & (len(slots) - 1))
        entry = slots[slot, _ENTRY]
        if slots[slot, _HEAD] == head and slots[slot, _TAIL] == tail and entry >> _NUMBER_BITS == length:
            at = 8
            while at < length - 8 and _eight_bytes(text, start + at) == _eight_bytes(
                spellings, starts[_number_in(entry)] + at
            ):
                at += 8
            if at >= length - 8:
                return slot
        if entry == 0:
            return slot
        slot += 1


@_inner
def _number_in(entry: int) -> int:
    """A slot's word, or -1 if it is empty."""
    return (entry & ((1 << _NUMBER_BITS) - 1)) - 1


@_inner
def _enter(text: Any, start: int, length: int, lexicon: Any, known: int) -> int:
    """A word's number. A new one gets the number `known`."""
    spellings, starts, slots = lexicon
    slot = _slot_of(text, start, length, _home_of(text, start, length, slots), lexicon)
    if slots[slot, _ENTRY] == 0:
        slots[slot, _HEAD], slots[slot, _TAIL] = _ends_of(text, start, length)
        slots[slot, _ENTRY] = length << _NUMBER_BITS | known + 1
        first = starts[known]
        for at in range(length):
            spellings[first + at] = text[start + at]
        spellings[first + length] = _LINE_END
        starts[known + 1] = first + length + 1
    return _number_in(slots[slot, _ENTRY])


@compiled(internal=True, _nrt=False)
def _blank_wide_separators(text: Any, separators: Any) -> None:
    """Write spaces over each separator of several bytes, so that the rest can go byte by byte."""
    at = 0
    while at < len(text):
        lead = np.int64(text[natural(at)])
        width = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
        if width > 1:
            code = lead & (0x7F >> width)
            for k in range(1, width):
                code = code << 6 | text[natural(at + k)] & 0x3F
            if separators[code]:
                for k in range(width):
                    text[at + k] = _SPACE
        at += width


@compiled(_nrt=False)
def look_up(i: int, text: Any, pieces: Any, separators: Any, cuts: Any, lexicon: Any, found: Any) -> None:
    """Split piece `i`, and find its words. The lexicon is only read, so all pieces can go at once.

    `cuts` marks the bytes that separate words. The rows of `found` get, from where the piece starts: its
    tokens, with `~position` for a word that is not known; which tokens those are; and the documents' ends.
    """
    start, stop, slots = pieces[i, START], pieces[i, STOP], lexicon[2]
    piece = text[start:stop]
    tokens, homes, ends = found[0][start:stop], found[1][start:stop], found[2][start:stop]
    if not pieces[i, IS_ASCII]:
        _blank_wide_separators(piece, separators)
    # Finding all separators first takes no branch, where a loop for each word would mispredict its end.
    # Results then overwrite what has been used up: tokens the separators, and unknown words the homes.
    lasts, unknowns, n_cuts = tokens, homes, 0
    for at in range(len(piece)):
        lasts[natural(n_cuts)] = start + at
        n_cuts += cuts[piece[at]]
    words = documents = unknown = 0
    first = coming = start
    for k in range(n_cuts + _AHEAD):
        if k < n_cuts:
            homes[k] = _fetch_home(text, coming, lasts[k] - coming, slots)
            coming = lasts[k] + 1
        if k < _AHEAD:
            continue
        last, home = lasts[natural(k - _AHEAD)], homes[natural(k - _AHEAD)]
        if last > first:
            number = _number_in(slots[_slot_of(text, first, last - first, home, lexicon), _ENTRY])
            tokens[natural(words)], unknowns[natural(unknown)] = number if number >= 0 else ~first, words
            words += 1
            unknown += number < 0
        if text[natural(last)] == _LINE_END:
            ends[documents] = words
            documents += 1
        first = last + 1
    pieces[i, TOKENS], pieces[i, DOCUMENTS], pieces[i, UNKNOWN] = words, documents, unknown


@_inner
def _length_at(text: Any, first: int, cuts: Any) -> int:
    length = 1
    while not cuts[text[natural(first + length)]]:
        length += 1
    return length


@compiled(_nrt=False)
def settle(text: Any, pieces: Any, cuts: Any, lexicon: Any, known: int, found: Any) -> int:
    """Enter the words that `look_up` did not know, in order. Returns how many words are known then."""
    for i in range(len(pieces)):
        start = pieces[i, START]
        tokens, unknowns = found[0][start:], found[1][start : start + pieces[i, UNKNOWN]]
        for k in range(len(unknowns)):
            if k + _AHEAD < len(unknowns):
                coming = ~np.int64(tokens[unknowns[k + _AHEAD]])
                _fetch_home(text, coming, _length_at(text, coming, cuts), lexicon[2])
            first = ~np.int64(tokens[unknowns[k]])
            number = tokens[unknowns[k]] = _enter(text, first, _length_at(text, first, cuts), lexicon, known)
            known = max(known, number + 1)
    return known


@compiled(_nrt=False)
def enter_all(text: Any, starts: Any, lexicon: Any, known: int, tokens: Any) -> int:
    """Number words that are laid out as `spellings` is. Returns how many words are known then."""
    for k in range(len(tokens)):
        coming = min(k + _AHEAD, len(tokens) - 1)
        _fetch_home(text, starts[coming], starts[coming + 1] - starts[coming] - 1, lexicon[2])
        tokens[k] = _enter(text, starts[k], starts[k + 1] - starts[k] - 1, lexicon, known)
        known = max(known, tokens[k] + 1)
    return known


@compiled(_nrt=False)
def count(tokens: Any, counts: Any) -> None:
    for token in tokens:
        counts[natural(token)] += 1
