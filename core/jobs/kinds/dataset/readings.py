"""Reading a dataset under a real DataLoader, and keeping only fingerprints of what arrives."""

import multiprocessing
import random
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch.utils.data import DataLoader, get_worker_info

from .fingerprints import Row, array_bytes, fingerprint, rows_of
from .generators import generator_states

MOST_ROWS = 200_000
_BATCHES_WITH_STATES = 8


@dataclass
class Reading:
    """What one pass delivered, in order."""

    rows: list[Row] = field(default_factory=list)
    workers: list[int] = field(default_factory=list)  # which one read each row
    # The states that each generator was seen in, and by which workers.
    states: dict[str, dict[int, set[int]]] = field(default_factory=dict)
    samples: int = 0
    array_bytes: int = 0
    is_complete: bool = False
    error: Exception | None = None
    count: int = 0  # of rows

    def add(self, worker: int, rows: list[Row]) -> None:
        self.rows += rows
        self.workers += [worker] * len(rows)


@dataclass(frozen=True)
class Plan:
    """What to read: these indices of a map-style dataset, or an iterable one from its start."""

    indices: Sequence[Any] | None
    seconds: float
    batch_size: int = 1
    most_rows: float = MOST_ROWS
    split: bool = False  # take each sample for a batch of rows


class _Observer:
    """A collate function, which runs in the worker. The dataset itself is not wrapped or changed."""

    def __init__(self, dataset: Any, split: bool) -> None:
        self._dataset = dataset
        self._split = split
        self._batches = 0

    def __call__(self, samples: Any) -> tuple[Any, ...]:
        worker = get_worker_info()
        self._batches += 1
        states = generator_states(self._dataset) if self._batches <= _BATCHES_WITH_STATES else {}
        samples = samples if isinstance(samples, list) else rows_of(samples)  # from __getitems__
        rows = [row for sample in samples for row in rows_of(sample)] if self._split else samples
        sizes = len(samples), sum(map(array_bytes, samples))
        return worker.id if worker else 0, list(map(fingerprint, rows)), states, sizes


def read(
    loader: DataLoader[Any],
    workers: int,
    plan: Plan,
    watch: Callable[[], None] = lambda: None,
    into: Reading | None = None,
) -> Reading:
    """One pass, until it ends, fails or reaches the plan's limits. The clock starts at the first batch."""
    reading, deadline = into or Reading(), None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the timed pass will give them
        batches = DataLoader(
            loader.dataset,
            batch_size=plan.batch_size,
            sampler=plan.indices,
            num_workers=workers,
            collate_fn=_Observer(loader.dataset, plan.split),
            worker_init_fn=loader.worker_init_fn,
            multiprocessing_context=loader.multiprocessing_context if workers else None,
            timeout=loader.timeout if workers else 0,
        )
        try:
            for worker, rows, states, (samples, size_bytes) in batches:
                watch()
                reading.add(worker, rows)
                reading.count += len(rows)
                reading.samples += samples
                reading.array_bytes += size_bytes
                for name, state in states.items():
                    reading.states.setdefault(name, {}).setdefault(state, set()).add(worker)
                deadline = deadline or time.monotonic() + plan.seconds
                if time.monotonic() > deadline or reading.count > plan.most_rows:
                    return reading
        except Exception as error:  # noqa: BLE001 - what arrived before the user's code failed still counts
            reading.error = error
            return reading
    reading.is_complete = True
    return reading


def read_alone(loader: DataLoader[Any], plan: Plan) -> tuple[Reading, Reading] | None:
    """Two passes by a single process. What differs between them is random. None if the dataset fails.

    They run in a child, so that this process's copy of the dataset opens no file and fills no cache.
    """
    context: Any = loader.multiprocessing_context or multiprocessing
    ours, theirs = context.Pipe(duplex=False)
    settings = loader.dataset, loader.worker_init_fn, loader.multiprocessing_context
    child = context.Process(target=_read_twice, args=(*settings, plan, theirs))
    child.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return None
    finally:
        child.kill()
        child.join()
        ours.close()


def _read_twice(dataset: Any, start_worker: Any, context: Any, plan: Plan, pipe: Connection) -> None:
    torch.set_num_threads(1)  # as in a worker: a forked copy of torch's thread pool would hang
    loader = DataLoader(dataset, sampler=plan.indices, num_workers=1, worker_init_fn=start_worker)
    loader.multiprocessing_context = context
    first = read(loader, 0, plan)
    if first.error:  # it may rely on worker_init_fn or get_worker_info
        first = read(loader, 1, plan)
    random.seed()
    torch.seed()
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed()
    # Backwards and in a worker, to expose all that depends on earlier draws or on the worker's seed.
    backwards = plan.indices and plan.indices[: len(first.rows)][::-1]
    second = read(loader, 1, Plan(backwards, 2 * plan.seconds, plan.batch_size, len(first.rows), plan.split))
    second.error = None  # it may not survive pickling
    pipe.send(None if first.error else (first, second))
