"""Which documents are relevant to which query: from a mapping, or a file such as TREC's or BEIR's."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import FullboreError
from ...files import expand_paths, open_text
from ...files.dialect import DELIMITERS, Dialect, Repairs
from ...files.formats import JSON_START
from ...files.json_lines import json_objects
from ...files.lines import limited_lines
from ...progress.reporting import note
from ...storage.changes import unchanging

Relevance = Mapping[Any, Any] | str | os.PathLike[str]
Judgement = tuple[str, str, float]  # a query, a document and a grade

_SAMPLE_LINES = 20
_MARKS = DELIMITERS + " "
_GRADE = re.compile(r"[-+]?(\d++([.,]\d*+)?|[.,]\d++)([eE][-+]?\d++)?", re.ASCII)
_HEADINGS = (
    r"(query|question|topic)(id)?|qid",
    r"(corpus|doc|document|passage|positive)(id)?|[dp]id|docno",
    r"score|grade|rel|relevance|label|judge?ment",
)
_SHAPES = {2: (0, 1, None), 3: (0, 1, 2), 4: (0, 2, 3)}


class _Layout(NamedTuple):
    dialect: Dialect
    columns: tuple[int | None, ...] | None  # of the query, the document and the grade, if a header names them


def relevant_documents(relevance: Relevance, encoding: str | None = None) -> dict[str, list[str]]:
    """The documents graded above 0 for each query that has any. Ids are text, and keep their order."""
    if isinstance(relevance, Mapping):
        judgements = _from_mapping(relevance)
    elif isinstance(relevance, str | os.PathLike):
        paths = expand_paths(relevance, field="relevance")
        judgements = (row for path in paths for row in _read_file(path, encoding))
    else:
        raise FullboreError(
            f"relevance must be a mapping or a file, not {relevance!r:.60}.", field="relevance"
        )
    found: dict[str, dict[str, None]] = {}
    for query, document, grade in judgements:
        if grade > 0:
            found.setdefault(query, {})[document] = None
    return {query: list(documents) for query, documents in found.items()}


def _from_mapping(relevance: Mapping[Any, Any]) -> Iterator[Judgement]:
    for query, documents in relevance.items():
        if isinstance(documents, set | frozenset):
            documents = sorted(documents, key=str)  # a set's order differs from one process to the next
        elif isinstance(documents, str) or not isinstance(documents, Iterable):
            documents = [documents]
        grades = documents if isinstance(documents, Mapping) else dict.fromkeys(documents, 1)
        yield from ((str(query), str(document), grade) for document, grade in grades.items())


def _read_file(path: Path, encoding: str | None) -> Iterator[Judgement]:
    with unchanging([path]), open_text(path, encoding) as text:
        lines = limited_lines(text, path, encoding)
        sample = list(itertools.islice(lines, _SAMPLE_LINES))
        is_json = re.match(JSON_START, "".join(line[:1000] for line in sample))
        rows = (
            _from_json(path, itertools.chain(sample, lines)) if is_json else _from_table(path, sample, lines)
        )
        for number, (query, document, grade) in rows:
            if not _GRADE.fullmatch(grade):
                raise FullboreError(
                    f"{path}, line {number}: the grade {grade!r:.40} is not a number.", field="relevance"
                )
            yield query, document, float(grade.replace(",", "."))


def _from_table(path: Path, sample: list[str], rest: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    layout, width = _layout(path, sample), 0
    if sum(bool(line.strip()) for line in sample[: layout.dialect.data_line]) > bool(layout.columns):
        note(f"Taking the top of {path}, down to line {layout.dialect.data_line}, for a title.", warning=True)
    for number, cells in _rows(path, itertools.chain(sample[layout.dialect.data_line :], rest), layout):
        width = width or len(cells)
        columns = layout.columns or (_SHAPES.get(width) if len(cells) == width else None)
        chosen = [
            "1" if at is None else cells[at] if at < len(cells) else "" for at in columns or [len(cells)]
        ]
        if not all(chosen):
            raise FullboreError(
                f"{path}, line {number}: {layout.dialect.delimiter.join(cells)!r:.60} is not like "
                "`query 0 document grade`, `query document grade` or `query document`, on every line alike.",
                field="relevance",
            )
        yield number, chosen


def _from_json(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    names: list[str | None] = []
    for number, _, record in json_objects(lines, path):
        own = list(record)
        names = names or [None if at is None else own[at] for at in _named_columns(path, own) or ()]
        chosen = ["1" if name is None else record.get(name) for name in names]
        if not chosen or not all(isinstance(value, str) for value in chosen):
            raise FullboreError(
                f"{path}, line {number}: each object needs a query-id and a corpus-id, with any score.",
                field="relevance",
            )
        yield number, chosen


def _named_columns(path: Path, given: Sequence[str]) -> tuple[int | None, ...] | None:
    """Where the query, the document and any grade are, if these are their names."""
    names = [re.sub(r'[-_\s"]', "", name).lower() for name in given]
    found = [next((at for at, n in enumerate(names) if re.fullmatch(h, n)), None) for h in _HEADINGS]
    if None in found[:2]:
        if found.count(None) == 1 and len(names) == 2:
            lacking = "query" if found[0] is None else "document"
            raise FullboreError(f"{path} has a column of grades, but no {lacking} ids.", field="relevance")
        return None
    others = [at for at, name in enumerate(names) if name and at not in found]
    if found[2] is None and others:
        found[2] = others[-1]
        note(f"Taking {given[others[-1]]!r:.40} in {path} for the grade.", warning=True)
    return tuple(found)


def _layout(path: Path, sample: Sequence[str]) -> _Layout:
    for index, line in enumerate(sample):
        for mark in _MARKS:
            if columns := _named_columns(path, _split(line[:1000], mark)):
                header = tuple(map(str.strip, Dialect(mark).cells(line)))
                return _Layout(Dialect(mark, 0, header, index + 1, has_crlf=True), columns)
    filled = [line for line in sample if line.strip(_MARKS + "\r\n") and not line.startswith("#")]
    last = filled[-1].strip() if filled else ""
    # A tab lets ids hold anything. Another mark counts if it gives judgements, and blanks do not.
    marks = (mark for mark in "\t; |," if _is_judgement(last, mark))
    mark = next(marks, "\t" if "\t" in last else " ")
    top = itertools.takewhile(lambda line: _is_title(line, mark, len(_split(last, mark))), sample[:-1])
    return _Layout(Dialect(mark, data_line=len(list(top)), has_crlf=True), None)


def _is_judgement(line: str, mark: str) -> bool:
    cells = _split(line, mark)
    is_cut_well = mark != " " or not any(cell.endswith(",") for cell in cells)
    return is_cut_well and len(cells) in _SHAPES and (len(cells) == 2 or bool(_GRADE.fullmatch(cells[-1])))


def _is_title(line: str, mark: str, width: int) -> bool:
    """A bad judgement is no title, so that it is refused."""
    cells = _split(line, mark)
    if len(cells) < 2:
        return True
    return not any(map(str.isdigit, line)) and (len(cells) != width or width > 2)


def _split(line: str, mark: str) -> list[str]:
    line = line.strip(mark + " \r\n")
    return line.split() if mark == " " else [cell.strip() for cell in Dialect(mark).cells(line)]


def _rows(path: Path, lines: Iterable[str], layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank or comments, each with its line, and without empty cells at its end."""
    repairs = Repairs()
    rows = layout.dialect.rows(lines, layout.dialect.data_line + 1, path, repairs)
    if layout.dialect.delimiter == " ":
        rows = enumerate(map(str.split, lines), layout.dialect.data_line + 1)
    for number, row in rows:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        # An id may start with the sign of a comment, as a hashtag does.
        if cells and not (cells[0].startswith("#") and (len(cells) == 1 or not cells[0][1:2].isalnum())):
            yield number, cells
    for message in repairs.notes(path):
        note(message, warning=True)
