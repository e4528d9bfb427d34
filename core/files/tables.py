"""Finding the dialect of a table of text, any title above it, and its header. And finding its columns."""

import contextlib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import FullboreError
from .dialect import DELIMITERS, MISSING, NUMBER, STRAY_QUOTE, Dialect, Repairs
from .hints import Hints

_JUDGED_LINES, _FEWEST_LINES, _TITLE_ROWS = 200, 3, 4
_LEAST_CHARACTERS, _MOST_CHARACTERS = 1 << 18, 1 << 20


class _Row(NamedTuple):
    cells: tuple[str, ...]  # without stray spaces
    start: int  # the lines before it
    end: int


def sample_lines(lines: Iterator[str]) -> list[str]:
    """Enough of the first lines to judge a table by."""
    sample, filled, size = [], 0, 0
    for line in lines:
        sample.append(line)
        filled, size = filled + bool(line.strip()), size + len(line)
        if (
            filled >= (_FEWEST_LINES if size >= _MOST_CHARACTERS else _JUDGED_LINES)
            and size >= _LEAST_CHARACTERS
        ):
            break
    return sample


def find_dialect(
    sample: Sequence[str], path: Path, hints: Hints, columns: Sequence[str] = ()
) -> tuple[Dialect | None, str | None]:
    """The dialect of a table that starts with `sample`, or None if that is blank, and any guess to announce.

    The header is the first row that names all of `columns`. Failing that, the table starts at its first row
    of the usual width, which is a header if it holds no number.
    """
    delimiters, above = hints.delimiter or DELIMITERS, max((hints.header_lines or 0) - 1, 0)
    lines = [*[""] * above, *sample[above:]]
    if lines and (stated := re.fullmatch(r"sep=([^\"\0\r\n])\s*", lines[0])):  # Excel's
        delimiters, lines[0] = stated[1], ""
    splits = {mark: rows for mark in delimiters if (rows := _first_rows(lines, mark, hints.quoted, path))}
    if not splits:
        return None, None
    delimiter, header = _named_header(splits, columns) or (
        max(splits, key=lambda d: _evenness(splits[d])),
        None,
    )
    rows = splits[delimiter]
    if hints.header_lines is not None:
        header = rows[0] if hints.header_lines else None
    elif header is None:
        header = _unnamed_header(rows)
    dialect = Dialect(delimiter, len((header or rows[0]).cells), quoted=hints.quoted)
    if header:
        dialect = dialect._replace(header=header.cells, data_line=header.end)
    elif not hints.header_lines and not lines[0]:
        dialect = dialect._replace(data_line=1)
    remark = _remark(path, header, rows[0], columns) if hints.header_lines is None else None
    return _with_habits(dialect, lines[(header or rows[0]).start :], path), remark


def find_columns(
    names: Sequence[str], wanted: Iterable[str], *, path: Path | str, field: str | None = None
) -> list[int]:
    """The position of each column. Case and stray spaces count only where they tell two columns apart."""
    exact, loose = defaultdict(list), defaultdict(list)
    for index, name in enumerate(names):
        exact[name].append(index)
        loose[folded(name)].append(index)
    positions = []
    for name in wanted:
        found = exact[name] or loose[folded(name)]
        if len(found) > 1:
            raise FullboreError(f"{path} has {len(found)} columns named {name!r}: rename one.", field=field)
        if not found:
            raise FullboreError(f"{path} has no column {name!r}: it has {listed(names)}.", field=field)
        positions += found
    return positions


def folded(name: str) -> str:
    """A column's name without its case and stray spaces."""
    return " ".join(name.split()).casefold()


def listed(names: Sequence[str]) -> str:
    """Columns' names for a message."""
    return ", ".join(f"{name!r:.40}" for name in names[:12]) + ", ..." * (len(names) > 12) or "none"


def _first_rows(lines: Sequence[str], delimiter: str, quoted: bool | None, path: Path) -> list[_Row]:
    rows = Dialect(delimiter, quoted=quoted).rows(lines, 0, path, Repairs(), is_sample=True)
    return [
        _Row(tuple(map(str.strip, cells)), start, start + 1 + "".join(cells).count("\n"))
        for start, cells in itertools.islice(rows, _JUDGED_LINES)
    ]


def _named_header(splits: dict[str, list[_Row]], columns: Sequence[str]) -> tuple[str, _Row] | None:
    """With a header of one column, a delimiter that splits no record is the right one."""
    wanted, named = set(map(folded, columns)), []
    for delimiter, rows in splits.items() if wanted else ():
        for index, row in enumerate(rows):
            names = (folded(cell) for cell in row.cells if len(cell) < 1000)
            if wanted.issubset(names) and not _continues_table(rows, index, len(wanted)):
                misfits = sum(len(other.cells) != len(row.cells) for other in rows)
                named.append(((row.start, -len(row.cells), misfits), delimiter, row))
                break
    return min(named, key=lambda found: found[0])[1:] if named else None


def _continues_table(rows: Sequence[_Row], index: int, names: int) -> bool:
    """Whether a row is right below another like it, and so is a record even if a cell reads like a name."""
    row, above = rows[index], rows[index - 1]
    if above.end != row.start or len(above.cells) != len(row.cells) or not any(above.cells[1:]):
        return False
    # A title may have as many cells as the header.
    return index >= _TITLE_ROWS or (names == 1 and " " not in "".join(above.cells))


def _unnamed_header(rows: Sequence[_Row]) -> _Row | None:
    width, top = _usual_width(rows), rows[0]
    full = [row for row in rows if len(row.cells) == width]
    # A spreadsheet pads a title to the width of its table.
    first = next((row for row in full if any(row.cells[1:])), full[0])
    if width == 2 and not (all(first.cells) and _is_wordy(first)):
        first = full[0]
    below = rows[rows.index(first) + 1 :]
    if _is_wordy(first) or ((first is top or len(top.cells) < width) and _names_columns(first, below)):
        return first
    # Lines above records with no header are no title: the first is the header, and the rest must fit it.
    return None if first is top else top


def _is_wordy(row: _Row) -> bool:
    return not any(map(NUMBER.fullmatch, row.cells))


def _names_columns(row: _Row, below: Sequence[_Row]) -> bool:
    """Whether a row with numbers in it is a header all the same, like `id,2023,2024` or pandas' `0,1,2`."""
    named = row.cells[1:] if row.cells[0] == "" else row.cells
    if len(named) > 1 and named == tuple(map(str, range(len(named)))):
        return True
    for name, *cells in zip(row.cells, *(other.cells for other in below), strict=False):
        values = [cell for cell in cells if cell not in MISSING]
        if (
            name not in MISSING
            and not NUMBER.fullmatch(name)
            and values
            and all(map(NUMBER.fullmatch, values))
        ):
            return True
    return False


def _usual_width(rows: Sequence[_Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _evenness(rows: Sequence[_Row]) -> float:
    """The share of the rows that split alike, to the nearest quarter, so that a title does not decide."""
    width = _usual_width(rows)
    return 0 if width == 1 else round(4 * sum(len(row.cells) == width for row in rows) / len(rows))


def _with_habits(dialect: Dialect, lines: Sequence[str], path: Path) -> Dialect:
    """`lines` start with the table's first row."""
    mark, repairs = dialect.delimiter, Repairs()
    if mark == "\t" and dialect.quoted is None and not lines[0].startswith('"'):
        # The sample's last line may be inside a quoted cell, whose quote then only seems stray.
        with contextlib.suppress(FullboreError):
            for _ in dialect.rows([*lines, '"\n'], 0, path, repairs):
                if repairs.get(STRAY_QUOTE, (len(lines),))[0] < len(lines):
                    dialect = dialect._replace(keeps_quotes=True)
                    break
    spaces = (line.count(mark + " ") for line in lines[:_JUDGED_LINES] if line.strip())
    is_padded = dialect.width > 1 and mark not in " \t" and min(spaces) >= dialect.width - 1
    return dialect._replace(has_crlf=lines[0].endswith("\r\n"), is_padded=is_padded)


def _remark(path: Path, header: _Row | None, top: _Row, columns: Sequence[str]) -> str | None:
    if header is None:
        return f"{path} has no header, so its columns are named column_0, column_1 and so on"
    if header is not top:
        return f"Taking line {header.end} of {path} for its header, and what is above for a title"
    return None if columns or all(top.cells[1:-1]) else f"The header of {path} leaves columns unnamed"
