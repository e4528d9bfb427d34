"""gensim's `corpus_file` code, which runs without the GIL, driven one small chunk at a time.

Stock gensim gives each worker a byte offset and a quota of words, which do not line up. Here workers take
chunks from one queue, and gensim reads each to its end, so every word is read once and no worker waits.
"""

import contextlib
import functools
import queue
import time
from typing import Any

import numpy as np

from ..progress import reporting
from ..progress.board import BUSY_NS, DONE, ITEMS, STATE, WORKING
from .chunk_trainers import Chunk, ConcatenationTrainer, FileTrainer, Report
from .chunks import chunk_bounds, lines_of
from .engine import Engine, Tally, Task
from .settings import MAX_WORDS, concatenates, is_doc2vec, is_fasttext
from .staging import Spelling


class CorpusFileEngine(Engine):
    name = "corpus-file"
    merit = "It trains without the GIL, on every core."

    @classmethod
    def obstacle(cls, task: Task) -> str | None:
        if task.rows is None:
            return None
        counts = np.diff(task.corpus.tag_offsets)
        if len(odd := np.flatnonzero(counts != 1)):
            return f"it takes one tag a document, and document {odd[0]:,} has {counts[odd[0]]}"
        uses = np.bincount(task.rows)
        if uses.max() > 1:
            tag = task.model.dv.index_to_key[uses.argmax()]
            return f"it cannot share a tag among documents, and {uses.max():,} have the tag {tag!r:.60}"
        return None

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        model, corpus = task.model, task.corpus
        if is_doc2vec(model) and model.dm and not model.dm_concat and model.shrink_windows:
            model.shrink_windows = False
            reporting.note(
                "shrink_windows is now off: gensim's corpus_file code never shrinks them for DM, "
                "and infer_vector must match. The iterable engine can shrink them.",
                warning=True,
            )
        if concatenates(model):
            self._new_trainer = functools.partial(ConcatenationTrainer, task, np.array(corpus.words, object))
        else:
            self._new_trainer = functools.partial(FileTrainer, task, Spelling(model, corpus))
        self._bounds = list(chunk_bounds(corpus.offsets, _chunk_words(model, len(corpus.tokens))))
        self._sent = np.array([(len(lines_of(corpus.offsets, a, b)[0]), b - a) for a, b in self._bounds])

    def train_epoch(self, epoch: int) -> Tally:
        waiting: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        for index in [*range(len(self._bounds)), *[None] * self.model.workers]:
            waiting.put(index)
        read, loss = np.zeros_like(self._sent), 0.0
        for reports in self.on_threads(functools.partial(self._work, waiting, epoch), self.model.workers):
            for index, report in reports:
                read[index] += report.lines, report.words
                loss += report.loss
        return Tally(self._sent, read, loss)

    def _work(self, waiting: queue.SimpleQueue[int | None], epoch: int) -> list[tuple[int, Report]]:
        cells, reports = reporting.slot(), []
        cells[STATE] = WORKING
        with contextlib.closing(self._new_trainer()) as trainer:
            while not self.stopping.is_set() and (index := waiting.get()) is not None:
                began, bounds = time.monotonic_ns(), self._bounds[index]
                alphas = [self.model._get_next_alpha(at / len(self.corpus.tokens), epoch) for at in bounds]
                report = trainer.train(Chunk(*bounds, *alphas))
                reports.append((index, report))
                cells[ITEMS] += report.words
                cells[BUSY_NS] += time.monotonic_ns() - began
        cells[STATE] = DONE
        return reports


def _chunk_words(model: Any, total_words: int) -> int:
    """Few enough that progress is smooth and the workers finish together, and enough to hide the set-up."""
    pairs = model.dbow_words if is_doc2vec(model) and model.sg else model.sg
    slow = pairs or concatenates(model) or is_fasttext(model) or model.vector_size > 400
    fair_share = max(total_words // (16 * model.workers), 250)
    return int(min(MAX_WORDS // 3 if slow else MAX_WORDS, model.batch_words, fair_share))
