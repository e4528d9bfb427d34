"""What a word is. Both ways of splitting blank out their separators, and then do as `str.split` does."""

import functools
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal, get_args

import numpy as np

from ..errors import FullboreError, mention
from ..limits import MAX_TOKEN_BYTES

Split = Literal["whitespace", "words"]
SPLITS = get_args(Split)

# The underscore joins phrases, and Persian and the Indic scripts spell with the two zero-width joiners.
_JOINERS = "_\u200c\u200d"
# These count as marks, but belong to the emoji before them.
_EMOJI_MARKS = "\ufe0e\ufe0f\u20e3"
_LAST_SPACE = 0x3000
_SAFE_CHARACTERS = MAX_TOKEN_BYTES // 4


def _separates_words(character: str) -> bool:
    is_spelling = unicodedata.category(character)[0] in "LNM" or character in _JOINERS
    return not is_spelling or character in _EMOJI_MARKS


class _Blanks(dict[int, int]):
    """A table for `str.translate`, which fills as it is used."""

    def __missing__(self, code: int) -> int:
        self[code] = ord(" ") if code != ord("\n") and _separates_words(chr(code)) else code
        return self[code]


_blanks = _Blanks()


def blanked(text: str, split: str) -> str:
    """`text` with a space for each separator that is not white space already. Line ends stay."""
    return text.translate(_blanks) if split == "words" else text


@functools.cache
def separators(split: str) -> np.ndarray:
    """For each code point, 1 if it separates words."""
    table = np.zeros(sys.maxunicode + 1, np.uint8)
    test, count = (_separates_words, len(table)) if split == "words" else (str.isspace, _LAST_SPACE + 1)
    table[:count] = np.fromiter(map(test, map(chr, range(count))), np.uint8, count)
    return table


def whole_words(blocks: Iterable[str], split: str, origin: object) -> Iterator[str]:
    """The same text in blocks that end between words. It must end with a line end."""
    unfinished = ""
    for block in blocks:
        text = unfinished + block
        end = text.rfind(" ") + 1
        end = max(end, text.rfind("\n", end) + 1)
        if _may_hold_a_long_word(text):
            plain = blanked(text, split)
            words = plain.split()
            if word := too_long(words):
                raise FullboreError(
                    f"{origin}: the word {word[:20]!r}... has more than {MAX_TOKEN_BYTES:,} bytes; "
                    f"separate words with white space, or give {mention('split', 'words')} to split at "
                    "punctuation too.",
                    field="split",
                )
            end = len(text) - (0 if plain[-1].isspace() else len(words[-1]))
        unfinished = text[end:]
        if end:
            yield text[:end]


def too_long(words: Iterable[str]) -> str | None:
    """The first word that is past the limit."""
    suspects = (word for word in words if len(word) > _SAFE_CHARACTERS)
    return next((w for w in suspects if len(w.encode("utf-8", "surrogatepass")) > MAX_TOKEN_BYTES), None)


def _may_hold_a_long_word(text: str) -> bool:
    """A word that may be too long covers one of these windows whole."""
    width = _SAFE_CHARACTERS // 2
    starts = range(0, len(text) - width + 1, width)
    return any(text.find(" ", at, at + width) < 0 and text.find("\n", at, at + width) < 0 for at in starts)
