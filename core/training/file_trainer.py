"""One worker's calls to gensim's `corpus_file` code."""

import contextlib
import copy
from collections.abc import Iterator

import numpy as np

from .chunks import Chunk, Report, lines_of
from .engine import Task
from .staging import ChunkFile, Spelling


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
