"""`train`: from a model and any corpus to a trained model, with the same steps around every engine."""

import contextlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..corpus import as_corpus
from ..corpus.encoded import Encoded
from ..errors import FullboreError
from ..machine import usable_cores
from ..progress import reporting
from . import settings, subwords, tags
from .audit import Audit
from .corpus_file import CorpusFileEngine
from .engine import Engine, Task
from .iterable import IterableEngine
from .settings import is_doc2vec, is_fasttext
from .vocabulary import ensure_vocabulary, word_rows

# The best first: `auto` takes the first that has no obstacle. The last has none.
ENGINES: dict[str, type[Engine]] = {engine.name: engine for engine in (CorpusFileEngine, IterableEngine)}

_MAX_WORKERS = 4096


@dataclass(frozen=True)
class Training:
    """What `train` did. `words` are raw words over all epochs, and `loss` is None where it is unavailable."""

    engine: str
    reason: str
    audit: Audit
    words: int
    training_s: float
    loss: float | None


def train(
    model: Any,
    corpus: Any,
    *,
    engine: str = "auto",
    workers: int | None = None,
    epochs: int | None = None,
    start_alpha: float | None = None,
    end_alpha: float | None = None,
    callbacks: Iterable[Any] = (),
) -> Training:
    """Train a gensim Word2Vec, Doc2Vec or FastText model in place, building its vocabulary if it has none.

    `corpus` is a `Corpus`, or anything that makes one. As with gensim's own `train`, the epochs and learning
    rates default to the model's and are stored on it, and `callbacks` are `CallbackAny2Vec` objects.
    """
    settings.check_model(model)
    if engine != "auto" and engine not in ENGINES:
        raise FullboreError(
            f"There is no engine {engine!r}: choose auto, {' or '.join(ENGINES)}.", field="engine"
        )
    settings.check_count("workers", model.workers if workers is None else workers, at_most=_MAX_WORKERS)
    epochs = model.epochs if epochs is None else epochs
    settings.check_count("epochs", epochs)
    start_alpha = model.alpha if start_alpha is None else start_alpha
    end_alpha = model.min_alpha if end_alpha is None else end_alpha
    settings.check_rates(start_alpha, end_alpha)

    corpus = as_corpus(corpus)
    with reporting.phase("vocabulary"):  # the caller's own phase comes back after the last of ours
        task = _prepare(model, corpus.encoded)
        chosen, reason = _choose(engine, task)
        model.workers, model.epochs = int(workers or usable_cores()), epochs
        model.alpha, model.min_alpha = start_alpha, end_alpha
        reporting.details(
            engine=chosen.name, engine_reason=reason, vocabulary=len(model.wv), documents=len(corpus)
        )
        reporting.phase("staging")
        return _run(chosen(task), reason, list(callbacks))


def _prepare(model: Any, corpus: Encoded) -> Task:
    if is_doc2vec(model):
        tags.check_tag_counts(model, corpus)
    ensure_vocabulary(model, corpus)
    settings.check_weights(model)
    words = word_rows(model, corpus)
    task = Task(model, corpus, words, tags.tag_rows(model.dv, corpus) if is_doc2vec(model) else None)
    remarks = list(settings.idle_settings(model))
    if is_doc2vec(model) and not reporting.is_trial():
        remarks += tags.untrainable_documents(corpus, words >= 0)
    for remark in remarks:
        reporting.note(remark, warning=True)
    return task


def _choose(name: str, task: Task) -> tuple[type[Engine], str]:
    if name != "auto" and (obstacle := ENGINES[name].obstacle(task)):
        able = _choose("auto", task)[0].name
        raise FullboreError(f"The {name} engine cannot do this, as {obstacle}: use {able}.", field="engine")
    if name != "auto":
        return ENGINES[name], "It was asked for."
    passed_over = []
    for engine in ENGINES.values():
        if obstacle := engine.obstacle(task):
            passed_over.append(f"The {engine.name} engine cannot do this, as {obstacle}.")
            continue
        if passed_over:
            reporting.note(
                " ".join([*passed_over, f"The {engine.name} engine trains instead."]), warning=True
            )
        return engine, " ".join(passed_over) or engine.merit
    raise AssertionError("the last engine has no obstacles")


def _run(engine: Engine, reason: str, callbacks: Sequence[Any]) -> Training:
    model, corpus = engine.model, engine.corpus
    audit = Audit("documents" if is_doc2vec(model) else "words")
    each_epoch = int(np.count_nonzero(np.diff(corpus.offsets))) if is_doc2vec(model) else len(corpus.tokens)
    words, model.running_training_loss = 0, 0.0

    def tell(event: str) -> None:
        for callback in callbacks:
            getattr(callback, event)(model)

    try:
        with contextlib.closing(engine):
            tell("on_train_begin")
            reporting.phase("training", total=len(corpus.tokens) * model.epochs, unit="words")
            began = time.perf_counter()
            for epoch in range(model.epochs):
                tell("on_epoch_begin")
                tally = engine.train_epoch(epoch)
                audit, words = audit.after(tally, each_epoch), words + int(tally.read[:, 1].sum())
                model.running_training_loss += tally.loss
                model._get_next_alpha(1.0, epoch)  # records the lowest rate yet reached
                tell("on_epoch_end")
            training_s = time.perf_counter() - began
    finally:
        # Also after Ctrl+C, so that the model answers queries with what it has learnt so far.
        reporting.phase("saving")
        with subwords.quick_sums(model.wv):
            model._clear_post_train()
    _check_finite(model)
    model.train_count += 1
    model.total_train_time += training_s
    model.add_lifecycle_event("train", msg=f"{words} raw words by Fullbore's {engine.name} engine")
    tell("on_train_end")
    has_loss = model.compute_loss and not (is_doc2vec(model) or is_fasttext(model))
    loss = model.running_training_loss if has_loss else None
    reporting.audit(**asdict(audit))
    if model.compute_loss:
        reporting.details(loss=loss)
    return Training(engine.name, reason, audit, words, training_s, loss)


def _check_finite(model: Any) -> None:
    vectors = (model.dv if is_doc2vec(model) else model.wv).vectors
    if not np.isfinite([vectors.min(), vectors.max()]).all():
        raise FullboreError("Training diverged, and the vectors are not numbers: lower alpha.", field="alpha")
