"""Looking up keys in a mapped table, by gensim's names and rules."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .keys import Key, KeyIndex, KeyRows
from .layout import MappedFile, Table
from .ngrams import Ngrams

Floats = NDArray[np.float32]
KEY_TYPES = (str, int, np.integer)

# A smaller batch is done before native code would even have been loaded.
_NATIVE_BATCH = 8192


class Lookups:
    """As in gensim, a missing key raises `KeyError`, and a whole number that is no key stands for a row."""

    def __init__(self, file: MappedFile, table: str) -> None:
        self._file, self._name = file, table
        self.vector_size: int = self.vectors.shape[1]

    @property
    def _table(self) -> Table:
        return self._file.tables[self._name]

    @property
    def vectors(self) -> Floats:
        return self._table.vectors

    @property
    def norms(self) -> Floats:
        return self._table.norms

    @property
    def index_to_key(self) -> KeyIndex:
        return self._table.keys

    @property
    def key_to_index(self) -> KeyRows:
        return KeyRows(self._table.keys)

    @property
    def expandos(self) -> dict[str, NDArray[np.int64]]:
        """Each key's `count`. For a format without counts, gensim makes up falling ones."""
        counts = self._table.counts
        return {"count": np.arange(len(self), 0, -1) if counts is None else counts}

    @property
    def min_n(self) -> int:
        return self._ngrams().min_n

    @property
    def max_n(self) -> int:
        return self._ngrams().max_n

    @property
    def bucket(self) -> int:
        return self._ngrams().buckets

    @property
    def vectors_ngrams(self) -> Floats:
        return self._ngrams().vectors

    @property
    def vectors_vocab(self) -> Floats:
        """FastText's word vectors before their n-grams are mixed in."""
        own = self._table.own_vectors
        return self.vectors if own is None else own

    def _ngrams(self) -> Ngrams:
        if self._table.ngrams is None:
            raise AttributeError(f"{self._file.path} holds no n-grams")
        return self._table.ngrams

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Key]:
        self._file.check()
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        """Whether the key has a vector. With n-grams every key has: see `has_index_for`."""
        return self._table.ngrams is not None or self.has_index_for(key)

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        return self.get_vector(keys) if isinstance(keys, KEY_TYPES) else self.get_vectors(keys)

    def has_index_for(self, key: object) -> bool:
        return self.get_index(key, -1) >= 0

    def get_index(self, key: Any, default: int | None = None) -> int:
        self._file.check()
        return self._row(key, default)

    def _row(self, key: Any, default: int | None = None) -> int:
        if (row := self.index_to_key.find(key)) >= 0:
            return row
        if isinstance(key, int | np.integer) and 0 <= key < len(self):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def get_vector(self, key: Any, norm: bool = False) -> Floats:
        """The key's vector, or with `norm` its direction. An unknown word is made from its n-grams."""
        self._file.check()
        return self._vector(key, norm)

    def _vector(self, key: Any, norm: bool = False) -> Floats:
        table = self._table
        ngrams = table.scattered_ngrams
        row = self._row(key) if ngrams is None else table.keys.find(key)
        if ngrams is not None and row < 0:
            return unit(ngrams.vector(key)) if norm else ngrams.vector(key)
        return table.vectors[row] / table.norms[row] if norm else table.vectors[row]

    word_vec = get_vector

    def get_normed_vectors(self) -> Floats:
        self._file.check()
        return self.vectors / self.norms[:, None]

    def get_vectors(self, keys: Iterable[Key], *, workers: int | None = None) -> Floats:
        """One row for each key. A large batch is looked up natively, by `workers` threads."""
        self._file.check()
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
        return len(self) - row if counts is None else int(counts[row])

    def get_mean_vector(
        self,
        keys: Sequence[Any] | np.ndarray,
        weights: Sequence[float] | np.ndarray | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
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

    def get_sentence_vector(self, sentence: Sequence[Key]) -> Floats:
        return self.get_mean_vector(sentence)


def unit(vector: np.ndarray) -> np.ndarray:
    """The vector at length 1, unless it is zero."""
    length = np.linalg.norm(vector)
    return vector / length if length > 0 else vector
