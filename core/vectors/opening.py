"""Opening a model: a mapped file as it is, and anything else through a cached copy."""

import contextlib
import os
from pathlib import Path

from .layout import MAGIC, MappedFile
from .mapped import MappedVectors


def open_vectors(
    path: str | os.PathLike[str],
    *,
    cache_dir: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header_lines: int | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> MappedVectors:
    """Any supported model file, mapped, to be queried like gensim's `KeyedVectors`.

    A file in another format is converted once, by `workers` threads, into Fullbore's cache or `cache_dir`.
    `encoding` is that of its keys, if they are not UTF-8. `delimiter`, `decimal` and `header_lines` describe
    a text file, and are detected if None. A long conversion draws a bar in a terminal or a notebook, unless
    `progress` says otherwise.
    """
    if source := mapped_path(path):
        return MappedVectors(MappedFile(source, watched=True))
    from ..files.hints import checked_hints
    from ..progress.bar import progress_bar
    from .converting import cached_copy

    hints = checked_hints(encoding=encoding, delimiter=delimiter, decimal=decimal, header_lines=header_lines)
    with progress_bar(progress):
        return MappedVectors(cached_copy(path, cache_dir=cache_dir, hints=hints, workers=workers))


def mapped_path(name: str | os.PathLike[str]) -> Path | None:
    """The path, if it is that of a mapped file. Whatever else it is, the converter judges it."""
    with contextlib.suppress(OSError, TypeError, ValueError):
        if (path := Path(os.path.expanduser(name))).is_file():
            with open(path, "rb", buffering=0) as file:
                return path if file.read(len(MAGIC)) == MAGIC else None
    return None
