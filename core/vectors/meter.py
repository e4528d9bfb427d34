"""A conversion's progress, shown to its run or, outside one, on a terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..progress import reporting


class Meter:
    """Counts vectors. The phase begins only once a reader has seen how many there will be."""

    def __init__(self, phase: str, cleanup: contextlib.ExitStack, check: Callable[[], None]) -> None:
        self._check = check
        self._phase = phase
        self._cleanup = cleanup
        self._show: Callable[[int], Any] = lambda _: None

    def begin(self, total: int | None) -> None:
        reporting.phase(self._phase, total=total, unit="vectors")
        if not reporting.in_run() and sys.stderr is not None and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = self._cleanup.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = bar.add_task("Converting the model", total=total)
            self._show = lambda n: bar.advance(task, n)

    def advance(self, n: int) -> None:
        """Call it from the thread that did the work."""
        self._check()
        reporting.advance(n)
        self._show(n)

    def counting(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for block in blocks:
            yield block
            self.advance(len(block))

    def showing(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """For blocks that a native loop has already counted into the run."""
        for block in blocks:
            yield block
            self._check()
            self._show(len(block))


@contextlib.contextmanager
def metering(phase: str, check: Callable[[], None]) -> Iterator[Meter]:
    """`check` is called after each block, and raises if the source has changed."""
    with contextlib.ExitStack() as cleanup:
        yield Meter(phase, cleanup, check)
