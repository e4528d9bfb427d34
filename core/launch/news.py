"""What a job posts beside its counters, turned into events."""

import json
import time
from collections.abc import Iterator

import msgspec

from ..runs.events import (
    Audit,
    Audited,
    Detailed,
    Event,
    Failure,
    Finding,
    Found,
    Measured,
    Noted,
    PhaseBegan,
)


class News:
    def __init__(self, path: str) -> None:
        self.failure: Failure | None = None
        self._file = open(path, "rb")  # noqa: SIM115 - read a little at a time, until `close`
        self._unfinished = b""

    def take(self) -> Iterator[tuple[float, Event]]:
        """The events posted since the last call, each with its `time.monotonic`."""
        *lines, self._unfinished = (self._unfinished + self._file.read()).split(b"\n")
        for line in lines:
            try:
                post = json.loads(line)
                # Through UTF-8 and back, for a file name whose bytes are not text.
                post = json.loads(json.dumps(post, ensure_ascii=False).encode(errors="replace"))
                if event := self._event(post):
                    yield post["t"], event
            except ValueError as error:
                yield (
                    time.monotonic(),
                    Noted(message=f"A report from the job was unreadable: {error}.", warning=True),
                )

    def close(self) -> None:
        self._file.close()

    def _event(self, post: dict[str, object]) -> Event | None:
        match post.get("event"):
            case "audit":
                return Audited(audit=msgspec.convert(post, Audit))
            case "finding":
                return Found(finding=msgspec.convert(post, Finding))
            case "failure":
                self.failure = self.failure or msgspec.convert(post, Failure)
                return None
            case _:
                return msgspec.convert(post, PhaseBegan | Noted | Detailed | Measured)
