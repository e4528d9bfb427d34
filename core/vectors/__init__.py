"""Embedding models: reading every common format, and the mapped format that opens at once.

    opening, mapped, queries, lookups         opening and querying a mapped model, with numpy alone
    layout, keys, ngrams                      the mapped format, with numpy alone
    converting, detection, *_format, writer   any other file into a mapped one
    unpickling, sidecars, gensim_*            gensim's saves, in through an allow-list and out again
    kernels, batches, text_rows               native loops

Names are imported on first use, so that a server loads only the first two groups. May import `files`,
`parallel`, `storage` and the base modules. docs/vectors.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .converting import convert as convert
    from .gensim_loading import load_gensim as load_gensim
    from .gensim_saving import check_gensim_name as check_gensim_name
    from .gensim_saving import save_for_gensim as save_for_gensim
    from .mapped import MappedVectors as MappedVectors
    from .opening import open_vectors as open_vectors

_HOMES = {
    "MappedVectors": "mapped",
    "check_gensim_name": "gensim_saving",
    "convert": "converting",
    "load_gensim": "gensim_loading",
    "open_vectors": "opening",
    "save_for_gensim": "gensim_saving",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
