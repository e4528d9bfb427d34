"""The epochs of a training, with what surrounds them whatever the engine: callbacks, loss, checkpoints."""

import contextlib
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..errors import FullboreError, mention
from ..progress import reporting
from ..progress.bar import bar_hidden
from . import subwords
from .checkpoint_file import Progress
from .checkpoints import Checkpoints
from .engine import Audit, Engine, EpochCounts
from .quality import Quality, assess, check_text
from .settings import gensim_computes_loss, is_doc2vec

_LOSS_POINT_GAP_S = 0.25  # a small corpus has thousands of epochs a second
_MOST_LOSSES_REPORTED = 100


@dataclass(frozen=True)
class Training:
    """What `train` did. `words` are raw words.

    `epoch_losses` are summed over each epoch, as gensim sums them, and `loss` is their total. Both are None
    where the engine computes none. They and the audit include the `resumed_epochs` from a checkpoint,
    while `words` and `training_s` do not.
    """

    engine: str
    reason: str
    audit: Audit
    words: int
    training_s: float
    loss: float | None
    epoch_losses: tuple[float, ...] | None
    resumed_epochs: int
    workers: int  # that really trained
    quality: Quality


class Epochs:
    def __init__(self, engine: Engine, callbacks: Sequence[Any], checkpoints: Checkpoints | None) -> None:
        self._engine, self._callbacks, self._checkpoints = engine, callbacks, checkpoints
        self._model, self._words_an_epoch = engine.model, len(engine.corpus.tokens)
        if is_doc2vec(self._model):
            unit, self._expected = "documents", int(np.count_nonzero(np.diff(engine.corpus.offsets)))
        else:
            unit, self._expected = "words", self._words_an_epoch
        self._progress = Progress(Audit(unit))
        self._last: EpochCounts | None = None
        self._words, self._training_s, self._loss_due_at = 0, 0.0, -math.inf

    def run(self, reason: str, *, resume: bool) -> Training:
        """Train to the end, and close the engine. The checkpoint outlives every callback, and any failure."""
        model = self._model
        with contextlib.ExitStack() as stack:
            stack.callback(self._make_queryable)  # also after Ctrl+C, with what it has learnt so far
            stack.callback(self._engine.close)
            if self._checkpoints:
                stack.callback(self._checkpoints.close)
                self._progress = (resume and self._checkpoints.restore()) or self._progress
            if resumed_epochs := self._progress.epochs:
                reporting.note(
                    f"Going on from the checkpoint after epoch {resumed_epochs:,} of {model.epochs:,}."
                )
                reporting.details(resumed_epochs=resumed_epochs)
            text = check_text(self._engine.task)
            self._train()
        _check_finite(model)
        model.train_count += 1
        model.total_train_time += self._progress.training_s
        words = self._words + resumed_epochs * self._words_an_epoch
        model.add_lifecycle_event("train", msg=f"{words} raw words by Fullbore's {self._engine.name} engine")
        with reporting.phase("evaluating"):
            verdict = assess(self._engine.task, text, self._progress.losses, self._last)
        result = self._result(reason, resumed_epochs, verdict)
        _report(result)
        self._call_callbacks("on_train_end")
        if self._checkpoints:
            self._checkpoints.remove()
        return result

    def _train(self) -> None:
        model, progress = self._model, self._progress
        model.running_training_loss, epochs = sum(progress.losses, 0.0), model.epochs
        self._call_callbacks("on_train_begin")
        reporting.phase("training", total=(epochs - progress.epochs) * self._words_an_epoch, unit="words")
        while progress.epochs < epochs:
            began = time.perf_counter()
            self._train_epoch()
            elapsed_s = time.perf_counter() - began
            self._training_s += elapsed_s
            progress.training_s += elapsed_s
            if (left := epochs - progress.epochs) and self._checkpoints and self._checkpoints.is_due():
                reporting.phase("checkpoint")
                self._checkpoints.save(progress)
                reporting.phase("training", total=left * self._words_an_epoch, unit="words")

    def _train_epoch(self) -> None:
        model, progress = self._model, self._progress
        self._call_callbacks("on_epoch_begin")
        self._last = counts = self._engine.train_epoch(progress.epochs)
        self._words += int(counts.read[:, 1].sum())
        progress.audit = progress.audit.after(counts, self._expected)
        if self._engine.measures_loss or gensim_computes_loss(model):
            self._add_loss(float(counts.loss))
        model._get_next_alpha(1.0, progress.epochs)  # records the lowest rate yet reached
        progress.epochs += 1
        self._call_callbacks("on_epoch_end")

    def _add_loss(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise _divergence()
        self._progress.losses.append(loss)
        self._model.running_training_loss += loss
        is_last = self._progress.epochs + 1 == self._model.epochs
        if not self._engine.measures_loss and ((now := time.monotonic()) >= self._loss_due_at or is_last):
            self._loss_due_at = now + _LOSS_POINT_GAP_S
            reporting.metric("loss", loss / self._words_an_epoch)

    def _call_callbacks(self, event: str) -> None:
        for callback in self._callbacks:
            with bar_hidden():
                getattr(callback, event)(self._model)

    def _make_queryable(self) -> None:
        reporting.phase("saving")
        with subwords.fast_ngrams(self._model.wv, self._model.workers):
            self._model._clear_post_train()

    def _result(self, reason: str, resumed_epochs: int, verdict: Quality) -> Training:
        losses = self._progress.losses
        return Training(
            engine=self._engine.name,
            reason=reason,
            audit=self._progress.audit,
            words=self._words,
            training_s=self._training_s,
            loss=sum(losses) if losses else None,
            epoch_losses=tuple(losses) or None,
            resumed_epochs=resumed_epochs,
            workers=self._engine.workers,
            quality=verdict,
        )


def _report(result: Training) -> None:
    reporting.audit(**asdict(result.audit))
    reporting.details(loss=result.loss, workers_used=result.workers)
    if result.epoch_losses:
        reporting.details(epoch_losses=result.epoch_losses[-_MOST_LOSSES_REPORTED:])


def _check_finite(model: Any) -> None:
    vectors = (model.dv if is_doc2vec(model) else model.wv).vectors
    if not np.isfinite([vectors.min(), vectors.max()]).all():
        raise _divergence()


def _divergence() -> FullboreError:
    return FullboreError(
        f"Training diverged, and the vectors are not numbers: lower {mention('alpha')}.", field="alpha"
    )
