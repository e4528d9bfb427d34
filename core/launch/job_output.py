"""A job's standard output and error as log lines: never holding the job up, and never growing without end."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO

from ..runs.events import Logged
from .system import system

MAX_LINE_CHARS = 2000
BURST_LINES = 5000
LINES_PER_S = 200
MAX_LOG_CHARS = 4_000_000
LAST_LINES = 50  # kept whatever the limits, since they usually say why a job failed

_INTERVAL_S = 0.25
_BUFFER_BYTES = 1 << 20
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def clean_line(raw: bytes) -> str:
    """The text that a terminal would be left showing, without anything that could control one."""
    shown = raw.rstrip(b"\r").rpartition(b"\r")[2]
    text = _TERMINAL_CODES.sub("", shown[: 4 * MAX_LINE_CHARS].decode(errors="replace"))
    return text if len(text) <= MAX_LINE_CHARS else text[:MAX_LINE_CHARS] + "…"


class JobOutput:
    def __init__(self, pipe: IO[bytes], listen: Callable[[bytes], None]) -> None:
        """`listen` hears all the output as it comes, on another thread."""
        self._listen = listen
        self.due_at = 0.0
        self.last_line = ""
        self._lock = threading.Lock()
        self._pending = bytearray()
        self._dropped = 0
        self._allowance = float(BURST_LINES)
        self._allowed_at = time.perf_counter()
        self._chars_left = MAX_LOG_CHARS
        self._finished = False
        self._reader = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._reader.start()

    def finish(self) -> None:
        """Take in the last of the output, after the job has ended."""
        self._reader.join(timeout=1)
        self._finished = True

    def take(self) -> Iterator[tuple[float, Logged]]:
        """The lines printed since the last call. Over the limits, the newest win and the rest are counted."""
        now = time.perf_counter()
        self._allowance = min(BURST_LINES, self._allowance + (now - self._allowed_at) * LINES_PER_S)
        self._allowed_at, self.due_at = now, now + _INTERVAL_S
        allowed = int(self._allowance) if self._chars_left > 0 else 0
        if self._finished:
            allowed = max(allowed, LAST_LINES)
        with self._lock:
            end = len(self._pending) if self._finished else self._pending.rfind(b"\n") + 1
            if not (allowed and end):
                return
            raw = bytes(self._pending[:end]).removesuffix(b"\n").rsplit(b"\n", allowed)
            del self._pending[:end]
            dropped, self._dropped = self._dropped, 0
        if len(raw) > allowed:
            dropped += raw.pop(0).count(b"\n") + 1
        lines = [clean_line(line) for line in raw]
        self._allowance -= len(lines)
        self._chars_left -= sum(len(line) + 3 for line in lines)  # with its quotes and comma
        self.last_line = next((line for line in reversed(lines) if line.strip()), self.last_line)
        yield now, Logged(lines=lines, dropped=dropped)

    def _drain(self, pipe: IO[bytes]) -> None:
        system.widen_pipe(pipe, _BUFFER_BYTES)
        with pipe:
            while chunk := os.read(pipe.fileno(), _BUFFER_BYTES):
                self._listen(chunk)
                with self._lock:
                    self._pending += chunk
                    if (excess := len(self._pending) - _BUFFER_BYTES) > 0:
                        cut = self._pending.find(b"\n", excess, excess + 4 * MAX_LINE_CHARS) + 1 or excess
                        self._dropped += self._pending.count(b"\n", 0, cut)
                        del self._pending[:cut]
                if len(chunk) < 1 << 15:
                    time.sleep(0.01)  # let small writes gather, instead of waking for each
