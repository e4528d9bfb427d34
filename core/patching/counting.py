"""gensim's scan of a corpus, with the words counted in C, or on all cores for a large file."""

import functools
import inspect
import itertools
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..training.settings import is_doc2vec
from .reading import Scanned, cached_text, constructing, documents_in, is_plain_data

_WORDS_AT_ONCE = 1 << 15


class _Counted:
    """Stands for some words that are counted already: it has their number, and none to give."""

    def __init__(self, length: int) -> None:
        self._length = length

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return iter(())


class _Document(NamedTuple):
    words: _Counted
    tags: Any


def construct(original: Callable[..., None], model: Any, *args: Any, **kwargs: Any) -> None:
    """A subclass or a callback could change the corpus between the scan and the first epoch."""
    given = dict(zip(inspect.signature(original).parameters, (model, *args), strict=False)) | kwargs
    if given.get("callbacks") or not type(model).__module__.startswith("gensim."):
        return original(model, *args, **kwargs)
    constructing[id(model)] = None
    try:
        original(model, *args, **kwargs)
    finally:
        constructing.pop(id(model), None)


def scan_vocab(
    original: Callable[..., Any], model: Any, source: Iterable[Any], progress_per: int, trim_rule: Any
) -> tuple[int, int]:
    """gensim still goes through the documents, for their tags and its warnings."""
    if model.max_vocab_size:  # which prunes as it counts, to save memory
        return original(model, source, progress_per, trim_rule)
    if text := cached_text(model, source):
        model.raw_vocab = defaultdict(int, zip(text.words, text.counts.tolist(), strict=True))
        if is_doc2vec(model):
            model.dv.index_to_key = list(range(len(text)))
        return len(text.tokens), documents_in(model, text)
    tally = _Numbering() if id(model) in constructing and is_plain_data(model, source) else _Counting()
    totals = original(model, _counted(source, tally, is_doc2vec(model)), sys.maxsize, trim_rule)
    model.raw_vocab = defaultdict(int, tally.counts())
    if isinstance(tally, _Numbering):
        constructing[id(model)] = tally.scanned()
    return totals


class _Counting:
    def __init__(self) -> None:
        self._counts: Counter[Any] = Counter()

    def add(self, words: list[Any], lengths: list[int]) -> None:
        self._counts.update(words)

    def counts(self) -> dict[Any, int]:
        return self._counts


class _Numbering:
    """Counts as quickly, and keeps the text."""

    def __init__(self) -> None:
        self._numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
        self._tokens: list[np.ndarray] = []
        self._lengths: list[int] = []

    def add(self, words: list[Any], lengths: list[int]) -> None:
        self._tokens.append(np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words)))
        self._lengths += lengths

    def counts(self) -> dict[Any, int]:
        counts = np.zeros(len(self._numbers), np.int64)
        for tokens in self._tokens:
            np.add.at(counts, tokens, 1)
        return dict(zip(self._numbers, counts.tolist(), strict=True))

    def scanned(self) -> Scanned:
        return Scanned(list(self._numbers), np.concatenate(self._tokens), np.array(self._lengths, np.int64))


def _counted(source: Iterable[Any], tally: _Counting | _Numbering, is_tagged: bool) -> Iterator[Any]:
    """The first document as it is, since gensim checks its type, and then the others without their words."""
    waiting, lengths, stand_in = [], [], functools.cache(_Counted)
    for number, document in enumerate(source):
        words = document.words if is_tagged else document
        waiting.extend(words)
        lengths.append(length := len(words))
        if number:
            document = _Document(stand_in(length), document.tags) if is_tagged else stand_in(length)
        yield document
        if len(waiting) >= _WORDS_AT_ONCE:
            tally.add(waiting, lengths)
            waiting, lengths = [], []
    tally.add(waiting, lengths)
