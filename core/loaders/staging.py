"""What the loaders keep in the cache: indexes, and plain copies of text that is packed or not UTF-8."""

import codecs
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import FullboreError
from ..files import compression_of, open_text, text_form
from ..files.changes import unchanging
from ..files.text import MIXED
from ..limits import MAX_ROW_BYTES
from ..progress.reporting import phase
from ..storage.cache import Cache, Entry, hold

Item = TypeVar("Item")
Result = TypeVar("Result")

_STEP_BYTES = 1 << 20


class Staged:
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
        return Staged, (self.path,)


def stage(kind: str, build: Callable[[Path], object], *, sources: Sequence[Path], key: Any) -> Staged:
    """The cached folder for these sources, which `build` fills if there is none."""

    def build_in_phase(folder: Path) -> None:
        try:
            with phase("indexing"), unchanging(sources):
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


def plain_text(path: Path, encoding: str | None, copy: Path) -> tuple[Path, list[str]]:
    """The text as plain UTF-8 with LF or CRLF line ends, and what to announce whenever it is used.

    That is `path` itself if possible, and else `copy`, which is written. No line of it is past the limit.
    """
    form = text_form(path, encoding)
    if compression_of(path) is None and form.is_utf8 and form.newline == "\n":
        _check_line_lengths(path, path)
        return path, [form.announcement] if form.announcement else []
    notes: list[str] = []
    with open_text(path, encoding, announce=notes.append) as text, copy.open("wb") as plain:
        unbroken = 0
        # Stopping early keeps a small archive of one endless line from filling the disk.
        while unbroken <= MAX_ROW_BYTES and (block := text.read(_STEP_BYTES)):
            unbroken = 0 if "\n" in block else unbroken + len(block)
            plain.write(block.encode(errors="replace"))
    _check_line_lengths(path, copy)
    return copy, notes


def _check_line_lengths(path: Path, plain: Path) -> None:
    """Hop from a line's start to the last line end within the limit, which reads little of a sound file."""
    start, size_bytes = 0, plain.stat().st_size
    with plain.open("rb") as file:
        while size_bytes - start > MAX_ROW_BYTES:
            for end in range(start + MAX_ROW_BYTES + 1, start, -_STEP_BYTES):
                low = file.seek(max(start, end - _STEP_BYTES))
                if (found := file.read(end - low).rfind(b"\n")) >= 0:
                    start = low + found + 1
                    break
            else:
                raise FullboreError(
                    f"{path}, line {line_at(plain, start)} is over {MAX_ROW_BYTES:,} bytes long."
                )


def check_utf8(path: Path, content: bytes, first_line: int) -> None:
    try:
        _ = content.isascii() or content.decode()
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise FullboreError(
            f"{path}, line {line}: the byte 0x{content[error.start]:02X} is not UTF-8; give --encoding "
            f"{MIXED} to read stray bytes as Western text, or its real encoding with --encoding.",
            field="encoding",
        ) from None


def line_at(plain: Path, offset: int) -> int:
    with plain.open("rb") as file:
        steps = (min(_STEP_BYTES, offset - done) for done in range(0, offset, _STEP_BYTES))
        return 1 + sum(file.read(step).count(b"\n") for step in steps)


def start_of_line(plain: Path, lines_before: int) -> int:
    """The offset of a line. A byte-order mark is no part of the first."""
    with plain.open("rb") as file:
        if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            file.seek(0)
        for _ in range(lines_before):
            if not file.readline():
                break
        return file.tell()
