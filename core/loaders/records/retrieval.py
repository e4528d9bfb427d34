"""`RetrievalSamples`: (query, positive, negatives), as retrieval training wants them."""

import bisect
import hashlib
import operator
import os
import struct
from collections.abc import Mapping, Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np

from ...errors import FullboreError
from ...limits import check_integer
from ...progress.reporting import advance, note
from ...units import plural
from ..epochs import Epoch
from .indexed import IndexedRecords, PositionError
from .relevance import Relevance, relevant_documents

Source = IndexedRecords | str | os.PathLike[str]
Sample = tuple[Any, Any, Any]


class RetrievalSamples:
    """A map-style dataset with one sample for each pair of a query and a document that is relevant to it.

    `queries` maps ids to texts or vectors, or is a file of records. `relevance` maps query ids to document
    ids or to `{id: grade}`, or is a qrels file. Records of numbers come as float32, and others as text.

    A sample's negatives are distinct, are never relevant to its query, and depend only on `seed`, the epoch
    and its position. An id that has no query or record is an error, unless `missing` is "skip".
    `encoding` is that of the files given by name.
    """

    def __init__(
        self,
        queries: Mapping[Any, Any] | Source,
        relevance: Relevance,
        records: Source,
        *,
        negatives: int = 4,
        seed: int = 0,
        missing: Literal["error", "skip"] = "error",
        encoding: str | None = None,
    ) -> None:
        if missing not in ("error", "skip"):
            raise FullboreError(f"missing must be 'error' or 'skip', not {missing!r:.60}.", field="missing")
        self._negatives = check_integer("negatives", negatives, at_least=0)
        self._seed = check_integer("seed", seed, at_least=0)
        self._epoch = Epoch()
        self._records = _open(records, "records", encoding)
        self._queries: IndexedRecords | list[Any]
        if isinstance(queries, Mapping):
            self._queries = [q if isinstance(q, str) else _vector(q) for q in queries.values()]
            self._query_ids: Sequence[str] = list(map(str, queries))
            query_places = {key: place for place, key in enumerate(self._query_ids)}
        else:
            self._queries = _open(queries, "queries", encoding)
            self._query_ids = self._queries.keys
            query_places = {key: place for place, key in reversed(list(enumerate(self._query_ids)))}
        relevant = relevant_documents(relevance, encoding)
        self.missing_queries = [key for key in relevant if key not in query_places]
        documents = dict.fromkeys(key for keys in relevant.values() for key in keys)
        self.missing_documents = [key for key in documents if key not in self._records.keys]
        self._report_missing(skip=missing == "skip")
        self._pair({query_places[key]: keys for key, keys in relevant.items() if key in query_places})

    def __len__(self) -> int:
        return len(self._pairs)

    def set_epoch(self, epoch: int) -> None:
        """Choose other negatives. This reaches persistent DataLoader workers too."""
        self._epoch.set(epoch)

    def __getitem__(self, position: SupportsIndex) -> Sample:
        return self.__getitems__([position])[0]

    def __getitems__(self, positions: Sequence[SupportsIndex]) -> list[Sample]:
        """What a DataLoader calls for a whole batch."""
        drawn = np.array([self._draw(position) for position in positions], np.int64)
        drawn = drawn.reshape(len(positions), 2 + self._negatives)
        queries = _fetch(self._queries, drawn[:, :1])
        documents = _fetch(self._records, drawn[:, 1:])
        advance(len(positions))
        return [(query[0], found[0], found[1:]) for query, found in zip(queries, documents, strict=True)]

    def ids(self, position: SupportsIndex) -> tuple[str, str, list[str]]:
        """The ids of the query, the positive and the negatives of a sample, in the current epoch."""
        query, positive, *negatives = self._draw(position)
        keys = self._records.keys
        return self._query_ids[query], keys[positive], [keys[negative] for negative in negatives]

    def _report_missing(self, *, skip: bool) -> None:
        lacks = [
            f"{plural(len(keys), noun)} that {where} ({', '.join(f'{key!r:.40}' for key in keys[:3])}"
            f"{', ...' if len(keys) > 3 else ''})"
            for keys, noun, where in (
                (self.missing_queries, "query id", "the queries lack"),
                (self.missing_documents, "document id", f"{self._records.path} lacks"),
            )
            if keys
        ]
        message = f"The relevance names {' and '.join(lacks)}"
        if lacks and not skip:
            raise FullboreError(f"{message}: add them, or give missing='skip'.", field="relevance")
        if lacks:
            note(f"{message}, whose pairs are left out.", warning=True)

    def _pair(self, relevant: Mapping[int, list[str]]) -> None:
        """Keep the pairs in flat arrays, which forked workers share. Python objects would be copied."""
        twins: dict[int, list[int]] = {}
        for repeat, first in self._records.repeats:
            twins.setdefault(first, []).append(repeat)
        pairs, barred = [], []
        for query, keys in relevant.items():
            positives = [self._records.position(key) for key in keys if key in self._records.keys]
            own = sorted(positives + [twin for positive in positives for twin in twins.get(positive, ())])
            if positives and (others := len(self._records) - len(own)) < self._negatives:
                raise FullboreError(
                    f"The query {self._query_ids[query]!r:.40} leaves only {plural(others, 'record')} "
                    f"to draw {plural(self._negatives, 'negative')} from.",
                    field="negatives",
                )
            pairs += [(query, positive, len(barred), len(barred) + len(own)) for positive in positives]
            barred += [position - earlier for earlier, position in enumerate(own)]
        if not pairs:
            raise FullboreError("No query has a relevant record, so there are no samples.", field="relevance")
        self._pairs = np.array(pairs, np.int64)
        # For each record that a query may not draw, how many that it may draw come before.
        self._barred = np.array(barred, np.int64)

    def _draw(self, position: SupportsIndex) -> list[int]:
        """The positions of a sample's query, positive and negatives."""
        index = operator.index(position)
        if not -len(self) <= index < len(self):
            raise PositionError(f"There are {plural(len(self), 'sample')}, and none at {index}.")
        query, positive, low, high = self._pairs[index].tolist()
        name = b"%d %d %d" % (self._seed, self._epoch.number, index % len(self))
        numbers = struct.unpack(f"<{self._negatives}Q", hashlib.shake_128(name).digest(8 * self._negatives))
        # A Fisher-Yates shuffle of the allowed records, stopped early, that remembers only what it moved.
        allowed, chosen = len(self._records) - (high - low), []
        moved: dict[int, int] = {}
        for step, number in enumerate(numbers):
            pick = step + number % (allowed - step)
            chosen.append(moved.get(pick, pick))
            moved[pick] = moved.get(step, step)
        barred = self._barred[low:high].tolist()
        return [query, positive, *(rank + bisect.bisect_right(barred, rank) for rank in chosen)]


def _open(source: Source, field: str, encoding: str | None) -> IndexedRecords:
    if not isinstance(source, IndexedRecords | str | os.PathLike):
        raise FullboreError(f"{field} cannot be read from {source!r:.60}.", field=field)
    return source if isinstance(source, IndexedRecords) else IndexedRecords(source, encoding=encoding)


def _vector(query: Any) -> Any:
    """Real numbers as float32, like the records. Token ids and anything else stay as they are."""
    if isinstance(query, list | tuple | np.ndarray):
        array = np.asarray(query)
        return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
    return query


def _fetch(source: IndexedRecords | list[Any], positions: np.ndarray) -> Any:
    if isinstance(source, list):
        return [[source[position] for position in row] for row in positions.tolist()]
    if source.width:
        return source.read(positions)
    return [[source.text(position) for position in row] for row in positions.tolist()]
