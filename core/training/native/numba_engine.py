"""The numba engine, as `run` drives it."""

import secrets
import time
from typing import Any

from ...progress import reporting
from ..engine import Engine, EpochCounts, Task
from ..settings import is_doc2vec, weights_of

_SETTINGS = ("sg", "hs", "negative", "window", "shrink_windows", "cbow_mean", "sample", "batch_words")
_LOSS_EVERY_S = 0.1


class NumbaEngine(Engine):
    name = "numba"
    advantage = "It is the quickest, and trains without the GIL, on every core."
    bypasses = ("_do_train_job", "_do_train_epoch", "_train_epoch", "_worker_loop")
    measures_loss = True

    @classmethod
    def extra_bytes(cls, task: Task) -> int:
        from .pool import most_bytes  # numba is slow to import

        return task.model.workers * most_bytes(task.model, task.corpus)

    def __init__(self, task: Task) -> None:
        from .pool import load_code

        super().__init__(task)
        load_code()
        self._task = task
        self._seed = secrets.randbits(64) if self.model.seed is None else int(self.model.seed)
        self._prepare()
        self._posted, self._posted_at = (0.0, 0.0), 0.0

    def train_epoch(self, epoch: int) -> EpochCounts:
        model = self.model
        if self._basis != _basis_of(model):  # a callback has changed the model
            self._prepare()
        pool = self._pool
        alphas = [float(model._get_next_alpha(progress, epoch)) for progress in (0.0, 1.0)]
        # With the count of trainings, calling `train` once for each epoch does not repeat the same draws.
        pool.begin([self._seed, model.train_count, epoch], *alphas)
        self._posted = (0.0, 0.0)
        self.on_threads(pool.run_worker, len(pool.workers))
        self._post_loss(0 if epoch == model.epochs - 1 else _LOSS_EVERY_S)
        return EpochCounts(self._sent, pool.work.read.copy(), float(pool.totals()[1]))

    def while_waiting(self) -> None:
        self._post_loss(_LOSS_EVERY_S)

    def close(self) -> None:
        self._pool.stop()
        super().close()

    def _prepare(self) -> None:
        from . import network, parts
        from .pool import WorkerPool

        model, corpus = self.model, self.corpus
        text = network.text_of(model, corpus, self._task.word_rows, self._task.tag_rows)
        shares = network.word_shares(text, corpus.counts, len(model.wv))
        net = network.network_of(model, shares, model.workers)
        work = parts.divide(net, text, parts.piece_size(model, net.window), model.workers)
        self._pool, self._sent = (
            WorkerPool(net, text, work, model.workers),
            parts.contents(work, corpus.offsets),
        )
        self._basis = _basis_of(model)

    def _post_loss(self, after_s: float) -> None:
        words, loss = self._pool.totals()
        if words > self._posted[0] and time.monotonic() - self._posted_at >= after_s:
            reporting.metric("loss", (loss - self._posted[1]) / (words - self._posted[0]))
            self._posted, self._posted_at = (words, loss), time.monotonic()


def _basis_of(model: Any) -> list[Any]:
    """What the tables were made from."""
    owners = [model.wv, model.dv] if is_doc2vec(model) else [model.wv]
    locks = [value for owner in owners for name, value in vars(owner).items() if name.endswith("_lockf")]
    arrays = [*weights_of(model).values(), *locks, model.cum_table]
    return [*map(id, arrays), *(getattr(model, name) for name in _SETTINGS)]
