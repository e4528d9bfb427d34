"""Similarities and searches over a mapped table, by gensim's names and rules."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .keys import Key
from .lookups import KEY_TYPES, Lookups, unit

Neighbours = list[tuple[Key, float]]

# A batched search keeps each query's best rows in order as it goes, which pays only while they are few.
_MOST_KEPT = 512


class Queries(Lookups):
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
