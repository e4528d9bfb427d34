"""The model that `open_vectors` returns."""

from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FullboreError, spell
from .layout import MappedFile, map_file
from .queries import Queries


class MappedVectors(Queries):
    """Read-only vectors in a mapped file, which every process that opens it shares.

    It pickles as little more than its path, so it can be sent to worker processes.
    """

    def __init__(self, file: MappedFile, cache_entry: object = None, *, table: str = "words") -> None:
        super().__init__(file.tables[table], file.check)
        self.path = file.path
        self.warnings = [*map(spell, file.warnings)]  # what conversion found amiss in the source
        self._file = file
        self._name = table
        self._cache_entry = cache_entry  # keeps a cached copy from being evicted

    @property
    def wv(self) -> "MappedVectors":
        """The word vectors, so that code written for a whole model works too."""
        return self._sibling("words")

    @property
    def dv(self) -> "MappedVectors":
        """The document vectors of a Doc2Vec model."""
        if "documents" not in self._file.tables:
            raise AttributeError(f"{self.path} holds no document vectors")
        return self._sibling("documents")

    def to_gensim(self) -> Any:
        """A real `KeyedVectors` or `FastTextKeyedVectors`. The vectors stay mapped; the keys are copied."""
        from gensim.models.fasttext import FastTextKeyedVectors, KeyedVectors

        self._check()
        table = self._table
        if table.ngrams is None:
            vectors: Any = KeyedVectors(self.vector_size)
        else:
            matrix, min_n, max_n = table.ngrams
            vectors = FastTextKeyedVectors(self.vector_size, min_n, max_n, len(matrix))
            vectors.vectors_vocab, vectors.vectors_ngrams = table.own_vectors, matrix
        vectors.vectors, vectors.norms = table.vectors, table.norms
        vectors.index_to_key = list(table.keys)
        vectors.key_to_index = {key: row for row, key in enumerate(vectors.index_to_key)}
        vectors.next_index = len(self)
        vectors.expandos["count"] = (
            np.arange(len(self), 0, -1) if table.counts is None else table.counts.copy()
        )
        return vectors

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (str(self.path), self._file.identity, self._name, self._cache_entry is not None)

    def __repr__(self) -> str:
        return f"<MappedVectors: {len(self):,} {self._name} x {self.vector_size} in {self.path}>"

    def _sibling(self, table: str) -> "MappedVectors":
        return self if table == self._name else MappedVectors(self._file, self._cache_entry, table=table)


def _reopen(path: str, identity: tuple[int, ...], table: str, is_cached: bool) -> MappedVectors:
    entry = None
    if is_cached:
        from ..storage.cache import hold

        entry = hold(Path(path).parent)
    try:
        file = map_file(Path(path), watched=not is_cached)
    except OSError as error:
        raise FullboreError(f"Cannot open {path} again in this process: {error.strerror}.") from error
    if file.identity != identity:
        raise FullboreError(f"{path} has been replaced since it was opened: open it again, and send that.")
    return MappedVectors(file, entry, table=table)
