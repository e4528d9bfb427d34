"""Splitting a block of text vectors into keys and numbers, natively."""

from typing import Any

import numpy as np

from ..files.floats import SPACE, is_blank, parse_row
from ..files.keyed.scanning import find_byte
from ..parallel import compiled

# The columns of `places`, which has a row for each row of vectors.
LINE, START, KEY_END, IS_SPACED = range(4)

_LF, _CR = b"\n\r"


@compiled(internal=True)
def _key_end_from_right(data: Any, start: int, end: int, width: int) -> int:
    """Where the key ends if the last `width` fields are numbers, or -1 if there are too few fields."""
    at = end
    for _ in range(width):
        while at > start and is_blank(data[at - 1]):
            at -= 1
        while at > start and not is_blank(data[at - 1]):
            at -= 1
    if at == start:
        return -1
    unpadded = at - 1
    while unpadded > start and is_blank(data[unpadded - 1]):
        unpadded -= 1
    return unpadded if unpadded > start else at - 1  # a key may itself be blank


@compiled
def split_rows(data: Any, point: int, vectors: Any, places: Any, keys: Any) -> tuple[Any, Any, Any]:
    """Fill `vectors`, `places` and the packed `keys` from whole lines. Blank lines are passed over.

    Returns the number of rows and of lines, and the offset of the line that could not be read, or -1.
    """
    rows = lines = start = packed = np.int64(0)
    while start < len(data):
        end = stop = find_byte(data, _LF, start, len(data))
        while end > start and (is_blank(data[end - 1]) or data[end - 1] == _CR):
            end -= 1
        if end > start:
            key_end = start
            while key_end < end and not is_blank(data[key_end]):
                key_end += 1
            is_spaced = key_end == start or not parse_row(data, key_end, end, SPACE, point, vectors[rows])
            if is_spaced:
                key_end = _key_end_from_right(data, start, end, vectors.shape[1])
                if key_end < 0 or not parse_row(data, key_end, end, SPACE, point, vectors[rows]):
                    return rows, lines, start
            place = places[rows]
            place[LINE], place[START], place[KEY_END], place[IS_SPACED] = lines, start, key_end, is_spaced
            for at in range(start, key_end):
                keys[packed] = data[at]
                packed += 1
            rows += 1
        lines += 1
        start = stop + 1
    return rows, lines, -1
