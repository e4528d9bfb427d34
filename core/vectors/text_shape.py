"""Judging lines of text vectors one at a time: the shape of a file's first lines, and what ails a bad one."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import FullboreError
from ..files.hints import Hints
from ..units import plural
from .detection import NUMBER, SIZES, check_vector_size

_LINES_JUDGED = 20
_NUMERAL = re.compile(rb"[-+.]*\d")
_FLOAT32_MAX = 3.4028235677973366e38


class Shape(NamedTuple):
    promised: int | None  # the rows that a header counts
    width: int
    point: bytes
    header_lines: int


def shape_of(path: Path, block: bytes, hints: Hints) -> Shape:
    """The shape of a file that has the whole lines in `block` just below any `hints.header_lines`."""
    sizes = SIZES.match(block) if hints.header_lines is None else None
    body = block[sizes.end() :] if sizes else block.lstrip()
    rows = [fields for line in body.split(b"\n", _LINES_JUDGED)[:_LINES_JUDGED] if (fields := line.split())]
    widths = Counter(map(_numbers_at_end, rows))
    last_fields = b"".join(field for fields in rows for field in fields[1:][-3:] if NUMBER.fullmatch(field))
    point = b"," if b"," in last_fields and b"." not in last_fields else b"."
    point = hints.decimal.encode() if hints.decimal else point
    if sizes:
        check_vector_size(path, int(sizes[2]))
        return Shape(int(sizes[1]), int(sizes[2]), point, block.count(b"\n", 0, sizes.end() - 1) + 1)
    if 2 * widths.pop(0, 0) > len(rows) or not widths:
        raise FullboreError(
            f"{path} is no model: it is text, but its lines are not a key and numbers; if they are, give "
            "--delimiter or --header-lines.",
            field="model",
        )
    check_has_keys(path, [fields[0] for fields in rows], hints)
    width = max(widths, key=widths.__getitem__)
    check_vector_size(path, width)
    return Shape(None, width, point, hints.header_lines or 0)


def check_has_keys(path: Path, keys: Sequence[bytes], hints: Hints) -> None:
    if not hints.delimiter and all(map(NUMBER.fullmatch, keys)) and re.search(rb"[.,]", b"".join(keys)):
        raise FullboreError(
            f"{path} seems to hold numbers without keys: if the first column is the keys, give the character "
            "after it with --delimiter.",
            field="model",
        )


def is_doubtful(line: bytes, key: bytes, shape: Shape) -> bool:
    """Whether a key with spaces in it may really be a key and the first numbers of too wide a row."""
    if b"\t" in key:
        return True  # a column too many
    numbers = [field for field in key.split(b" ")[1:] if NUMBER.fullmatch(field)]
    if not numbers or line[len(key) :].startswith(b"\t"):
        return False
    # "route 66" is plain enough where all the row's numbers are smaller, and are written with fractions.
    values = line[len(key) :].split()
    if not all(shape.point in value for value in values):
        return True
    largest = max(abs(_value(value)) for value in values)
    return not all(number.isdigit() and float(number) > largest for number in numbers)


def fault_of(line: bytes, shape: Shape) -> str:
    """Why a line is not a key and `shape.width` numbers."""
    fields = re.split(rb"[ \t]+", line.rstrip())[1:]
    other_point = b"," if shape.point == b"." else b"."
    while b"\t" not in line and len(fields) not in (0, 1, shape.width) and not _NUMERAL.match(fields[0]):
        del fields[0]  # the rest of a key with spaces in it
    for field in fields:
        shown = repr(field.decode("utf-8", "replace")[:40])
        if not NUMBER.fullmatch(field) or other_point in field:
            advice = "; if all are written so, give --decimal" * bool(NUMBER.fullmatch(field))
            return f"{shown} is not a number{advice}"
        if abs(_value(field)) >= _FLOAT32_MAX and field[-1:].isdigit():
            return f"{shown} is too large for a 32-bit number"
    source = "other rows have" if shape.promised is None else "the header says"
    advice = "; if its key ends in a number, put a tab after the key" if len(fields) > shape.width else ""
    return f"it has {plural(len(fields), 'number')} where {source} {shape.width:,}{advice}"


def seems_cut(line: bytes) -> bool:
    """Whether the last number of a line has fewer decimals than any other."""
    *others, last = [len(re.split(rb"[.,]", field)[-1]) for field in line.split()[1:]] or [0]
    return bool(others) and last < min(others)


def _numbers_at_end(fields: list[bytes]) -> int:
    count = 0
    while count < len(fields) - 1 and NUMBER.fullmatch(fields[-1 - count]):
        count += 1
    return count


def _value(number: bytes) -> float:
    return float(number.replace(b",", b"."))
