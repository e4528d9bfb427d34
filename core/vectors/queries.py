"""Similarities and searches over a mapped table, by gensim's names and rules."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

import numpy as np

from .compact import Shortlister, cosines
from .keys import Key
from .layout import MappedFile
from .lookups import KEY_TYPES, Floats, Lookups, unit

Neighbours = list[tuple[Key, float]]

# A batched search keeps each query's best rows in order as it goes, which pays only while they are few.
_MOST_KEPT = 512


class Queries(Lookups):
    def __init__(self, file: MappedFile, table: str) -> None:
        super().__init__(file, table)
        self._shortlister = Shortlister()

    def similarity(self, w1: Key, w2: Key) -> float:
        return np.dot(unit(self[w1]), unit(self[w2]))

    def distance(self, w1: Key, w2: Key) -> float:
        return 1 - self.similarity(w1, w2)

    @staticmethod
    def cosine_similarities(vector_1: np.ndarray, vectors_all: np.ndarray) -> Floats:
        return np.dot(vectors_all, vector_1) / (
            np.linalg.norm(vector_1) * np.linalg.norm(vectors_all, axis=1)
        )

    def distances(self, word_or_vector: Key | np.ndarray, other_words: Iterable[Key] = ()) -> Floats:
        """The cosine distance to each of `other_words`, or to every row if there are none."""
        self._file.check()
        vector = self[word_or_vector] if isinstance(word_or_vector, KEY_TYPES) else word_or_vector
        rows = [self._row(word) for word in other_words] or slice(None)
        return 1 - cosines(self.vectors[rows], self.norms[rows] * np.linalg.norm(vector), vector)

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are nearer to `key1` than `key2` is, in row order."""
        distances, own_row = self.distances(key1), self._row(key1)
        rows = np.flatnonzero(distances < distances[self._row(key2)]).tolist()
        return [self.index_to_key[row] for row in rows if row != own_row]

    def words_closer_than(self, word1: Key, word2: Key) -> list[Key]:
        return self.closer_than(word1, word2)

    def rank(self, key1: Key, key2: Key) -> int:
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        return keys_list[int(np.argmax([self.similarity(key1, key) for key in keys_list]))]

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """The cosine of the two words, over the sum of those of the `topn` nearest to `wa`."""
        if not (nearest := self.similar_by_key(wa, topn)):
            raise ValueError("Cannot calculate relative cosine similarity without any similar words.")
        return float(self.similarity(wa, wb)) / sum(cosine for _, cosine in nearest)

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

    @overload
    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        *,
        workers: int | None = None,
    ) -> Neighbours: ...
    @overload
    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        *,
        topn: None,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
    ) -> Floats: ...
    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        *,
        workers: int | None = None,
    ) -> Neighbours | Floats:
        """The `topn` keys nearest to the query, with their cosines. If `topn` is None, every row's cosine.

        `positive` and `negative` each hold keys, vectors or (key, weight) pairs, or are one key or vector.
        Up to `workers` threads scan a large table.
        """
        if topn is not None and topn < 1:
            return []
        span = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        direction, own_rows = self._direction(positive, negative)
        table = self._table
        vectors, norms = table.vectors[span], table.norms[span]
        if topn is None:
            return cosines(vectors, norms, direction)
        if indexer is not None:
            return indexer.most_similar(direction, topn)
        count, rows = topn + len(own_rows), None
        if table.compact:
            rows = self._shortlister.rows(table.compact.part(span), vectors, norms, direction, count, workers)
        found = cosines(vectors, norms, direction, rows)
        best = _highest(found, count)
        best_rows = (best if rows is None else rows[best]) + range(len(self))[span].start
        return self._neighbours(best_rows, found[best], own_rows)[:topn]

    @overload
    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours: ...
    @overload
    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, *, topn: None, restrict_vocab: int | None = None
    ) -> Floats: ...
    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Neighbours | Floats:
        """Levy and Goldberg's multiplicative search. As in gensim, `restrict_vocab` has no effect."""
        if topn is not None and topn < 1:
            return []
        positive, negative = _listed(positive), _listed(negative)
        if not positive:
            raise ValueError("cannot compute similarity with no input")
        self._file.check()

        def product(terms: list[Any]) -> Any:
            units = (self._vector(term, True) if isinstance(term, KEY_TYPES) else term for term in terms)
            return np.prod([(1 + cosines(self.vectors, self.norms, vector)) / 2 for vector in units], axis=0)

        scores = product(positive) / (product(negative) + 1e-6)
        if topn is None:
            return scores
        own_rows = self._rows_of(positive + negative)
        best = _highest(scores, topn + len(own_rows))
        return self._neighbours(best, scores[best], own_rows)[:topn]

    @overload
    def similar_by_key(self, key: Any, topn: int = 10, restrict_vocab: int | None = None) -> Neighbours: ...
    @overload
    def similar_by_key(self, key: Any, *, topn: None, restrict_vocab: int | None = None) -> Floats: ...
    def similar_by_key(
        self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Floats:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    @overload
    def similar_by_word(self, word: Key, topn: int = 10, restrict_vocab: int | None = None) -> Neighbours: ...
    @overload
    def similar_by_word(self, word: Key, *, topn: None, restrict_vocab: int | None = None) -> Floats: ...
    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Floats:
        return self.most_similar([word], topn=topn, restrict_vocab=restrict_vocab)

    @overload
    def similar_by_vector(
        self, vector: np.ndarray, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours: ...
    @overload
    def similar_by_vector(
        self, vector: np.ndarray, *, topn: None, restrict_vocab: int | None = None
    ) -> Floats: ...
    def similar_by_vector(
        self, vector: np.ndarray, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Neighbours | Floats:
        return self.most_similar([vector], topn=topn, restrict_vocab=restrict_vocab)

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
        self._file.check()
        terms = [*_weighted(positive, 1.0), *_weighted(negative, -1.0)]
        keys, weights = [key for key, _ in terms], [weight for _, weight in terms]
        direction = self.get_mean_vector(keys, weights, post_normalize=True, ignore_missing=False)
        return direction, self._rows_of(keys)

    def _rows_of(self, terms: list[Any]) -> set[int]:
        return {self._row(term, -1) for term in terms if isinstance(term, KEY_TYPES)} - {-1}

    def _neighbours(self, rows: np.ndarray, scores: np.ndarray, own_rows: set[int]) -> Neighbours:
        pairs = zip(rows.tolist(), scores.tolist(), strict=True)
        return [(self.index_to_key[row], cosine) for row, cosine in pairs if row not in own_rows]


def _listed(terms: Any) -> list[Any]:
    if isinstance(terms, KEY_TYPES) or (isinstance(terms, np.ndarray) and terms.ndim == 1):
        return [terms]
    return [] if terms is None else list(terms)


def _weighted(terms: Any, weight: float) -> list[Sequence[Any]]:
    return [(term, weight) if isinstance(term, (*KEY_TYPES, np.ndarray)) else term for term in _listed(terms)]


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` highest values, highest first and NaN last."""
    flipped = -values
    places = np.argpartition(flipped, count)[:count] if count < len(values) else np.arange(len(values))
    return places[np.lexsort((places, flipped[places]))]
