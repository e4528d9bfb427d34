"""Reading a binary model forwards, so that it may be compressed, while knowing the position for errors."""

import io
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import FullboreError
from ..intake import compression_of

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

    def require(self, n: int, what: str) -> None:
        """Refuse at once a file that is seen to lack the next `n` bytes."""
        if self.size_bytes is not None and self.position + n > self.size_bytes:
            raise self.truncation(f"{what}, which would end at byte {self.position + n:,}")

    def skip(self, n: int, what: str) -> None:
        self.require(n, what)
        if self.size_bytes is None:
            for done in range(0, n, _STEP_BYTES):
                self.read(min(_STEP_BYTES, n - done), what)
        else:
            self.position = self._file.seek(self.position + n)
            self._ahead, self._at = b"", 0

    def records(self, pattern: re.Pattern[bytes], longest: int, most: int) -> Iterator[list[Any]]:
        """The groups of up to `most` matches that follow each other, in batches. It stops where none fits."""
        while most > 0:
            self._look_ahead(longest + _STEP_BYTES)
            batch, at, match, ahead = [], self._at, pattern.match, self._ahead
            while len(batch) < most and (found := match(ahead, at)):
                batch.append(found.groups())
                at = found.end()
            if not batch:
                return
            self.position += at - self._at
            self._at, most = at, most - len(batch)
            yield batch

    def truncation(self, what: str) -> FullboreError:
        end = self.size_bytes or self.position + len(self._ahead) - self._at
        return FullboreError(f"{self.path} is truncated: it ends at byte {end:,}, in {what}. Fetch it again.")

    def damage(self, problem: str) -> FullboreError:
        return FullboreError(f"{self.path} is damaged at byte {self.position:,}: {problem}.")

    def _look_ahead(self, n: int) -> None:
        if (lacking := n - (len(self._ahead) - self._at)) > 0:
            self._ahead, self._at = self._ahead[self._at :] + self._file.read(lacking), 0
