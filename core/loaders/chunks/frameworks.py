"""Noticing that accelerate or Lightning is iterating a dataset.

accelerate divides a loader's batches among ranks itself, and Lightning tells only samplers of a new epoch.
Neither has a hook for an iterable dataset, so their objects are looked for on the call stack. A forked
DataLoader worker inherits that stack, and a spawned one is handed what was found when it was started.
"""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...errors import FullboreError

_ACCELERATE = "accelerate.data_loader"
_LIGHTNING = ("lightning.pytorch.loops.fit_loop", "pytorch_lightning.loops.fit_loop")
_FABRIC = ("lightning.fabric.wrappers", "lightning_fabric.wrappers")
_MODULES = frozenset((_ACCELERATE, *_LIGHTNING, *_FABRIC))


class Framework(NamedTuple):
    epoch: int | None = None  # Lightning's
    # If accelerate divides the dataset's items among ranks: how many of them it needs to take together.
    step_items: int | None = None
    needs_tensors: bool = False


def on_stack() -> Framework | None:
    for module, caller in _callers():
        kind = type(caller).__name__  # accelerate's loaders give another `__class__`
        if module in _LIGHTNING:
            return Framework(epoch=caller.trainer.current_epoch)
        if kind == "_FabricDataLoader" and caller._num_iter_calls:
            return Framework(epoch=caller._num_iter_calls - 1)
        if kind == "DataLoaderDispatcher":
            is_unchanged = getattr(caller.collate_fn, "__name__", "") == "default_convert"
            return Framework(step_items=caller.batch_size or 1, needs_tensors=is_unchanged)
        if kind == "IterableDatasetShard":
            if caller.batch_size is None:
                raise FullboreError(
                    "With dispatch_batches=False, accelerate cannot divide a loader with batch_size=None: "
                    "leave dispatch_batches unset, or keep this loader out of accelerator.prepare, as the "
                    "dataset already gives each rank its own rows."
                )
            return Framework(step_items=caller.batch_size * caller.num_processes)
    return None


def _callers() -> Iterator[tuple[str, Any]]:
    """The frameworks' objects whose methods are running, the innermost first."""
    frame = sys._getframe() if _MODULES & sys.modules.keys() else None
    while frame:
        if (module := frame.f_globals.get("__name__")) in _MODULES and "self" in frame.f_locals:
            yield module, frame.f_locals["self"]
        frame = frame.f_back
