"""The course of a `dataset` job: make the loader, audit it, then time it."""

import contextlib
import copy
import functools
import os
from collections.abc import Callable
from typing import Any

from torch.utils.data import DataLoader, IterableDataset, default_collate

from ....errors import FullboreError
from ....progress import board, is_trial, reporting
from ...factory import load_factory
from ...loaders.step import Step
from . import shared_memory
from .audit import audit
from .handles import Handles

_AUDIT_S, _TRIAL_AUDIT_S, _EPOCH_AUDIT_S = 5, 1, 600
_DEFAULT_PREFETCH = 2
# A worker that finds shared memory full can drop its batch, which the loader then awaits for ever.
_FULL_MEMORY_TIMEOUT_S = 60


def audit_and_time(
    *,
    factory: str,
    workers: int,
    step_ms: float,
    epochs: int,
    batch_size: int,
    audit_s: float | None,
    board_path: str | None,
    audit_epoch: bool = False,
) -> None:
    made = load_factory(factory)()
    loader = with_workers(_as_loader(made, batch_size, factory), workers)
    handles = Handles(workers)
    usual_s, epoch_s = _TRIAL_AUDIT_S if is_trial() else _AUDIT_S, 0
    if audit_epoch:
        epoch_s = _EPOCH_AUDIT_S if audit_s is None else audit_s
        audit_s = min(usual_s, epoch_s)
    elif audit_s is None:
        audit_s = usual_s
    try:
        if workers and audit_s:
            reporting.phase("auditing")
            may_hold_batches = made is loader.dataset or loader.batch_sampler is None
            sample_bytes = audit(loader, handles, audit_s, epoch_s, may_hold_batches=may_hold_batches)
            if shared_memory.warn_if_short(loader, sample_bytes):
                loader.timeout = loader.timeout or _FULL_MEMORY_TIMEOUT_S
        _time(loader, Step(step_ms), epochs, board_path)
    except Exception as error:
        shared_memory.explain(error, workers)
        raise
    finally:
        handles.report()


def with_workers(loader: DataLoader[Any], workers: int) -> DataLoader[Any]:
    """A copy, which keeps the loader's class and every setting that is valid with this many workers."""
    changes: dict[str, Any] = {"num_workers": workers, "_iterator": None}
    if workers:
        changes["prefetch_factor"] = loader.prefetch_factor or _DEFAULT_PREFETCH
    else:
        changes |= {"prefetch_factor": None, "persistent_workers": False, "timeout": 0}
    changed = copy.copy(loader)
    vars(changed).update(changes)
    return changed


def _as_loader(made: Any, batch_size: int, factory: str) -> DataLoader[Any]:
    if isinstance(made, DataLoader):
        return made
    if isinstance(made, IterableDataset) or (
        hasattr(made, "__getitem__") and hasattr(made, "__len__") and not isinstance(made, str | tuple)
    ):
        return DataLoader(made, batch_size=batch_size, collate_fn=_collate_if_possible)
    hint = ": call its to_torch()" if hasattr(made, "to_torch") else ""
    raise FullboreError(
        f"{factory} returned {type(made).__name__}, not a torch dataset or DataLoader{hint}.", field="factory"
    )


def _collate_if_possible(samples: list[Any]) -> Any:
    """Without the user's own collate function, samples of unequal shapes have to travel as a list."""
    try:
        return default_collate(samples)
    except (TypeError, RuntimeError):
        return samples


def _time(loader: DataLoader[Any], step: Step, epochs: int, board_path: str | None) -> None:
    is_batched = loader.batch_sampler is not None
    loader.collate_fn = functools.partial(_count_and_collate, loader.collate_fn, is_batched)
    loader.worker_init_fn = functools.partial(_start_worker, loader.worker_init_fn, board_path)
    total = None
    with contextlib.suppress(TypeError, NotImplementedError):  # no length
        by_sampler = loader.batch_size and not isinstance(loader.dataset, IterableDataset)
        source: Any = loader.sampler if by_sampler else loader.dataset if is_batched else loader
        total = len(source) * epochs
    reporting.details(
        batch_size=loader.batch_size,
        prefetch_factor=loader.prefetch_factor,
        persistent_workers=loader.persistent_workers,
    )
    reporting.phase("loading", total=total, unit="samples" if is_batched else "items")
    for epoch in range(epochs):
        for part in (loader.dataset, loader.sampler, loader.batch_sampler):
            if set_epoch := getattr(part, "set_epoch", None):
                set_epoch(epoch)
        for _ in step.feed_on(loader):
            pass
    step.report()


def _start_worker(theirs: Callable[[int], None] | None, board_path: str | None, worker: int) -> None:
    if board_path:
        os.environ[board.BOARD_VARIABLE] = board_path
        reporting.connect()
        del os.environ[board.BOARD_VARIABLE]
        reporting.slot()
    if theirs:
        theirs(worker)


def _count_and_collate(collate: Callable[[Any], Any], is_batched: bool, samples: Any) -> Any:
    reporting.advance(len(samples) if is_batched and isinstance(samples, list) else 1)
    return collate(samples)
