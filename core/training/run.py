"""`train`: from a model and any corpus to an engine that is ready, with the same steps for every engine."""

import contextlib
import os
from collections.abc import Iterable
from typing import Any

from ..corpus import Corpus
from ..corpus.encoded import Encoded
from ..errors import FullboreError, mention
from ..limits import MAX_INT32, check_integer, check_workers
from ..machine import usable_cores
from ..progress import reporting
from ..progress.bar import progress_bar
from . import checkpoints, settings, sizing, tags
from .corpus_file import CorpusFileEngine
from .engine import Engine, EngineName, Task
from .epochs import Epochs, Training
from .iterable import IterableEngine
from .native import NumbaEngine
from .settings import is_doc2vec
from .vocabulary import ensure_vocabulary

_RUN_GENSIM = (CorpusFileEngine, IterableEngine)
# The best first: `auto` takes the first that has no obstacle. The last has none.
ENGINES: dict[str, type[Engine]] = {engine.name: engine for engine in (NumbaEngine, *_RUN_GENSIM)}


def train(
    model: Any,
    corpus: Any,
    *,
    engine: EngineName = "auto",
    workers: int | None = None,
    epochs: int | None = None,
    start_alpha: float | None = None,
    end_alpha: float | None = None,
    callbacks: Iterable[Any] = (),
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = True,
    progress: bool | None = None,
) -> Training:
    """Train a gensim Word2Vec, Doc2Vec or FastText model in place, building its vocabulary if it has none.

    `corpus` is a `Corpus`, or anything that makes one. As with gensim's own `train`, the epochs and learning
    rates default to the model's and are stored on it, and `callbacks` are `CallbackAny2Vec` objects.

    `checkpoint` names a file that is written at the ends of epochs, and removed after `on_train_end`. If it
    exists, training goes on from there, unless `resume` is false. A tuning trial leaves it alone.

    A long training draws a bar in a terminal or a notebook, unless `progress` says otherwise.
    """
    settings.check_model(model)
    if engine != "auto" and engine not in ENGINES:
        raise FullboreError(
            f"There is no engine {engine!r}: choose from auto, {', '.join(ENGINES)}.", field="engine"
        )
    check_workers(model.workers if workers is None else workers)
    epochs = model.epochs if epochs is None else epochs
    check_integer("epochs", epochs, at_most=MAX_INT32)
    start_alpha = model.alpha if start_alpha is None else start_alpha
    end_alpha = model.min_alpha if end_alpha is None else end_alpha
    settings.check_rates(start_alpha, end_alpha)
    callbacks = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
    settings.check_callbacks(callbacks)
    path = None if checkpoint is None or reporting.is_trial() else checkpoints.checked_path(checkpoint)
    if path and path.exists() and not resume:
        reporting.note(f"Starting afresh, which will replace the checkpoint {path}.", warning=True)

    if workers is None and model.workers == 1 and usable_cores() > 1:
        reporting.note(
            f"Training uses every core and not the model's own workers=1, so it cannot be repeated exactly: "
            f"give train {mention('workers', 1)} for that.",
            warning=True,
        )
    workers = check_workers(workers)
    # The caller's own phase comes back after the last of ours.
    with progress_bar(progress), contextlib.ExitStack() as phases:
        corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus, workers=workers)
        phases.enter_context(reporting.phase("vocabulary"))
        task = _prepare(model, corpus.encoded, workers)
        model.workers, model.epochs = workers, epochs
        model.alpha, model.min_alpha = start_alpha, end_alpha
        chosen, reason = _choose(engine, task)
        sizing.check_engine_fits(chosen.name, chosen.extra_bytes(task), model)
        reporting.details(weights_bytes=sum(array.nbytes for array in settings.weights_of(model).values()))
        for note in settings.unsupported_by_gensim(model) if chosen in _RUN_GENSIM else ():
            reporting.note(note, warning=True)
        reporting.details(
            engine=chosen.name, engine_reason=reason, vocabulary=len(model.wv), documents=len(corpus)
        )
        reporting.phase("staging")
        saver = path and checkpoints.Checkpoints(path, task, chosen.name)
        return Epochs(chosen(task), callbacks, saver).run(reason, resume=resume)


def _prepare(model: Any, corpus: Encoded, workers: int) -> Task:
    if is_doc2vec(model):
        tags.check_tag_counts(model, corpus)
    is_new = not len(model.wv)
    words = ensure_vocabulary(model, corpus, workers)
    settings.check_weights(model)
    settings.mend(model)
    task = Task(model, corpus, words, tags.tag_rows(model.dv, corpus) if is_doc2vec(model) else None, is_new)
    notes = list(settings.unused_settings(model))
    if is_doc2vec(model) and not reporting.is_trial():
        notes += tags.untrainable_documents(corpus.tokens, corpus.offsets, words, "every tag keeps its place")
    for note in notes:
        reporting.note(note, warning=True)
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
        return engine, " ".join(passed_over) or engine.advantage
    raise AssertionError("the last engine has no obstacles")
