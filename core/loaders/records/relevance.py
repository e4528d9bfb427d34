"""Which documents are relevant to which query, from a mapping or a file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...errors import FullboreError
from ...files import expand_paths
from .qrels import Judgement, read_qrels

Relevance = Mapping[Any, Any] | str | os.PathLike[str]


def relevant_documents(relevance: Relevance, encoding: str | None = None) -> dict[str, list[str]]:
    """The documents graded above 0 for each query that has any. Ids are text, and keep their order."""
    if isinstance(relevance, Mapping):
        judgements = _from_mapping(relevance)
    elif isinstance(relevance, str | os.PathLike):
        paths = expand_paths(relevance, field="relevance")
        judgements = (row for path in paths for row in read_qrels(path, encoding))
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
