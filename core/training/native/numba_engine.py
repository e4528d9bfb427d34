"""The numba engine, as `run` drives it."""

import secrets
import time

import numpy as np

from ... import units
from ...progress import reporting
from ..engine import Engine, EpochCounts, Task
from . import parts, sharing
from .network import Tables, variant_of
from .pool import Totals, WorkerPool, most_bytes
from .state import Text

_LOSS_EVERY_S = 0.1
_SAMPLED_PIECES = 32
_NOTHING = Totals(0, 0.0, 0.0)


class NumbaEngine(Engine):
    name = "numba"
    advantage = "It is the quickest, and trains without the GIL, on every core."
    bypasses = ("_do_train_job", "_do_train_epoch", "_train_epoch", "_worker_loop")
    measures_loss = True

    @classmethod
    def extra_bytes(cls, task: Task) -> int:
        return task.model.workers * most_bytes(task.model, task.corpus.offsets)

    def __init__(self, task: Task, *, is_quiet: bool = False) -> None:
        """`is_quiet` is for a training that goes on from another engine, which has made the notes."""
        super().__init__(task)
        self._is_quiet = is_quiet
        self._seed = secrets.randbits(64) if self.model.seed is None else int(self.model.seed)
        self._prepare()
        self._posted, self._posted_at = _NOTHING, 0.0

    @property
    def kept_words(self) -> int:
        """gensim's effective words, of the last epoch."""
        return self._pool.totals().kept_words

    def train_epoch(self, epoch: int, span: tuple[float, float] = (0.0, 1.0)) -> EpochCounts:
        """`span` is the part of the epoch's fall in learning rate that this corpus stands for."""
        model = self.model
        if not self._tables.fit(model) or self._tables.variant != variant_of(model):  # a callback changed it
            self._prepare()
        pool = self._pool
        alphas = [float(model._get_next_alpha(progress, epoch)) for progress in span]
        # With the count of trainings, calling `train` once for each epoch does not repeat the same draws.
        pool.begin([self._seed, model.train_count, epoch], *alphas)
        self._posted = _NOTHING
        self.on_threads(pool.run_worker, len(pool.workers))
        self._post_loss(0 if epoch == model.epochs - 1 else _LOSS_EVERY_S)
        totals = pool.totals()
        return EpochCounts(self._sent, pool.work.read.copy(), totals.loss, totals.untrained_loss)

    def while_waiting(self) -> None:
        self._post_loss(_LOSS_EVERY_S)

    def close(self) -> None:
        self._pool.stop()
        super().close()

    def _prepare(self) -> None:
        model, corpus = self.model, self.corpus
        self._tables = tables = Tables(model)
        text = _text_of(self.task, tables)
        usage = tables.usage(model, text.lexicon, corpus.counts)
        for_words = sharing.most_workers(usage.values(), len(model.wv))
        for_parts = parts.most_workers(len(corpus.tokens), model.epochs)
        for_text = min(for_parts, sharing.most_workers_for_length(usage.values()))
        if (workers := int(min(for_words, for_text, model.workers))) < self.workers and not self._is_quiet:
            why = f"more would overwrite each other's work on so few words ({len(model.wv):,})"
            if for_text < for_words:
                why = "so short a training cannot be divided further"
            message = f"Training uses {workers:,} of {units.plural(model.workers, 'worker')}, as {why}."
            reporting.note(message, warning=for_words <= for_text and model.workers <= for_parts)
        self.workers, self._pool = workers, _pool_of(self.task, tables, text, usage, workers)
        self._sent = parts.contents(self._pool.work, corpus.offsets)

    def _post_loss(self, after_s: float) -> None:
        now, before = self._pool.totals(), self._posted
        if now.words > before.words and time.monotonic() - self._posted_at >= after_s:
            reporting.metric("loss", (now.loss - before.loss) / (now.words - before.words))
            self._posted, self._posted_at = now, time.monotonic()


def sample_loss(task: Task) -> Totals:
    """The loss of a model on the start of its corpus, whatever trained it. Nothing is learnt."""
    tables = Tables(task.model)
    pool = _pool_of(task, tables, _text_of(task, tables), {}, 1)
    pool.begin([0], 0.0, 0.0)
    pool.run_briefly(_SAMPLED_PIECES)
    return pool.totals()


def _text_of(task: Task, tables: Tables) -> Text:
    corpus, tag_rows = (
        task.corpus,
        np.ascontiguousarray(() if task.tag_rows is None else task.tag_rows, np.int64),
    )
    return Text(corpus.tokens, corpus.offsets, tables.lexicon(task.word_rows), corpus.tag_offsets, tag_rows)


def _pool_of(
    task: Task, tables: Tables, text: Text, usage: dict[str, sharing.Usage], workers: int
) -> WorkerPool:
    model, variant = task.model, tables.variant
    work = parts.for_training(model, tables.window, text.offsets, workers, has_tags=variant.has_tags)
    reach = min(tables.window, parts.longest(text.offsets))
    return WorkerPool(variant, tables.network(model, usage, workers), text, work, reach, workers)
