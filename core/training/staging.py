"""Chunks of a corpus as the text files that gensim's `corpus_file` code reads.

Each word is written as a short code of fixed width. A chunk is then one table look-up, and the words
themselves, with any white space that C++ and Python disagree about, never meet gensim's second tokeniser.
"""

import itertools
import os
import sys
import tempfile
from types import SimpleNamespace

import numpy as np

from ..errors import FullboreError
from .engine import Task
from .settings import is_fasttext

_BITS = 6  # a character holds one of 64 digits, from "0" to "o"


class Spelling:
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
