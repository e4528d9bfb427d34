"""gensim's `train` with each of its epochs on the numba engine."""

import contextlib
import inspect
import logging
import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from gensim.models.doc2vec import TaggedLineDocument
from gensim.models.word2vec import LineSentence

from ..errors import FullboreError
from ..limits import MAX_WORKERS
from ..progress import reporting
from ..progress.bar import bar_hidden, progress_bar
from ..training import settings
from ..training.native import NumbaEngine
from ..training.native.network import Tables
from .reading import Segment, is_plain_data, segments, state_of

Method = Callable[..., Any]
Counts = tuple[int, int, int]  # as gensim has them: the words trained on, the raw words, and the jobs

# A subclass with its own version of any of these trains in a way that the engine would pass over.
_STEPS_OF_GENSIM = (
    *NumbaEngine.bypasses,
    *("_train_epoch_corpusfile", "_worker_loop_corpusfile", "_job_producer", "_get_next_alpha"),
)

_BRIEF = "That is quicker for a call with fewer words than the vocabulary has."

_current: ContextVar["_Training | None"] = ContextVar("training", default=None)
_reasons_told: set[str] = set()


def train(original: Method, model: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        given = inspect.signature(original).bind(model, *args, **kwargs).arguments
    except TypeError:
        return original(model, *args, **kwargs)
    callbacks = given.get("callbacks", ())
    # gensim's own log of its progress would be written across a bar.
    is_logged = logging.getLogger(original.__module__).isEnabledFor(logging.INFO)
    with progress_bar(False if is_logged else None), contextlib.ExitStack() as stack:
        training = _Training(model, stack, has_callbacks=bool(callbacks))
        stack.callback(_current.reset, _current.set(training))
        stack.callback(training.close_engine)
        training.between_epochs()
        return original(model, *args, **kwargs)


def train_epoch(
    original: Method,
    model: Any,
    data_iterable: Iterable[Any],
    cur_epoch: int = 0,
    total_examples: int | None = None,
    total_words: int | None = None,
    **others: Any,
) -> Counts:
    is_usual = others.keys() <= {"queue_factor", "report_delay", "callbacks"}
    if is_usual and not _is_brief(model, data_iterable) and (training := _training_of(model)):
        return training.epoch(data_iterable, cur_epoch, total_examples, total_words, is_file=False)
    return original(model, data_iterable, cur_epoch, total_examples, total_words, **others)


def train_epoch_from_file(
    original: Method,
    model: Any,
    corpus_file: Any,
    cur_epoch: int = 0,
    total_examples: int | None = None,
    total_words: int | None = None,
    **others: Any,
) -> Counts:
    if total_words and (training := _training_of(model)):
        lines = (TaggedLineDocument if settings.is_doc2vec(model) else LineSentence)(corpus_file)
        return training.epoch(lines, cur_epoch, total_examples, total_words, is_file=True)
    return original(model, corpus_file, cur_epoch, total_examples, total_words, **others)


def _is_brief(model: Any, source: Any) -> bool:
    """The engine's tables cost about as much for each word of the vocabulary as gensim needs to train one."""
    most = len(model.wv) / model.epochs
    if not (isinstance(source, list | tuple) and len(source) < most and is_plain_data(model, source)):
        return False
    if is_brief := model._raw_word_count(source) < most:
        _tell_once(_BRIEF, warning=False)
    return is_brief


def _tell_once(reason: str, *, warning: bool = True) -> None:
    if reason not in _reasons_told:
        _reasons_told.add(reason)
        reporting.note(f"gensim trains this model itself, without Fullbore. {reason}", warning=warning)


def _training_of(model: Any) -> "_Training | None":
    training = _current.get()
    return training if training and training.model is model and training.is_possible() else None


class _Training:
    """One call of `train`. The engine and its text are kept while the corpus is known to be the same."""

    def __init__(self, model: Any, stack: contextlib.ExitStack, *, has_callbacks: bool) -> None:
        self.model, self._stack, self._has_callbacks = model, stack, has_callbacks
        self._hidden = stack.enter_context(contextlib.ExitStack())
        self._is_possible: bool | None = None
        self._has_begun = self._has_trained = False
        self._engine: NumbaEngine | None = None
        self._whole: Segment | None = None  # the corpus, if it is one segment
        self._state: object = None

    def is_possible(self) -> bool:
        """It is settled before the corpus is touched, as that may be readable only once."""
        if self._is_possible is None or (self._is_possible and self._has_callbacks):
            reason = _obstacle(self.model, checks_tables=self._is_possible is None)
            self._is_possible = reason is None
            if reason:
                _tell_once(reason)
        return self._is_possible

    def between_epochs(self) -> None:
        if self._has_callbacks:
            self._hidden.enter_context(bar_hidden())

    def close_engine(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = self._whole = None

    def epoch(
        self, source: Any, number: int, examples: int | None, words: int | None, *, is_file: bool
    ) -> Counts:
        """`examples` and `words` are the caller's totals, which set the pace of the learning rate."""
        model, began = self.model, time.perf_counter()
        self._hidden.close()
        state = state_of(model, source, may_be_edited=self._has_callbacks)
        if state is not None:
            state = state, _vocabulary_state(model)
        whole = self._whole if state is not None and state == self._state else None
        documents = raw = kept = jobs = 0

        def share() -> float:
            return documents / examples if examples and not is_file else raw / words if words else 1.0

        for jobs, segment in enumerate([whole] if whole else self._read(source), 1):
            first = share() if jobs > 1 else 0.0
            documents, raw = documents + segment.documents, raw + segment.words
            self._begin(number, raw if segment.is_last else round(raw / share()))
            kept += self._train(segment, number, (first, share()))
            self._whole, self._state = segment if jobs == 1 else None, state
        if not jobs and not model.train_count:
            reporting.note(
                "train() was given an empty corpus, or one that can be read only once.", warning=True
            )
        elapsed_s = max(time.perf_counter() - began, 1e-5)
        model._log_epoch_end(number, documents, examples, raw, words, kept, elapsed_s, is_file)
        model.total_train_time += elapsed_s
        self.between_epochs()
        return kept, raw, jobs

    def _read(self, source: Any) -> Iterable[Segment]:
        self.close_engine()
        if not self._has_begun:
            self._stack.enter_context(reporting.phase("reading"))
        for segment in segments(self.model, source):
            self.close_engine()
            yield segment

    def _begin(self, epoch: int, words_an_epoch: int) -> None:
        if not self._has_begun:
            self._has_begun = True
            reporting.phase("training", total=(self.model.epochs - epoch) * words_an_epoch, unit="words")

    def _train(self, segment: Segment, epoch: int, span: tuple[float, float]) -> int:
        """Returns how many words were trained on."""
        task = segment.task
        if not task.corpus.counts[task.word_rows >= 0].any():
            return 0
        self._engine = engine = self._engine or NumbaEngine(task, is_quiet=self._has_trained)
        self._has_trained = True
        counts = engine.train_epoch(epoch, span)
        if settings.gensim_computes_loss(self.model):
            self.model.running_training_loss += counts.loss
        return engine.kept_words


def _vocabulary_state(model: Any) -> object:
    """A callback may add words or tags, or change the number of workers."""
    tables = [model.wv, model.dv] if settings.is_doc2vec(model) else [model.wv]
    return model.workers, [(id(table.key_to_index), len(table)) for table in tables]


def _obstacle(model: Any, *, checks_tables: bool) -> str | None:
    for name in _STEPS_OF_GENSIM:
        if not getattr(getattr(model, name), "__module__", "").startswith("gensim."):
            return f"{type(model).__name__} has its own {name}."
    if not 1 <= model.workers <= MAX_WORKERS:
        harm = ", and with fewer gensim trains nothing" * (model.workers < 1)
        return f"workers is {model.workers}: Fullbore takes 1 to {MAX_WORKERS:,}{harm}."
    if settings.is_doc2vec(model) and not len(model.dv):
        return "It has no tags."
    try:
        settings.check_model(model)
        settings.check_rates(model.alpha, min(model.alpha, model.min_alpha))
        settings.check_weights(model)
        settings.mend(model)
        if checks_tables:
            Tables(model)
    except FullboreError as error:
        return error.marked
    return None
