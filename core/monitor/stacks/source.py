"""Keeping a few lines of the user's source around the places where a job spends its time."""

import contextlib
import linecache
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...runs.events import Frame, SourceQuoted

_LEAST_S = 0.1
_LEAST_SHARE = 0.02  # of the trial so far
_MOST_PLACES = 100
_AROUND_LINES = 3
_STATEMENT_LINES = 12
_MAX_LINE_CHARS = 200
_MAX_FILE_BYTES = 4 << 20


class SourceQuoter:
    def __init__(self) -> None:
        self._seconds: dict[tuple[str, int], float] = defaultdict(float)
        self._quoted: set[tuple[str, int]] = set()

    def add(self, seconds: Mapping[Frame, float], elapsed_s: float) -> Iterator[SourceQuoted]:
        """Count more time at some frames, and quote those that have just come to matter."""
        for frame, more_s in seconds.items():
            place = frame.file, frame.line
            self._seconds[place] += more_s
            matters = self._seconds[place] >= max(_LEAST_S, _LEAST_SHARE * elapsed_s)
            if matters and place not in self._quoted and len(self._quoted) < _MOST_PLACES:
                self._quoted.add(place)
                yield from quote(*place)


def quote(file: str, line: int) -> Iterator[SourceQuoted]:
    """The statement that begins at `line`, and the lines around it, if the file can be read."""
    lines = source_lines(file)
    if not 0 < line <= len(lines):
        return
    last, depth = line - 1, 0
    for text in lines[last : last + _STATEMENT_LINES]:
        last += 1
        if (depth := depth + sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))) <= 0:
            break
    first = max(1, line - _AROUND_LINES)
    kept = lines[first - 1 : max(last, line + _AROUND_LINES)]
    yield SourceQuoted(file=file, first_line=first, lines=[quoted_line(text) for text in kept])


def source_lines(file: str) -> list[str]:
    """As Python reads them, or none if the file cannot be read."""
    with contextlib.suppress(OSError, ValueError):
        if os.path.isabs(file) and os.path.isfile(file) and os.path.getsize(file) <= _MAX_FILE_BYTES:
            linecache.checkcache(file)
            return linecache.getlines(file)
    return []


def quoted_line(text: str) -> str:
    return text.rstrip().expandtabs()[:_MAX_LINE_CHARS]
