"""Native passes over whole lines of keyed rows."""

from typing import Any

import numpy as np
from numba import types

from ...parallel import compiled
from ..floats import SPACE, TAB, is_blank, parse_row

# The columns of `places`: where a row starts, where its values start, where it ends, and what is known of it.
START, VALUES, END, KEY_BYTES, QUOTES, LINE = range(6)
# The bits of QUOTES: a cell in quotes; a quote that opens none; a cell with a line break; and one whose next
# line holds the delimiter, and so may be a row of its own.
CELL, STRAY, BREAK, BREAK_AND_DELIMITER = 1, 2, 4, 8

_LF, _CR, _QUOTE, _OPEN, _CLOSE, _SEMICOLON, _QUERY, _ZERO = b'\n\r"[];?0'
_memchr = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))
_tight = compiled(internal=True, _nrt=False)


@_tight
def find_byte(data: Any, byte: int, start: int, end: int) -> int:
    """Where the byte first is in `data[start:end]`, or `end`."""
    base = np.intp(data.ctypes.data)
    found = _memchr(base + start, byte, end - start) if start < end else 0
    return found - base if found else end


@_tight
def _past(data: Any, at: int, end: int, but: int) -> int:
    """Past any blanks, except the byte `but`."""
    while at < end and is_blank(data[at]) and data[at] != but:
        at += 1
    return at


@_tight
def _before(data: Any, start: int, end: int, one: int, other: int) -> int:
    """Before any blanks, CRs and either of two bytes at the end."""
    while end > start:
        byte = data[end - 1]
        if not (is_blank(byte) or (byte == _CR) | (byte == one) | (byte == other)):
            break
        end -= 1
    return end


@_tight
def _closing_quote(data: Any, at: int) -> int:
    while True:
        at = find_byte(data, _QUOTE, at + 1, len(data))
        if at + 1 >= len(data) or data[at + 1] != _QUOTE:
            return at
        at += 1


@_tight
def _cells(data: Any, cell: int, stop: int, delimiter: int, has_numbers: bool) -> tuple[Any, Any, int, int]:
    """Follow a row's quotes. Returns its key's closing quote or -1, its key's end, its own, and its QUOTES.

    The last is negative if a quote is still open where the data ends.
    """
    key_quote = key_end = np.int64(-1)
    quotes, is_open = 0, False
    while cell <= stop:
        opening = _past(data, cell, stop, delimiter)
        if opening < stop and data[opening] == _QUOTE:
            closing = _closing_quote(data, opening)
            after = _past(data, closing + 1, len(data), delimiter)
            is_cell = closing < len(data) and (
                after >= len(data) or data[after] == delimiter or data[after] == _CR or data[after] == _LF
            )
            # A key may be a lone quote, if its line goes on to end in a number.
            last = data[_before(data, opening, stop, SPACE, SPACE) - 1]
            is_whole = find_byte(data, delimiter, opening, stop) < stop and _ZERO <= last <= _ZERO + 9
            if closing > stop and has_numbers and key_end < 0 and is_whole:
                quotes |= STRAY
            elif is_cell:
                quotes |= CELL
                if closing > stop:
                    has_delimiter = find_byte(data, delimiter, stop, closing) < closing
                    quotes |= BREAK_AND_DELIMITER if has_delimiter else BREAK
                    stop = find_byte(data, _LF, closing, len(data))
                key_quote, cell = closing if key_end < 0 else key_quote, closing
            else:
                quotes, is_open = quotes | STRAY, is_open or closing == len(data)
        cell = find_byte(data, delimiter, cell, stop) + 1
        key_end = cell - 1 if key_end < 0 else key_end
    return key_quote, key_end, stop, -quotes if is_open else quotes


@compiled(_nrt=False)
def count_lines(data: Any, start: int, end: int) -> Any:
    """Many times faster than `bytes.count`, where lines are long."""
    lines = np.int64(0)
    at = find_byte(data, _LF, start, end)
    while at < end:
        lines, at = lines + 1, find_byte(data, _LF, at + 1, end)
    return lines


@compiled(_nrt=False)
def find_rows(
    data: Any, delimiter: int, quoted: bool, has_numbers: bool, is_last: bool, places: Any, keys: Any
) -> tuple[Any, Any]:
    """Fill `places` and the packed `keys`. Lines of nothing but blanks and delimiters are passed over.

    Returns the number of rows and of bytes used. Unless `is_last`, a row that may go on is left.
    """
    rows = start = packed = line = np.int64(0)
    while start < len(data):
        stop = line_end = find_byte(data, _LF, start, len(data))
        if _before(data, start, stop, delimiter, SPACE) > start:
            first = _past(data, start, stop, _LF if delimiter == SPACE else delimiter)
            key_quote, key_end, quotes = -1, find_byte(data, delimiter, first, stop), 0
            if delimiter == SPACE:  # which stands for any blank
                key_end = find_byte(data, TAB, first, key_end)
            if quoted and find_byte(data, _QUOTE, first, stop) < stop:
                key_quote, key_end, stop, quotes = _cells(data, first, stop, delimiter, has_numbers)
                if quotes < 0 and not is_last:
                    return rows, start
            at, last = first + 1, key_quote
            if key_quote < 0:
                at, last = first, _before(data, first, key_end, SPACE, SPACE)
            place, before = places[rows], packed
            while at < last:
                at += key_quote >= 0 and (data[at] == _QUOTE or (data[at] == _CR and data[at + 1] == _LF))
                keys[packed] = data[at]
                packed, at = packed + 1, at + 1
            end = stop - (data[stop - 1] == _CR)
            place[START], place[VALUES], place[END] = start, min(key_end + 1, end), end
            place[KEY_BYTES], place[QUOTES], place[LINE] = packed - before, abs(quotes), line
            rows += 1
        start, line = stop + 1, line + 1 + count_lines(data, line_end, stop)
    return rows, len(data)


@_tight
def _bare(data: Any, start: int, end: int, delimiter: int, separator: int, point: int) -> tuple[int, int]:
    """The values without empty cells at their end, and without quotes and brackets around them all."""
    end = _before(data, start, end, delimiter, separator)
    start = _past(data, start, end, _LF)
    is_quoted = end - start >= 2 and data[start] == _QUOTE and separator != point
    if is_quoted and find_byte(data, _QUOTE, start + 1, end) == end - 1:
        end = _before(data, start + 1, end - 1, SPACE, SPACE)
        start = _past(data, start + 1, end, _LF)
    if end - start >= 2 and data[start] == _OPEN and data[end - 1] == _CLOSE:
        return start + 1, end - 1
    return start, end


@_tight
def _tidy(data: Any, start: int, end: int, separator: int, scratch: Any) -> int:
    """Copy values as `RowFormat.numbers` spells them, and return their length."""
    length, is_inside = 0, False
    for at in range(start, end):
        byte = np.int64(data[at])
        if byte == _QUOTE:
            is_inside = not is_inside
            continue
        if (byte == _LF) | (byte == _CR):
            byte = SPACE
        elif byte == separator and separator != SPACE and not is_inside:
            byte = _SEMICOLON
        elif byte == _SEMICOLON:
            byte = _QUERY  # which no number holds
        scratch[length] = byte
        length += 1
    return length


@compiled(_nrt=False)
def parse_rows(
    data: Any, spans: Any, marks: Any, scratch: Any, scratch_to_read: Any, out: Any, is_bad: Any
) -> None:
    """Fill each row of `out` from its span, and mark the rows that are not just so many numbers.

    `scratch` has room for the longest row. Its read-only twin spares compiling the parser a second time.
    """
    delimiter, separator, point = marks
    for row in range(len(spans)):
        start, end = _bare(data, spans[row, VALUES], spans[row, END], delimiter, separator, point)
        if separator == point or not parse_row(data, start, end, separator, point, out[row]):
            length = _tidy(data, start, end, separator, scratch)
            mark = separator if separator == SPACE else _SEMICOLON
            is_bad[row] = not parse_row(scratch_to_read, np.int64(0), length, mark, point, out[row])
