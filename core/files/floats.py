"""Reading decimal numbers from bytes, in native code and without the GIL. Importing this loads numba.

A number is rounded correctly to a double and then narrowed, so it has the very bits of `numpy.float32(text)`.
The grammar is strict: an optional sign, then digits with an optional fraction and exponent, or `nan`, `inf`
or `infinity` in any case. A finite number too large for float32 is no number.

`data` is always a uint8 array, and `point` the byte that starts a fraction: `POINT` or `COMMA`.
"""

from typing import Any

import numpy as np
from numba import types

from ..parallel import compiled

SPACE, TAB, POINT, COMMA = b" \t.,"

_PLUS, _MINUS, _ZERO, _E = b"+-0e"
_LOWER_CASE = 0x20
_NAN, _INF, _INFINITY = (tuple(word) for word in (b"nan", b"inf", b"infinity"))
_EXACT_DIGITS = 15  # fewer than 2**53
_EXACT_POWER = 22  # the last power of ten that a double holds exactly
_KEPT_DIGITS = 18  # what an int64 holds
_MAX_POWER = 70  # beyond it, `_KEPT_DIGITS` digits give zero or infinity as a float32
_POWERS = np.array([float(f"1e{power}") for power in range(_MAX_POWER + 1)])
_SIGNS = np.array([1.0, -1.0])
_DOUBT = 2.0**-49  # several times the relative error of two roundings and the dropped digits

_strtod = types.ExternalFunction("strtod", types.float64(types.uintp, types.uintp))
_native = compiled(internal=True, error_model="numpy", _nrt=True)
# Without reference counts, which would cost more than the parsing. Such a function cannot allocate.
_tight = compiled(internal=True, error_model="numpy", _nrt=False, forceinline=True)


@_tight
def _byte(data: Any, at: int) -> Any:
    return np.int64(data[np.uint64(at)])  # an unsigned index needs no check for wrapping round


@_tight
def _is_digit(data: Any, at: int) -> bool:
    return _ZERO <= _byte(data, at) <= _ZERO + 9


@_tight
def _digits(data: Any, at: int, end: int, value: int) -> tuple[int, int]:
    """`value` with the digits from `at` appended, and where they end. It wraps round if there are many."""
    while at < end and _is_digit(data, at):
        value = value * 10 + (_byte(data, at) - _ZERO)
        at += 1
    return value, at


@_tight
def _exponent(data: Any, start: int, end: int) -> tuple[int, int]:
    """The value and the end of the exponent whose `e` is at `start`, or (0, start) if it has no digits."""
    at = start + 1
    sign = _byte(data, at) if at < end else 0
    first = at = at + ((sign == _MINUS) | (sign == _PLUS))
    value = 0
    while at < end and _is_digit(data, at):
        value = min(value * 10 + (_byte(data, at) - _ZERO), 1 << 40)
        at += 1
    return (-value if sign == _MINUS else value), (at if at > first else start)


@_native
def _exactly(data: Any, start: int, end: int, power: int) -> float:
    """Ask the C library. It gets digits and an exponent but no point, which would depend on the locale."""
    text = np.zeros(end - start + 16, np.uint8)
    length = 0
    for at in range(start, end):
        if _is_digit(data, at):
            text[length] = data[at]
            length += 1
    text[length], text[length + 1] = _E, _MINUS if power < 0 else _PLUS
    for place in range(13):
        text[length + 14 - place] = _ZERO + abs(power) // 10**place % 10
    value = _strtod(text.ctypes.data, 0)
    return value if text[0] else 0.0  # reading `text` here keeps it alive during the call


@_native
def _unusual(data: Any, start: int, end: int, power: int) -> float:
    """The digits in `data[start:end]`, as a whole number, times `10**power`, near enough to narrow well."""
    mantissa = kept = dropped = 0
    for at in range(start, end):
        if _is_digit(data, at):
            if kept < _KEPT_DIGITS:
                mantissa = mantissa * 10 + (_byte(data, at) - _ZERO)
                kept += mantissa > 0
            else:
                dropped += 1
    scale = _POWERS[min(abs(power + dropped), _MAX_POWER)]
    value = mantissa / scale if power + dropped < 0 else mantissa * scale
    if np.float32(value * (1 - _DOUBT)) == np.float32(value * (1 + _DOUBT)):
        return value
    return _exactly(data, start, end, power)


@_tight
def _spells(data: Any, start: int, end: int, word: Any) -> bool:
    matched = 0
    while (
        matched < min(len(word), end - start) and _byte(data, start + matched) | _LOWER_CASE == word[matched]
    ):
        matched += 1
    return matched == len(word)


@compiled(error_model="numpy", _nrt=False, forceinline=True)
def parse_float(data: Any, start: int, end: int, point: int) -> tuple[Any, int]:
    """The float32 that begins at `start`, and where it ends. It ends at `start` if there is no number."""
    lead = _byte(data, start) if start < end else 0
    # Signs come at random, so a branch on them would be mispredicted half of the time.
    sign = _SIGNS[np.uint64(lead == _MINUS)]
    first = start + ((lead == _MINUS) | (lead == _PLUS))
    mantissa, at = _digits(data, first, end, np.int64(0))
    count, power = at - first, 0
    if at < end and _byte(data, at) == point:
        fraction = at + 1
        mantissa, at = _digits(data, fraction, end, mantissa)
        count, power = count + at - fraction, fraction - at
    if count == 0:
        if _spells(data, first, end, _INF):
            return np.float32(sign * np.inf), first + (8 if _spells(data, first, end, _INFINITY) else 3)
        return np.float32(np.nan), first + 3 if _spells(data, first, end, _NAN) else start
    stop = at
    if at < end and _byte(data, at) | _LOWER_CASE == _E:
        exponent, stop = _exponent(data, at, end)
        power += exponent
    if count <= _EXACT_DIGITS and -_EXACT_POWER <= power <= 0:
        return np.float32(sign * mantissa / _POWERS[np.uint64(-power)]), stop
    value = np.float32(sign * _unusual(data, first, at, power))
    return value, start if np.isinf(value) else stop


@_tight
def is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB)


@_tight
def _skip_padding(data: Any, at: int, end: int, delimiter: int) -> int:
    while at < end and is_blank(_byte(data, at)) and (delimiter == SPACE or _byte(data, at) != delimiter):
        at += 1
    return at


@compiled(error_model="numpy", _nrt=False)
def parse_row(data: Any, start: int, end: int, delimiter: int, point: int, out: Any) -> bool:
    """Fill the float32 array `out` from `data[start:end]`. False unless that holds just so many numbers.

    One `delimiter` stands between numbers, and `SPACE` means any run of spaces and tabs. Blanks around a
    number are ignored. `end` is before the line's CR or LF.
    """
    at = _skip_padding(data, start, end, delimiter)
    for column in range(len(out)):
        out[column], stop = parse_float(data, at, end, point)
        if stop == at:
            return False
        at = _skip_padding(data, stop, end, delimiter)
        if column + 1 == len(out):
            break
        if delimiter != SPACE and at < end and _byte(data, at) == delimiter:
            at = _skip_padding(data, at + 1, end, delimiter)
        elif delimiter != SPACE or at == stop:
            return False
    return at == end
