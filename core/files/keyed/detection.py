"""Telling the form of a file of keyed rows from its first lines."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from ...errors import FullboreError, mention
from ..dialect import DELIMITERS, QUOTED
from ..hints import Hints
from .headers import rows_above, sizes_in
from .row_format import RowFormat

_SAMPLE_ROWS = 24
_SAMPLE_BYTES, _FEWEST_LINES = 1 << 18, 4
# What stands between numbers, and what starts a fraction. A comma can be both only with the help of quotes.
_SPELLINGS = ((" ", "."), (";", "."), (";", ","), ("|", "."), ("|", ","), (" ", ","), (",", "."), (",", ","))
_ROW = rf'(?:(?<![^{DELIMITERS}\n]){QUOTED}(?![^{DELIMITERS}\r\n])|[^"\n]++|")*+\n?'
_NUMBER_AT_END = re.compile(r"\s[-+]?\d++(\.\d\S*+)?\Z")


def sample_of(pieces: Iterator[bytes]) -> bytes:
    """Enough of the first `pieces`, which are whole lines, to judge the file by."""
    sample = b""
    for piece in pieces:
        sample += piece
        if len(sample) >= _SAMPLE_BYTES and sample.count(b"\n") >= _FEWEST_LINES:
            break
    return sample


def detect_form(path: Path, sample: str, hints: Hints) -> tuple[RowFormat, list[str]]:
    """The form of most of the rows in `sample`, and what the user should know about that guess.

    `sample` is whole lines, from below any `hints.header_lines`. Rows hold text unless at least half of them
    hold numbers.
    """
    found = re.finditer(r".*\n?" if hints.quoted is False else _ROW, sample)
    matches = list(
        itertools.islice((row for row in found if row[0].strip(DELIMITERS + " \r\n")), _SAMPLE_ROWS)
    )
    rows = [row[0].rstrip("\r\n") for row in matches]
    form = _numeric_form(path, rows, hints) or _text_form(rows, hints)
    if hints.header_lines is not None:
        return replace(form, header_lines=hints.header_lines), []
    above, doubt = rows_above(rows, form)
    notes = [f"{path} {doubt}."] if doubt else []
    if above:
        lines = sample.count("\n", 0, matches[above - 1].end() - 1) + 1
        sizes = sizes_in(rows[above - 1])
        header = rows[above - 1] if re.search(r"[^\W\d]", rows[above - 1]) else None
        promised = sizes[0] if sizes and sizes[1] == form.width else None
        form = replace(form, header_lines=lines, promised=promised, header=header)
        if promised is None or above > 1:
            what = (
                f"lines 1 to {lines} of {path} for a title and"
                if above > 1
                else f"line {lines} of {path} for a"
            )
            notes.append(f"Taking {what} header: give {mention('header_lines')} if that is wrong.")
    return form, notes


def _delimiters(rows: Sequence[str], hints: Hints) -> list[str]:
    if hints.delimiter:
        return [hints.delimiter]
    rows = [re.sub(rf"(?<=[;|,]){QUOTED}", "", row) for row in rows]
    usual = [
        mark for mark in DELIMITERS + " " if 2 * sum(mark in row for row in _lower(rows)) >= len(_lower(rows))
    ]
    # A key may hold any mark but a tab.
    return ["\t"] if "\t" in usual or not usual else usual


def _lower(rows: Sequence[str]) -> Sequence[str]:
    """The rows less a few at the top, where a title and header may outnumber the rows of a short file."""
    return rows[min(len(rows) // 2, 4) :] if len(rows) > 2 else rows


def _candidates(rows: Sequence[str], hints: Hints) -> Iterator[RowFormat]:
    has_quotes = any('"' in row for row in rows)
    for delimiter, (separator, point) in itertools.product(_delimiters(rows, hints), _SPELLINGS):
        if hints.decimal in (None, point) and (
            point != "," or has_quotes or "," not in (delimiter, separator)
        ):
            quoted = delimiter not in " \t" or _has_quoted_keys(rows, delimiter)
            yield RowFormat(
                delimiter, separator, point, quoted=quoted if hints.quoted is None else hints.quoted
            )
    if hints.delimiter and hints.delimiter not in DELIMITERS + " ":
        yield RowFormat(
            hints.delimiter, hints.delimiter, hints.decimal or ".", quoted=hints.quoted is not False
        )


def _has_quoted_keys(rows: Sequence[str], blank: str) -> bool:
    """GloVe's keys are any tokens, and one between quotes is another than the one without."""
    needs_quotes = (re.match(QUOTED + "\t", row) for row in rows if blank == "\t")
    return all(row.startswith('"') for row in _lower(rows)) or any(
        re.search(r'[\t\n]|""', key[0][1:-2]) for key in needs_quotes if key
    )


def _numeric_form(path: Path, rows: Sequence[str], hints: Hints) -> RowFormat | None:
    scores: dict[RowFormat, tuple[int, bool]] = {}
    stated = [sizes[1] for row in rows[:-1][:5] if (sizes := sizes_in(row))]
    for form in _candidates(rows, hints):
        widths = list(map(form.width_of, rows))
        fitting = [width for width in widths if width]
        lower = widths[len(rows) - len(_lower(rows)) :]
        if fitting and 2 * sum(map(bool, lower)) >= len(lower):
            width = Counter(reversed(fitting)).most_common(1)[0][0]
            counted = sum(own == width for own in widths) + sum(bool(own) for own in lower)
            scores[replace(form, width=width)] = counted, width in stated
    best = [form for form, score in scores.items() if score == max(scores.values())]
    if not best:
        return None
    form = _choose(path, rows, best)
    return replace(
        form, is_wrapped=any(re.search(r'["\[]', form.split(row)[1]) for row in rows if form.width_of(row))
    )


def _choose(path: Path, rows: Sequence[str], forms: Sequence[RowFormat]) -> RowFormat:
    """The first of several forms that fit equally well, unless another is as likely and reads otherwise."""
    form = forms[0]
    fitting = [row for row in rows if form.width_of(row) == form.width]
    endings = [_NUMBER_AT_END.search(form.split(row)[0][-100:]) for row in fitting]
    spaced = [other for other in forms if other.delimiter == " "]
    if form.delimiter != " " and spaced and all(endings) and form.width_of(rows[0]):
        if not any(ending and ending[1] for ending in endings):
            raise FullboreError(
                f"{path}: the key of {fitting[0]!r:.40} could end at the space or at {form.delimiter!r}; say "
                f"which with {mention('delimiter')}.",
                field="delimiter",
            )
        form = spaced[0]
    rivals = [other for other in forms if other.delimiter == form.delimiter and other.width != form.width]
    if rivals and form.delimiter != ";":
        raise FullboreError(
            f"{path}: the comma in {fitting[0]!r:.40} could start a fraction or a second number; give "
            f"{mention('decimal', 'comma')} or {mention('decimal', 'point')}.",
            field="decimal",
        )
    return form


def _text_form(rows: Sequence[str], hints: Hints) -> RowFormat:
    """Text may hold any mark, so the delimiter is the one that comes first in most rows."""
    marks = [mark for mark in _delimiters(rows, hints) if mark != " "]
    firsts = Counter(min(marks, key=(row + "".join(marks)).index) for row in _lower(rows) if marks)
    delimiter = next((mark for mark, _ in firsts.most_common(1)), hints.delimiter or " ")
    return RowFormat(
        delimiter,
        quoted=delimiter != " " if hints.quoted is None else hints.quoted,
        has_end_mark=all(row.endswith(delimiter) for row in _lower(rows)),
    )
