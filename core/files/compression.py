"""Opening gzip, bzip2, xz and zstd files, and zip archives of one file, whatever they are called."""

import bz2
import contextlib
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..errors import FullboreError


class _Codec(NamedTuple):
    magic: bytes  # a regular expression
    suffixes: tuple[str, ...]
    open: Callable[[BinaryIO], Any]


def _open_zstd(file: BinaryIO) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


def _only_member(file: BinaryIO) -> zipfile.ZipInfo | None:
    """The file in an archive that holds one, apart from what file browsers add."""
    with contextlib.suppress(*_DAMAGE), zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if not _ZIP_LITTER.search(member.filename)]
        return members[0] if len(members) == 1 else None


def _open_zip(file: BinaryIO) -> Any:
    with zipfile.ZipFile(file) as archive:  # its member stays open
        return archive.open(_only_member(file) or "")


_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_ZIP_LITTER = re.compile(r"/$|^__MACOSX/|(^|/)(\.DS_Store|Thumbs\.db)$")
_CODECS = {
    "zip": _Codec(rb"PK\x03\x04", (), _open_zip),
    "gzip": _Codec(rb"\x1f\x8b\x08", (".gz", ".gzip", ".dz"), lambda file: gzip.GzipFile(fileobj=file)),
    "bzip2": _Codec(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", (".bz2",), bz2.BZ2File),
    "xz": _Codec(rb"\xfd7zXZ\x00", (".xz",), lzma.LZMAFile),
    "zstd": _Codec(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", (".zst", ".zstd"), _open_zstd),
}


def compression_of(path: Path) -> str | None:
    """`gzip`, `bzip2`, `xz`, `zstd` or `zip`, or None for a file that can be read, and mapped, as it is."""
    with _open_raw(path) as file:
        head = file.read(10)
        name = next((name for name, codec in _CODECS.items() if re.match(codec.magic, head)), None)
        return None if name == "zip" and not _only_member(file) else name


def content_suffix(path: Path) -> str:
    """The suffix that names the content, in lower case: `.csv` for `Reviews.CSV.gz`."""
    if path.suffix.lower() == ".zip" and path.is_file():
        with _open_raw(path) as file:
            path = Path(member.filename) if (member := _only_member(file)) else path
    packed = any(path.suffix.lower() in codec.suffixes for codec in _CODECS.values())
    return (Path(path.stem) if packed else path).suffix.lower()


@contextlib.contextmanager
def open_binary(path: Path) -> Iterator[io.BufferedReader]:
    """The file's bytes, unpacked as they are read. A damaged or truncated archive raises `FullboreError`."""
    name = compression_of(path)
    with _open_raw(path) as file:
        if name is None:
            yield file
        else:
            try:
                stream = _CODECS[name].open(file)
            except _DAMAGE as error:  # such as a password
                raise FullboreError(f"{path} cannot be unpacked ({error}).") from error
            with stream:
                yield io.BufferedReader(_Unpacking(stream, f"{path} is a damaged {name} file"), 1 << 16)


def _open_raw(path: Path) -> io.BufferedReader:
    try:
        return open(path, "rb")
    except OSError as error:
        raise FullboreError(f"Cannot read {path}: {error.strerror}.") from error


class _Unpacking(io.RawIOBase):
    """Names the errors of reading alone, so that a caller's full disk is not blamed on the archive."""

    def __init__(self, stream: Any, complaint: str) -> None:
        self._stream = stream
        self._complaint = complaint

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except _DAMAGE as error:
            raise FullboreError(f"{self._complaint} ({error}): fetch or pack it again.") from error
