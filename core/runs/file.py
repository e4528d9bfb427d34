"""Writing and reading run files: JSON Lines, a header first, only ever appended to.

The writer holds the file's lock for as long as it lives. That lock, and never a process id, says whether a
run is still going.
"""

import contextlib
import functools
import operator
import os
import time
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Self

import msgspec

from ..errors import FullboreError
from ..storage import locks
from .events import FORMAT, VERSION, AnyEvent, Event, Header, RunEnded, Sample
from .stored import Outline, SampleStore, StoredSample

SUFFIX = ".jsonl"
WORK_SUFFIX = ".work"
WHOLE_BYTES = 4 << 20  # the samples past this much of a file leave their bulk in it

_MAX_HEADER_BYTES = 16 << 20
_TAIL_BYTES = 1 << 16
_BUFFER_BYTES = 1 << 18
_MAX_S = 1e10
_KNOWN_EVENTS = {kind.__struct_config__.tag for kind in typing.get_args(AnyEvent)}
_decode_event = msgspec.json.Decoder(AnyEvent).decode
_decode_outline = msgspec.json.Decoder(
    functools.reduce(
        operator.or_, (Outline if kind is Sample else kind for kind in typing.get_args(AnyEvent))
    )
).decode


class _Label(msgspec.Struct):
    """The fields by which any line is recognised, in any version."""

    format: str = ""
    version: int = 0
    event: str = ""


class RunWriter:
    def __init__(self, path: Path, file: BinaryIO, last: Event) -> None:
        self.path = path
        self.lost_events = 0
        self._file = file
        self._seq = last.seq
        self._began = time.perf_counter() - last.t

    @classmethod
    def create(cls, path: Path, header: Header) -> Self:
        with _refusing(path):
            path.touch(mode=0o600, exist_ok=False)
            writer = cls(path, locks.acquire(path), Event())
            writer._append(msgspec.json.encode(header))
        return writer

    @classmethod
    def reopen(cls, path: Path) -> Self:
        """Go on where another writer stopped. The run's clock leaves out the time in between."""
        with _refusing(path):
            # A reader holds the lock for an instant to test it, and a writer for an instant after its end.
            file = locks.try_acquire(path, patience_s=1)
            if file is None:
                raise FullboreError(f"The run in {path} is still going.")
            writer = cls(path, file, [Event(), *RunReader(path).read_new()][-1])
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                writer._append(b"")  # the line that the last writer died in
        return writer

    def time_s(self, at: float | None = None) -> float:
        """The run's clock now, or at a `time.perf_counter`."""
        return round((time.perf_counter() if at is None else at) - self._began, 6)

    def write(self, event: Event, *, trial: int | None = None, at: float | None = None) -> None:
        """Stamp and append `event`. `at` is when it happened, by `time.perf_counter`, if that was not now."""
        self._seq += 1
        event.seq, event.trial, event.t = self._seq, trial, self.time_s(at)
        # A full disk costs the run some events, which the gap in `seq` shows, but must not cost it the job.
        try:
            self._append(msgspec.json.encode(event))
        except OSError:
            self.lost_events += 1

    def close(self) -> None:
        self._file.close()

    def _append(self, record: bytes) -> None:
        line = record + b"\n"
        end = self._file.seek(0, os.SEEK_END)
        if self._file.write(line) != len(line):
            self._file.truncate(end)
            raise OSError("The disk is full")


class RunReader:
    """Reads a run file as it grows. Events of unknown kinds are skipped, and damaged lines are counted."""

    def __init__(self, path: Path, *, whole_samples: bool = False) -> None:
        """`whole_samples` is quicker for a caller that looks into every sample, and keeps none."""
        self.path = path
        self._whole_samples = whole_samples
        self._store: SampleStore | None = None
        self.damaged_lines = 0
        self.is_behind = False  # the last read stopped short of the end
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
        self.is_behind = False
        events, first = [], self._position
        try:
            with self.path.open("rb", buffering=_BUFFER_BYTES) as file:
                file.seek(first)
                for line in file:
                    if 0 < max_bytes <= self._position - first:
                        self.is_behind = True
                        break
                    try:
                        events.append(self._decode(line))
                    except (ValueError, RecursionError):
                        if not line.endswith(b"\n"):
                            break
                        kind = _label(line).event
                        self.damaged_lines += bool(line.strip()) and (not kind or kind in _KNOWN_EVENTS)
                    self._position += len(line)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise FullboreError(f"Cannot read {self.path}: {error.strerror}.") from error
        return events

    def _decode(self, line: bytes) -> Event:
        if self._whole_samples or self._position < WHOLE_BYTES:
            event = _decode_event(line)
        elif isinstance(event := _decode_outline(line), Outline):
            self._store = self._store or SampleStore(self.path)
            figures = msgspec.structs.asdict(event)
            event = StoredSample(store=self._store, offset=self._position, size=len(line), **figures)
        if abs(event.t) > _MAX_S or (isinstance(event, Sample) and not 1e-6 <= event.interval_s <= _MAX_S):
            raise ValueError("No clock gives such a time")
        return event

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


def work_path(run_file: Path) -> Path:
    """The folder of a run's temporary files."""
    return Path(os.path.realpath(run_file)).with_suffix(WORK_SUFFIX)


def stop_request_path(run_file: Path) -> Path:
    """The file whose appearance asks a run's supervisor to stop."""
    return Path(os.path.realpath(run_file)).with_suffix(".stop")


@contextlib.contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FullboreError(f"Cannot write {path}: {error.strerror or error}.") from error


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
