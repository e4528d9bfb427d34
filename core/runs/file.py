"""Writing and reading run files: JSON Lines, a header first, only ever appended to.

The writer holds the file's lock for as long as it lives. That lock, and never a process id, says whether a
run is still going.
"""

import contextlib
import os
import time
import typing
from pathlib import Path

import msgspec

from ..errors import FullboreError
from ..storage import locks
from .events import FORMAT, VERSION, AnyEvent, Event, Header, RunEnded

SUFFIX = ".jsonl"

_MAX_HEADER_BYTES = 16 << 20
_TAIL_BYTES = 1 << 16
_KNOWN_EVENTS = {kind.__struct_config__.tag for kind in typing.get_args(AnyEvent)}
_decode_event = msgspec.json.Decoder(AnyEvent).decode


class _Label(msgspec.Struct):
    """The fields by which any line is recognised, in any version."""

    format: str = ""
    version: int = 0
    event: str = ""


class RunWriter:
    def __init__(self, path: Path, header: Header) -> None:
        path.touch(mode=0o600, exist_ok=False)
        self._file = locks.acquire(path)
        self._began = time.monotonic()
        self._seq = 0
        self._append(header)

    def write(self, event: Event, *, trial: int | None = None, at: float | None = None) -> Event:
        """Stamp and append `event`. `at` is when it happened, by `time.monotonic`, if that was not now."""
        self._seq += 1
        event.seq, event.trial = self._seq, trial
        event.t = round((time.monotonic() if at is None else at) - self._began, 6)
        # A full disk costs the run some events, which the gap in `seq` shows, but must not cost it the job.
        with contextlib.suppress(OSError):
            self._append(event)
        return event

    def close(self) -> None:
        self._file.close()

    def _append(self, record: msgspec.Struct) -> None:
        line = msgspec.json.encode(record) + b"\n"
        end = self._file.seek(0, os.SEEK_END)
        if self._file.write(line) != len(line):
            self._file.truncate(end)
            raise OSError("The disk is full")


class RunReader:
    """Reads a run file as it grows. Events of unknown kinds are skipped, and damaged lines are counted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged_lines = 0
        try:
            with path.open("rb") as file:
                line = file.readline(_MAX_HEADER_BYTES)
        except OSError as error:
            raise FullboreError(f"Cannot read {path}: {error.strerror}.") from error
        self.header = _decode_header(line, path)
        self._position = len(line)

    def is_live(self) -> bool:
        return locks.is_held(self.path)

    def read_new(self, *, max_bytes: int = -1) -> list[Event]:
        """The events added since the last call, or about `max_bytes` of them. Half a line has to wait."""
        try:
            with self.path.open("rb") as file:
                file.seek(self._position)
                lines = file.readlines(max_bytes)
        except FileNotFoundError:
            return []
        events = []
        for line in lines:
            try:
                events.append(_decode_event(line))
            except (ValueError, RecursionError):
                if not line.endswith(b"\n"):
                    break
                kind = _label(line).event
                self.damaged_lines += bool(line.strip()) and (not kind or kind in _KNOWN_EVENTS)
            self._position += len(line)
        return events

    def ending(self) -> RunEnded | None:
        """The run's last event if it has ended, found without reading the rest."""
        with self.path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read().splitlines()
        for line in reversed(lines):
            with contextlib.suppress(ValueError, RecursionError):
                event = _decode_event(line)
                return event if isinstance(event, RunEnded) else None
        return None


def stop_request_path(run_file: Path) -> Path:
    """The file whose appearance asks a run's supervisor to stop."""
    return Path(os.path.realpath(run_file)).with_suffix(".stop")


def _label(line: bytes) -> _Label:
    try:
        return msgspec.json.decode(line, type=_Label)
    except (ValueError, RecursionError):
        return _Label()


def _decode_header(line: bytes, path: Path) -> Header:
    line = line.removeprefix(b"\xef\xbb\xbf")
    label = _label(line)
    if label.format != FORMAT:
        raise FullboreError(f"{path} is not a Fullbore run file.")
    if label.version > VERSION:
        raise FullboreError(
            f"{path} has format version {label.version}, and this Fullbore reads up to {VERSION}: upgrade it."
        )
    try:
        return msgspec.json.decode(line, type=Header)
    except ValueError as error:
        raise FullboreError(f"The first line of {path} is damaged: {error}.") from error
