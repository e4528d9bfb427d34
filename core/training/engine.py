"""What an engine is given, what it must report, the audit of that, and the threads on which it works."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from ..corpus.encoded import Encoded

EngineName = Literal["auto", "numba", "corpus-file", "iterable"]


@dataclass(frozen=True)
class Task:
    """A model that is ready to train, and its corpus."""

    model: Any
    corpus: Encoded
    word_rows: np.ndarray  # the model's row for each of `corpus.words`, or -1
    tag_rows: np.ndarray | None  # Doc2Vec's row for each of `corpus.tags`
    has_new_vocabulary: bool  # that was built from this corpus


class EpochCounts(NamedTuple):
    """An epoch in parts. Each row has the lines and the words of one part: as sent, and as really read."""

    sent: np.ndarray
    read: np.ndarray
    loss: float  # summed over the epoch, as gensim sums it
    untrained_loss: float = 0.0  # what `loss` would be at even odds, if the engine measures it


@dataclass(frozen=True)
class Audit:
    """Over all epochs. Doc2Vec counts the documents that have words, and the other models count words."""

    unit: Literal["documents", "words"]
    expected: int = 0
    missed: int = 0
    repeated: int = 0

    def after(self, epoch: EpochCounts, expected: int) -> Self:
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


class Engine:
    """One way to train. It trains the weights of `task.model` in place, on `task.model.workers` threads."""

    name: ClassVar[str]
    advantage: ClassVar[str]  # why `auto` would choose it
    bypasses: ClassVar[tuple[str, ...]] = ()  # the model's methods that it never calls
    measures_loss: ClassVar[bool] = False  # of every model, asked or not, and posts it as the metric "loss"

    def __init__(self, task: Task) -> None:
        self.task, self.model, self.corpus = task, task.model, task.corpus
        self.workers: int = task.model.workers  # that really train
        self.stopping = threading.Event()
        self._threads = ThreadPoolExecutor(task.model.workers, "trainer")

    @classmethod
    def obstacle(cls, task: Task) -> str | None:
        """Why this engine cannot do the task, as a clause, or None if it can."""
        for name in cls.bypasses:
            if not getattr(getattr(task.model, name), "__module__", "").startswith("gensim."):
                return f"it would pass over this model's own {name}"
        return None

    @classmethod
    def extra_bytes(cls, task: Task) -> int:
        """The most memory that it needs beside the model, for `task.model.workers` workers."""
        return 0

    def train_epoch(self, epoch: int) -> EpochCounts:
        """Train one of `model.epochs`, counted from 0. Afterwards the weights hold all that was learnt."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop the threads, and wait for them: nothing touches the model afterwards."""
        self.stopping.set()
        self._threads.shutdown()

    def on_threads(self, work: Callable[[], Any], count: int) -> list[Any]:
        """The results of `count` calls at once. Their first error, or Ctrl+C, is raised here promptly."""
        return results_of([self._threads.submit(work) for _ in range(count)], self.while_waiting)

    def while_waiting(self) -> None:
        """Called a few times a second during `on_threads`, on the thread that waits."""


def results_of(futures: list[Future[Any]], while_waiting: Callable[[], None] = lambda: None) -> list[Any]:
    while True:
        done, pending = wait(futures, 0.2, FIRST_EXCEPTION)  # Windows cannot interrupt an endless wait
        results = [future.result() for future in done]
        if not pending:
            return results
        while_waiting()
