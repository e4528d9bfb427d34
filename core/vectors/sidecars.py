"""The arrays that gensim saves beside its pickle. The pickle names their files, so the names are checked."""

import contextlib
import math
import os
import re
import shutil
import tempfile
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import FullboreError
from ..files import compression_of, open_binary
from .unpickling import Saved, unpickle

_FIELD = re.compile(r"(?!__)\w+", re.ASCII)
_PACKED = r"(?:\.(?:gz|bz2|xz|zst))?"
_DEEPEST_PART = 4  # gensim has parts of parts, and no more


class Sidecar:
    """An array that is read only if it is needed. `part` is its place in the model, like `wv.vectors`."""

    def __init__(self, model: Path, part: str, scratch: Path | None) -> None:
        self._model, self._part, self._scratch = model, part, scratch

    def find(self) -> Path:
        """gensim's own name for it, or else what that became when the user compressed every file."""
        names = [f"{self._model.name}.{self._part}.{suffix}" for suffix in ("npy", "npz")]
        unpacked = f"{_unpacked_name(self._model)}.{self._part}.npy"
        for name in (*names, unpacked, unpacked + self._model.suffix):
            if (path := self._model.with_name(name)).is_file():
                return path
        raise FullboreError(
            f"{self._model} needs {unpacked}, which is not beside it: copy all of the model's files.",
            field="model",
        )

    def load(self) -> np.ndarray:
        """Mapped, copy-on-write. A compressed array is unpacked to a nameless file first."""
        path = self.find()
        try:
            with self._unpacked(path) as file:
                return _map_npy(path, file)
        except (
            ValueError,
            KeyError,
            TypeError,
            OverflowError,
            RuntimeError,
            EOFError,
            SyntaxError,
            tokenize.TokenError,
        ) as error:
            raise FullboreError(
                f"{path} is damaged, and is no numpy array from byte 0 on: {error}."
            ) from error

    @contextlib.contextmanager
    def _unpacked(self, path: Path) -> Iterator[IO[bytes]]:
        with contextlib.ExitStack() as stack:
            source: IO[bytes] = stack.enter_context(open_binary(path))
            if compression_of(path):  # gensim's .npz is a zip archive of one array
                copy = stack.enter_context(tempfile.TemporaryFile(dir=self._scratch))
                shutil.copyfileobj(source, copy, 1 << 20)
                copy.seek(0)
                source = copy
            yield source


def read_save(path: Path, scratch: Path | None = None, *, strict: bool = False) -> Saved:
    """A gensim save, checked throughout, with a `Sidecar` in each field that is kept in a file.

    Only a save that passes the `strict` check may be given to gensim's own loader.
    """
    saved = unpickle(path, strict=strict)
    _attach(saved, path, (), scratch)
    return saved


def files_of_save(path: Path) -> list[Path]:
    """The pickle, and the files beside it that may hold its vectors. The pickle is not read."""
    pattern = re.escape(_unpacked_name(path)) + rf"{_PACKED}(\.(wv|dv|docvecs))?\.\w+\.np[yz]{_PACKED}"
    with contextlib.suppress(OSError):
        return [
            path,
            *sorted(path.with_name(name) for name in os.listdir(path.parent) if re.fullmatch(pattern, name)),
        ]
    return [path]


def _attach(saved: Saved, path: Path, parents: tuple[str, ...], scratch: Path | None) -> None:
    def names(listing: str) -> list[str]:
        listed = saved.fields.get(listing, [])
        if not isinstance(listed, list) or not all(
            isinstance(n, str) and _FIELD.fullmatch(n) for n in listed
        ):
            raise FullboreError(
                f"{path} is refused: {listed!r:.80} could name files outside its folder.",
                field="model",
            )
        return listed

    if names("__scipys"):
        raise FullboreError(
            f"{path} is refused: it names further pickles, which no embedding model has.", field="model"
        )
    # Unlisted parts are checked too, as gensim reaches some of them through another name.
    unlisted = [name for name, value in saved.fields.items() if isinstance(value, Saved)]
    for name in dict.fromkeys([*names("__recursive_saveloads"), *unlisted]):
        inner = saved.fields.get(name)
        if not isinstance(inner, Saved) or len(parents) == _DEEPEST_PART or not _FIELD.fullmatch(str(name)):
            raise FullboreError(f"{path} is damaged: its part {name!r:.40} is missing, or contains itself.")
        _attach(inner, path, (*parents, name), scratch)
    for name in names("__numpys"):
        # A model that was loaded and then pickled whole still lists the files that it came from.
        if saved.fields.get(name) is None:
            saved.fields[name] = Sidecar(path, ".".join([*parents, name]), scratch)
    saved.fields.update(dict.fromkeys(names("__ignoreds")))


def _unpacked_name(path: Path) -> str:
    return re.sub(_PACKED + "$", "", path.name)


def _map_npy(path: Path, file: Any) -> np.ndarray:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, is_fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise FullboreError(f"{path} is refused: it holds a pickle, not numbers.", field="model")
    end, size_bytes = file.tell() + math.prod(shape) * dtype.itemsize, os.fstat(file.fileno()).st_size
    if size_bytes < end:
        raise FullboreError(f"{path} is truncated: it ends at byte {size_bytes:,} instead of {end:,}.")
    return np.asarray(np.memmap(file, dtype, "c", file.tell(), shape, "F" if is_fortran else "C"))
