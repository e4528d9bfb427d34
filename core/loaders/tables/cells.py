"""Telling what a CSV column holds, and converting it, so that no value is changed on the way.

Every cell is parsed as text first. Left to itself, pyarrow would make a number of the postcode 01234, round
a 20-digit id, and guess each block's types anew.
"""

import contextlib
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute

from ...files.dialect import MISSING
from .files import LARGEST_EXACT_FLOAT

pc: Any = pyarrow.compute  # its functions are generated on import

# The forms of a column, in the order in which they are tried.
TYPES = {
    "empty": pa.null(),
    "integer": pa.int64(),
    "unsigned": pa.uint64(),
    "float": pa.float64(),
    "decimal comma": pa.float64(),
    "thousands commas": pa.float64(),
    "thousands points": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "time": pa.timestamp("us"),
    "zoned time": pa.timestamp("us", "UTC"),
    "text": pa.large_string(),
}
NUMERIC = ("integer", "unsigned", "float", "decimal comma", "thousands commas", "thousands points")

_NUMBER = r"(?i)^\s*[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)\s*$"
# Thousands may be set off only where the user has said what starts a fraction.
_GROUPED = {
    "thousands commas": (".", r"^[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?$", ","),
    "thousands points": (
        ",",
        r"^[-+]?(\d+|[1-9]\d{0,2}([. \xa0\x{202f}]\d{3})+)(,\d*)?$",
        r"[. \xa0\x{202f}]",
    ),
}
_WIDER = {
    **{frozenset({form, "thousands commas"}): "thousands commas" for form in ("integer", "float")},
    **{frozenset({form, "thousands points"}): "thousands points" for form in ("integer", "decimal comma")},
    frozenset({"integer", "unsigned"}): "unsigned",
    frozenset({"integer", "float"}): "float",
    frozenset({"integer", "decimal comma"}): "decimal comma",
    frozenset({"date", "time"}): "time",
}


def convert(cells: pa.Array, form: str) -> pa.Array:
    """Text cells as values of this form. Raises `ArrowInvalid` if one is not."""
    kind = TYPES[form]
    if form == "text":
        return cells
    if form == "empty":
        return pa.nulls(len(cells))
    if form in _GROUPED:
        cells = pc.replace_substring_regex(cells, _GROUPED[form][2], "")
    if form in ("decimal comma", "thousands points"):
        cells = pc.replace_substring(cells, ",", ".")
    with contextlib.suppress(pa.ArrowInvalid):
        return cells.cast(kind)
    return pc.ascii_ltrim(_tidy(cells), "+").cast(kind)


def recognise(cells: pa.Array, *, decimal: str | None) -> tuple[str, pa.Array]:
    """The first form that fits all these cells, and their values."""
    present = _tidy(cells).drop_null()
    if not len(present):
        return "empty", pa.nulls(len(cells))
    forms = list(TYPES)[1:-1]
    if decimal == ",":
        forms.remove("float")
    if has_leading_zeros(present):
        forms = [form for form in forms if form not in NUMERIC]
    for form in forms:
        with contextlib.suppress(pa.ArrowInvalid):
            convert(present[:16], form)  # a cast is slow to fail on many cells
            if not _is_spelt_as(present, form, decimal):
                continue
            values = convert(cells, form)
            if TYPES[form] != pa.float64() or not _are_long_integers(present, values):
                return form, values
    return "text", cells


def widen(one: str, other: str) -> str:
    """The form of a column whose parts have these two."""
    if one == other or "empty" in (one, other):
        return other if one == "empty" else one
    return _WIDER.get(frozenset({one, other}), "text")


def non_numbers(cells: pa.Array) -> tuple[int, pa.Array]:
    """How many cells hold a number, and the positions of those that hold something else."""
    is_number = pc.match_substring_regex(_tidy(cells), _NUMBER)
    return pc.sum(is_number).as_py() or 0, pc.indices_nonzero(pc.invert(is_number))


def has_rounded(cells: pa.Array, values: pa.Array) -> bool:
    """Whether some cell is an integer that a float would round. `values` are the cells' numbers."""
    large = cells.filter(
        pc.greater_equal(pc.abs(values.cast(pa.float64(), safe=False)), float(LARGEST_EXACT_FLOAT))
    )
    texts = (cell.as_py().strip().lstrip("+-") for cell in large)
    return any(text.isdecimal() and float(text) != Decimal(text) for text in texts)


def has_leading_zeros(cells: pa.Array) -> bool:
    """Whether some cell is an id, such as 007 or 0x1F, that would not survive as a number."""
    return _any_match(cells, r"^\s*0[\dxX]")


def has_sure_decimal_comma(cells: pa.Array) -> bool:
    """Whether a comma among these numbers cannot be one that sets off thousands."""
    return _any_match(cells, r",(\d{0,2}|\d{4,})(\D|$)|(^|\D)0?,|\d{4},")


def _is_spelt_as(cells: pa.Array, form: str, decimal: str | None) -> bool:
    if form in _GROUPED:
        return (
            decimal == _GROUPED[form][0]
            and pc.all(pc.match_substring_regex(cells, _GROUPED[form][1])).as_py()
        )
    return form != "decimal comma" or (decimal != "." and not _any_match(cells, r"\."))


def _tidy(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(cells, pa.array(MISSING, cells.type)), None, cells)


def _any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _are_long_integers(cells: pa.Array, values: pa.Array) -> bool:
    return (pc.max(pc.abs(values)).as_py() or 0) > LARGEST_EXACT_FLOAT and not _any_match(cells, r"[^-+\d]")
