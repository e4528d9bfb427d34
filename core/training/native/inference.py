"""`infer`: Doc2Vec vectors for one document or for a whole corpus."""

import array
import itertools
import weakref
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from ...corpus import Corpus, frames, sources
from ...errors import FullboreError
from ...limits import MAX_INT32, check_integer, check_workers
from ...progress import reporting
from ...progress.bar import progress_bar
from .. import settings, sizing, tags
from ..engine import Audit, EpochCounts, results_of
from ..vocabulary import word_rows
from . import parts
from .network import Tables
from .pool import WorkerPool
from .state import Text

_NO_TAGS = np.empty(0, np.int64)
_ALWAYS_FITS_BYTES = 1 << 20  # asking how much memory is free takes longer than inferring a document


class Documents(NamedTuple):
    """Like an `Encoded` corpus, but a token is its word's row in the model plus one, or 0 if it has none."""

    tokens: np.ndarray
    offsets: np.ndarray


class Inference:
    """What inferring needs beside the model. Making it takes far longer than a document does."""

    def __init__(self, model: Any) -> None:
        self.tables = Tables(model, is_frozen=True)
        self.lexicon = self.tables.lexicon(np.arange(-1, len(model.wv)))  # of `Documents`
        self._net = self.tables.network(model, {}, 1)
        self._spare: list[WorkerPool] = []  # of one worker each, for any threads that infer at once

    def fill(
        self, out: np.ndarray, model: Any, text: Text, workers: int | None, epochs: int, seed: int
    ) -> Audit:
        """Brief work is done on the calling thread, and so is any with 0 `workers`, which goes uncounted."""
        variant, window = self.tables.variant, self.tables.window
        work = parts.for_inference(model, window, text.offsets, epochs, out)
        reach = min(window, len(text.tokens) if len(out) == 1 else parts.longest(text.offsets))
        is_brief = workers == 0 or len(text.tokens) * epochs <= parts.usual_size(model, window)
        if is_brief and (pool := self._take_spare(reach)):
            pool.work = work
            pool.workers[0].update(text=text)
        else:
            pool = WorkerPool(
                variant, self._net, text, work, reach, 1 if is_brief else check_workers(workers)
            )
        pool.begin([seed], float(model.alpha), float(model.min_alpha))
        if is_brief:
            pool.run_briefly()
            reporting.advance(0 if workers == 0 else len(out))
            self._spare.append(pool)
        else:
            with ThreadPoolExecutor(len(pool.workers)) as threads:
                try:
                    results_of([threads.submit(pool.run_worker) for _ in pool.workers])
                finally:
                    pool.stop()
        ends = np.array([work.documents, work.bounds * epochs]).T
        return Audit("documents").after(EpochCounts(ends[1:] - ends[:-1], work.read, 0.0), len(out))

    def _take_spare(self, reach: int) -> WorkerPool | None:
        try:
            pool = self._spare.pop()
        except IndexError:
            return None
        return pool if pool.reach >= reach else None


_kept: weakref.WeakKeyDictionary[Any, Inference] = weakref.WeakKeyDictionary()


def infer(
    model: Any,
    corpus: Any,
    *,
    workers: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    out: np.ndarray | None = None,
    progress: bool | None = None,
) -> np.ndarray:
    """A float32 row for each document, in order, learnt as by a Doc2Vec model's `infer_vector`.

    A row depends only on the model, the document's words, `epochs` and `seed`. The model is not changed, and
    may be mapped read-only. `out` is an array to fill and return, such as a mapped file. A long call draws
    a bar in a terminal or a notebook, unless `progress` says otherwise.
    """
    _check_model(model)
    workers = workers if workers is None else check_workers(workers)
    epochs = check_integer("epochs", model.epochs if epochs is None else epochs, at_most=MAX_INT32)
    seed = check_integer("seed", seed, at_least=0, at_most=2**64 - 1)
    settings.check_rates(model.alpha, model.min_alpha)
    with progress_bar(progress):
        return _infer(model, corpus, workers, epochs, seed, out)


def _infer(model: Any, corpus: Any, workers: int | None, epochs: int, seed: int, out: Any) -> np.ndarray:
    inference, is_whole = _inference_for(model), isinstance(corpus, Corpus) or frames.is_table(corpus)
    is_stored, corpus = (True, corpus) if is_whole else sources.peek(corpus)
    if not is_stored:
        documents, lexicon = _numbered(model, corpus), inference.lexicon
    else:
        documents = (corpus if isinstance(corpus, Corpus) else Corpus(corpus, workers=workers)).encoded
        lexicon = inference.tables.lexicon(word_rows(model, documents))
    vectors = _output(out, (len(documents.offsets) - 1, model.vector_size))
    text = Text(documents.tokens, documents.offsets, lexicon, _NO_TAGS, _NO_TAGS)
    for note in tags.untrainable_documents(
        text.tokens, text.offsets, lexicon[:, 0], "every row keeps its place"
    ):
        reporting.note(note, warning=True)
    with reporting.phase("inferring", total=len(vectors), unit="documents"):
        audit = inference.fill(vectors, model, text, workers, epochs, seed)
    reporting.audit(**vars(audit))
    return vectors


def infer_quietly(model: Any, documents: list[np.ndarray], epochs: int) -> np.ndarray:
    """`infer` for a few documents that are given as rows of words, without a word to the run."""
    inference, offsets = _inference_for(model), np.cumsum([0, *map(len, documents)], dtype=np.int64)
    text = Text(np.concatenate(documents, dtype=np.int32) + 1, offsets, inference.lexicon, _NO_TAGS, _NO_TAGS)
    vectors = _output(None, (len(documents), model.vector_size))
    inference.fill(vectors, model, text, 0, epochs, 0)
    return vectors


def _inference_for(model: Any) -> Inference:
    if not ((inference := _kept.get(model)) and inference.tables.fit(model)):
        inference = _kept[model] = Inference(model)
    return inference


def _numbered(model: Any, documents: Iterable[Any]) -> Documents:
    rows, offsets = array.array("i"), [0]
    for number, document in enumerate(documents):
        words = getattr(document, "words", document)
        try:
            if isinstance(words, str | bytes | dict | set):
                raise TypeError
            rows.extend(map(model.wv.key_to_index.get, words, itertools.repeat(-1)))
        except TypeError:
            raise FullboreError(f"Document {number} must be a list of words, not {words!r:.40}.") from None
        offsets.append(len(rows))
    return Documents(np.frombuffer(rows, np.int32) + 1, np.array(offsets, np.int64))


def _check_model(model: Any) -> None:
    settings.check_model(model)
    if not settings.is_doc2vec(model):
        kind = type(model).__name__
        raise FullboreError(f"Only a Doc2Vec model can infer vectors, and this is {kind}.", field="model")
    if not len(model.wv):
        raise FullboreError("The model has no vocabulary yet: train it first.", field="model")
    if settings.concatenates(model) and model.dm_tag_count != 1:
        raise FullboreError(
            f"The model joins {model.dm_tag_count} tags of each document, so it cannot infer one vector.",
            field="model",
        )
    settings.check_weights(model, to_train=False)


def _output(out: Any, shape: tuple[int, int]) -> np.ndarray:
    if out is None:
        advice = "give a mapped file as out, or use the infer job"
        if (size_bytes := 4 * shape[0] * shape[1]) > _ALWAYS_FITS_BYTES:
            sizing.check_memory(size_bytes, "The vectors need {}", advice, field="out")
        return np.empty(shape, np.float32)
    is_array = isinstance(out, np.ndarray) and (out.shape, out.dtype) == (shape, np.float32)
    if not (is_array and out.flags.c_contiguous and out.flags.writeable):
        raise FullboreError(f"out must be a writeable, C-contiguous float32 array of {shape}.", field="out")
    return out
