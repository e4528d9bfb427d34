"""What an engine is given, what it must report, and the threads on which it works."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..corpus.encoded import Encoded


@dataclass(frozen=True)
class Task:
    """A model that is ready to train, and its corpus."""

    model: Any
    corpus: Encoded
    word_rows: np.ndarray  # the model's row for each of `corpus.words`, or -1
    rows: np.ndarray | None  # Doc2Vec's row for each of `corpus.tags`


class Tally(NamedTuple):
    """An epoch in parts. Each row has the lines and the words of one part: as sent, and as really read."""

    sent: np.ndarray
    read: np.ndarray
    loss: float  # summed over the epoch, as gensim sums it


class Engine:
    """One way to train. It trains the weights of `task.model` in place, on `task.model.workers` threads."""

    name: ClassVar[str]
    merit: ClassVar[str]  # why `auto` would choose it
    measures_loss: ClassVar[bool] = False  # of every model, asked or not, and posts it as the metric "loss"

    def __init__(self, task: Task) -> None:
        self.model, self.corpus = task.model, task.corpus
        self.stopping = threading.Event()
        self._threads = ThreadPoolExecutor(task.model.workers, "trainer")

    @classmethod
    def obstacle(cls, task: Task) -> str | None:
        """Why this engine cannot do the task, as a clause, or None if it can."""
        return None

    @classmethod
    def extra_bytes(cls, task: Task) -> int:
        """The most memory that it needs beside the model, for `task.model.workers` workers."""
        return 0

    def train_epoch(self, epoch: int) -> Tally:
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
