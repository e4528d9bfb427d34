"""Where a training job keeps its checkpoint: beside its output, or in the cache if it has none."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...storage.atomic import name_fits, short_name
from ...storage.cache import Cache

SUFFIX = ".fullbore-checkpoint"

_KIND = "checkpoint"
_NAME_IN_CACHE = "model" + SUFFIX


def beside(output: str) -> Path:
    if name_fits(output + SUFFIX):
        return Path(output + SUFFIX)
    return Path(output).with_name(short_name(Path(output)) + SUFFIX)


def has_checkpoint(output: str | None, key: Any) -> bool:
    """`key` tells jobs without an output apart, as JSON values."""
    if output is not None:
        return os.path.isfile(beside(output))
    if entry := Cache().find(_KIND, key=key, whole=False):
        with entry:
            return (entry.path / _NAME_IN_CACHE).is_file()
    return False


@contextlib.contextmanager
def checkpoint_path(output: str | None, key: Any) -> Iterator[Path]:
    if output is not None:
        yield beside(output)
        return
    with Cache().fetch(_KIND, lambda _: None, key=key) as entry:
        try:
            yield entry.path / _NAME_IN_CACHE
        finally:
            with contextlib.suppress(OSError):
                entry.path.rmdir()  # if no checkpoint is left in it
