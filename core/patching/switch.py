"""Replacing gensim's methods on their classes, so that no model, and no saved file, holds a trace of it."""

import contextlib
import functools
import importlib
from collections.abc import Callable
from typing import Any

from ..progress import reporting

_GENSIM = "4.4."
# For each class, its methods and their replacements, which are imported when they are first called.
_REPLACEMENTS = {
    "Word2Vec": {
        "__init__": "counting.construct",
        "_scan_vocab": "counting.scan_vocab",
        "prepare_vocab": "preparing.prepare_vocab",
        "make_cum_table": "preparing.make_cum_table",
        "create_binary_tree": "preparing.create_binary_tree",
        "init_weights": "preparing.init_weights",
        "train": "epochs.train",
        "_train_epoch": "epochs.train_epoch",
        "_train_epoch_corpusfile": "epochs.train_epoch_from_file",
    },
    "Doc2Vec": {"_scan_vocab": "counting.scan_vocab"},
    "FastText": {"estimate_memory": "preparing.estimate_memory"},
    "fasttext.FastTextKeyedVectors": {
        "recalc_char_ngram_buckets": "preparing.hash_words",
        "adjust_vectors": "preparing.adjust_vectors",
    },
}

_originals: dict[tuple[type, str], Callable[..., Any]] = {}


def patch_gensim() -> contextlib.AbstractContextManager[Any]:
    """From now on Word2Vec, Doc2Vec and FastText build vocabularies, train and load through Fullbore.

    It holds for all threads, and for classes and models that exist already. What Fullbore cannot do is left
    to gensim, and the `fullbore` logger says why. In a `with` statement, it lasts to the end of the block.
    """
    import gensim.models

    block = contextlib.ExitStack()
    if not gensim.__version__.startswith(_GENSIM):
        message = f"gensim {gensim.__version__} is left as it is: Fullbore can patch only gensim {_GENSIM}x."
        reporting.note(message, warning=True)
        reporting.details(gensim_patched=False)
    elif not _originals:
        block.callback(unpatch_gensim)
        reporting.details(gensim_patched=True)
        for path, methods in _REPLACEMENTS.items():
            owner = functools.reduce(getattr, path.split("."), gensim.models)
            assert isinstance(owner, type)
            for name, replacement in methods.items():
                original = _originals[owner, name] = vars(owner)[name]
                setattr(owner, name, _replaced(original, replacement))
    return block


def unpatch_gensim() -> None:
    """Give gensim its own methods back."""
    while _originals:
        (owner, name), original = _originals.popitem()
        setattr(owner, name, original)


def _replaced(original: Callable[..., Any], replacement: str) -> Callable[..., Any]:
    module, name = replacement.split(".")

    @functools.wraps(original)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        function = getattr(importlib.import_module(f".{module}", __package__), name)
        return function(original, self, *args, **kwargs)

    return method
