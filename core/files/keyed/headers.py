"""Telling a title and a header from the first rows of a file of keyed rows."""

import itertools
import re
from collections.abc import Sequence

from ...errors import mention
from .row_format import RowFormat

KEY_HEADING = re.compile(r"(?i)(\w{0,20}[-_ ]|doc|query|[pq])?(id|key|name)|word|token|term|docno")
TEXT_HEADING = re.compile(
    r"(?i)(\w{0,20}[-_ ])?(text|title|query|question|body|contents?|passage|document|sentence|abstract|url)"
)


def sizes_in(row: str) -> tuple[int, int] | None:
    """The rows and the width in a word2vec file's first line, also as a spreadsheet saves it."""
    found = re.fullmatch(r"\s*+(\d{1,18})[\s,;]++(\d{1,18})[\s,;]*+", row, re.ASCII)
    return found and (int(found[1]), int(found[2]))


def rows_above(rows: Sequence[str], form: RowFormat) -> tuple[int, str | None]:
    """How many of the rows are a title or a header, and a doubt, which completes "the file ..."."""
    return (_above_numbers(rows, form), None) if form.width else _above_text(rows, form)


def _above_numbers(rows: Sequence[str], form: RowFormat) -> int:
    """A bad row is no title, so that it is refused. But all that is above a header is."""
    above = 0
    for index, (row, following) in enumerate(itertools.pairwise(rows)):
        sizes, fields = sizes_in(row), [field for field in form.fields(row) if field]
        if sizes and sizes[1] == form.width > 1:
            return index + 1
        if form.width_of(row) == form.width:
            return index + 1 if _numbers_name_columns(row, following, form) else above
        numbers = [field for field in fields if form.is_number(field)]
        is_named = not numbers and len(fields) == form.width
        is_title = 2 * len(numbers) < max(len(fields), 1) and all(map(str.isdigit, numbers))
        has_spaced_key = len(fields) > form.width and all(map(form.is_number, fields[-form.width :]))
        if is_named or (above == index and is_title and not has_spaced_key):
            above = index + 1
    return above


def _numbers_name_columns(row: str, following: str, form: RowFormat) -> bool:
    """Like pandas' `,0,1,2`, or `id,2023,2024` above fractions."""
    key, fields = form.split(row)[0], form.fields(row)
    if form.delimiter == " " or not all(map(str.isdigit, fields)):
        return False
    is_heading = not key or KEY_HEADING.fullmatch(key) is not None
    is_counting = fields == list(map(str, range(form.width)))
    has_fractions = all(form.point in field for field in form.fields(following))
    return is_heading + (is_counting and (is_heading or form.width > 2)) + has_fractions >= 2


def _above_text(rows: Sequence[str], form: RowFormat) -> tuple[int, str | None]:
    if form.delimiter == " ":
        return 0, None
    cells = [(key, form.text(rest).strip(form.delimiter + " ")) for key, rest in map(form.split, rows[:6])]
    for index, (key, text) in enumerate(cells):
        names = [name.strip() for name in text.split(form.delimiter)]
        if (not key or KEY_HEADING.fullmatch(key)) and any(map(TEXT_HEADING.fullmatch, names)):
            return index + 1, None
    # With another mark, the rows may be plain sentences, of which some have a comma.
    is_title = [
        (form.delimiter == "\t" and form.delimiter not in row)
        or (form.delimiter in row and " " in key and not text)
        for row, (key, text) in zip(rows, cells, strict=False)
    ]
    above = is_title.index(False) if False in is_title else 0
    if cells and TEXT_HEADING.fullmatch(cells[0][0]) and KEY_HEADING.fullmatch(cells[0][1]):
        return 1, f"has {cells[0][0]!r} for its first column, which is taken for the key: put the ids first"
    if above < len(cells) and KEY_HEADING.fullmatch(key := cells[above][0]):
        return (
            above,
            f"starts with the key {key!r}, which is read as a record: give "
            f"{mention('header_lines')} for a header",
        )
    return above, None
