"""A conversion's progress, with a check after each block that the source has not changed."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ..progress import reporting


class Meter:
    """Counts vectors. The phase begins only once a reader has seen how many there will be."""

    def __init__(self, phase: str, check: Callable[[], None]) -> None:
        self._check = check
        self._phase = phase

    def begin(self, total: int | None) -> None:
        reporting.phase(self._phase, total=total, unit="vectors")

    def advance(self, n: int) -> None:
        """Call it from the thread that did the work."""
        self._check()
        reporting.advance(n)

    def counting(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for block in blocks:
            yield block
            self.advance(len(block))

    def checking(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """For blocks that a native loop has already counted."""
        for block in blocks:
            yield block
            self._check()
