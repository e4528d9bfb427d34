"""Opening a model: a mapped file as it is, and anything else through a cached copy."""

import os
import stat
from pathlib import Path

from ..errors import FullboreError
from .layout import MAGIC, map_file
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
) -> MappedVectors:
    """Any supported model file, mapped, to be queried like gensim's `KeyedVectors`.

    A file in another format is converted once, by `workers` threads, into Fullbore's cache or `cache_dir`.
    `encoding` is that of its keys, if they are not UTF-8. `delimiter`, `decimal` and `header_lines` describe
    a text file, and are detected if None.
    """
    source = model_path(path)
    try:
        with open(source, "rb", buffering=0) as file:
            if file.read(len(MAGIC)) == MAGIC:
                return MappedVectors(map_file(source, watched=True))
    except OSError as error:
        raise FullboreError(f"Cannot read {source}: {error.strerror}.", field="model") from error
    from ..files.hints import checked_hints
    from .converting import cached_copy

    hints = checked_hints(encoding=encoding, delimiter=delimiter, decimal=decimal, header_lines=header_lines)
    return MappedVectors(*cached_copy(source, cache_dir=cache_dir, hints=hints, workers=workers))


def model_path(name: str | os.PathLike[str]) -> Path:
    """Refuse what is not a regular file. Reading a pipe would use up its content, or wait for ever."""
    try:
        path = Path(os.path.expanduser(name))
        mode = path.stat().st_mode
    except FileNotFoundError:
        raise FullboreError(f"The file {name} does not exist.", field="model") from None
    except OSError as error:
        raise FullboreError(f"Cannot read {name}: {error.strerror}.", field="model") from error
    except (TypeError, ValueError):
        raise FullboreError(f"{name!r:.60} is not the path of a model.", field="model") from None
    if not stat.S_ISREG(mode):
        what = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
        raise FullboreError(f"{path} is {what}: name a model's file.", field="model")
    return path
