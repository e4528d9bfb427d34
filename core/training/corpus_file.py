"""gensim's `corpus_file` code, which runs without the GIL, driven one small chunk at a time.

Stock gensim gives each worker a byte offset and a quota of words, which do not line up. Here workers take
chunks from one queue, and gensim reads each to its end, so every word is read once and no worker waits.
"""

import contextlib
import functools
import queue
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ..machine import usable_cores
from ..progress import reporting
from ..progress.board import BUSY_NS, DONE, ITEMS, STATE, WORKING
from .chunks import Chunk, FileTrainer, Report, WordCodes, chunk_bounds, lines_of
from .engine import Engine, EpochCounts, Task
from .settings import MAX_WORDS, concatenates, is_doc2vec, is_fasttext

# Numbers to update in one chunk: about 40 ms of a core, which keeps progress smooth.
_CHUNK_WORK = 24_000_000
_SMALLEST_CHUNK = 1000
_USUAL_TREE_DEPTH = 10
_USUAL_NGRAMS = 15


class CorpusFileEngine(Engine):
    name = "corpus-file"
    advantage = "It trains without the GIL, on every core."
    bypasses = ("_do_train_job", "_train_epoch", "_worker_loop")

    @classmethod
    def obstacle(cls, task: Task) -> str | None:
        if (obstacle := super().obstacle(task)) or task.tag_rows is None:
            return obstacle
        counts = np.diff(task.corpus.tag_offsets)
        if len(odd := np.flatnonzero(counts != 1)):
            return f"it takes one tag a document, and document {odd[0]:,} has {counts[odd[0]]}"
        uses = np.bincount(task.tag_rows)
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
            reporting.phase("compiling")
            from .concatenation import ConcatenationTrainer, network_of  # numba is slow to import

            self._new_trainer = functools.partial(ConcatenationTrainer, task, network_of(task))
            self._new_trainer().compile()
        else:
            self._new_trainer = functools.partial(FileTrainer, task, WordCodes(task))
        self._bounds = list(chunk_bounds(corpus.offsets, _chunk_sizes(model, len(corpus.tokens))))
        self._sent = np.array([(len(lines_of(corpus.offsets, a, b)[0]), b - a) for a, b in self._bounds])

    def train_epoch(self, epoch: int) -> EpochCounts:
        waiting: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        for index in [*range(len(self._bounds)), *[None] * self.model.workers]:
            waiting.put(index)
        read, loss = np.zeros_like(self._sent), 0.0
        for reports in self.on_threads(functools.partial(self._work, waiting, epoch), self.model.workers):
            for index, report in reports:
                read[index] += report.lines, report.words
                loss += report.loss
        return EpochCounts(self._sent, read, loss)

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


def _chunk_sizes(model: Any, total_words: int) -> Callable[[int], int]:
    """The words in a chunk, given the words left. They depend on no clock, so that a run can be repeated.

    Chunks are long, because gensim takes the GIL for an instant at every line, and so all workers wait while
    one prepares its next. They shrink near the end, so that the workers finish together.
    """
    outputs = model.negative + 1 + (_USUAL_TREE_DEPTH if model.hs else 0)
    inputs = _USUAL_NGRAMS if is_fasttext(model) and model.wv.bucket else 1
    if not model.sg:
        rows = outputs + (0 if concatenates(model) else model.window * inputs / 2)
    else:
        only_tags = is_doc2vec(model) and not (model.dbow_words and model.window)
        rows = (outputs + inputs / 2) * (1 if only_tags else model.window)
    largest = max(_SMALLEST_CHUNK, int(_CHUNK_WORK / (rows * max(model.layer1_size, 64))))
    # Doc2Vec reads a line at a time, and the others a batch, of which gensim drops all beyond MAX_WORDS.
    if not is_doc2vec(model) or model.batch_words != MAX_WORDS:
        largest = min(largest, model.batch_words, MAX_WORDS)
    at_once = min(model.workers, usable_cores())
    smallest = max(_SMALLEST_CHUNK, min(largest, total_words // (4 * at_once)) // 6)
    return lambda left: min(largest, max(smallest, left // (2 * at_once)))
