"""Auditing an epoch of any length in fixed memory.

Each field has a table of counters, one of which a value's digest picks. A pass by one worker counts up, and a
pass by all of them counts down. What is left above zero was lost, and what is below zero was repeated. A lost
and a repeated row cancel out if they pick the same counter, so the counts can be low, but never high.
"""

import dataclasses
import math
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Sized
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset

from .fingerprints import Row
from .readings import Plan, Reading, read
from .verdicts import Verdict

_COUNTERS = 1 << 19  # of 4 bytes, for each field
_MOST_FIELDS = 32
_WHOLE_ROW = "the whole row"  # a field of its own, which shows values that arrive in the wrong rows
_BATCH_SIZE = 64


class _Tally(Reading):
    """Keeps no row. `sums` has a total of each field's digests, which does not depend on their order."""

    def __init__(self, counters: dict[str, "array[int]"], step: int) -> None:
        super().__init__()
        self._counters, self._step = counters, step
        self.sums: Counter[str] = Counter()
        self.varying: set[str] = set()
        self._first: Row = {}

    def add(self, worker: int, rows: list[Row]) -> None:
        for row in rows:
            for name, digest in (_WHOLE_ROW, hash(frozenset(row.values()))), *row.items():
                if name not in self._counters:
                    if len(self._counters) > _MOST_FIELDS:
                        continue
                    self._counters[name] = array("i", [0]) * _COUNTERS
                self._counters[name][digest % _COUNTERS] += self._step
                self.sums[name] += digest
                if self._first.setdefault(name, digest) != digest:
                    self.varying.add(name)


def audit_epoch(
    loader: DataLoader[Any], plan: Plan, random_fields: Collection[str], rewind: Callable[[], None]
) -> Verdict | None:
    """The verdict on all rows, or None if a pass did not end within the plan's time. Its error is raised."""
    dataset, counters = loader.dataset, {}
    is_stream = isinstance(dataset, IterableDataset)
    if not is_stream and not isinstance(dataset, Sized):
        return None
    indices = range(len(dataset)) if isinstance(dataset, Sized) and not is_stream else None
    plan = dataclasses.replace(plan, indices=indices, batch_size=_BATCH_SIZE, most_rows=math.inf)

    def tally(workers: int, step: int) -> _Tally | None:
        rewind()
        read(loader, workers, plan, into=(counted := _Tally(counters, step)))
        if counted.error:
            raise counted.error
        return counted if counted.is_complete else None

    if not ((alone := tally(1, 1)) and (together := tally(loader.num_workers, -1))):
        return None
    verdict, surplus = Verdict(alone.count), together.count - alone.count
    if not surplus and alone.sums == together.sums:
        return verdict
    # Only a field that one worker gives the same values twice can accuse the others.
    if not (again := tally(1, 0)):
        return None
    steady = {name for name in alone.varying if alone.sums[name] == again.sums[name]} - set(random_fields)
    if random_fields or any(
        alone.sums[name] != together.sums[name] for name in alone.sums.keys() - alone.varying
    ):
        steady.discard(_WHOLE_ROW)
    for name in steady:
        left = torch.frombuffer(counters[name], dtype=torch.int32)
        verdict.missed = max(verdict.missed, int(left.clamp(min=0).sum()))
        verdict.repeated = max(verdict.repeated, -int(left.clamp(max=0).sum()))
    verdict.by_count_alone = not steady
    # A stream that filters at random has no fixed length.
    if not steady and abs(surplus) > (0 if again.count == alone.count else 5 * alone.count**0.5):
        verdict.missed, verdict.repeated = max(-surplus, 0), max(surplus, 0)
    return verdict if is_stream else Verdict(alone.count, altered=verdict.missed, by_count_alone=not steady)
