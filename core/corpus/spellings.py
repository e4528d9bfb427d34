"""Many words in two arrays, so that only those that are wanted ever become Python's strings."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

_WORDS_AT_ONCE = 1 << 14


class Spellings(NamedTuple):
    """Word k is `text[starts[k] : starts[k + 1] - 1]` in UTF-8, and a line end follows it."""

    text: np.ndarray
    starts: np.ndarray
    are_integers: bool = False  # the words are ints, such as a graph's nodes, and these are their digits

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        """Half a character, which no UTF-8 has, passes here and is an error of decoding later."""
        spelt = [word.encode("utf-8", "surrogatepass") for word in words]
        starts = np.cumsum([0, *(len(word) + 1 for word in spelt)], dtype=np.int64)
        return cls(np.frombuffer(bytearray(b"\n").join([*spelt, b""]), np.uint8), starts)

    def all(self) -> list[Any]:
        words = str(self.text.data, "utf-8").split("\n")
        words.pop()
        if self.are_integers:
            return list(map(int, words))
        if len(words) == len(self.starts) - 1:
            return words
        bounds = itertools.pairwise(self.starts.tolist())  # a word from a list holds a line end
        return [str(self.text[start : stop - 1].data, "utf-8") for start, stop in bounds]

    def take(self, numbers: np.ndarray) -> list[Any]:
        words = []
        for first in range(0, len(numbers), _WORDS_AT_ONCE):
            some = numbers[first : first + _WORDS_AT_ONCE]
            lengths = self.starts[some + 1] - self.starts[some]
            starts = np.concatenate([[0], np.cumsum(lengths)])
            places = np.repeat(self.starts[some] - starts[:-1], lengths) + np.arange(starts[-1])
            words += Spellings(self.text[places], starts, self.are_integers).all()
        return words
