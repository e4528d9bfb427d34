"""Lookups, similarities and searches over a mapped table, by gensim's names and rules."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .keys import Key, KeyIndex
from .layout import Table

Neighbours = list[tuple[Key, float]]
KEY_TYPES = (str, int, np.integer)

# A smaller batch is done before native code would even have been loaded.
_NATIVE_BATCH = 8192
# A batched search keeps each query's best rows in order as it goes, which pays only while they are few.
_MOST_KEPT = 512


class _Rows(Mapping[Key, int]):
    def __init__(self, keys: KeyIndex) -> None:
        self._keys = keys

    def __getitem__(self, key: Key) -> int:
        if (row := self._keys.find(key)) < 0:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class Queries:
    """As in gensim, a missing key raises `KeyError`, and a whole number that is no key stands for a row."""

    def __init__(self, table: Table, check: Callable[[], None]) -> None:
        self._check = check
        self._table = table
        self.vectors = table.vectors
        self.norms = table.norms
        self.vector_size: int = table.vectors.shape[1]
        self.index_to_key = table.keys
        self.key_to_index: Mapping[Key, int] = _Rows(table.keys)

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Key]:
        self._check()
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        """Whether the key has a vector. With n-grams every key has: see `has_index_for`."""
        return self._table.ngrams is not None or self.has_index_for(key)

    def __getitem__(self, keys: Key | Iterable[Key]) -> np.ndarray:
        return self.get_vector(keys) if isinstance(keys, KEY_TYPES) else self.get_vectors(keys)

    def has_index_for(self, key: object) -> bool:
        return self.get_index(key, -1) >= 0

    def get_index(self, key: Any, default: int | None = None) -> int:
        self._check()
        return self._row(key, default)

    def _row(self, key: Any, default: int | None = None) -> int:
        if (row := self.index_to_key.find(key)) >= 0:
            return row
        if isinstance(key, int | np.integer) and 0 <= key < len(self):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        """The key's vector, or with `norm` its direction. An unknown word is made from its n-grams."""
        self._check()
        return self._vector(key, norm)

    def _vector(self, key: Any, norm: bool = False) -> np.ndarray:
        ngrams = self._table.scattered_ngrams
        row = self._row(key) if ngrams is None else self.index_to_key.find(key)
        if ngrams is not None and row < 0:
            return unit(ngrams.vector(key)) if norm else ngrams.vector(key)
        return self.vectors[row] / self.norms[row] if norm else self.vectors[row]

    def get_vectors(self, keys: Iterable[Key], *, workers: int | None = None) -> np.ndarray:
        """One row for each key. A large batch is looked up natively, by `workers` threads."""
        self._check()
        wanted: list[Any] = keys.tolist() if isinstance(keys, np.ndarray) else list(keys)
        if len(wanted) < _NATIVE_BATCH:
            return np.array([self._vector(key) for key in wanted], np.float32).reshape(-1, self.vector_size)
        from .batches import look_up

        vectors, missing = look_up(self._table, wanted, workers)
        for place in missing:
            vectors[place] = self._vector(wanted[place])
        return vectors

    def get_vecattr(self, key: Key, attr: str) -> int:
        """The key's `count`, which is the one attribute that is kept."""
        if attr != "count":
            raise KeyError(attr)
        row, counts = self.get_index(key), self._table.counts
        # For a format without counts, gensim makes up falling ones.
        return len(self) - row if counts is None else int(counts[row])

    def get_mean_vector(
        self,
        keys: Sequence[Any] | np.ndarray,
        weights: Sequence[float] | np.ndarray | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of keys and vectors. `pre_normalize` applies to the keys alone."""
        if len(keys) == 0:
            raise ValueError("cannot compute mean with no input")
        total, total_weight = np.zeros(self.vector_size, np.float32), 0.0
        for key, weight in zip(keys, [1.0] * len(keys) if weights is None else weights, strict=True):
            if isinstance(key, np.ndarray) or not ignore_missing or key in self:
                total += weight * (
                    key if isinstance(key, np.ndarray) else self.get_vector(key, pre_normalize)
                )
                total_weight += abs(weight)
        mean = total / np.float32(total_weight or 1)
        return unit(mean) if post_normalize else mean

    def similarity(self, w1: Key, w2: Key) -> float:
        return np.dot(unit(self[w1]), unit(self[w2]))

    def distance(self, w1: Key, w2: Key) -> float:
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> float:
        first, second = (unit(self.get_mean_vector(keys, pre_normalize=False)) for keys in (ws1, ws2))
        return np.dot(first, second)

    def rank_by_centrality(self, words: Iterable[Key], use_norm: bool = True) -> list[tuple[float, Key]]:
        """The known words, from the nearest to their mean to the farthest."""
        known = [word for word in words if word in self]
        if not known:
            raise ValueError("cannot select a word from an empty list")
        vectors = np.array([self.get_vector(word, use_norm) for word in known])
        mean = self.get_mean_vector(vectors, post_normalize=True)
        return sorted(zip(vectors @ mean, known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        return self.rank_by_centrality(words)[-1][1]

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
    ) -> Any:
        """The `topn` keys nearest to the query, with their cosines. If `topn` is None, every row's cosine.

        `positive` and `negative` each hold keys, vectors or (key, weight) pairs, or are one key or vector.
        """
        if topn is not None and topn < 1:
            return []
        start, end = (0, restrict_vocab) if restrict_vocab else (clip_start, clip_end or None)
        direction, own_rows = self._direction(positive, negative)
        cosines = self.vectors[start:end] @ direction
        with np.errstate(divide="ignore", invalid="ignore"):
            cosines /= self.norms[start:end]
        if topn is None:
            return cosines
        best = _highest(cosines, topn + len(own_rows))
        return self._neighbours(best + start, cosines[best], own_rows)[:topn]

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: np.ndarray, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(vector, topn, restrict_vocab)

    def most_similar_batch(
        self,
        queries: Iterable[Any],
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        workers: int | None = None,
    ) -> list[Neighbours]:
        """`most_similar(query, topn=topn)` for each query. The matrix is read once for hundreds of them."""
        from .batches import search

        queries = [queries] if isinstance(queries, KEY_TYPES) else list(queries)
        rows = slice(restrict_vocab or None)
        parsed = [self._direction(query, None) for query in queries]
        kept = topn + max((len(own_rows) for _, own_rows in parsed), default=0)
        if not queries or topn < 1 or kept > min(_MOST_KEPT, len(self.norms[rows])):
            return [self.most_similar(query, topn=topn, restrict_vocab=restrict_vocab) for query in queries]
        directions = np.array([direction for direction, _ in parsed])
        found = search(self.vectors[rows], self.norms[rows], directions, kept, workers)
        return [
            self._neighbours(*best, own_rows)[:topn]
            for best, (_, own_rows) in zip(found, parsed, strict=True)
        ]

    def _direction(self, positive: Any, negative: Any) -> tuple[np.ndarray, set[int]]:
        """A query's unit vector, and the rows of its keys, which are left out of its answer."""
        self._check()
        terms = [*_weighted(positive, 1.0), *_weighted(negative, -1.0)]
        keys, weights = [key for key, _ in terms], [weight for _, weight in terms]
        direction = self.get_mean_vector(keys, weights, post_normalize=True, ignore_missing=False)
        return direction, {self.get_index(key, -1) for key in keys if isinstance(key, KEY_TYPES)} - {-1}

    def _neighbours(self, rows: np.ndarray, cosines: np.ndarray, own_rows: set[int]) -> Neighbours:
        pairs = zip(rows.tolist(), cosines.tolist(), strict=True)
        return [(self.index_to_key[row], cosine) for row, cosine in pairs if row not in own_rows]


def unit(vector: np.ndarray) -> np.ndarray:
    """The vector at length 1, unless it is zero."""
    length = np.linalg.norm(vector)
    return vector / length if length > 0 else vector


def _weighted(terms: Any, weight: float) -> list[Sequence[Any]]:
    if terms is None:
        return []
    if isinstance(terms, KEY_TYPES) or (isinstance(terms, np.ndarray) and terms.ndim == 1):
        terms = [terms]
    return [(term, weight) if isinstance(term, (*KEY_TYPES, np.ndarray)) else term for term in terms]


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` highest values, highest first and NaN last."""
    flipped = -values
    places = np.argpartition(flipped, count)[:count] if count < len(values) else np.arange(len(values))
    return places[np.lexsort((places, flipped[places]))]
