"""What a job says of its own progress, through its board or by printing it, as events."""

import json
import time
from collections.abc import Iterator

import msgspec

from ..progress.board import Board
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
from .printed_progress import PrintedProgress


class JobReports:
    """A job that reports its own progress is believed over whatever it prints."""

    def __init__(self, board: Board, printed: PrintedProgress, *, interval_s: float) -> None:
        self.due_at = 0.0
        self.failure: Failure | None = None
        self.counts_itself = False
        self._board, self._printed, self._interval_s = board, printed, interval_s
        self._file = open(board.news_path, "rb")  # noqa: SIM115 - read a little at a time, until `close`
        self._lines = open(board.lines_path, "rb")  # noqa: SIM115
        self._unfinished = b""

    def items(self) -> int:
        return self._board.items() if self.counts_itself else self._printed.items

    def take(self) -> Iterator[tuple[float, Event]]:
        self.due_at = time.perf_counter() + self._interval_s
        if unreadable := self._printed.feed_reports(self._lines.read()):
            message = f"The progress file has a line that is neither advance nor phase: {unreadable!r:.60}."
            yield time.perf_counter(), Noted(message=message, warning=True)
        posts = list(self._new_posts())
        if not self.counts_itself and (self._board.items() or any(type(e) is PhaseBegan for _, e in posts)):
            self.counts_itself = True
            if self._printed.items and self._board.items():
                yield time.perf_counter(), PhaseBegan(name="running")
        yield from posts
        while self._printed.phases and not self.counts_itself:
            yield self._printed.phases.popleft()

    def close(self) -> None:
        self._file.close()
        self._lines.close()

    def _new_posts(self) -> Iterator[tuple[float, Event]]:
        *lines, self._unfinished = (self._unfinished + self._file.read()).split(b"\n")
        for line in lines:
            try:
                # Through UTF-8 and back, for a file name whose bytes are not text.
                post = json.loads(json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace"))
                match post.get("event"):
                    case "audit":
                        yield post["t"], Audited(audit=msgspec.convert(post, Audit))
                    case "finding":
                        yield post["t"], Found(finding=msgspec.convert(post, Finding))
                    case "failure":
                        self.failure = self.failure or msgspec.convert(post, Failure)
                    case _:
                        event = msgspec.convert(post, PhaseBegan | Noted | Detailed | Measured)
                        yield post["t"], event
            except ValueError as error:
                message = f"A report from the job was unreadable: {error}."
                yield time.perf_counter(), Noted(message=message, warning=True)
