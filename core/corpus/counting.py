"""Numbering and counting words, in first-seen order: in Python for a small corpus, and natively otherwise."""

import itertools
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..errors import FullboreError
from ..limits import MAX_TOKEN_BYTES
from .documents import Batch, Tags
from .spellings import Spellings
from .splitting import too_long


class Numbered(NamedTuple):
    """A stretch of the corpus as word numbers."""

    tokens: np.ndarray
    ends: np.ndarray  # how many of `tokens` come before the end of each document
    tags: list[tuple[int, Tags]]  # for each batch, how many documents ended in it, and their tags


class Counter(Protocol):
    def number(self, batches: Iterable[Batch]) -> Generator[Numbered, None, None]: ...

    def vocabulary(self) -> tuple[Spellings, np.ndarray]:
        """The distinct words so far, and their counts."""
        ...


class PlainCounter:
    def __init__(self, split: str) -> None:
        self._split = split
        self._numbers: dict[str, int] = defaultdict(itertools.count().__next__)
        self._counts = np.zeros(0, np.int64)

    def number(self, batches: Iterable[Batch]) -> Generator[Numbered, None, None]:
        for batch in batches:
            words, ends, tags = batch.split(self._split)
            try:
                tokens = np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words))
            except TypeError:
                check_words(words)
                raise
            self._counts = with_room(self._counts, len(self._numbers))
            np.add.at(self._counts, tokens, 1)
            yield Numbered(tokens, np.array(ends, np.int64), [(len(ends), tags)])

    def vocabulary(self) -> tuple[Spellings, np.ndarray]:
        words = list(self._numbers)
        if words and all(isinstance(word, int | np.integer) for word in words):
            digits = Spellings.of([str(int(word)) for word in words])
            return digits._replace(are_integers=True), self._counts[: len(words)]
        check_words(words)
        return Spellings.of(words), self._counts[: len(words)]


def check_words(words: Sequence[Any]) -> None:
    """Refuse what a user's own lists or tokenizer gave, if it could not have come from a text."""
    for word in words:
        if not isinstance(word, str):
            raise FullboreError(f"{word!r:.40} is not a word: each must be a str, unless all are integers.")
    if word := too_long(words):
        raise FullboreError(f"The word {word[:20]!r}... has more than {MAX_TOKEN_BYTES:,} bytes.")


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """`array`, or if it is shorter than `length`, a copy that ends in enough zeros to last a while."""
    if length <= len(array):
        return array
    longer = np.zeros(2 * length, array.dtype)
    longer[: len(array)] = array
    return longer
