"""Comparing what was sent to gensim with what gensim says it read."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from .engine import Tally


@dataclass(frozen=True)
class Audit:
    """Over all epochs. Doc2Vec counts the documents that have words, and the other models count words."""

    unit: Literal["documents", "words"]
    expected: int = 0
    missed: int = 0
    repeated: int = 0

    def after(self, epoch: Tally, expected: int) -> Self:
        """This audit with one more epoch. Parts are judged one by one, so a miss cannot hide a repeat."""
        lines, words = (epoch.read - epoch.sent).T
        # A part with the right number of lines and the wrong number of words has at least one bad document.
        excess = words if self.unit == "words" else np.where(lines, lines, np.sign(words))
        return type(self)(
            self.unit,
            self.expected + expected,
            self.missed - int(excess[excess < 0].sum()),
            self.repeated + int(excess[excess > 0].sum()),
        )
