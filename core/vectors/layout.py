"""The mapped format: its header, and mapping a file's sections. docs/vectors.md is the specification."""

import json
import math
import mmap
import os
import struct
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from ..errors import FullboreError
from .compact import WIDTHS, Compact, code_width
from .keys import ARRAYS, KeyIndex
from .ngrams import Ngrams, Pruning

MAGIC = b"\x89FBVEC\r\n"
# Version 2 adds pruned n-grams. A file without them is marked 1, so that older readers still open it.
VERSION = 2
# The magic and the version, then the checksum, offset and length of the table of contents.
HEADER = struct.Struct("<8sIIQQ")
ALIGNMENT = 64
_LONGEST_CONTENTS_BYTES = 1 << 24
FLOAT, COUNT, CODE, BUCKET = "<f4", "<i8", "|i1", "<u4"


class Table(NamedTuple):
    """Keys and their vectors. `own_vectors` are FastText's word vectors before their n-grams are mixed in."""

    keys: KeyIndex
    vectors: np.ndarray
    norms: np.ndarray
    counts: np.ndarray | None
    own_vectors: np.ndarray | None
    ngrams: Ngrams | None
    scattered_ngrams: Ngrams | None  # the same, for reading a few rows
    compact: Compact | None


class MappedFile:
    """Opening checks the header and the table of contents, and reads nothing else.

    Errors name `shown_as`, if it is given. A file that others may write to must be `watched`, as to touch
    a map that has shrunk is fatal. `cache_entry` is held, so that a cached copy is not evicted.
    """

    def __init__(
        self, path: Path, *, shown_as: Path | None = None, watched: bool = False, cache_entry: Any = None
    ) -> None:
        self.path, self.cache_entry = path.absolute(), cache_entry
        self._shown = shown = shown_as or path
        self._watched: int | None = None
        self._stop_watching: Callable[[], object] = lambda: None
        with open(path, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            checksum, offset, length = _read_header(shown, file.read(HEADER.size), status.st_size)
            if watched:  # the file itself and not its name, since one that is renamed or removed stays whole
                self._watched = os.dup(file.fileno())
                self._stop_watching = weakref.finalize(self, os.close, self._watched)
            file.seek(offset)
            text = file.read(length)
            memory, scattered = (mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) for _ in range(2))
        self.identity = checksum, status.st_size, status.st_mtime_ns  # differs once the file is replaced
        if hasattr(mmap, "MADV_RANDOM"):
            # One word's n-grams lie in dozens of places, and reading ahead from each would fetch megabytes.
            scattered.madvise(mmap.MADV_RANDOM)
        try:
            if crc32(text) != checksum:
                raise ValueError("its checksum is wrong")
            self.contents: dict[str, Any] = json.loads(text)
            names = ["words", *(["documents"] if "documents.vectors" in self.contents["sections"] else [])]
            self._tables = {name: _table(shown, memory, scattered, self.contents, name) for name in names}
            self.warnings: tuple[str, ...] = tuple(self.contents["warnings"])
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
            raise FullboreError(
                f"{shown} is damaged in its table of contents, at byte {offset:,} ({error}): "
                "convert it again."
            ) from error

    @property
    def is_closed(self) -> bool:
        return not self._tables

    @property
    def tables(self) -> dict[str, Table]:
        if not self._tables:
            raise FullboreError(f"{self._shown} has been closed: open it again.")
        return self._tables

    def check(self) -> None:
        """Raise if the file has been closed, or written to."""
        if self.tables and self._watched is not None:
            status = os.fstat(self._watched)
            if (status.st_size, status.st_mtime_ns) != self.identity[1:]:
                raise FullboreError(
                    f"{self._shown} has changed since it was opened: open it again. To update a model that "
                    "is in use, write the new one beside it and rename that."
                )

    def close(self) -> None:
        """The maps end with the last array that refers to them."""
        self._tables = {}
        self._stop_watching()
        if self.cache_entry is not None:
            self.cache_entry.close()


def _read_header(path: Path, header: bytes, size_bytes: int) -> tuple[int, int, int]:
    if len(header) < HEADER.size:
        raise FullboreError(f"{path} is truncated at byte {size_bytes:,}, inside its header: copy it again.")
    magic, version, checksum, offset, length = HEADER.unpack(header)
    if magic != MAGIC or version == 0:
        raise FullboreError(f"{path} is damaged in its first {HEADER.size} bytes: convert it again.")
    if version > VERSION:
        raise FullboreError(
            f"{path} has version {version} of the mapped format, and this Fullbore reads up to {VERSION}: "
            "upgrade Fullbore."
        )
    if size_bytes != offset + length:
        problem = "is truncated" if size_bytes < offset + length else "is damaged"
        raise FullboreError(
            f"{path} {problem}: it ends at byte {size_bytes:,} instead of {offset + length:,}. Copy it again."
        )
    if length > _LONGEST_CONTENTS_BYTES:
        raise FullboreError(f"{path} is damaged in its first {HEADER.size} bytes: convert it again.")
    return checksum, offset, length


def _table(
    path: Path, memory: mmap.mmap, scattered: mmap.mmap, contents: dict[str, Any], table: str
) -> Table:
    def section(name: str, dtype: str, *shape: int | None, source: mmap.mmap = memory) -> np.ndarray:
        entry = contents["sections"][f"{table}.{name}"]
        fits = all(n >= 0 and wanted in (None, n) for n, wanted in zip(entry["shape"], shape, strict=True))
        if not fits or entry["dtype"] != dtype or entry["offset"] % ALIGNMENT:
            raise ValueError(f"{table}.{name} does not fit the rest")
        return np.frombuffer(source, dtype, math.prod(entry["shape"]), entry["offset"]).reshape(
            entry["shape"]
        )

    def has(name: str) -> bool:
        return f"{table}.{name}" in contents["sections"]

    vectors = section("vectors", FLOAT, None, None)
    rows, width = vectors.shape
    lengths = {"text": None, "offsets": rows + 1, "entries": rows, "buckets": rows + 1}
    keys = {name: section(f"keys.{name}", dtype, lengths[name]) for name, dtype in ARRAYS.items()}
    ngrams = None
    if has("ngrams"):
        ngrams = Ngrams(section("ngrams", FLOAT, None, width), int(contents["min_n"]), int(contents["max_n"]))
        if not len(ngrams.vectors):
            raise ValueError(f"{table}.ngrams is empty")
        if has("ngram_buckets"):
            if not 0 < contents["buckets"] < 2**31:
                raise ValueError("the number of buckets is wrong")
            kept = section("ngram_buckets", BUCKET, len(ngrams.vectors))
            ngrams = ngrams._replace(pruning=Pruning(int(contents["buckets"]), kept))
    compact = None
    if has("compact.codes") and width in WIDTHS:
        compact = Compact(
            section("compact.axis", FLOAT, width),
            section("compact.codes", CODE, rows, code_width(width)),
            section("compact.terms", FLOAT, rows, 4),
        )
    return Table(
        KeyIndex(keys, origin=path),
        vectors,
        section("norms", FLOAT, rows),
        section("counts", COUNT, rows) if has("counts") else None,
        section("own_vectors", FLOAT, rows, width) if ngrams else None,
        ngrams,
        ngrams and ngrams._replace(vectors=section("ngrams", FLOAT, None, width, source=scattered)),
        compact,
    )
