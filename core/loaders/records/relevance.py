"""Which documents are relevant to which query, from a mapping or a file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ...errors import FullboreError
from ...intake import expand_paths, open_text

Relevance = Mapping[Any, Any] | str | os.PathLike[str]


def relevant_documents(relevance: Relevance) -> dict[str, list[str]]:
    """The documents graded above 0 for each query that has any. Ids are text, and keep their order."""
    if isinstance(relevance, Mapping):
        judgements = _from_mapping(relevance)
    elif isinstance(relevance, str | os.PathLike):
        judgements = (row for path in expand_paths(relevance, field="relevance") for row in _from_file(path))
    else:
        raise FullboreError(
            f"relevance must be a mapping or a file, not {relevance!r:.60}.", field="relevance"
        )
    found: dict[str, dict[str, None]] = {}
    for query, document, grade in judgements:
        if grade > 0:
            found.setdefault(query, {})[document] = None
    return {query: list(documents) for query, documents in found.items()}


def _from_mapping(relevance: Mapping[Any, Any]) -> Iterator[tuple[str, str, float]]:
    for query, documents in relevance.items():
        if isinstance(documents, set | frozenset):
            documents = sorted(documents, key=str)  # a set's order differs from one process to the next
        elif isinstance(documents, str) or not isinstance(documents, Iterable):
            documents = [documents]
        grades = documents if isinstance(documents, Mapping) else dict.fromkeys(documents, 1)
        yield from ((str(query), str(document), grade) for document, grade in grades.items())


def _from_file(path: Path) -> Iterator[tuple[str, str, float]]:
    """TREC's `query iteration document grade`, BEIR's `query document grade`, or `query document`."""
    width = 0
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if not line.strip() or line.startswith("#"):
                continue
            fields = _fields(line)
            is_first, width = not width, width or len(fields)
            if len(fields) != width or not 2 <= width <= 4:
                raise FullboreError(
                    f"{path}, line {number}: {line.strip()!r:.60} is not like `query 0 document grade`, "
                    "`query document grade` or `query document`, the same on every line.",
                    field="relevance",
                )
            if is_first and _is_header(fields):
                continue
            try:
                grade = float(fields[-1]) if width > 2 else 1
            except ValueError:
                raise FullboreError(
                    f"{path}, line {number}: the grade {fields[-1]!r:.40} is not a number.", field="relevance"
                ) from None
            yield fields[0], fields[2 if width == 4 else 1], grade


def _fields(line: str) -> list[str]:
    """A tab lets ids hold spaces. Commas and semicolons count only where nothing else divides the line."""
    line = line.strip()
    mark = "\t" if "\t" in line else None
    if not mark and len(line.split()) == 1:
        mark = ";" if ";" in line else ","
    return [field.strip().strip('"') for field in line.split(mark)]


def _is_header(fields: list[str]) -> bool:
    name = fields[0].lower().replace("-", "").replace("_", "")
    return name in ("query", "queryid", "qid", "topic", "topicid") and not fields[-1][-1:].isdigit()
