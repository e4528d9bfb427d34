"""A corpus as it lies in the cache: flat arrays that are mapped, and that native code can read as they are.

tokens       int32, one for each word of the text: its place in `words`
offsets      int64; document i is tokens[offsets[i] : offsets[i + 1]]
words        the distinct words in first-seen order, which is how gensim breaks ties, with their `counts`
tags         int64; an integer tag is itself, and the text tag tag_names[k] is ~k
tag_offsets  int64; divides `tags` among the documents as `offsets` divides `tokens`
"""

import array
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..errors import FullboreError
from ..progress import reporting
from ..storage.cache import Entry
from .documents import Document, Tag

VERSION = 1
MANIFEST = "staged.fullbore-corpus"

_TYPES = {"tokens": "i", "offsets": "q", "tags": "q", "tag_offsets": "q"}
# How many values are held in memory at a time.
_BATCH = 1 << 16


class _Manifest(msgspec.Struct):
    version: int
    tagged: bool = False
    announcements: list[str] = []


def encode(documents: Iterable[Document], folder: Path, announcements: list[str]) -> None:
    """Store `documents` in an empty folder. Memory grows only with the distinct words and text tags."""
    words: dict[str, int] = defaultdict(itertools.count().__next__)
    names: dict[str, int] = defaultdict(itertools.count(-1, -1).__next__)
    buffers = {name: array.array(code) for name, code in _TYPES.items()}
    tokens, offsets, tags, tag_offsets = buffers.values()
    offsets.append(0)
    tag_offsets.append(0)
    n_tokens = n_tags = 0
    tagged = False
    with contextlib.ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb")) for name in buffers}

        def flush() -> None:
            reporting.advance(len(tokens))
            for name, buffer in buffers.items():
                buffer.tofile(files[name])
                del buffer[:]

        for number, document in enumerate(documents):
            for part in document.parts:
                try:
                    tokens.fromlist(list(map(words.__getitem__, part)))
                except TypeError:
                    raise FullboreError(f"Document {number} holds something that is not a word.") from None
                n_tokens += len(part)
                if len(tokens) + len(tags) >= _BATCH:
                    flush()
            tagged |= document.tags is not None
            for tag in (number,) if document.tags is None else document.tags:
                tags.append(names[tag] if isinstance(tag, str) else tag)
                n_tags += 1
            offsets.append(n_tokens)
            tag_offsets.append(n_tags)
        flush()
    if not n_tokens:
        raise FullboreError("The corpus is empty: it has no words.", field="corpus")
    _write_texts(words, folder / "words", "word")
    _write_texts(names, folder / "tag_names", "tag")
    _count(folder / "tokens", len(words)).tofile(folder / "counts")
    (folder / MANIFEST).write_bytes(msgspec.json.encode(_Manifest(VERSION, tagged, announcements)))


def _write_texts(texts: Iterable[str], path: Path, noun: str) -> None:
    if odd := [text for text in texts if not isinstance(text, str)]:
        raise FullboreError(f"Each {noun} must be a str, and {odd[0]!r:.40} is not: convert it first.")
    try:
        path.write_bytes(msgspec.msgpack.encode(list(map(str, texts))))
    except UnicodeEncodeError as error:
        raise FullboreError(f"The {noun} {error.object!r:.40} is not valid Unicode.") from None


def _count(path: Path, n_words: int) -> np.ndarray:
    counts = np.zeros(n_words, np.int64)
    with path.open("rb") as file:
        while len(block := np.fromfile(file, np.int32, max(4 * _BATCH, n_words))):
            counts += np.bincount(block, minlength=n_words)
    return counts


class Encoded:
    """The arrays of a cache entry, which stays in the cache for as long as this object lives."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self.folder = folder = entry.path
        try:
            manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Manifest)
            if manifest.version != VERSION:
                raise FullboreError(f"{folder} was staged by another version of Fullbore: stage it again.")
            self.tokens, self.offsets = self._map("tokens", "i"), self._map("offsets", "q")
            self.tags, self.tag_offsets = self._map("tags", "q"), self._map("tag_offsets", "q")
            self.counts = self._map("counts", "q")
            if (self.offsets[-1], self.tag_offsets[-1]) != (len(self.tokens), len(self.tags)):
                raise ValueError("the arrays disagree")
        except (OSError, ValueError, IndexError, msgspec.DecodeError) as error:
            raise FullboreError(f"The cached corpus is damaged: delete {folder}, and try again.") from error
        self.is_tagged = manifest.tagged
        self.announcements = manifest.announcements

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def words(self) -> list[str]:
        return msgspec.msgpack.decode((self.folder / "words").read_bytes())

    @cached_property
    def tag_names(self) -> list[str]:
        return msgspec.msgpack.decode((self.folder / "tag_names").read_bytes())

    def pieces(self, longest: int | None = None) -> Iterator[tuple[int, list[str]]]:
        """Each document's number and words. One of more than `longest` words comes in several pieces."""
        return _slices(self.tokens, self.offsets, np.array(self.words, object).take, longest)

    def tag_lists(self) -> Iterator[list[Tag]]:
        names = self.tag_names
        for _, codes in _slices(self.tags, self.tag_offsets, lambda codes: codes, None):
            yield [code if code >= 0 else names[~code] for code in codes]

    def _map(self, name: str, code: str) -> np.ndarray:
        path = self.folder / name
        return np.asarray(np.memmap(path, code, "r")) if path.stat().st_size else np.empty(0, code)


def _slices(
    values: np.ndarray, offsets: np.ndarray, decode: Callable[[np.ndarray], np.ndarray], longest: int | None
) -> Iterator[tuple[int, list[Any]]]:
    """`values` divided at `offsets`, as lists. They are decoded many at a time, which is much the quicker."""
    longest = longest or len(values) + 1
    base, decoded = 0, []
    for first in range(0, len(offsets) - 1, _BATCH):
        bounds = offsets[first : first + _BATCH + 1].tolist()
        for number, (begin, end) in enumerate(itertools.pairwise(bounds), first):
            for start in (begin,) if end - begin <= longest else range(begin, end, longest):
                stop = min(end, start + longest)
                if stop > base + len(decoded):
                    base, decoded = start, decode(values[start : max(stop, start + _BATCH)]).tolist()
                yield number, decoded[start - base : stop - base]
