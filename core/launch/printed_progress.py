"""Counting a job's progress from text: tqdm's bars, gensim's log, a user's pattern, or the progress file."""

import re
import time
from collections import defaultdict, deque

from ..progress.reporting import PREPARATION
from ..runs.events import PhaseBegan

_MAX_LINE_CHARS = 2000
_MAX_BARS = 256
_NUMBER = r"\d+(?:\.\d+)?[kMGT]?"
_TQDM = re.compile(
    rf"(?:(?P<name>.*?): +)?(?: *(?P<percent>\d+)%(?:\|[^|]*\|)? *(?P<done>{_NUMBER})/(?P<total>{_NUMBER})"
    r"|(?P<alone>\d+(?:\.\d+)?)(?P<label>[^\d\[\]]{0,40})) \[[\d:]+(?:<[\d:?]+)?, +(?P<rate>\?|[\d.]+)"
    r"(?:(?P<unit>[^\]/,]+)/s|[kMGT]?s/(?P<slow_unit>[^\],]+))[\],]"
)
_REPORT = re.compile(
    r"advance(?: +(?P<items>\d{1,15}))?|phase +(?P<name>\S+)(?: +(?P<total>\d{1,18}))?(?: +(?P<unit>.+))?"
)
_PREFIXES = " kMGT"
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
        self._units: set[str] = set()  # as tqdm has shown them with no number in front
        self._divisors: dict[str, int] = {}  # for each unit that is known to count in 1024s
        self._unfinished_report = b""
        self._has_reports = self._has_complained = False

    def feed_reports(self, chunk: bytes) -> str | None:
        """Take in more of the progress file, which outranks what is printed. Returns its first bad line."""
        *lines, self._unfinished_report = (self._unfinished_report + chunk).split(b"\n")
        unreadable = None
        for line in filter(None, (raw.decode(errors="replace").strip() for raw in lines)):
            if not (report := _REPORT.fullmatch(line)):
                unreadable, self._has_complained = unreadable if self._has_complained else line, True
                continue
            if report["name"] or (self._phase and not self._has_reports):
                name, unit = report["name"] or "running", report["unit"] or "items"
                self._begin(name[:80], unit[:40], _count(report["total"]), time.perf_counter())
            self._has_reports = True
            self.items += 0 if report["name"] else int(report["items"] or 1)
        return unreadable

    def feed(self, chunk: bytes, now: float | None = None) -> None:
        if self._has_reports:
            return
        now = time.perf_counter() if now is None else now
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
        title, unit = match["name"] or "", self._unit_of(match)
        alone = match["alone"] and match["alone"] + match["label"].strip().removesuffix(unit).strip()
        if unit not in self._divisors and _counts_in_1024s(alone or match["done"], unit, match):
            self._recount_in_1024s(unit, now)
        divisor = self._divisors.get(unit, 1000)
        total, done = _count(match["total"], divisor), _count(alone or match["done"], divisor) or 0
        # "Epoch 1" and "Epoch 2/10" are one phase.
        name = re.sub(r"[\W\d_]+", " ", title).strip().lower()[:40] or "running"
        goes_on = self._last_bar[1] == total and (done or self._bars[self._last_bar] == [0])
        if goes_on and (name, total) not in self._bars:
            name = self._last_bar[0]  # the same bar, whose title names the item in hand
        elif name == self._last_bar[0] and (name, total) not in self._bars:
            before = self._bars[self._last_bar]
            if before and done and done >= before[-1]:  # the same bar, with a new total
                self._bars[name, total] = self._bars.pop(self._last_bar)
        self._last_bar = (name, total)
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

    def _unit_of(self, match: re.Match[str]) -> str:
        """The M of "5.00MB/s" is a prefix only in a bar that scales its numbers. The unit may be MB."""
        unit = match["unit"] or match["slow_unit"]
        if match["slow_unit"] or match["rate"] == "?":
            self._units.add(unit)
        elif unit not in self._units and unit[0] in _PREFIXES[1:]:
            # Unscaled, a count is whole and a rate has two decimals.
            counts = match["alone"] or match["done"] + match["total"]
            is_scaled = not (counts.isdecimal() and re.search(r"\.\d\d$", match["rate"]))
            unit = unit[1:] if is_scaled or unit[1:] in self._units else unit
        return unit.strip()

    def _recount_in_1024s(self, unit: str, now: float) -> None:
        """Correct the bar in hand, whose k and M were taken for thousands until now."""
        self._divisors[unit] = 1024
        name, total = self._last_bar
        if not (self._phase and self._phase[1] == _UNITS.get(unit, unit) and self._bars[self._last_bar]):
            return
        before = self._bars.pop(self._last_bar)
        self._last_bar = (name, total and _in_1024s(total))
        after = self._bars[self._last_bar] = [_in_1024s(count) for count in before]
        self.items += sum(after) - sum(before)
        self._begin(*self._phase, total and _in_1024s(total) - after[-1], now)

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


def _count(text: str | None, divisor: int = 1000) -> int | None:
    match = re.fullmatch(r"(\d{1,18}(?:\.\d{1,20})?)([kMGT]?)", re.sub(r"[,_ ]", "", text or ""))
    return match and round(float(match[1]) * divisor ** _PREFIXES.index(match[2] or " "))


def _in_1024s(count: int) -> int:
    """What a count that was read with prefixes of 1000 comes to with prefixes of 1024."""
    power = (len(str(count)) - 1) // 3
    return round(count / 1000**power * 1024**power)


def _counts_in_1024s(done: str, unit: str, bar: re.Match[str]) -> bool:
    """tqdm prints "M" for either divisor. 1024 shows in "0.98M", or in a percentage that 1000 cannot give."""
    if unit == "iB" or any(re.fullmatch(r"0\.9\d[kMGT]", text or "") for text in (done, bar["total"])):
        return True
    if not bar["total"] or done[-1] == bar["total"][-1] or bar["total"][-1].isdigit():
        return False

    def is_possible(divisor: int) -> bool:
        percent = 100 * (_count(done, divisor) or 0) / max(1, _count(bar["total"], divisor) or 0)
        error = 0.5 + percent * (_rounding(done) + _rounding(bar["total"]))
        return abs(percent - int(bar["percent"])) <= error

    return not is_possible(1000) and is_possible(1024)


def _rounding(number: str) -> float:
    """The most by which a printed number is off, as a share of it."""
    return 0.5 / max(1, int(re.sub(r"\D", "", number)))
