"""A document on its way into the cache, and the one tokeniser that serves both counting and training."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import FullboreError
from ..intake import check_encoding

# Text is split this many characters at a time, so that a huge line needs no huge list.
BLOCK = 1 << 20

Tag = str | int
Tokenizer = Callable[[str], Iterable[str]]


class Document(NamedTuple):
    """`parts` must be used up before the next document comes. Without `tags`, its number is its tag."""

    parts: Iterable[Sequence[str]]
    tags: Sequence[Tag] | None = None


@dataclass(frozen=True)
class Reading:
    """How the user wants a source read, and where to say what was detected."""

    text_column: str | None = None
    tag_columns: tuple[str, ...] = ()
    encoding: str | None = None
    tokenizer: Tokenizer | None = None
    announce: Callable[[str], object] = lambda _: None

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if not all(isinstance(name, str) for name in self.columns):
            raise FullboreError("Columns are chosen by name, not by number.", field="text_column")
        if self.tokenizer is not None and not callable(self.tokenizer):
            raise FullboreError("The tokenizer must be a function from a text to its words.")

    @property
    def columns(self) -> tuple[str, ...]:
        return self.tag_columns if self.text_column is None else (self.text_column, *self.tag_columns)

    def split(self, text: str) -> Iterable[Sequence[str]]:
        if self.tokenizer is None and len(text) <= BLOCK:
            return (text.split(),)
        return self.split_blocks(text[start : start + BLOCK] for start in range(0, len(text), BLOCK))

    def split_blocks(self, blocks: Iterable[str]) -> Iterator[Sequence[str]]:
        """The words of a text that arrives in blocks, which may end in the middle of a word."""
        if self.tokenizer is not None:
            words = self.tokenizer("".join(blocks).rstrip("\r\n"))
            if isinstance(words, str | bytes) or not isinstance(words, Iterable):
                raise FullboreError(f"The tokenizer must return a list of words, not {words!r:.40}.")
            yield list(words)
            return
        unfinished = ""
        for block in filter(None, blocks):
            words = (unfinished + block).split()
            if words and len(words[0]) > BLOCK:
                raise FullboreError(
                    f"The word {words[0][:20]!r}... has more than {BLOCK:,} characters: "
                    "separate words with white space, or give a tokenizer."
                )
            unfinished = "" if block[-1].isspace() else words.pop()
            yield words
        if unfinished:
            yield [unfinished]
