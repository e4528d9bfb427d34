"""The model that `open_vectors` returns."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from ..errors import FullboreError
from ..progress import reporting
from .keys import Key
from .layout import MappedFile
from .queries import Queries

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


class MappedVectors(Queries):
    """Read-only vectors in a mapped file, which every process that opens it shares.

    It pickles as little more than its path, so it can be sent to worker processes. `close()`, or the end of a
    `with` block, lets go of the file.
    """

    def __init__(self, file: MappedFile, table: str = "words") -> None:
        super().__init__(file, table)
        self.path = file.path
        self.warnings = file.warnings  # what conversion found amiss in the source
        self.has_counts = self._table.counts is not None  # if not, `get_vecattr` makes them up
        self.doc2vec_mode: str | None = file.contents.get("doc2vec_mode")
        self._other: MappedVectors | None = None  # kept, as it counts its own searches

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

    def close(self) -> None:
        """Close the file, for `wv` and `dv` too. Arrays that were taken from it stay valid."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def to_gensim(self, *, copy: bool = False) -> "KeyedVectors":
        """A real `KeyedVectors` or `FastTextKeyedVectors`, to which vectors can be added.

        The keys are copied. The vectors stay mapped and cannot be changed in place, unless `copy` is given.
        """
        from gensim.models.fasttext import FastTextKeyedVectors, KeyedVectors

        self._file.check()
        table, take = self._table, np.array if copy else np.asarray
        vectors: Any = KeyedVectors(self.vector_size)
        if table.ngrams and table.ngrams.pruning:
            reporting.note("gensim cannot use pruned n-grams, so it gets the known words only.", warning=True)
        elif table.ngrams:
            vectors = FastTextKeyedVectors(self.vector_size, self.min_n, self.max_n, self.bucket)
            vectors.vectors_vocab, vectors.vectors_ngrams = (
                take(self.vectors_vocab),
                take(self.vectors_ngrams),
            )
        # It gets no norms, as gensim does not renew them when vectors are added.
        vectors.vectors = take(table.vectors)
        vectors.index_to_key = list(table.keys)
        vectors.key_to_index = {key: row for row, key in enumerate(vectors.index_to_key)}
        vectors.next_index = len(self)
        vectors.expandos["count"] = np.array(self.expandos["count"])
        return vectors

    def wmdistance(self, document1: Sequence[Key], document2: Sequence[Key], norm: bool = True) -> float:
        """The Word Mover's Distance, by gensim, which needs the package POT for it."""
        return _keyed_vectors().wmdistance(self, document1, document2, norm)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """A real `KeyedVectors` with a copy of these keys' vectors."""
        return _keyed_vectors().vectors_for_all(self, keys, allow_inference, copy_vecattrs)

    def evaluate_word_analogies(
        self, analogies: str | os.PathLike[str], *args: Any, **options: Any
    ) -> tuple[float, list[dict[str, Any]]]:
        """This and the next three are gensim's own methods, with its arguments, run on `to_gensim()`."""
        real: Any = self.to_gensim()
        return real.evaluate_word_analogies(analogies, *args, **options)

    def evaluate_word_pairs(
        self, pairs: str | os.PathLike[str], *args: Any, **options: Any
    ) -> tuple[Any, Any, float]:
        return self.to_gensim().evaluate_word_pairs(pairs, *args, **options)

    def save(self, fname_or_handle: Any, *args: Any, **options: Any) -> None:
        self._check_output(fname_or_handle)
        self.to_gensim().save(fname_or_handle, *args, **options)

    def save_word2vec_format(self, fname: Any, *args: Any, **options: Any) -> None:
        self._check_output(fname)
        self.to_gensim().save_word2vec_format(fname, *args, **options)

    def _check_output(self, name: Any) -> None:
        """gensim writes in place, which would cut the file from under its own map."""
        with contextlib.suppress(OSError, TypeError):
            if self.path.samefile(name):
                raise FullboreError(f"The output {name} is the model itself: name another file.")

    def fill_norms(self, force: bool = False) -> None:
        """Nothing is left to do, as the file holds them."""

    def init_sims(self, replace: bool = False) -> None:
        if replace:
            self._refuse_change()

    def _refuse_change(self, *_: object, **__: object) -> NoReturn:
        raise FullboreError(
            "Opened vectors are read-only: to_gensim() gives a KeyedVectors that can be added to, and "
            "to_gensim(copy=True) one that can be changed in any way."
        )

    __setitem__ = add_vector = add_vectors = set_vecattr = allocate_vecattrs = _refuse_change
    resize_vectors = sort_by_descending_frequency = unit_normalize_all = _refuse_change
    intersect_word2vec_format = adjust_vectors = recalc_char_ngram_buckets = init_post_load = _refuse_change

    def __reduce__(self) -> tuple[Any, ...]:
        self._file.check()
        return _reopen, (str(self.path), self._file.identity, self._name, self._file.cache_entry is not None)

    def __repr__(self) -> str:
        what = "closed" if self._file.is_closed else f"{len(self):,} {self._name} x {self.vector_size}"
        return f"<MappedVectors: {what} in {self.path}>"

    def _sibling(self, table: str) -> "MappedVectors":
        if table != self._name and self._other is None:
            self._other = MappedVectors(self._file, table)
        return self if self._other is None or table == self._name else self._other


def _keyed_vectors() -> Any:
    """gensim's class, for methods that ask nothing of `self` but lookups."""
    from gensim.models import KeyedVectors

    return KeyedVectors


def _reopen(path: str, identity: tuple[int, ...], table: str, is_cached: bool) -> MappedVectors:
    entry = None
    if is_cached:
        from ..storage.cache import hold

        entry = hold(Path(path).parent)
    try:
        file = MappedFile(Path(path), watched=not is_cached, cache_entry=entry)
    except OSError as error:
        raise FullboreError(f"Cannot open {path} again in this process: {error.strerror}.") from error
    if file.identity != identity:
        raise FullboreError(f"{path} has been replaced since it was opened: open it again, and send that.")
    return MappedVectors(file, table)
