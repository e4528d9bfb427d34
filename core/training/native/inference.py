"""`infer`: Doc2Vec vectors for a whole corpus."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import numpy as np

from ...corpus import as_corpus
from ...corpus.encoded import Encoded
from ...errors import FullboreError
from ...limits import MAX_WORKERS
from ...machine import usable_cores
from ...progress import reporting
from .. import settings
from ..audit import Audit
from ..engine import Tally, results_of
from ..sizing import check_fits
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
    workers, epochs = usable_cores() if workers is None else workers, model.epochs if epochs is None else epochs
    settings.check_count("workers", workers, at_most=MAX_WORKERS)
    settings.check_count("epochs", epochs)
    settings.check_count("seed", seed, at_least=0, at_most=2**64 - 1)
    encoded = as_corpus(corpus).encoded
    rows = word_rows(model, encoded)
    vectors = _output(out, (len(encoded), model.vector_size))
    _fill(vectors, model, encoded, rows, int(workers), int(epochs), int(seed))
    return vectors


def _fill(
    vectors: np.ndarray, model: Any, corpus: Encoded, rows: np.ndarray, workers: int, epochs: int, seed: int
) -> None:
    from . import network, parts  # numba is slow to import
    from .crew import Crew, load_code

    load_code()
    text = network.text_of(model, corpus, rows, None)
    net = network.network_of(model, np.zeros(len(model.wv)), workers, vectors)
    work = parts.divide(net, text, parts.piece_size(model, net.window), workers)
    work.epochs = epochs
    crew = Crew(net, text, work, workers)
    crew.begin([seed], float(model.alpha), float(model.min_alpha))
    with reporting.phase("inferring", total=len(corpus), unit="documents"), ThreadPoolExecutor(workers) as threads:
        try:
            results_of([threads.submit(crew.work_as_one) for _ in crew.workers])
        finally:
            crew.stop()
    sent = np.column_stack([np.diff(work.documents), np.diff(work.bounds) * epochs])
    reporting.audit(**asdict(Audit("documents").after(Tally(sent, work.read, 0.0), len(corpus))))


def _check_model(model: Any) -> None:
    settings.check_model(model)
    if not settings.is_doc2vec(model):
        raise FullboreError(f"Only a Doc2Vec model can infer vectors, and this is {type(model).__name__}.", field="model")


def _output(out: Any, shape: tuple[int, int]) -> np.ndarray:
    if out is None:
        return np.empty(shape, np.float32)
    return out
