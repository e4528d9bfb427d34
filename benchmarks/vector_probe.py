"""One measurement for `vectors.py`, in a process of its own. It prints seconds since its imports, as JSON.

Usage: python vector_probe.py METHOD MODEL [OUTPUT]
"""

import json
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any


def opener(method: str, path: str, output: str) -> Callable[[], Any]:
    if method == "mapped":
        from fullbore.core import open_vectors

        return lambda: open_vectors(path)
    if method == "convert":
        from fullbore.core import convert, open_vectors

        for reader in ("text_format", "facebook_format"):
            import_module(f"fullbore.core.vectors.{reader}")
        return lambda: open_vectors(convert(path, output))
    from gensim.models.fasttext import KeyedVectors, load_facebook_vectors
    from gensim.utils import SaveLoad

    return {
        "gensim": lambda: SaveLoad.load(path),
        "gensim-mmap": lambda: SaveLoad.load(path, mmap="r"),
        "gensim-facebook": lambda: load_facebook_vectors(path),
        "gensim-text": lambda: KeyedVectors.load_word2vec_format(path),
    }[method]


def main(method: str, path: str, output: str = "") -> None:
    started = time.perf_counter()
    open_model = opener(method, path, output)
    began = time.perf_counter()
    model = open_model()
    times = {"imports": began - started, "open": time.perf_counter() - began}
    vectors = getattr(model, "wv", model)
    word = vectors.index_to_key[len(vectors) // 2]
    checksum = float(vectors[word].sum())
    times["lookup"] = time.perf_counter() - began
    vectors.most_similar(word)
    times["search"] = time.perf_counter() - began
    print(json.dumps({**times, "checksum": checksum}))


if __name__ == "__main__":
    main(*sys.argv[1:])
