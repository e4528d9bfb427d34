"""gensim's scan of a corpus, with the words counted in C, or on all cores for a large file."""

import functools
import itertools
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ..training.settings import is_doc2vec
from .reading import cached_text, documents_in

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
    counts: Counter[Any] = Counter()
    totals = original(model, _counting(source, counts, is_doc2vec(model)), sys.maxsize, trim_rule)
    first, model.raw_vocab = model.raw_vocab, defaultdict(int, model.raw_vocab)
    model.raw_vocab.update(counts)
    for word, count in first.items():
        model.raw_vocab[word] = count + counts[word]
    return totals


def _counting(source: Iterable[Any], counts: Counter[Any], is_tagged: bool) -> Iterator[Any]:
    """The first document as it is, since gensim checks its type, and the others with their words counted."""
    documents, waiting, stand_in = iter(source), [], functools.cache(_Counted)
    yield from itertools.islice(documents, 1)
    for document in documents:
        words = document.words if is_tagged else document
        waiting.extend(words)
        yield _Document(stand_in(len(words)), document.tags) if is_tagged else stand_in(len(words))
        if len(waiting) >= _WORDS_AT_ONCE:
            counts.update(waiting)
            waiting.clear()
    counts.update(waiting)
