"""The local copy of a far run file: a header that names the host, and then the very same bytes."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any, BinaryIO, Self

import msgspec

from ...errors import FullboreError
from ...runs.file import SUFFIX
from ...storage import locks
from ...storage.folders import make_private, runs_folder


class Copy:
    """Holds the file's lock, as a supervisor would, so that every reader takes the run for a live one."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self._file = file
        with path.open("rb") as reader:
            self._header_bytes = len(reader.readline())

    @classmethod
    def create(cls, header: dict[str, Any], host: str) -> Self:
        """Raises `FileExistsError` if the history has the run already, as when both machines share a home."""
        if not re.fullmatch(r"[\w-]{1,100}", str(header.get("id"))):
            raise FullboreError(f"{host} sent a run with no proper id.", field="host")
        path = make_private(runs_folder()) / (header["id"] + SUFFIX)
        path.touch(mode=0o600, exist_ok=False)
        file = locks.acquire(path)
        _write_all(file, msgspec.json.encode(header | {"host": host}) + b"\n")
        return cls(path, file)

    @classmethod
    def reopen(cls, path: Path) -> Self:
        if (file := locks.try_acquire(path, patience_s=1)) is None:
            raise FullboreError(f"The run in {path} is still going.")
        return cls(path, file)

    @property
    def events_bytes(self) -> int:
        return os.fstat(self._file.fileno()).st_size - self._header_bytes

    def append(self, data: bytes) -> None:
        """Half a line is fine: readers wait for the rest, and the next connection goes on from that byte."""
        _write_all(self._file, data)

    def tell(self, problem: str | None) -> None:
        """Leave word for readers of why the copy is behind, or that it no longer is."""
        with contextlib.suppress(OSError):
            if problem is None:
                _problem_path(self.path).unlink(missing_ok=True)
            else:
                _problem_path(self.path).write_text(problem, encoding="utf-8")

    def close(self) -> None:
        self._file.close()


def problem_of(run_file: Path) -> str | None:
    try:
        return _problem_path(run_file).read_text(encoding="utf-8", errors="replace") or None
    except OSError:
        return None


def _problem_path(run_file: Path) -> Path:
    return Path(os.path.realpath(run_file)).with_suffix(".link")


def _write_all(file: BinaryIO, data: bytes) -> None:
    while data:
        data = data[file.write(data) :]
