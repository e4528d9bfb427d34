"""Small JSON files of what a user set or named, each with a format version."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from ..errors import FullboreError
from . import locks
from .atomic import replacing
from .folders import make_private


class Record(msgspec.Struct, kw_only=True):
    """A file's content. Each kind of file is a subclass, which gives its own defaults to every field."""

    format: str = ""
    version: int = 1


R = TypeVar("R", bound=Record)


class DamagedRecordError(FullboreError):
    pass


class RecordFile(Generic[R]):
    """A file that several processes may change. One that is damaged, or newer, is never written over."""

    def __init__(self, path: Path, kind: type[R]) -> None:
        self.path = path
        self._kind = kind

    def read(self) -> R:
        """The content, or the defaults if there is no file."""
        blank = self._kind()
        try:
            text = self.path.read_bytes().removeprefix(b"\xef\xbb\xbf")
            label = msgspec.json.decode(text, type=Record)
            if label.format != blank.format:
                raise ValueError(f"its format is not {blank.format}")
            if label.version > blank.version:
                raise FullboreError(
                    f"{self.path} has format version {label.version}, "
                    f"and this Fullbore reads up to {blank.version}: upgrade it."
                )
            return msgspec.json.decode(text, type=self._kind)
        except FileNotFoundError:
            return blank
        except OSError as error:
            raise FullboreError(f"Cannot read {self.path}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise DamagedRecordError(
                f"{self.path} is damaged ({error}): mend it, or the next change moves it to "
                f"{self._spare_path().name} and starts afresh."
            ) from error

    @contextlib.contextmanager
    def changing(self) -> Iterator[R]:
        """Yield the content as it is now, and save it whole when the block succeeds."""
        try:
            with locks.acquire(make_private(self.path.parent) / f".{self.path.name}.lock"):
                try:
                    record, is_damaged = self.read(), False
                except DamagedRecordError:
                    record, is_damaged = self._kind(), True
                yield record
                with replacing(self.path) as draft:
                    draft.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
                    draft.chmod(0o600)
                    if is_damaged:
                        self.path.rename(self._spare_path())
        except OSError as error:
            raise FullboreError(f"Cannot write {self.path}: {error.strerror or error}.") from error

    def _spare_path(self) -> Path:
        paths = (self.path.with_name(f"{self.path.name}.damaged-{n}") for n in itertools.count(1))
        return next(path for path in paths if not path.exists())
