"""The two ways in which one worker has gensim's compiled code train on one chunk."""

import contextlib
import copy
import functools
from collections.abc import Iterator
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from .chunks import lines_of
from .engine import Task
from .staging import ChunkFile, Spelling


class Chunk(NamedTuple):
    start: int
    stop: int
    first_alpha: float
    last_alpha: float


class Report(NamedTuple):
    """What gensim says it read."""

    lines: int
    words: int
    loss: float = 0.0


class FileTrainer:
    """Hands a chunk to the `corpus_file` code, as if it were a whole corpus for one worker and one epoch."""

    def __init__(self, task: Task, spelling: Spelling) -> None:
        self._task, self._spelling = task, spelling
        self._model = copy.copy(task.model)  # shares the weights
        self._model.workers = self._model.epochs = 1
        if task.rows is not None:
            self._model.dv = copy.copy(task.model.dv)
        self._memory = self._model._get_thread_working_mem()
        self._file = ChunkFile()

    def train(self, chunk: Chunk) -> Report:
        model, corpus, rows = self._model, self._task.corpus, self._task.rows
        documents, ends = lines_of(corpus.offsets, chunk.start, chunk.stop)
        self._file.hold(self._spelling.text(corpus.tokens[chunk.start : chunk.stop], ends))
        model.alpha, model.min_alpha, model.running_training_loss = chunk.first_alpha, chunk.last_alpha, 0.0
        with contextlib.nullcontext() if rows is None else self._lending(rows[documents]):
            lines, _, words = model._do_train_epoch(
                self._file.path,
                thread_id=0,
                offset=0,
                cython_vocab=self._spelling.vocabulary,
                thread_private_mem=self._memory,
                cur_epoch=0,
                total_words=chunk.stop - chunk.start,
                offsets=[0],
                start_doctags=[0],
            )
        return Report(lines, words, model.running_training_loss)

    def close(self) -> None:
        self._file.close()

    @contextlib.contextmanager
    def _lending(self, rows: np.ndarray) -> Iterator[None]:
        """Show gensim a chunk's document vectors as rows 0, 1, 2..., which is all that it can count."""
        owner, borrower = self._task.model.dv, self._model.dv
        borrower.vectors_lockf = owner.vectors_lockf.take(rows % len(owner.vectors_lockf))
        if len(rows) == 1:  # in place, as other workers may be on other pieces of this document
            borrower.vectors = owner.vectors[rows[0] :]
            yield
        else:
            borrower.vectors = owner.vectors.take(rows, axis=0)
            yield
            owner.vectors[rows] = borrower.vectors


class ConcatenationTrainer:
    """For `dm_concat=1`, where the `corpus_file` code moves a document's vector by a context word's gradient.

    gensim's routine for a single document is correct. It holds the GIL while it looks the words up.
    """

    def __init__(self, task: Task, words: np.ndarray) -> None:
        from gensim.models import doc2vec

        self._task, self._words = task, words
        self._model = copy.copy(task.model)
        work, neu1 = self._model._get_thread_working_mem()
        self._train_document = functools.partial(
            doc2vec.train_document_dm_concat, self._model, work=work, neu1=neu1
        )

    def train(self, chunk: Chunk) -> Report:
        corpus, rows = self._task.corpus, self._task.rows
        assert rows is not None
        documents, ends = lines_of(corpus.offsets, chunk.start, chunk.stop)
        words = self._words.take(corpus.tokens[chunk.start : chunk.stop]).tolist()
        # gensim draws two numbers for each document. Drawn singly, they would be most of the GIL's work.
        seeds = iter(self._task.model.random.randint(0, 2**24, 2 * len(ends)).tolist())
        self._model.random = SimpleNamespace(randint=lambda *_: next(seeds))
        step = (chunk.last_alpha - chunk.first_alpha) / len(words)
        begin = lines = n_words = 0
        for row, end in zip(rows[documents].tolist(), ends.tolist(), strict=True):
            # It returns how many words and tags it trained, which is none only if it skipped the document.
            if self._train_document(words[begin:end], (row,), chunk.first_alpha + step * begin):
                lines, n_words = lines + 1, n_words + end - begin
            begin = end
        return Report(lines, n_words)

    def close(self) -> None:
        pass
