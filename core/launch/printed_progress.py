"""Counting a job's progress from what it prints: tqdm's bars, gensim's log, or a pattern of the user's."""

import re
import time
from collections import defaultdict, deque

from ..progress.reporting import PREPARATION
from ..runs.events import PhaseBegan

_MAX_LINE_CHARS = 2000
_MAX_BARS = 256
_NUMBER = r"\d+(?:\.\d+)?[kMGT]?"
_TQDM = re.compile(
    rf"(?:(?P<name>[^|]*?): +)?(?: *\d+%\|[^|]*\| *(?P<done>{_NUMBER})/(?P<total>{_NUMBER})"
    rf"|(?P<alone>{_NUMBER}) ?[A-Za-z]*) \[[\d:]+(?:<[\d:?]+)?, +(?:\?|{_NUMBER})"
    r"(?:(?P<unit>[^\]/,]+)/s|s/(?P<slow_unit>[^\],]+))[\],]"
)
_GENSIM = re.compile(
    r"EPOCH \d+ - PROGRESS: at [^,]+, (?P<rate>\d+) words/s"
    r"|EPOCH[ -]+\d+ ?: training on \d+ raw words \((?P<words>\d+) effective words\)"
    r"|training model with \d+ workers"
)
# Quick to look for, and too long to turn up in binary output, so that a flood is not held up.
_MARKS = [re.compile(mark) for mark in (rb"\[\d+:\d\d[<,:]", b"EPOCH", b"training model")]
_CURSOR_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNITS = {"it": "items", "B": "bytes", "iB": "bytes"}


class PrintedProgress:
    """Fed from the thread that reads the output, while another reads `items` and takes `phases`."""

    def __init__(self, pattern: str | None = None) -> None:
        self.items = 0
        self.phases: deque[tuple[float, PhaseBegan]] = deque(maxlen=1000)
        self._pattern = re.compile(pattern) if pattern else None
        self._unfinished = b""
        self._phase: tuple[str, str] | None = None
        self._bars: dict[tuple[str, int | None], list[int]] = defaultdict(list)
        self._last_mover: tuple[str, str] | None = None
        self._last_bar: tuple[str, int | None] = ("", -1)
        self._last_count = 0
        self._epoch_began: float | None = None

    def feed(self, chunk: bytes, now: float | None = None) -> None:
        now = time.monotonic() if now is None else now
        data = self._unfinished + chunk
        cut = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        # A bar is drawn after its carriage return, so the newest one has no ending yet.
        cut = len(data) if data.rstrip(b" ").endswith((b"]", b"\x1b[A")) and b"\r" in data else cut
        data, self._unfinished = data[:cut], data[cut:][-_MAX_LINE_CHARS:]
        if self._pattern is None and not any(mark.search(data) for mark in _MARKS):
            return
        for line in re.split(r"[\r\n]+", _CURSOR_CODES.sub("", data.decode(errors="replace"))):
            if self._pattern:
                self._read_pattern(self._pattern, line[:_MAX_LINE_CHARS], now)
            elif len(line) > _MAX_LINE_CHARS:
                continue
            elif ("/s" in line or "s/" in line) and (bar := _TQDM.match(line.lstrip())):
                self._read_bar(bar, now)
            elif ("EPOCH" in line or "training model" in line) and (entry := _GENSIM.search(line)):
                self._read_gensim(entry, now)

    def _begin(self, name: str, unit: str, total: int | None, now: float) -> None:
        self._phase = (name, unit)
        self.phases.append((now, PhaseBegan(name=name, unit=unit, total=total, items=self.items)))

    def _read_pattern(self, pattern: re.Pattern[str], line: str, now: float) -> None:
        """A group holds a running count, which may start again. With none, each match is an item."""
        if not (match := pattern.search(line)):
            return
        if not pattern.groups:
            self.items += 1
        elif (count := _count(match.groupdict().get("done") or match[1])) is not None:
            # Workers print a little out of order, so only a deep fall is a new start.
            starts_again = count < self._last_count / 4
            if (total := _count(match.groupdict().get("total"))) and (starts_again or not self._phase):
                self._begin("running", "items", total, now)
            before = 0 if starts_again else self._last_count
            self._last_count = max(count, before)
            self.items += self._last_count - before

    def _read_bar(self, match: re.Match[str], now: float) -> None:
        title, total = match["name"] or "", _count(match["total"])
        done = _count(match["done"] or match["alone"]) or 0
        # "Epoch 1" and "Epoch 2/10" are one phase.
        name = re.sub(r"[\W\d_]+", " ", title).strip().lower()[:40] or "running"
        goes_on = self._last_bar[1] == total and (done or self._bars[self._last_bar] == [0])
        if goes_on and (name, total) not in self._bars:
            name = self._last_bar[0]  # the same bar, whose title names the item in hand
        self._last_bar = (name, total)
        unit = (match["unit"] or match["slow_unit"]).strip()
        phase = (name.split()[0] if name.split()[0] in PREPARATION else name, _UNITS.get(unit, unit))
        step = self._advance(self._bars[name, total], done)
        if done == 0 and self._phase in (None, phase):
            self._begin(*phase, total, now)
        # An outer bar moves once between runs of an inner one, and must not take the phase from it.
        if step and phase != self._phase and (self._phase is None or self._last_mover == phase):
            self._begin(*phase, total and total - done + step, now)
        if step:
            self._last_mover = phase
            self.items += step * (phase == self._phase)

    @staticmethod
    def _advance(bars: list[int], done: int) -> int:
        """How far one of the bars that look alike has moved. `bars` are their counts, the last to move last.

        Several workers may each draw such a bar, which shows as a count that goes backwards.
        """
        if done == 0:
            if bars:
                bars.remove(max(bars))  # it starts again
            bars.append(0)
            return 0
        if done in bars:
            return 0  # only drawn again
        before = next((count for count in bars if count < done), 0 if bars else done)
        if before in bars:
            bars.remove(before)
        bars[:] = [*bars[-_MAX_BARS:], done]
        return done - before

    def _read_gensim(self, match: re.Match[str], now: float) -> None:
        """Within an epoch gensim prints only its mean rate so far, which the time turns into a count."""
        if self._phase != ("training", "effective words"):
            self._begin("training", "effective words", None, now)
        if match["rate"]:
            if self._epoch_began is None:
                self._epoch_began = now - 1  # its first report comes after a second
            count = round(int(match["rate"]) * (now - self._epoch_began))
        else:
            count = int(match["words"] or 0)
        self.items += max(0, count - self._last_count)
        self._last_count = max(count, self._last_count)
        if not match["rate"]:
            self._epoch_began, self._last_count = now, 0


def _count(text: str | None) -> int | None:
    match = re.fullmatch(r"(\d{1,18}(?:\.\d{1,9})?)([kMGT]?)", re.sub(r"[,_ ]", "", text or ""))
    return match and round(float(match[1]) * 1000 ** " kMGT".index(match[2] or " "))
