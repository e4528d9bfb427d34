"""Reading a binary model forwards, so that it may be compressed, while knowing the position for errors."""

import io
import mmap
import os
import re
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ..errors import FullboreError
from ..files import compression_of

_STEP_BYTES = 1 << 20


class ByteStream:
    def __init__(self, path: Path, file: io.BufferedReader) -> None:
        self.path = path
        self.size_bytes = None if compression_of(path) else os.fstat(file.fileno()).st_size
        self._file = file
        self._ahead, self._at = b"", 0  # what has been read from the file, and how much of that is used
        self.position = 0

    def peek(self, n: int) -> bytes:
        self._look_ahead(n)
        return self._ahead[self._at : self._at + n]

    def read(self, n: int, what: str) -> bytes:
        """Exactly `n` bytes of `what`."""
        data = self._ahead[self._at : self._at + n]
        self._at += len(data)
        if len(data) < n:
            data += self._file.read(n - len(data))
        self.position += len(data)
        if len(data) < n:
            raise self.truncation(what)
        return data

    def unpack(self, layout: str, what: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(struct.calcsize(layout), what))

    def skip(self, n: int, what: str, *, copy: IO[bytes] | None = None) -> None:
        if self.size_bytes is None:
            for done in range(0, n, _STEP_BYTES):
                piece = self.read(min(_STEP_BYTES, n - done), what)
                if copy:
                    copy.write(piece)
        elif self.position + n > self.size_bytes:
            raise self.truncation(f"{what}, which would end at byte {self.position + n:,}")
        else:
            self.position = self._file.seek(self.position + n)
            self._ahead, self._at = b"", 0

    def map(self, n: int, what: str, scratch: Path) -> memoryview:
        """The next `n` bytes, mapped. Those of a compressed file go to a nameless one in `scratch`."""
        if n == 0:
            return memoryview(b"")
        if self.size_bytes is not None:
            self.skip(n, what)
            return _mapped(self._file)[self.position - n : self.position]
        with tempfile.TemporaryFile(dir=scratch) as copy:
            self.skip(n, what, copy=copy)
            copy.flush()
            return _mapped(copy)

    def records(self, pattern: bytes, longest: int, most: int) -> Iterator[list[bytes]]:
        """Up to `most` matches that follow each other, in batches. It stops where none fits."""
        # The rest is taken in one piece at the first misfit, so that the search skips nothing.
        record, record_or_rest = re.compile(pattern, re.DOTALL), re.compile(pattern + rb"|.+", re.DOTALL)
        while most > 0:
            self._look_ahead(longest + _STEP_BYTES)
            batch = record_or_rest.findall(self._ahead, self._at)[:most]
            if batch and not record.fullmatch(batch[-1]):
                batch.pop()
            if not batch:
                return
            used = sum(map(len, batch))
            self.position, self._at, most = self.position + used, self._at + used, most - len(batch)
            yield batch

    def truncation(self, what: str) -> FullboreError:
        end = self.size_bytes or self.position + len(self._ahead) - self._at
        return FullboreError(f"{self.path} is truncated: it ends at byte {end:,}, in {what}. Fetch it again.")

    def damage(self, problem: str) -> FullboreError:
        return FullboreError(f"{self.path} is damaged at byte {self.position:,}: {problem}.")

    def _look_ahead(self, n: int) -> None:
        if (lacking := n - (len(self._ahead) - self._at)) > 0:
            self._ahead, self._at = self._ahead[self._at :] + self._file.read(lacking), 0


def _mapped(file: IO[bytes]) -> memoryview:
    position = os.lseek(file.fileno(), 0, os.SEEK_CUR)
    mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    os.lseek(file.fileno(), position, os.SEEK_SET)  # on Windows, mapping a file rewinds it
    return memoryview(mapped)
