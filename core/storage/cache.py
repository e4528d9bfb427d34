"""The one cache, for everything that Fullbore stages: corpora, converted models, indexes.

An entry is a folder that appears, by a rename, only once it is whole. Whoever uses it holds a shared lock,
and only an entry that nobody holds is ever removed.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import uuid
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Self

from ..errors import FullboreError
from . import locks
from .atomic import flush_to_disk, refusing_full_disk
from .changes import fingerprint, unchanging
from .folders import cache_folder, make_private

CAP_VARIABLE = "FULLBORE_CACHE_GB"
DEFAULT_CAP_GB = 20

# KIND-IDENTITY-VERSION. The identity is what was asked for, and the version is the state of its sources.
_NAME = re.compile(r"[a-z0-9-]+-[0-9a-f]{16}-(?:[0-9a-f]{16}|temporary)")


class Entry:
    """A cached folder, safe from eviction until it is closed or collected."""

    def __init__(self, path: Path, hold: BinaryIO, *, reused: bool) -> None:
        self.path = path
        self.reused = reused
        self._release = weakref.finalize(self, _let_go, path, hold)

    @property
    def size_bytes(self) -> int:
        return _size_bytes(self.path)

    def close(self) -> None:
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Cache:
    def __init__(self, root: str | os.PathLike[str] | None = None, *, cap_bytes: int | None = None) -> None:
        self.root = cache_folder() if root is None else Path(root).absolute()
        self.cap_bytes = _configured_cap_bytes() if cap_bytes is None else cap_bytes

    def fetch(
        self, kind: str, build: Callable[[Path], object], *, sources: Sequence[Path] = (), key: Any = None
    ) -> Entry:
        """The entry made from `sources` as they are now. `build` fills an empty folder if there is none.

        `key` is anything else that shapes the content, as JSON values: options, and the version of its
        layout. Of two processes that ask at once, one builds and the other waits.
        """
        state = fingerprint(sources)

        def build_from_steady_sources(folder: Path) -> None:
            with unchanging(sources, since=state):
                build(folder)

        return self._obtain(_name(kind, sources, key, state), build_from_steady_sources)

    def find(self, kind: str, *, sources: Sequence[Path] = (), key: Any = None) -> Entry | None:
        """The entry that `fetch` would give, if it is already built."""
        return hold(self.root / _name(kind, sources, key, fingerprint(sources)))

    def temporary(self, kind: str, build: Callable[[Path], object]) -> Entry:
        """An entry for data that has no file to be recognised by. It goes when its last holder lets go."""
        return self._obtain(f"{kind}-{uuid.uuid4().hex[:16]}-temporary", build)

    def sizes_bytes(self) -> dict[str, int]:
        """The size of each entry, by name, the longest unused first."""
        paths = [path for name in self._names() if (path := self.root / name).is_dir()]
        return {path.name: _size_bytes(path) for path in sorted(paths, key=_last_used_s)}

    def clear(self) -> None:
        """Remove every entry that is not in use."""
        for name in self._names():
            _remove_if_unused(self.root / name)

    def _obtain(self, name: str, build: Callable[[Path], object]) -> Entry:
        path = make_private(self.root) / name
        try:
            entry = Entry(path, locks.acquire(path.with_suffix(".use"), shared=True), reused=True)
        except OSError as error:
            raise FullboreError(f"Cannot use the cache in {self.root}: {error.strerror}.") from error
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(entry.close)
            with locks.acquire(path.with_suffix(".build")):
                if not path.is_dir():
                    entry.reused = False
                    self._evict(newcomer=name)
                    _build(path, build)
                    self._evict(newcomer=name)
            os.utime(path)
            on_failure.pop_all()
        return entry

    def _names(self) -> set[str]:
        """Names of entries, whole or not. Nothing else in the folder is ever touched."""
        return {path.stem for path in self.root.glob("*") if _NAME.fullmatch(path.stem)}

    def _evict(self, *, newcomer: str) -> None:
        identity = newcomer.rpartition("-")[0]
        for name in self._names():
            if name.startswith(identity) or name.endswith("temporary") or not (self.root / name).is_dir():
                _remove_if_unused(self.root / name)  # outdated, or abandoned by a killed process
        sizes = self.sizes_bytes()
        excess_bytes = sum(sizes.values()) - self.cap_bytes
        for name, size_bytes in sizes.items():
            if excess_bytes > 0 and _remove_if_unused(self.root / name):
                excess_bytes -= size_bytes


def hold(path: Path) -> Entry | None:
    """Keep the entry at `path` in use from another process too. None if `path` is no entry, or is gone."""
    if not (_NAME.fullmatch(path.name) and path.is_dir()):
        return None
    entry = Entry(path, locks.acquire(path.with_suffix(".use"), shared=True), reused=True)
    return entry if path.is_dir() else None


def _name(kind: str, sources: Sequence[Path], key: Any, state: list[tuple[int, ...]]) -> str:
    return f"{kind}-{_digest([[os.path.realpath(source) for source in sources], key])}-{_digest(state)}"


def _build(path: Path, build: Callable[[Path], object]) -> None:
    partial = path.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    no_room = f"There is no room in the cache, {path.parent}: free some, or set FULLBORE_HOME."
    try:
        with refusing_full_disk(path.parent, no_room):
            partial.mkdir()
            build(partial)
            if not path.name.endswith("temporary"):
                flush_to_disk(partial)
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _let_go(path: Path, held: BinaryIO) -> None:
    held.close()
    if path.name.endswith("temporary") or not path.is_dir():
        _remove_if_unused(path)


def _remove_if_unused(path: Path) -> bool:
    try:
        lock = locks.try_acquire(path.with_suffix(".use"))
        if lock is None:
            return False
        with lock:
            partial = path.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            if path.is_dir():
                shutil.rmtree(path.rename(partial))  # renamed first, so that half of it never looks whole
            path.with_suffix(".build").unlink(missing_ok=True)
            path.with_suffix(".use").unlink()
    except OSError:
        return not path.exists()
    return True


def _size_bytes(folder: Path) -> int:
    with contextlib.suppress(FileNotFoundError):  # evicted meanwhile
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return 0


def _last_used_s(path: Path) -> float:
    with contextlib.suppress(FileNotFoundError):
        return path.stat().st_mtime
    return 0.0


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _configured_cap_bytes() -> int:
    text = os.environ.get(CAP_VARIABLE) or str(DEFAULT_CAP_GB)
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise FullboreError(f"{CAP_VARIABLE} must be a number of gigabytes, not {text!r}.")
    return int(float(text) * 1e9)
