"""`infer`: Doc2Vec vectors for a whole corpus."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import numpy as np

from ...corpus import Corpus
from ...corpus.encoded import Encoded
from ...errors import FullboreError
from ...limits import MAX_INT32, check_integer, check_workers
from ...progress import reporting
from .. import settings, sizing, tags
from ..engine import Audit, EpochCounts, results_of
from ..vocabulary import word_rows


def infer(
    model: Any,
    corpus: Any,
    *,
    workers: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """A float32 row for each document, in order, learnt as by a Doc2Vec model's `infer_vector`.

    A row depends only on the model, the document's words, `epochs` and `seed`. The model is not changed, and
    may be mapped read-only. `out` is an array to fill and return, such as a mapped file.
    """
    _check_model(model)
    workers = check_workers(workers)
    passes = model.epochs if epochs is None else epochs
    check_integer("epochs", passes, at_most=MAX_INT32)
    check_integer("seed", seed, at_least=0, at_most=2**64 - 1)
    settings.check_rates(model.alpha, model.min_alpha)
    encoded = (corpus if isinstance(corpus, Corpus) else Corpus(corpus, workers=workers)).encoded
    rows = word_rows(model, encoded)
    vectors = _output(out, (len(encoded), model.vector_size))
    for note in tags.untrainable_documents(encoded, rows >= 0, "every row keeps its place"):
        reporting.note(note, warning=True)
    _fill(vectors, model, encoded, rows, int(workers), int(passes), int(seed))
    return vectors


def _fill(
    vectors: np.ndarray, model: Any, corpus: Encoded, rows: np.ndarray, workers: int, epochs: int, seed: int
) -> None:
    from . import network, parts  # numba is slow to import
    from .pool import WorkerPool, load_code

    load_code()
    text = network.text_of(model, corpus, rows, None)
    net = network.network_of(model, np.zeros(len(model.wv)), workers, vectors)
    work = parts.divide(net, text, parts.piece_size(model, net.window), workers)
    work.epochs = epochs
    pool = WorkerPool(net, text, work, workers)
    pool.begin([seed], float(model.alpha), float(model.min_alpha))
    with (
        reporting.phase("inferring", total=len(corpus), unit="documents"),
        ThreadPoolExecutor(workers) as threads,
    ):
        try:
            results_of([threads.submit(pool.run_worker) for _ in pool.workers])
        finally:
            pool.stop()
    sent = np.column_stack([np.diff(work.documents), np.diff(work.bounds) * epochs])
    reporting.audit(**asdict(Audit("documents").after(EpochCounts(sent, work.read, 0.0), len(corpus))))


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
        sizing.check_memory(4 * shape[0] * shape[1], "The vectors need {}", advice, field="out")
        return np.empty(shape, np.float32)
    is_array = isinstance(out, np.ndarray) and (out.shape, out.dtype) == (shape, np.float32)
    if not (is_array and out.flags.c_contiguous and out.flags.writeable):
        raise FullboreError(f"out must be a writeable, C-contiguous float32 array of {shape}.", field="out")
    return out
