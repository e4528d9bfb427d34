"""The one cache, for everything that Fullbore stages: corpora, converted models, indexes.

An entry is a folder that appears, by a rename, only once it is whole. Whoever uses it holds a shared lock,
and only an entry that nobody holds is ever removed. A list of its files lies beside it, because the programs
that purge scratch space remove old files and leave their folders.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import time
import uuid
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from ..errors import FullboreError
from . import locks
from .atomic import flush_to_disk, refusing_full_disk
from .changes import fingerprint, unchanging
from .folders import cache_folder, make_private

CAP_VARIABLE = "FULLBORE_CACHE_GB"
DEFAULT_CAP_GB = 20

# KIND-IDENTITY-VERSION. The identity is what was asked for, and the version is the state of its sources.
_NAME = re.compile(r"[a-z0-9-]+-[0-9a-f]{16}-(?:[0-9a-f]{16}|temporary)")
# Sizes are added up again only after this many times as long as that took, or when the cap may be passed.
_RECOUNT_GAP_PER_COST = 50
_TRIMMED_SHARE = 0.9  # of the cap, so that a full cache is not counted for every new entry

_totals: dict[Path, tuple[int, float]] = {}  # for each root, its bytes, and until when that is trusted


class Entry:
    """A cached folder, safe from eviction until it is closed or collected."""

    def __init__(self, path: Path, hold: locks.Lock, *, reused: bool) -> None:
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

    def find(
        self, kind: str, *, sources: Sequence[Path] = (), key: Any = None, whole: bool = True
    ) -> Entry | None:
        """The entry that `fetch` would give, if it is already built. If not `whole`, it may lack files."""
        path = self.root / _name(kind, sources, key, fingerprint(sources))
        return hold(path) if not whole or _is_whole(path) else None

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
            _remove_if_unused(self.root / name, however_recent=True)

    def _obtain(self, name: str, build: Callable[[Path], object]) -> Entry:
        path = make_private(self.root) / name
        try:
            entry = Entry(path, locks.acquire(path.with_suffix(".use"), shared=True), reused=True)
        except OSError as error:
            raise FullboreError(f"Cannot use the cache in {self.root}: {error.strerror}.") from error
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(entry.close)
            with locks.acquire(path.with_suffix(".build")) as building:
                if not _is_whole(path):
                    entry.reused = False
                    self._remove_outdated(newcomer=name)
                    _build(path, build, is_alone=not building.is_local)
                    self._trim(added_bytes=entry.size_bytes)
            os.utime(path)
            on_failure.pop_all()
        return entry

    def _names(self, containing: str = "") -> set[str]:
        """Names of entries, whole or not. Nothing else in the folder is ever touched."""
        with contextlib.suppress(OSError):
            stems = {file.partition(".")[0] for file in os.listdir(self.root) if containing in file}
            return set(filter(_NAME.fullmatch, stems))
        return set()

    def _remove_outdated(self, *, newcomer: str) -> None:
        for name in self._names(newcomer.rpartition("-")[0]) - {newcomer}:
            _remove_if_unused(self.root / name)

    def _trim(self, *, added_bytes: int) -> None:
        total_bytes, trusted_until = _totals.get(self.root, (0, 0.0))
        total_bytes += added_bytes
        if (began := time.monotonic()) > trusted_until or total_bytes > self.cap_bytes:
            for name in self._names():
                if name.endswith("temporary") or not os.path.isdir(os.path.join(self.root, name)):
                    _remove_if_unused(self.root / name)  # abandoned by a killed process
            sizes = self.sizes_bytes()
            total_bytes = sum(sizes.values())
            trusted_until = began + (time.monotonic() - began) * _RECOUNT_GAP_PER_COST
            for name, size_bytes in sizes.items() if total_bytes > self.cap_bytes else ():
                if total_bytes > _TRIMMED_SHARE * self.cap_bytes and _remove_if_unused(self.root / name):
                    total_bytes -= size_bytes
        _totals[self.root] = total_bytes, trusted_until


def hold(path: Path) -> Entry | None:
    """Keep the entry at `path` in use from another process too. None if `path` is no entry, or is gone."""
    if not (_NAME.fullmatch(path.name) and path.is_dir()):
        return None
    entry = Entry(path, locks.acquire(path.with_suffix(".use"), shared=True), reused=True)
    return entry if path.is_dir() else None


def _name(kind: str, sources: Sequence[Path], key: Any, state: list[tuple[int, ...]]) -> str:
    return f"{kind}-{_digest([[os.path.realpath(source) for source in sources], key])}-{_digest(state)}"


def _is_whole(path: Path) -> bool:
    try:
        listed = json.loads(path.with_suffix(".files").read_bytes())
        return path.is_dir() and all(os.path.getsize(path / name) == size for name, size in listed.items())
    except (OSError, ValueError, AttributeError):
        return False


def _build(path: Path, build: Callable[[Path], object], *, is_alone: bool) -> None:
    partial = path.with_suffix(".partial" if is_alone else f".partial-{uuid.uuid4().hex}")
    shutil.rmtree(partial, ignore_errors=True)
    no_room = f"There is no room in the cache, {path.parent}: free some, or set FULLBORE_HOME."
    try:
        with refusing_full_disk(path.parent, no_room):
            partial.mkdir()
            build(partial)
            if not path.name.endswith("temporary"):
                flush_to_disk(partial)
            sizes = _file_sizes(partial)
            path.with_suffix(".files").unlink(missing_ok=True)
            if path.is_dir():  # mended in place, since it may be in use, or hold what was added later
                for name in sizes:
                    (path / name).parent.mkdir(parents=True, exist_ok=True)
                    (partial / name).replace(path / name)
            else:
                partial.rename(path)
            path.with_suffix(".files").write_text(json.dumps(sizes), encoding="ascii")
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _let_go(path: Path, held: locks.Lock) -> None:
    held.close()
    if path.name.endswith("temporary") or not path.is_dir():
        _remove_if_unused(path, however_recent=path.name.endswith("temporary"))


def _remove_if_unused(path: Path, *, however_recent: bool = False) -> bool:
    try:
        lock = locks.try_acquire(path.with_suffix(".use"))
        if lock is None:
            return False
        with lock:
            partials = [path.with_suffix(".partial")]
            if lock.is_local:  # another machine may be using it, or building it
                partials += path.parent.glob(f"{path.name}.partial-*")
                if not however_recent and any(
                    locks.changed_within(p, locks.DAY_S) for p in (path, *partials)
                ):
                    return False
            for partial in partials:
                shutil.rmtree(partial, ignore_errors=True)
            if path.is_dir():
                shutil.rmtree(path.rename(partials[0]))  # renamed first, so that half of it never looks whole
            for suffix in (".files", ".build"):
                path.with_suffix(suffix).unlink(missing_ok=True)
            lock.delete()
    except OSError:
        return not path.exists()
    return True


def _file_sizes(folder: str | Path) -> dict[str, int]:
    """By path below `folder`."""
    sizes = {}
    with os.scandir(folder) as found:
        for file in found:
            if file.is_dir():
                sizes |= {f"{file.name}/{name}": size for name, size in _file_sizes(file.path).items()}
            else:
                sizes[file.name] = file.stat().st_size
    return sizes


def _size_bytes(folder: Path) -> int:
    with contextlib.suppress(FileNotFoundError):  # evicted meanwhile
        return sum(_file_sizes(folder).values())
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
