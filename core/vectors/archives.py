"""Models inside zip archives. One of several is named by a path through the archive: `glove.zip/50d.txt`."""

import contextlib
import errno
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import FullboreError
from ..files import compression_of

_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")  # the second starts an empty one
# zipfile raises RuntimeError for a password or an unknown compression.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OverflowError)


class Member(NamedTuple):
    """A file in an archive. `name` is empty while none has been chosen."""

    archive: Path
    name: str


def member_at(path: Path) -> Member | None:
    """None unless `path` is a zip archive, or leads through one."""
    with contextlib.suppress(OSError, StopIteration):
        archive = next(place for place in (path, *path.parents) if place.exists())
        if archive.is_file():
            with open(archive, "rb", buffering=0) as file:
                if file.read(4) in _MAGICS:
                    return Member(archive, "/".join(path.relative_to(archive).parts))
    return None


def needs_extracting(path: Path) -> bool:
    """Whether a path is, or leads through, an archive that `open_binary` cannot read as a single file."""
    return member_at(path) is not None and not (path.is_file() and compression_of(path))


def heads(archive: Path, size_bytes: int) -> Iterator[tuple[str, bytes]]:
    """The name and the first bytes of each file, but for those that archivers add."""
    with _opened(archive) as files:
        for name, entry in _entries(files).items():
            with files.open(entry) as file:
                yield name, file.read(size_bytes)


@contextlib.contextmanager
def extracted(member: Member, scratch: Path) -> Iterator[Path]:
    """A temporary copy of the file, with any arrays of a gensim save beside it. Errors name the original."""
    original = member.archive / member.name
    with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=scratch, ignore_cleanup_errors=True) as folder:
        with _opened(member.archive) as files:
            for name, entry in _entries(files).items():
                suffix = name.removeprefix(member.name)
                if not suffix or (suffix != name and "/" not in suffix and suffix.endswith((".npy", ".npz"))):
                    # The archive's own names could lead out of the folder.
                    safe_name = Path(original.name + suffix).name
                    with files.open(entry) as source, open(Path(folder, safe_name), "wb") as copy:
                        shutil.copyfileobj(source, copy, 1 << 20)
        try:
            yield Path(folder, original.name)
        except FullboreError as error:
            error.__init__(error.marked.replace(folder, str(original.parent)), field=error.field)
            raise


def _entries(files: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    named = ((PurePosixPath(entry.filename.lstrip("/")), entry) for entry in files.infolist())
    return {
        str(path): entry
        for path, entry in named
        if path.name and not entry.is_dir() and not path.name.startswith(".") and "__MACOSX" not in path.parts
    }


@contextlib.contextmanager
def _opened(archive: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(archive) as files:
            yield files
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # a fault of the disk, and not bad data or a seek to before the start
        raise FullboreError(
            f"{archive} is a zip archive that cannot be unpacked ({error}): fetch it again, or unpack it "
            "yourself.",
            field="model",
        ) from error
