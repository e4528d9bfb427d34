"""Writing a job's output, having made sure beforehand that there is room for it."""

import contextlib
import math
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.callbacks import CallbackAny2Vec

from ... import units
from ...errors import FullboreError
from ...progress import reporting
from ...storage.atomic import replacing, writing
from ...training.settings import weights_of


class Saver(CallbackAny2Vec):
    """Saves as a callback, so that the checkpoint is not removed until the model is safe."""

    def __init__(self, path: Path, save: Callable[[Any, Path], None]) -> None:
        self._path, self._save = path, save

    def on_train_begin(self, model: Any) -> None:
        _check_room(self._path, sum(array.nbytes for array in weights_of(model).values()))

    def on_train_end(self, model: Any) -> None:
        self._save(model, self._path)
        reporting.details(output=os.path.abspath(self._path))


@contextlib.contextmanager
def array_file(path: Path, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """A mapped array of float32 to fill, which becomes the .npy file `path` if the block succeeds."""
    _check_room(path, 4 * math.prod(shape))
    with writing(path), replacing(path) as draft:
        array = np.lib.format.open_memmap(draft, "w+", np.float32, shape)
        if hasattr(os, "posix_fallocate"):  # a mapped page that the disk has no room for is a crash
            with draft.open("r+b") as file:
                os.posix_fallocate(file.fileno(), 0, draft.stat().st_size)
        try:
            yield array
            array.flush()
        finally:
            if sys.platform == "win32":  # which can neither rename nor delete a mapped file
                array.base.close()


def _check_room(path: Path, size_bytes: int) -> None:
    """An existing file frees nothing, as it stays until the new one is whole."""
    free_bytes = shutil.disk_usage(Path(os.path.realpath(path)).parent).free
    if free_bytes < size_bytes:
        raise FullboreError(
            f"There is no room for {path}, which needs at least {units.size(size_bytes)} where "
            f"{units.size(free_bytes)} is free: free some, or write it elsewhere.",
            field="output",
        )
