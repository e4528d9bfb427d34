"""What the loaders keep in the cache, and how they notice that a file has changed under them."""

import codecs
import contextlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from ..errors import FullboreError
from ..intake import compression_of, open_text, text_form
from ..progress.reporting import phase
from ..storage.cache import Cache, Entry, fingerprint, hold

Item = TypeVar("Item")
Result = TypeVar("Result")


class Staged:
    """A folder in the cache, which stays there while this object or a pickled copy of it lives."""

    def __init__(self, path: Path, entry: Entry | None = None) -> None:
        self.path = path
        self._entry = entry or hold(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Staged, (self.path,)


def stage(kind: str, build: Callable[[Path], object], *, sources: Sequence[Path], key: Any) -> Staged:
    """The cached folder for these sources, which `build` fills if there is none."""

    def build_in_phase(folder: Path) -> None:
        try:
            with phase("indexing"):
                build(folder)
        except OSError as error:
            raise FullboreError(
                f"Cannot index {sources[0]} into {folder.parent} ({error.strerror or error}): make room "
                "there, or move the cache with FULLBORE_HOME."
            ) from error

    entry = Cache().fetch(kind, build_in_phase, sources=sources, key=key)
    return Staged(entry.path, entry)


def in_threads(action: Callable[[Item], Result], items: Sequence[Item], workers: int) -> list[Result]:
    """`action` of each item, in order. The first error ends the work."""
    if workers == 1 or len(items) < 2:
        return list(map(action, items))
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(action, items))
    finally:
        pool.shutdown(cancel_futures=True)


def unpack_text(path: Path, encoding: str | None, copy: Path) -> bool:
    """Write `path` to `copy` as plain UTF-8 with LF or CRLF line ends, unless it is that. True if written."""
    form = text_form(path, encoding)
    if compression_of(path) is None and form.is_utf8 and form.newline == "\n":
        return False
    with open_text(path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as plain:
        while block := text.read(1 << 20):
            plain.write(block)
    return True


def start_of_line(plain: Path, lines_before: int) -> int:
    """The offset of a line. A byte-order mark is no part of the first."""
    with plain.open("rb") as file:
        if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            file.seek(0)
        for _ in range(lines_before):
            file.readline()
        return file.tell()


class Stamp:
    """A file's state when it was indexed."""

    def __init__(self, path: Path) -> None:
        self._path = os.fspath(path)
        # Not the inode or change time, which differ between machines and after a chmod.
        self.state = fingerprint([path])[0][:2]

    def check(self) -> None:
        with contextlib.suppress(OSError):
            now = os.stat(self._path)
            if (now.st_size, now.st_mtime_ns) == self.state:
                return
        raise FullboreError(f"{self._path} has changed or gone since it was opened: open it again.")
