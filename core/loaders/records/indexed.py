"""`IndexedRecords`: random access to a large file of lines."""

import numbers
import operator
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, SupportsIndex

import msgspec
import numpy as np

from ...errors import FullboreError
from ...files import expand_paths
from ...files.hints import checked_hints
from ...files.keyed.row_format import RowFormat
from ...progress.reporting import advance, note
from ...storage.changes import Stamp
from ...units import plural
from ...vectors.keys import KeyIndex
from ..staging import CachedFolder, stage
from . import indexing
from .text import Text, damaged_index


class PositionError(FullboreError, IndexError):
    pass


class UnknownKeyError(FullboreError, KeyError):
    __str__ = Exception.__str__  # KeyError would put the sentence in quotes


class IndexedRecords:
    """The records of a file of lines like `id<TAB>0.1 0.2 ...`, by position or by key. A map-style dataset.

    The file may also be a table whose first column is the key, or JSON Lines with an `id`.
    `delimiter` ends the key, `decimal` starts a fraction, `header_lines` counts the lines above the first
    record, and `quoted` says whether quotes enclose cells, as in CSV. Each is detected if None. Blank lines
    are no records. The index is built once and kept in the cache. With `cache`, so is a float32 copy of the
    numbers, and reading parses nothing. Both are mapped, so all threads and processes share them, and none
    shares a file position.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        delimiter: str | None = None,
        cache: bool = True,
        encoding: str | None = None,
        decimal: str | None = None,
        header_lines: int | None = None,
        quoted: bool | None = None,
    ) -> None:
        hints = checked_hints(
            encoding=encoding, delimiter=delimiter, decimal=decimal, header_lines=header_lines, quoted=quoted
        )
        self.path = _one_file(path)
        self._stamp = Stamp(self.path)
        self._index = stage(
            "records",
            lambda folder: indexing.write_index(folder, self.path, hints),
            sources=[self.path],
            key=[indexing.LAYOUT, hints],
        )
        self._copy: CachedFolder | None = None
        self._map()
        for message in self._facts.notes:
            note(message, warning=True)
        if cache and self.width:
            self._copy = stage(
                "record-values",
                lambda folder: indexing.write_copy(folder, self._text, self._spans, self._facts.form),
                sources=[self.path],
                key=self._index.path.name.split("-")[1],
            )
            self._map()
        self._stamp.check()

    @property
    def width(self) -> int:
        """How many numbers a record holds, or 0 if the records are text."""
        return self._facts.form.width

    @property
    def form(self) -> RowFormat:
        """How the lines were found to be written."""
        return self._facts.form

    @property
    def keys(self) -> Sequence[str]:
        """The key of each record, in order. `key in records.keys` takes constant time."""
        return self._keys  # pyright: ignore[reportReturnType]

    @property
    def repeats(self) -> list[tuple[int, int]]:
        """The position of each record whose key an earlier one has, with the position of that one."""
        return list(self._facts.repeats)

    def __len__(self) -> int:
        return len(self._spans)

    def __repr__(self) -> str:
        return f"<IndexedRecords of {plural(len(self), 'record')} in {self.path}>"

    def __getitem__(self, position: SupportsIndex | slice) -> np.ndarray:
        if isinstance(position, slice):
            return self.take(np.arange(*position.indices(len(self))))
        return self.take(position)

    def __contains__(self, key: object) -> bool:
        """Whether `by_key` would find it."""
        key = str(key) if isinstance(key, numbers.Integral) else key
        return isinstance(key, str) and self._keys.find(key) >= 0

    def __getitems__(self, positions: Sequence[int]) -> list[np.ndarray]:
        """What a DataLoader calls for a whole batch."""
        return list(self.take(positions))

    def take(self, indices: Any) -> np.ndarray:
        """The numbers of these records, as a new float32 array with one more dimension than `indices`."""
        values = self.read(indices)
        advance(values.size // self.width)
        return values

    def read(self, indices: Any) -> np.ndarray:
        """As `take`, for a caller that counts its own progress."""
        if not self.width:
            self._stamp.check()
            raise FullboreError(
                f"{self._text.place(self._spans[0, 0])}: the records hold text, not a key and numbers; read "
                "them with line() or text(), or give the right delimiter or decimal."
            )
        positions = self._check(indices)
        if self._values is not None:
            self._stamp.check()
            return self._values.take(positions, axis=0)
        spans = self._spans.take(positions.ravel(), axis=0)
        values = self._text.parse(spans, self._facts.form, first_start=self._spans[0, 0])
        return values.reshape(*positions.shape, self.width)

    def by_key(self, key: str | int) -> np.ndarray:
        return self.take(self.position(key))

    def position(self, key: str | int) -> int:
        """Where the first record with this key is. A whole number stands for its digits."""
        found = self._keys.find(str(key) if isinstance(key, numbers.Integral) else key)
        if found < 0:
            raise UnknownKeyError(f"{self.path} has no record with the key {key!r:.60}.")
        return found

    def line(self, position: SupportsIndex) -> str:
        """A record's whole line, without its line end."""
        start, _, end = self._span(position)
        return self._text.decode(start, end)

    def text(self, position: SupportsIndex) -> str:
        """What follows a record's key, without any quotes around its cells."""
        _, start, end = self._span(position)
        return self._facts.form.text(self._text.decode(start, end))

    def line_offsets(self) -> tuple[Path, np.ndarray]:
        """The plain text, which is the file or its unpacked copy, and where each record starts and ends."""
        return self._text.plain, self._spans[:, ::2]

    def __getstate__(self) -> tuple[Any, ...]:
        return self.path, self._stamp, self._index, self._copy

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.path, self._stamp, self._index, self._copy = state
        self._map()

    def _map(self) -> None:
        folder = self._index.path
        try:
            self._facts = msgspec.json.decode((folder / indexing.FACTS).read_bytes(), type=indexing.Facts)
            self._text = Text(self.path, folder, self._stamp)
            self._keys = KeyIndex.load(folder)
            self._spans = np.asarray(np.load(folder / indexing.SPANS, mmap_mode="r"))
            self._values = self._copy and np.asarray(
                np.memmap(self._copy.path / indexing.COPY, np.float32, "r", shape=(len(self), self.width))
            )
        except (OSError, ValueError, EOFError, msgspec.DecodeError) as error:
            raise damaged_index(self.path, error) from error

    def _span(self, position: SupportsIndex) -> list[int]:
        return self._spans[self._check(operator.index(position))].tolist()

    def _check(self, indices: Any) -> np.ndarray:
        is_lazy = isinstance(indices, Iterable) and not hasattr(indices, "__len__")
        positions = np.asarray(list(indices) if is_lazy else indices)
        if positions.size:
            if positions.dtype.kind not in "iu":
                raise FullboreError(
                    f"Positions are whole numbers, not {indices!r:.60}: for a key, use by_key."
                )
            for extreme in (positions.min(), positions.max()):
                if not -len(self) <= int(extreme) < len(self):
                    raise PositionError(
                        f"{self.path} has {plural(len(self), 'record')}, and none at {extreme}."
                    )
        return positions.astype(np.intp, copy=False)


def _one_file(path: str | os.PathLike[str]) -> Path:
    if os.path.isdir(path):
        raise FullboreError(f"{path} is a folder, not a file.", field="path")
    first, *others = expand_paths(path, field="path")
    if others:
        raise FullboreError(
            f"{path} matches {len(others) + 1} files, but records come from one.", field="path"
        )
    return first.absolute()
