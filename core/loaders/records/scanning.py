"""Native passes over the bytes of a record file."""

from typing import Any

import numpy as np

from ...intake.floats import SPACE, is_blank, parse_row
from ...parallel import compiled

# The columns of `spans`: where a record's line starts, where its values start, and where it ends.
START, VALUES, END = range(3)

_CR, _QUOTE, _OPEN, _CLOSE = b'\r"[]'


@compiled(internal=True)
def _trimmed(data: Any, start: int, end: int) -> tuple[int, int]:
    while start < end and is_blank(data[start]):
        start += 1
    while start < end and is_blank(data[end - 1]):
        end -= 1
    return start, end


@compiled(internal=True)
def _inside(data: Any, start: int, end: int, opening: int, closing: int) -> tuple[int, int]:
    """The text without its blanks, and without these marks if they enclose it."""
    start, end = _trimmed(data, start, end)
    if end - start >= 2 and data[start] == opening and data[end - 1] == closing:
        return start + 1, end - 1
    return start, end


@compiled
def find_records(data: Any, start: int, line_ends: Any, delimiter: int) -> tuple[Any, Any, Any]:
    """The spans of the lines that are not blank, their keys end to end, and each key's length."""
    spans = np.empty((len(line_ends), 3), np.int64)
    keys = np.empty((len(line_ends), 2), np.int64)
    count = 0
    for line_end in line_ends:
        end = line_end - (line_end > start and data[line_end - 1] == _CR)
        first, last = _trimmed(data, start, end)
        if first < last:
            at = first if delimiter == SPACE else start
            quoted = data[at] == _QUOTE and not is_blank(delimiter)
            inside = False
            while at < end and (inside or data[at] != delimiter):
                inside ^= quoted and data[at] == _QUOTE
                at += 1
            spans[count, START], spans[count, VALUES], spans[count, END] = start, min(at + 1, end), end
            keys[count] = _inside(data, start, at, _QUOTE, _QUOTE)
            count += 1
        start = line_end + 1
    lengths = keys[:count, 1] - keys[:count, 0]
    text = np.empty(lengths.sum(), np.uint8)
    filled = 0
    for row in range(count):
        for at in range(keys[row, 0], keys[row, 1]):
            text[filled] = data[at]
            filled += 1
    return spans[:count], text, lengths


@compiled
def parse_records(data: Any, spans: Any, separator: int, point: int, out: Any) -> int:
    """Fill each row of `out` from its span. Returns the first row that is not just so many numbers, or -1."""
    for row in range(len(spans)):
        start, end = _inside(data, spans[row, VALUES], spans[row, END], _QUOTE, _QUOTE)
        start, end = _inside(data, start, end, _OPEN, _CLOSE)
        if not parse_row(data, start, end, separator, point, out[row]):
            return row
    return -1
