"""Parsing a block of text vectors, whose keys may hold blanks where blanks also divide the numbers."""

import re
from typing import NamedTuple

import numpy as np

from ..files.keyed.blocks import Block, parse
from ..files.keyed.row_format import RowFormat
from ..files.keyed.scanning import KEY_BYTES, START, VALUES
from .detection import NUMBER
from .keys import Packed, pack_keys, unpack_keys

_SPACE, _TAB = b" \t"


class Rows(NamedTuple):
    block: Block
    vectors: np.ndarray
    keys: Packed
    spaced: list[int]  # the rows whose keys hold a blank or are empty
    bad: int | None  # the first row that cannot be read


def is_spaced(form: RowFormat) -> bool:
    return form.delimiter in " \t" and form.separator == " " and not (form.quoted or form.is_wrapped)


def parse_block(form: RowFormat, is_width_sure: bool, block: Block) -> Rows:
    spans = np.ascontiguousarray(block.places[:, :KEY_BYTES])
    vectors, bad = parse(block.content, spans, form)
    keys = block.keys, np.concatenate([[0], block.places[:, KEY_BYTES].cumsum()])
    if not is_spaced(form):
        return Rows(block, vectors, keys, [], min(bad, default=None))
    first_bytes = np.frombuffer(block.content, np.uint8)[spans[:, START]]
    odd = sorted({*bad, *np.flatnonzero((first_bytes == _SPACE) | (first_bytes == _TAB)).tolist()})
    if not odd:
        return Rows(block, vectors, keys, [], None)
    all_keys = list(unpack_keys(*keys))
    for row in odd:
        key = _key_from_right(block.row_text(row), form, is_width_sure) if row < len(vectors) else None
        if key is None:
            return Rows(block, vectors, keys, [], row)
        all_keys[row], spans[row, VALUES] = key, spans[row, START] + len(key)
    vectors[odd], bad = parse(block.content, spans[odd], form)
    return Rows(block, vectors, pack_keys(all_keys), odd, odd[bad[0]] if bad else None)


def _key_from_right(line: bytes, form: RowFormat, is_width_sure: bool) -> bytes | None:
    """What precedes the row's numbers, or None if that may be a key and the start of too wide a row."""
    fields = (b"." + line).rsplit(None, form.width)
    if len(fields) <= form.width:
        return None
    # A key may itself be blank.
    key, values = fields[0][1:] or line[: len(line) - len(line.lstrip()) - 1], fields[1:]
    if b"\t" in key.strip():  # a column too many
        return None
    numbers = [field for field in key.split(b" ")[1:] if NUMBER.fullmatch(field)]
    if not numbers or line[len(key) :].startswith(b"\t"):
        return key
    if not all(map(NUMBER.fullmatch, values)):
        return None
    has_fractions = all(form.point.encode() in value for value in values)
    largest = max(abs(float(value.replace(b",", b"."))) for value in values)
    # "route 66" is plain enough where all the row's numbers are smaller, and are written with fractions.
    is_plain = has_fractions and all(number.isdigit() and float(number) > largest for number in numbers)
    # Under a header, so is "web 2.0", unless the row is all whole numbers.
    is_name = all(re.fullmatch(rb"[1-9]\d*(\.\d\d?)?", number) for number in numbers)
    is_whole = all(field.isdigit() for field in (*numbers, *values))
    return key if is_plain or (is_width_sure and is_name and not is_whole) else None
