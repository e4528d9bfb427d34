"""gensim's classic mode: one thread makes batches of Python lists, and workers take them from a queue."""

import copy
import functools
import queue
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..progress import reporting
from ..progress.board import BUSY_NS, ITEMS
from .engine import Engine, EpochCounts, Task
from .settings import MAX_WORDS, is_doc2vec


class _Tagged(NamedTuple):
    words: list[str]
    tags: list[Any]


class IterableEngine(Engine):
    """Runs gensim's own epoch, on a copy of the model that shares its weights and has hooks for counting."""

    name = "iterable"
    advantage = "It can train any corpus."

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        lines = int((-(-np.diff(self.corpus.offsets) // MAX_WORDS)).sum())
        self._sent = np.array([[lines, len(self.corpus.tokens)]])
        self._errors: list[BaseException] = []
        self._batches: list[tuple[int, int, float]] = []

    def train_epoch(self, epoch: int) -> EpochCounts:
        driver = copy.copy(self.model)
        driver._worker_loop = self._work
        if not is_doc2vec(driver):
            driver.batch_words = min(driver.batch_words, MAX_WORDS)
        self._batches.clear()
        lines, words = self._sent[0].tolist()
        # Off the main thread, so that gensim goes on emptying its queues while Ctrl+C is handled.
        self.on_threads(functools.partial(driver._train_epoch, self._feed(), epoch, lines, words), 1)
        if self._errors:
            raise self._errors[0]
        lines, words, loss = map(sum, zip(*self._batches, strict=True))
        return EpochCounts(self._sent, np.array([[lines, words]]), loss)

    def _feed(self) -> Iterator[Any]:
        try:
            tag_lists = self.corpus.tag_lists() if is_doc2vec(self.model) else None
            tags, previous = [], None
            for document, words in self.corpus.pieces(MAX_WORDS):
                if self.stopping.is_set():
                    return
                if tag_lists and document != previous:
                    tags, previous = next(tag_lists), document
                if words:
                    yield _Tagged(words, tags) if tag_lists else words
        except Exception as error:  # noqa: BLE001 - gensim would wait for ever on a thread that died
            self._errors.append(error)

    def _work(self, jobs: queue.Queue[Any], reports: queue.Queue[Any]) -> None:
        """gensim's worker loop, with a model of its own so that no other thread overwrites its loss."""
        try:
            model, cells = copy.copy(self.model), reporting.slot()
            train_batch = model._do_train_job

            def train_and_count(batch: list[Any], alpha: float, memory: Any) -> tuple[int, int]:
                began, model.running_training_loss = time.monotonic_ns(), 0.0
                trained, words = (0, 0) if self.stopping.is_set() else train_batch(batch, alpha, memory)
                self._batches.append((len(batch), words, model.running_training_loss))
                cells[ITEMS] += words
                cells[BUSY_NS] += time.monotonic_ns() - began
                return trained, words

            model._do_train_job = train_and_count
            model._worker_loop(jobs, reports)
        except BaseException as error:  # noqa: BLE001 - as above
            self._errors.append(error)
            self.stopping.set()
            while jobs.get() is not None:
                pass
            reports.put(None)
