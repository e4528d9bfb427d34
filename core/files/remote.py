"""Files on one of pyarrow's or fsspec's file systems, named by URL or by their path there.

Credentials, connections and retries are the file system's own business. This module loads pyarrow.
"""

import contextlib
import io
import os
import pickle
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.fs as fs

from ..errors import FullboreError
from .paths import is_litter

_PYARROWS_SCHEMES = ("s3", "gs", "gcs", "hdfs", "viewfs", "abfs", "abfss", "file")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Store:
    """A file system, and how its paths are shown. A forked process gets connections of its own."""

    def __init__(self, filesystem: fs.FileSystem, prefix: str = "") -> None:
        self._filesystem, self._pid = filesystem, os.getpid()
        self._parents: list[fs.FileSystem] = []
        self.prefix = prefix

    @property
    def filesystem(self) -> fs.FileSystem:
        if self._pid != os.getpid():
            self._parents.append(self._filesystem)  # freeing it would close the parent's connections
            self._filesystem, self._pid = pickle.loads(pickle.dumps(self._filesystem)), os.getpid()
        return self._filesystem

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self._filesystem, self.prefix)


class RemotePath:
    """A file of a store, as it was when it was listed. Its text holds no key or token."""

    def __init__(self, store: Store, found: fs.FileInfo) -> None:
        if not found.mtime_ns:  # the AWS library cannot parse the times in some servers' listings
            with _reaching(store.prefix + found.path):
                found = store.filesystem.get_file_info(found.path)
        self.store, self._path = store, found.path
        self.state = _state_of(found)
        self._shown = without_secrets(store.prefix + found.path)
        self.parts, self.suffix = PurePosixPath(self._shown).parts, PurePosixPath(self._shown).suffix

    def __str__(self) -> str:
        return self._shown

    def open(self) -> pa.NativeFile:
        return self.store.filesystem.open_input_file(self._path)

    def check(self) -> None:
        with _reaching(self._shown):
            is_same = _state_of(self.store.filesystem.get_file_info(self._path)) == self.state
        if not is_same:
            raise FullboreError(f"{self} has changed or gone since it was opened: open it again.")

    def has_above(self, name: str) -> str | None:
        """The nearest folder above this file, but for its partitions, if that holds `name`."""
        folder = re.sub(r"(/[^/=]+=[^/]*)*/[^/]*$", "", self._path)
        with contextlib.suppress(OSError):  # a key may be allowed to read only the data
            if self.store.filesystem.get_file_info(f"{folder}/{name}").type != fs.FileType.NotFound:
                return without_secrets(self.store.prefix + folder)
        return None


AnyPath = Path | RemotePath


def is_url(name: object) -> bool:
    return isinstance(name, str) and re.match(r"[a-zA-Z][\w+.-]+://", name) is not None


def open_native(path: AnyPath) -> pa.NativeFile:
    return path.open() if isinstance(path, RemotePath) else pa.OSFile(str(path))


def open_buffered(path: AnyPath, buffer_bytes: int) -> io.BufferedReader:
    return io.BufferedReader(path.open() if isinstance(path, RemotePath) else io.FileIO(path), buffer_bytes)


def size_of(path: AnyPath) -> int:
    return path.state[0] if isinstance(path, RemotePath) else path.stat().st_size


def locate(name: str, filesystem: Any, known: list[Store]) -> tuple[Store, str]:
    """The store that holds `name`, and its path there. A store is added to `known`, or taken from it."""
    scheme = name.partition("://")[0].lower() if is_url(name) else ""
    with _reaching(name):
        if filesystem is None and scheme in _PYARROWS_SCHEMES:
            filesystem, path = fs.FileSystem.from_uri(name)
        elif filesystem is None:
            filesystem, path = _from_fsspec(name)
        else:
            path = name if scheme.startswith("http") else name.split("://", 1)[-1]
    if not isinstance(filesystem, fs.FileSystem):
        if not hasattr(filesystem, "cat_file"):
            raise FullboreError(
                f"filesystem must be one of pyarrow's or fsspec's, not a {type(filesystem).__name__}.",
                field="filesystem",
            )
        filesystem = fs.PyFileSystem(fs.FSSpecHandler(filesystem))
    store = next((store for store in known if store.filesystem.equals(filesystem)), None)
    if store is None:
        known.append(store := Store(filesystem, f"{scheme}://" if scheme and not is_url(path) else ""))
    return store, path


def expand_remote(store: Store, path: str) -> tuple[list[RemotePath], bool]:
    """The files of a folder or a glob, sorted and without hidden ones, and True. Or one file, and False."""
    shown, path = without_secrets(store.prefix + path), path.rstrip("/")
    folder = re.sub(r"/?[^/]*[*?[].*", "", path)
    with _reaching(shown):
        try:
            found = store.filesystem.get_file_info(path)
        except OSError:
            if folder == path:
                raise
            found = fs.FileInfo(path, fs.FileType.NotFound)  # Windows refuses a name with wildcards
        if found.type == fs.FileType.File:
            return [RemotePath(store, found)], False
        if found.type == fs.FileType.Directory:
            folder = path
        elif folder == path:
            raise FullboreError(f"The file {shown} does not exist.", field="paths")
        listed = store.filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=True))
    wanted = re.compile(".*" if folder == path else _as_regex(path.lstrip("/")) + "(?:/.*)?")
    files = [
        RemotePath(store, file)
        for file in sorted(listed, key=lambda file: file.path.split("/"))
        if file.is_file
        and wanted.fullmatch(file.path.lstrip("/"))
        and not any(map(is_litter, file.path.lstrip("/").removeprefix(folder.lstrip("/")).split("/")))
    ]
    if not files:
        raise FullboreError(f"No file matches {shown}.", field="paths")
    return files, True


def _from_fsspec(url: str) -> tuple[Any, str]:
    try:
        from fsspec.core import url_to_fs

        return url_to_fs(url)
    except ImportError as error:
        raise FullboreError(
            f"To read {without_secrets(url)}, install fsspec and its package for that protocol ({error}).",
            field="paths",
        ) from error


def _as_regex(glob: str) -> str:
    parts = re.findall(r"\*\*/?|\[[^]]+]|.", glob)
    return "".join(
        _WILDCARDS.get(part) or (part.replace("[!", "[^") if len(part) > 1 else re.escape(part))
        for part in parts
    )


def _state_of(found: fs.FileInfo) -> tuple[int, int]:
    # A listing of S3 gives milliseconds, and a question about one file only seconds.
    return found.size or 0, (found.mtime_ns or 0) // 10**9


def without_secrets(text: str) -> str:
    """Without the user, password and query of any URL in it."""
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", re.sub(r"://[^\s/@:]*:[^\s@]*@", "://", text))


def describe(error: object) -> str:
    return without_secrets(" ".join(str(error).split()) or type(error).__name__)[:300].rstrip(".")


@contextlib.contextmanager
def _reaching(name: str) -> Iterator[None]:
    try:
        yield
    except FullboreError:
        raise
    except Exception as error:  # noqa: BLE001 - each of fsspec's file systems has errors of its own
        # Not chained, as the library's message may repeat a URL with its key.
        raise FullboreError(
            f"Cannot read {without_secrets(name)} ({describe(error)}).", field="paths"
        ) from None
