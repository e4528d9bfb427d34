"""Whatever gensim takes for a corpus, as the engine's arrays. A word is anything that a dict can hold."""

import itertools
import mmap
import operator
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from gensim.models.doc2vec import TaggedLineDocument
from gensim.models.word2vec import LineSentence, PathLineSentences, Text8Corpus

from ..corpus import Corpus
from ..corpus.documents import Words, gather_words
from ..corpus.encoded import Encoded
from ..corpus.text import tags_file
from ..errors import FullboreError
from ..files import compression_of
from ..files.text import UTF8, text_form
from ..training.engine import Task
from ..training.settings import MAX_WORDS, concatenates, is_doc2vec
from ..training.vocabulary import word_rows

# A stream may be larger than memory, so it is read and trained this many words at a time.
SEGMENT_WORDS = 1 << 25
# A smaller file is read by gensim's own reader, and leaves nothing in the cache.
CACHED_FROM_BYTES = 8 << 20

_BYTE_ORDER_MARK = "\ufeff".encode()
_PLAIN = (list, tuple, np.ndarray)


class Segment(NamedTuple):
    """A part of an epoch. `documents` and `words` count it as gensim would, with all that is not trained."""

    task: Task
    documents: int
    words: int
    is_last: bool = True  # for certain


class Scanned(NamedTuple):
    """A corpus in memory, with each token as its place in `words`."""

    words: list[Any]
    tokens: np.ndarray
    lengths: np.ndarray


# A constructor trains straight after its scan, on the same corpus, so the scan leaves its work here,
# under the model's id.
constructing: dict[int, Scanned | None] = {}


class _Rows:
    """What the engine reads of an `Encoded`. A token is its word's row plus one, or 0 if it has none."""

    def __init__(self, parts: list[tuple[np.ndarray, ...]], rows: int) -> None:
        self.tokens, lengths, self.tags, tag_counts = map(np.concatenate, zip(*parts, strict=True))
        self.offsets, self.tag_offsets = (np.append(0, n.cumsum()) for n in (lengths, tag_counts))
        self.counts = np.zeros(rows + 1, np.int64)
        np.add.at(self.counts, self.tokens, 1)

    def __len__(self) -> int:
        return len(self.offsets) - 1


def segments(model: Any, source: Iterable[Any]) -> Iterator[Segment]:
    """One pass over a corpus."""
    if (cached := cached_text(model, source)) and (task := _cached_task(model, cached)):
        yield Segment(task, documents_in(model, cached), len(cached.tokens))
        return
    if scanned := constructing.pop(id(model), None):
        tags = [list(document.tags) for document in source] if is_doc2vec(model) else []
        parts = [_with_tags(model, _tokens(model, scanned.words)[scanned.tokens], scanned.lengths, tags)]
        documents, words, scanned = len(scanned.lengths), len(scanned.tokens), None
        yield Segment(_task(model, parts), documents, words)
        return
    most = np.inf if _is_in_memory(source) else SEGMENT_WORDS
    parts, documents, words = [], 0, 0
    for batch in gather_words(_documents(model, source)):
        parts.append(_numbered(model, batch))
        documents, words = documents + len(batch.ends), words + len(batch.words)
        if words >= most:
            yield Segment(_task(model, parts), documents, words, is_last=False)
            documents = words = 0
    if parts:
        yield Segment(_task(model, parts), documents, words)


def _documents(model: Any, source: Iterable[Any]) -> Iterator[Any]:
    """Pairs of words and tags."""
    if is_doc2vec(model):
        return ((_listed(document.words), list(document.tags)) for document in source)
    return zip(map(_listed, source), itertools.repeat(None))


def _listed(words: Any) -> Any:
    return words.tolist() if isinstance(words, np.ndarray) else words  # `list += array` would add numbers


def _numbered(model: Any, batch: Words) -> tuple[np.ndarray, ...]:
    return _with_tags(model, _tokens(model, batch.words), np.diff(batch.ends, prepend=0), batch.tags)


def _tokens(model: Any, words: list[Any]) -> np.ndarray:
    return np.fromiter(map(model.wv.key_to_index.get, words, itertools.repeat(-1)), np.int32, len(words)) + 1


def _with_tags(model: Any, tokens: np.ndarray, lengths: np.ndarray, lists: Any) -> tuple[np.ndarray, ...]:
    """Tokens and their counts by document, and then the same for tags. gensim skips unknown tags."""
    if not is_doc2vec(model):
        return tokens, lengths, np.empty(0, np.int64), np.zeros_like(lengths)
    rows = np.array([model.dv.get_index(tag, -1) for tags in lists for tag in tags], np.int64)
    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))[rows >= 0]
    rows, counts = rows[rows >= 0], np.bincount(owners, minlength=len(lists))
    if concatenates(model):  # and there it skips a document with another number of tags
        fits = counts == model.dm_tag_count
        return tokens[np.repeat(fits, lengths)], lengths[fits], rows[fits[owners]], counts[fits]
    return tokens, lengths, rows, counts


def _task(model: Any, parts: list[tuple[np.ndarray, ...]]) -> Task:
    """It empties `parts`, so that the text is not held twice."""
    corpus = _Rows(parts, len(model.wv))
    parts.clear()
    tags = corpus.tags if is_doc2vec(model) else None
    return Task(model, cast(Encoded, corpus), np.arange(-1, len(model.wv)), tags, False)


def cached_text(model: Any, source: Any) -> Encoded | None:
    """A large file of lines, counted on all cores and kept in the cache, if that reads it as gensim would."""
    if isinstance(source, Corpus) and not is_doc2vec(model):
        return source.encoded
    if is_doc2vec(model):
        file = type(source) is TaggedLineDocument and source.source
    else:
        whole = (None, MAX_WORDS)
        file = (
            type(source) is LineSentence
            and (source.limit, source.max_sentence_length) == whole
            and source.source
        )
    if not isinstance(file, str | os.PathLike):
        return None
    try:
        if _is_large_and_plain(path := Path(file).absolute()):
            return Corpus(path, file_format="text", encoding="utf-8", workers=max(1, model.workers)).encoded
    except (FullboreError, OSError):
        pass  # such as a full cache. If the fault is the file's, gensim's reader raises its own error
    return None


def _is_large_and_plain(path: Path) -> bool:
    """gensim keeps a byte-order mark, ends a line only at LF, and unpacks a file by its name alone."""
    if not path.is_file() or path.stat().st_size < CACHED_FROM_BYTES or tags_file(path).exists():
        return False
    form = text_form(path, "utf-8")
    if compression_of(path) or (form.encoding, form.newline) != (UTF8, "\n"):
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return text.find(_BYTE_ORDER_MARK) < 0


def documents_in(model: Any, text: Encoded) -> int:
    """`LineSentence` leaves out a blank line, and divides a long one."""
    return len(text) if is_doc2vec(model) else int((-(-np.diff(text.offsets) // MAX_WORDS)).sum())


def _cached_task(model: Any, text: Encoded) -> Task | None:
    if not is_doc2vec(model):
        return Task(model, text, word_rows(model, text), None, False)
    has_int_keys = not all(isinstance(key, str) for key in model.dv.key_to_index)
    if len(text) > len(model.dv) or has_int_keys or (concatenates(model) and model.dm_tag_count != 1):
        return None
    return Task(model, text, word_rows(model, text), text.tags, False)


def state_of(model: Any, source: Any, *, may_be_edited: bool) -> object:
    """Something that stays equal for as long as the corpus does, or None if only reading it can tell.

    A list can change only if the program gets a turn between the epochs, which `may_be_edited` says.
    """
    if isinstance(source, Corpus):
        return id(source)
    if is_plain_data(model, source):
        if not may_be_edited:
            return id(source)
        if not is_doc2vec(model):
            return hash(tuple(map(hash, map(tuple, source))))
        return hash(tuple(hash((*document.words, None, *document.tags)) for document in source))
    if type(source) in (LineSentence, TaggedLineDocument, Text8Corpus, PathLineSentences):
        settings = vars(source)
        paths = settings.get("input_files") or [settings.get("source", settings.get("fname"))]
        if all(isinstance(path, str | os.PathLike) and os.path.isfile(path) for path in paths):
            stats = map(os.stat, paths)
            return repr(settings), [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats]
    return None


def _is_in_memory(source: Any) -> bool:
    kind = type(source)
    return kind in _PLAIN or (kind.__module__.partition(".")[0], kind.__name__) == ("pandas", "Series")


def is_plain_data(model: Any, source: Iterable[Any]) -> bool:
    """An object of the program's own may give other words each time that it is read."""
    if not _is_in_memory(source):
        return False
    if is_doc2vec(model):
        if not all({"words", "tags"} <= {*getattr(kind, "_fields", ())} for kind in set(map(type, source))):
            return False
        source = map(operator.attrgetter("words"), source)
    return set(map(type, source)) <= {*_PLAIN, str}
