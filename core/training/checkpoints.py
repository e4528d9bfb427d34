"""Saving a training at the ends of epochs, for little of its time, and going on from there.

A checkpoint holds the weights and the random state. The vocabulary is built again, and must be the same.
"""

import contextlib
import functools
import math
import os
import shutil
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from .. import units
from ..errors import FullboreError
from ..progress import reporting
from ..storage import atomic
from . import checkpoint_file
from .checkpoint_file import Header, Identity, Progress
from .engine import Task
from .settings import weights_of

# After the first epoch, a checkpoint waits until training has run this long, and this many times its cost.
_LEAST_GAP_S = 5.0
_GAP_PER_COST = 50
# The first checkpoint must leave room for the draft of the next, and at the end for the model's own save.
_ROOM_PER_BYTE = 2.5

_SETTINGS = (
    *("vector_size", "window", "shrink_windows", "sg", "cbow_mean", "hs", "negative", "ns_exponent"),
    *("sample", "min_count", "epochs", "alpha", "min_alpha", "seed", "compute_loss", "train_count"),
    *("dbow_words", "dm_concat", "dm_tag_count", "min_n", "max_n", "bucket"),
)


def checked_path(name: str | os.PathLike[str]) -> Path:
    """Refuse a path that cannot be written, or that holds something else."""
    if not isinstance(name, str | os.PathLike):
        raise FullboreError(f"The checkpoint must be a path, not {name!r:.60}.", field="checkpoint")
    path = Path(os.path.abspath(os.path.expanduser(name)))
    atomic.check_writable(path, field="checkpoint")
    with _reading(path):
        if path.exists() and not checkpoint_file.is_checkpoint(path):
            raise FullboreError(
                f"{path} exists and is not a checkpoint: move it, or use another name.", field="checkpoint"
            )
    return path


class Checkpoints:
    """One training's checkpoint. It goes to the page cache at once, and to the disk as training goes on."""

    def __init__(self, path: Path, task: Task, engine: str) -> None:
        self._path, self._task, self._engine = path, task, engine
        self._due_at = -math.inf
        self._publisher = ThreadPoolExecutor(1, "checkpoint")
        self._published: Future[None] | None = None
        self._has_warned = False

    def restore(self) -> Progress | None:
        """Put the model back as the checkpoint has it, if there is one."""
        if not self._path.exists():
            return None
        model = self._task.model
        with _reading(self._path):
            header = checkpoint_file.read_header(self._path)
            if change := _change(header.identity, self._identity):
                raise FullboreError(
                    f"Cannot resume from {self._path}, as {change}: undo that, or delete it and train again.",
                    field="resume",
                )
            checkpoint_file.read_arrays(self._path, header, weights_of(model))
        model.random.set_state(("MT19937", *header.random))
        return header.progress

    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def save(self, progress: Progress) -> None:
        """A checkpoint that cannot be written is worth a warning, but not the end of the training."""
        model, identity, began = self._task.model, self._identity, time.monotonic()
        if self._published:
            self._published.result()  # a slow disk counts in the cost
        weights, (_, key, position, *_) = weights_of(model), model.random.get_state()
        try:
            self._check_room(sum(array.nbytes for array in weights.values()))
            with contextlib.ExitStack() as stack:
                draft = stack.enter_context(atomic.replacing(self._path))
                checkpoint_file.write(draft, Header(identity, progress, (key.tolist(), position)), weights)
                self._published = self._publisher.submit(self._publish, stack.pop_all())
        except (OSError, FullboreError) as error:
            self._warn(error)
        now = time.monotonic()
        self._due_at = now + max(_LEAST_GAP_S, _GAP_PER_COST * (now - began))

    def close(self) -> None:
        """Wait until the last checkpoint is on the disk."""
        self._publisher.shutdown()

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            atomic.remove_abandoned_drafts(self._path)
            self._path.unlink()

    def _publish(self, replacing: contextlib.ExitStack) -> None:
        try:
            replacing.close()
        except (OSError, FullboreError) as error:
            self._warn(error)

    def _check_room(self, size_bytes: int) -> None:
        needed_bytes = size_bytes * (1 if self._path.exists() else _ROOM_PER_BYTE)
        if (free_bytes := shutil.disk_usage(self._path.parent).free) < needed_bytes:
            raise OSError(
                f"it needs {units.size(needed_bytes)} of room, and {units.size(free_bytes)} is free"
            )

    def _warn(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            why = getattr(error.__cause__ or error, "strerror", None) or str(error).rstrip(".")
            reporting.note(
                f"Training goes on, but cannot write the checkpoint {self._path}: {why}.", warning=True
            )

    @functools.cached_property
    def _identity(self) -> Identity:
        model, corpus = self._task.model, self._task.corpus
        fields = vars(model.wv) | vars(model)
        settings = {name: float(fields[name]) for name in _SETTINGS if fields.get(name) is not None}
        return Identity(
            {"model": _stock_name(model), "engine": self._engine, **settings},
            _crc(
                corpus.tokens, corpus.offsets, corpus.words, corpus.tags, corpus.tag_offsets, corpus.tag_names
            ),
            _crc(self._task.word_rows, np.asarray(model.wv.expandos["count"], np.int64), self._task.tag_rows),
        )


def _change(then: Identity, now: Identity) -> str | None:
    for name in now.settings:
        if (before := then.settings.get(name)) != (after := now.settings[name]):
            before, after = (str(value).removesuffix(".0") for value in (before, after))
            return f"{name} was {before} and is now {after}"
    if then.corpus != now.corpus:
        return "the corpus has changed"
    return "the vocabulary has changed" if then.vocabulary != now.vocabulary else None


def _stock_name(model: Any) -> str:
    return next(kind.__name__ for kind in type(model).__mro__ if kind.__module__.startswith("gensim."))


def _crc(*parts: np.ndarray | list[str] | None) -> int:
    crc = 0
    for part in parts:
        crc = zlib.crc32(part.data if isinstance(part, np.ndarray) else msgspec.msgpack.encode(part), crc)
    return crc


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FullboreError(
            f"Cannot read the checkpoint {path}: {error.strerror}.", field="resume"
        ) from error
