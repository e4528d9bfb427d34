"""Chunks of a corpus, and handing them to gensim's `corpus_file` code as text files.

A chunk is a run of whole documents, or a single piece of a document that is too long. Each word is written as
a short code of fixed width. A chunk's text is then one table look-up, and the words themselves, with any
white space that C++ and Python disagree about, never meet gensim's second tokeniser.
"""

import contextlib
import copy
import itertools
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ..errors import FullboreError
from .engine import Task
from .settings import MAX_WORDS, is_fasttext

_BITS = 6  # a character holds one of 64 digits, from "0" to "o"


class Chunk(NamedTuple):
    start: int
    stop: int
    first_alpha: float
    last_alpha: float


class Report(NamedTuple):
    """What the compiled code says it read."""

    lines: int
    words: int
    loss: float = 0.0


def chunk_bounds(offsets: np.ndarray, size: Callable[[int], int]) -> Iterator[tuple[int, int]]:
    """The first token of each chunk, and the one after its last. Together they cover every token once.

    A chunk has at most `size(words left)` words, unless it is one line. A line is a document, or `MAX_WORDS`
    of one. The lines of a longer document are chunks of their own.
    """
    start, total = 0, int(offsets[-1])
    while start < total:
        first = offsets.searchsorted(start, "right") - 1
        bounds = offsets[first : offsets.searchsorted(start + size(total - start), "right")]
        too_long = np.flatnonzero(np.diff(bounds) > MAX_WORDS)
        stop = int(bounds[too_long[0] if len(too_long) else -1])
        if stop > start:
            yield start, stop
        else:
            stop = int(offsets[first + 1])
            yield from ((piece, min(piece + MAX_WORDS, stop)) for piece in range(start, stop, MAX_WORDS))
        start = stop


def lines_of(offsets: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """The documents that have words in a chunk, and where in the chunk each one's words end."""
    first = offsets.searchsorted(start, "right") - 1
    bounds = offsets[first : offsets.searchsorted(stop) + 1]
    filled = (bounds[1:] != bounds[:-1]).nonzero()[0]
    return first + filled, np.minimum(bounds[1:][filled], stop) - start


class WordCodes:
    """The code of each word of a corpus, and gensim's compiled vocabulary for those codes."""

    def __init__(self, task: Task) -> None:
        from gensim.models.word2vec_corpusfile import CythonVocab  # pyright: ignore[reportMissingImports]

        model = task.model
        numbers = np.arange(len(model.wv) + 1)  # the last stands for every word that the model lacks
        width = (len(numbers).bit_length() - 1) // _BITS + 1
        codes = np.full((len(numbers), width + 1), ord(" "), np.uint8)
        for place in range(width):
            codes[:, place] = ord("0") + (numbers >> _BITS * place) % 2**_BITS
        self._codes = codes[task.word_rows]
        rows = dict(zip(codes[:-1].tobytes().decode().split(), itertools.count()))
        # The compiled vocabulary points into these arrays, which therefore have to be kept.
        self._arrays = {
            "expandos": dict(model.wv.expandos),
            "buckets_word": vars(model.wv).get("buckets_word"),
        }
        vectors = SimpleNamespace(key_to_index=rows, get_index=rows.get, **self._arrays)
        self.vocabulary = CythonVocab(vectors, hs=model.hs, fasttext=is_fasttext(model))

    def text(self, tokens: np.ndarray, line_ends: np.ndarray) -> np.ndarray:
        """The bytes of a chunk. No newline follows the last line, so gensim stops exactly there."""
        text = self._codes.take(tokens, axis=0)
        text[line_ends[:-1] - 1, -1] = ord("\n")
        return text


class ChunkFile:
    """One worker's file, which holds one chunk at a time. On Linux it lives in memory and has no name."""

    def __init__(self) -> None:
        if hasattr(os, "memfd_create") and os.path.isdir("/proc/self/fd"):
            descriptor = os.memfd_create("fullbore-chunk")
            self.path, self._named = f"/proc/self/fd/{descriptor}", False
        else:
            # gensim would spin for ever on a file that it cannot open.
            if sys.platform == "win32" and not tempfile.gettempdir().isascii():
                raise FullboreError(
                    "gensim cannot open files in your TEMP folder: set TEMP to an ASCII path."
                )
            descriptor, self.path = tempfile.mkstemp(prefix="fullbore-chunk-")
            self._named = True
        self._file = os.fdopen(descriptor, "r+b")

    def hold(self, text: np.ndarray) -> None:
        self._file.seek(0)
        self._file.write(text.data)
        self._file.truncate()

    def close(self) -> None:
        self._file.close()
        if self._named:
            os.unlink(self.path)


class FileTrainer:
    """Hands a chunk to the `corpus_file` code, as if it were a whole corpus for one worker and one epoch."""

    def __init__(self, task: Task, codes: WordCodes) -> None:
        self._task, self._codes = task, codes
        self._model = copy.copy(task.model)  # shares the weights
        self._model.workers = self._model.epochs = 1
        if task.tag_rows is not None:
            self._model.dv = copy.copy(task.model.dv)
        self._memory = self._model._get_thread_working_mem()
        self._file = ChunkFile()

    def train(self, chunk: Chunk) -> Report:
        model, corpus, rows = self._model, self._task.corpus, self._task.tag_rows
        documents, ends = lines_of(corpus.offsets, chunk.start, chunk.stop)
        self._file.hold(self._codes.text(corpus.tokens[chunk.start : chunk.stop], ends))
        model.alpha, model.min_alpha, model.running_training_loss = chunk.first_alpha, chunk.last_alpha, 0.0
        with contextlib.nullcontext() if rows is None else self._as_first_rows(rows[documents]):
            lines, _, words = model._do_train_epoch(
                self._file.path,
                thread_id=0,
                offset=0,
                cython_vocab=self._codes.vocabulary,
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
    def _as_first_rows(self, rows: np.ndarray) -> Iterator[None]:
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
