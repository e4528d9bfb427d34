"""The ways to open a model."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ....errors import FullboreError, mention
from ....files import compression_of
from ....vectors.detection import SIZES, Format, detect_format, read_head
from ....vectors.opening import open_vectors


def check_method(path: Path, method: str, hints: dict[str, Any]) -> None:
    for name in ("delimiter", "decimal", "header_lines"):
        if method != "mapped" and hints[name] is not None:
            raise FullboreError(
                f"gensim has no such option as {mention(name)}: use {mention('method', 'mapped')}.",
                field=name,
            )
    found = detect_format(path)
    if method != "mapped" and found == Format.MAPPED:
        raise FullboreError(
            f"gensim cannot open {path}, which is in Fullbore's mapped format.", field="method"
        )
    if method == "gensim-mmap" and (found != Format.GENSIM or compression_of(path)):
        raise FullboreError(
            f"gensim maps only its own uncompressed saves: convert {path} with "
            f"{mention('to', 'gensim')} first.",
            field="method",
        )


def opener(path: Path, method: str, encoding: str | None) -> Callable[[], Any]:
    """A function that opens the model. Its imports are done here, so that they are not timed with it."""
    if method == "mapped":
        return functools.partial(open_vectors, path)
    from gensim.models.fasttext import KeyedVectors, load_facebook_vectors
    from gensim.utils import SaveLoad

    # gensim would fetch a name that looks like an address.
    name, found, codec = str(path.absolute()), detect_format(path), encoding or "utf-8"
    if found == Format.GENSIM:
        return functools.partial(SaveLoad.load, name, mmap="r" if method == "gensim-mmap" else None)
    if found == Format.FACEBOOK:
        return functools.partial(load_facebook_vectors, name, codec)
    layout = {"binary": found == Format.BINARY, "no_header": not SIZES.match(read_head(path))}
    return functools.partial(KeyedVectors.load_word2vec_format, name, encoding=codec, **layout)
