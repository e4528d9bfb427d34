"""Data loaders that are right and fast with any number of workers.

`tables` reads row ranges of parquet, Arrow, CSV and JSON Lines files, `chunks` streams them as shuffled
batches, and `records` gives random access to a file of lines. Each public name is imported on first use, so
that streaming needs no numba, and only `to_torch` imports torch.
May import `vectors`, `files`, `parallel`, `storage` and the base layers.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .chunks.dataset import ChunkedDataset
    from .records.indexed import IndexedRecords
    from .records.retrieval import RetrievalSamples

__all__ = ["ChunkedDataset", "IndexedRecords", "RetrievalSamples"]

_HOMES = dict(zip(__all__, (".chunks.dataset", ".records.indexed", ".records.retrieval"), strict=True))


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
