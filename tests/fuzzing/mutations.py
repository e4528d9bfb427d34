"""Damaging a file at random, in the ways that most often break a reader."""

import re

_MARKS = [bytes([byte]) for byte in b"\0\t\n\r \"',.;|[]{}-+e\\\x80\xc3\xff"]
_WORDS = [b"\r\n", b'""', b"\xef\xbb\xbf", b"nan", b"null", b"[" * 3000, b"9" * 400, b"sep=\xc3\xa9\n"]
_NUMBERS = [0, 1, -1, 2, 127, 255, 2**15, 2**24, 2**31 - 1, 2**32 - 1, 2**40, 2**62, 2**63 - 1]
_NUMERALS = [b"%d" % number for number in [*_NUMBERS, 2**64, 10**30]] + [
    b"1e308",
    b"-1e308",
    b"1e-320",
    b"0.0",
]


def mutate(content, chance):
    data = bytearray(content)
    for _ in range(chance.choice([1, 1, 1, 2, 3, 8])):
        # Headers and footers are a small part of a file, and most of its structure.
        size = max(len(data), 1)
        at = chance.choice(
            [
                chance.randrange(size),
                chance.randrange(min(size, 128)),
                size - 1 - chance.randrange(min(size, 512)),
            ]
        )
        chance.choice(_CHANGES)(data, at, chance)
    return bytes(data)


def _flip(data, at, chance):
    if data:
        data[at] ^= 1 << chance.randrange(8)


def _overwrite(data, at, chance):
    data[at : at + 1] = chance.choice([chance.randbytes(1), chance.choice(_MARKS)])


def _insert(data, at, chance):
    data[at:at] = chance.choice(_MARKS + _WORDS)


def _remove(data, at, chance):
    del data[at : at + chance.choice([1, 1, 4, 40, len(data)])]


def _repeat(data, at, chance):
    start = chance.randrange(len(data) + 1)
    data[at:at] = data[start : start + chance.choice([1, 8, 200])] * chance.choice([1, 1, 50])


def _set_integer(data, at, chance):
    size = chance.choice([4, 8])
    at -= at % chance.choice([1, 4])
    data[at : at + size] = (chance.choice(_NUMBERS) % 256**size).to_bytes(size, "little")


def _set_numeral(data, at, chance):
    if spans := [found.span() for found in re.finditer(rb"-?\d[\d.]*", bytes(data))]:
        data[slice(*chance.choice(spans))] = chance.choice(_NUMERALS)


_CHANGES = [_flip, _flip, _overwrite, _overwrite, _insert, _remove, _repeat, _set_integer, _set_numeral]
