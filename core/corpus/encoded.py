"""A corpus as it lies in the cache: flat arrays that are mapped, and that native code can read as they are.

tokens       int32, one for each word of the text: its place in `words`
offsets      int64; document i is tokens[offsets[i] : offsets[i + 1]]
words        the distinct words in first-seen order, which is how gensim breaks ties, with their `counts`
tags         int64; an integer tag is itself, and the text tag tag_names[k] is ~k
tag_offsets  int64; divides `tags` among the documents as `offsets` divides `tokens`

`words` and `tag_names` are stored as `Spellings`.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from ..errors import FullboreError
from ..storage.cache import Entry
from .documents import Tag
from .spellings import Spellings

VERSION = 2
MANIFEST = "staged.fullbore-corpus"

# How many values are decoded at a time.
_BATCH = 1 << 16


class Manifest(msgspec.Struct):
    version: int
    tagged: bool = False
    announcements: list[str] = []
    integer_words: bool = False


class Encoded:
    """The arrays of a cache entry, which stays in the cache for as long as this object lives."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self.folder = folder = entry.path
        try:
            manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
            if manifest.version != VERSION:
                raise FullboreError(f"{folder} was staged by another version of Fullbore: stage it again.")
            self.tokens, self.offsets = self._map("tokens", "i"), self._map("offsets", "q")
            self.tags, self.tag_offsets = self._map("tags", "q"), self._map("tag_offsets", "q")
            self.counts = self._map("counts", "q")
            self.spellings, self._tag_spellings = self._map_texts("words"), self._map_texts("tag_names")
            self.spellings = self.spellings._replace(are_integers=manifest.integer_words)
            if (self.offsets[-1], self.tag_offsets[-1]) != (len(self.tokens), len(self.tags)):
                raise ValueError("the arrays disagree")
            if len(self.offsets) != len(self.tag_offsets) or self.counts.sum() != len(self.tokens):
                raise ValueError("an array is cut short")
        except (OSError, ValueError, IndexError, msgspec.DecodeError) as error:
            raise FullboreError(f"The cached corpus is damaged: delete {folder}, and try again.") from error
        self.is_tagged = manifest.tagged
        self.announcements = manifest.announcements

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def words(self) -> list[str]:
        return self.spellings.all()

    @cached_property
    def tag_names(self) -> list[str]:
        return self._tag_spellings.all()

    def pieces(self, longest: int | None = None) -> Iterator[tuple[int, list[str]]]:
        """Each document's number and words. One of more than `longest` words comes in several pieces."""
        return _slices(self.tokens, self.offsets, np.array(self.words, object).take, longest)

    def tag_lists(self) -> Iterator[list[Tag]]:
        names = self.tag_names
        for _, codes in _slices(self.tags, self.tag_offsets, lambda codes: codes, None):
            yield [code if code >= 0 else names[~code] for code in codes]

    def _map_texts(self, name: str) -> Spellings:
        texts = Spellings(self._map(name, "B"), self._map(f"{name}.starts", "q"))
        if texts.starts[-1] != len(texts.text):
            raise ValueError("the arrays disagree")
        return texts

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
