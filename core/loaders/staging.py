"""What the loaders keep in the cache: indexes, and plain copies of text."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import FullboreError
from ..progress.reporting import phase
from ..storage.cache import Cache, Entry, hold

Item = TypeVar("Item")
Result = TypeVar("Result")


class CachedFolder:
    """A folder in the cache, which stays there while this object or a pickled copy of it lives."""

    def __init__(self, path: Path, entry: Entry | None = None) -> None:
        self.path = path
        self._entry = entry or hold(path)

    def read(self, name: str, kind: Any) -> Any:
        """One of its MessagePack files."""
        try:
            return msgspec.msgpack.decode((self.path / name).read_bytes(), type=kind)
        except (OSError, ValueError) as error:
            raise FullboreError(
                f"The index in {self.path} is damaged ({error}): run `fullbore cache --clear`, and try again."
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return CachedFolder, (self.path,)


def stage(kind: str, build: Callable[[Path], object], *, sources: Sequence[Path], key: Any) -> CachedFolder:
    """The cached folder for these sources, which `build` fills if there is none."""

    def build_in_phase(folder: Path) -> None:
        try:
            with phase("indexing"):
                build(folder)
        except OSError as error:
            raise FullboreError(
                f"Cannot index {next(iter(sources), 'the files')} into {folder.parent} "
                f"({error.strerror or error}): make room there, or move the cache with FULLBORE_HOME."
            ) from error

    entry = Cache().fetch(kind, build_in_phase, sources=sources, key=key)
    return CachedFolder(entry.path, entry)


def in_threads(action: Callable[[Item], Result], items: Sequence[Item], workers: int) -> list[Result]:
    """`action` of each item, in order. The first error ends the work."""
    if workers == 1 or len(items) < 2:
        return list(map(action, items))
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(action, items))
    finally:
        pool.shutdown(cancel_futures=True)
