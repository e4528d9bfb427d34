"""Documents on their way into the cache. They travel in batches, so that little is done for each one."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..errors import FullboreError
from .reading import ReadOptions
from .splitting import blanked, whole_words

# The characters in a batch. It stays in a core's own cache.
BLOCK = 1 << 18
_WORD_CHARACTERS = 6

Tag = str | int
# A text or its words, and its tags. Without tags, its number is its tag.
Document = tuple[str | Iterable[str], Sequence[Tag] | None]
Tags = list[Sequence[Tag] | None] | None


class Text(NamedTuple):
    """Text that is yet to be split. Each line end ends a document, and `tags` are theirs.

    It ends between words, but its last document may go on in the next batch.
    """

    text: str
    tags: Tags = None

    @property
    def size(self) -> int:
        return len(self.text)

    @property
    def documents(self) -> int:
        return self.text.count("\n")

    def split(self, split: str) -> "Words":
        words: list[str] = []
        ends = []
        for line in blanked(self.text, split).split("\n"):
            words += line.split()
            ends.append(len(words))
        return Words(words, ends[:-1], self.tags)


class Words(NamedTuple):
    """Words, and how many of them come before the end of each document."""

    words: list[str]
    ends: list[int]
    tags: Tags = None

    @property
    def size(self) -> int:
        return _WORD_CHARACTERS * len(self.words) + len(self.ends)

    @property
    def documents(self) -> int:
        return len(self.ends)

    def split(self, split: str) -> "Words":
        return self


Batch = Text | Words


def text_batches(blocks: Iterable[str], reading: ReadOptions, origin: object) -> Iterator[Text]:
    """Batches from blocks of lines, which may end anywhere but for the last."""
    for text in whole_words(blocks, reading.split, origin):
        yield Text(text.lower() if reading.lowercase else text)


def batches(documents: Iterable[Document], reading: ReadOptions, origin: object) -> Iterator[Batch]:
    if reading.splits_its_own_way or reading.lowercase:
        documents = ((_prepared(content, reading, origin), tags) for content, tags in documents)
    for is_text, run in itertools.groupby(documents, lambda document: isinstance(document[0], str)):
        if is_text:
            yield from _gather_texts(run, reading, origin)
        else:
            yield from gather_words(run)


def _prepared(content: str | Iterable[str], reading: ReadOptions, origin: object) -> str | Iterable[str]:
    if not isinstance(content, str):
        if reading.splits_its_own_way:
            option = "the tokenizer" if reading.tokenizer else "split"
            raise FullboreError(f"{origin} is already split into words: leave out {option}.", field="split")
        return [word.lower() if isinstance(word, str) else word for word in content]
    if reading.tokenizer is None:
        return content
    words = reading.tokenizer(content.lower() if reading.lowercase else content)
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise FullboreError(f"The tokenizer must return a list of words, not {words!r:.40}.")
    return words


def _gather_texts(documents: Iterator[Any], reading: ReadOptions, origin: object) -> Iterator[Text]:
    while True:
        texts, tags, size = [], [], 0
        for text, own in documents:
            texts.append(text.replace("\n", " "))
            tags.append(own)
            size += len(text) + 1
            if size >= BLOCK:
                break
        if not texts:
            return
        whole = "\n".join([*texts, ""])
        del texts
        blocks = [whole] if size < 2 * BLOCK else (whole[at : at + BLOCK] for at in range(0, size, BLOCK))
        for batch in text_batches(blocks, reading, origin):
            ended = batch.documents
            yield Text(batch.text, tags[:ended])
            del tags[:ended]


def gather_words(documents: Iterator[Document]) -> Iterator[Words]:
    words, ends, tags = [], [], []
    for content, own in documents:
        words += content  # at once, as a generator may fill the same list again
        ends.append(len(words))
        tags.append(own)
        if len(words) + len(ends) >= BLOCK // _WORD_CHARACTERS:
            yield Words(words, ends, tags)
            words, ends, tags = [], [], []
    if ends:
        yield Words(words, ends, tags)
