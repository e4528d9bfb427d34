"""`ChunkedDataset` as torch's DataLoader wants it. No other module of the loaders imports torch."""

import contextlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from torch.utils.data import IterableDataset

from ...errors import FullboreError
from .passes import Pass
from .shares import dataloader_worker

_ALIGNMENT = 16


class TorchChunks(IterableDataset[Any]):
    """Numbers arrive as tensors, times as int64 tensors in their own unit, and the rest as object arrays."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def set_epoch(self, epoch: int) -> None:
        self.dataset.set_epoch(epoch)

    def __iter__(self) -> "_TorchPass":
        worker = dataloader_worker()
        container = dict if worker is None else _PackedBatch
        return _TorchPass(self.dataset.start_pass(worker), container, self.dataset._framework.needs_tensors)


class _TorchPass:
    """StatefulDataLoader saves and restores the state of this iterator, in each worker."""

    def __init__(self, batches: Pass, container: type[dict[Any, Any]], needs_tensors: bool) -> None:
        self._batches = batches
        self._container = container
        self._needs_tensors = needs_tensors

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        batch = next(self._batches)
        if type(batch) is not dict:
            return batch
        batch = self._container({name: _for_torch(value) for name, value in batch.items()})
        for name, value in batch.items() if self._needs_tensors else ():
            if isinstance(value, np.ndarray):
                raise FullboreError(
                    f"accelerate's dispatch_batches can send only tensors, and {name!r} is not one: "
                    "make it one in transform, leave it out, or keep this loader out of accelerator.prepare."
                )
        return batch

    def state_dict(self) -> dict[str, Any]:
        return self._batches.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._batches.load_state_dict(state)


def _for_torch(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        value = value.astype(np.int64)
    if type(value) is np.ndarray and value.dtype.kind in "biufc":
        return torch.from_numpy(value if value.flags.writeable and value.flags.c_contiguous else value.copy())
    return value


class _PackedBatch(dict[Any, Any]):
    """A batch that leaves its worker as one buffer, and arrives as a plain dict.

    torch would send each tensor in a shared-memory segment of its own. That is many times slower for small
    tensors, and for large ones it overflows the 64 MB of /dev/shm that a container has.
    """

    def __copy__(self) -> "_PackedBatch":
        return _PackedBatch(self)

    def __reduce__(self) -> tuple[Any, ...]:
        values, places, buffer = dict(self), [], bytearray()
        for name, value in self.items():
            if type(value) is torch.Tensor:
                with contextlib.suppress(
                    TypeError, RuntimeError
                ):  # numpy has no such type, or it has a gradient
                    array = value.numpy()
                    places.append((name, array.shape, array.dtype.str, len(buffer)))
                    buffer += array.tobytes()
                    buffer += bytes(-len(buffer) % _ALIGNMENT)
                    values[name] = None
        return _unpack, (values, places, bytes(buffer))


def _unpack(values: dict[Any, Any], places: list[tuple[Any, ...]], content: bytes) -> dict[Any, Any]:
    buffer = bytearray(content)
    for name, shape, dtype, offset in places:
        values[name] = torch.from_numpy(np.ndarray(shape, dtype, buffer, offset))
    return values
