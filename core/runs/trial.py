"""One execution of a job, as its events add up. A plain run has one trial, and a sweep has many."""

import bisect
import math
import operator
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..progress.reporting import PREPARATION
from .events import (
    Audit,
    Audited,
    Detailed,
    Event,
    Finding,
    Found,
    Logged,
    Measured,
    Named,
    Noted,
    PhaseBegan,
    Sample,
    SourceQuoted,
    StacksFailed,
    StacksSeen,
    Status,
    Steady,
    TrialEnded,
    TrialStarted,
)
from .stacks import StackLog
from .stored import whole

_MAX_LOADS = 1000  # of a longer phase, this many samples are spread evenly
_time = operator.attrgetter("t")


@dataclass
class Span:
    """One unbroken stretch of a phase. Times are the run's."""

    name: str
    start_s: float
    end_s: float
    items_before: int
    total: int | None
    unit: str
    items: int = 0

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


class _Totals(NamedTuple):
    sampled_s: float = 0
    busy_core_s: float = 0
    peak_memory_bytes: int | None = None

    def after(self, sample: Sample) -> "_Totals":
        peak, seconds = self.peak_memory_bytes, sample.interval_s
        peak = sample.memory_bytes if peak is None else max(peak, sample.memory_bytes or 0)
        return _Totals(self.sampled_s + seconds, self.busy_core_s + sample.busy_cores * seconds, peak)


@dataclass
class Trial:
    started: TrialStarted
    ended: TrialEnded | None = None
    status: Status = "running"
    spans: list[Span] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    log: list[str] = field(default_factory=list)
    notes: list[Noted] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, list[Measured]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    audit: Audit | None = None
    stacks: StackLog = field(default_factory=StackLog, compare=False)
    # What `until` needs: the events that are few, and the length of the log at each time.
    _rare_events: list[Event] = field(default_factory=list, repr=False)
    _log_lengths: list[tuple[float, int]] = field(default_factory=list, repr=False)
    # Before each sample and after the last, so that no frame has to go through a long run's samples.
    _totals: list[_Totals] = field(default_factory=lambda: [_Totals()], repr=False)

    def add(self, event: Event) -> None:
        if not isinstance(event, Sample | Logged | Measured | StacksSeen | Named | SourceQuoted):
            self._rare_events.append(event)
        match event:
            case PhaseBegan():
                self._reach(event.t, event.items)
                self.spans.append(Span(event.name, event.t, event.t, event.items, event.total, event.unit))
            case Sample():
                self.samples.append(event)
                self._totals.append(self._totals[-1].after(event))
                self._reach(event.t, event.items)
            case StacksSeen() | Named() | SourceQuoted():
                self.stacks.add(event)
            case StacksFailed():
                self.stacks.add(event)
                self.notes.append(Noted(message=event.message, t=event.t))
            case TrialEnded():
                self.ended, self.status = event, event.status
                self._reach(event.t, event.items)
            case Logged():
                self.log += log_lines(event)
                self._log_lengths.append((event.t, len(self.log)))
            case Noted():
                self.notes.append(event)
            case Detailed():
                self.details.update(event.facts)
            case Measured():
                self.metrics.setdefault(event.name, []).append(event)
            case Audited():
                self.audit = event.audit
            case Found():
                self.findings.append(event.finding)

    def until(self, t: float) -> "Trial":
        """The trial as it stood at a time on the run's clock. It shares `started` with this one."""
        if self.ended and self.ended.t <= t:
            return self
        past = Trial(self.started)
        for event in self._rare_events:
            if event.t <= t:
                past.add(event)
        past.stacks = self.stacks.until(t)
        past.samples = self.samples[: bisect.bisect_right(self.samples, t, key=_time)]
        past._totals = self._totals[: len(past.samples) + 1]
        if past.samples:
            past._reach(past.samples[-1].t, past.samples[-1].items)
        past._log_lengths = self._log_lengths[: bisect.bisect_right(self._log_lengths, (t, math.inf))]
        past.log = self.log[: past._log_lengths[-1][1]] if past._log_lengths else []
        for name, points in self.metrics.items():
            if count := bisect.bisect_right(points, t, key=_time):
                past.metrics[name] = points[:count]
        return past

    @property
    def workers(self) -> int | None:
        return self.started.workers

    @property
    def steady(self) -> Steady | None:
        return self.ended and self.ended.steady

    @property
    def stopped_early(self) -> bool:
        return self.ended is not None and self.ended.stopped_early

    @property
    def wall_s(self) -> float:
        return (self.spans[-1].end_s if self.spans else self.started.t) - self.started.t

    @property
    def cpu_s(self) -> float | None:
        if self.ended and self.ended.cpu_s is not None:
            return self.ended.cpu_s
        return self.samples[-1].cpu_s if self.samples else None

    @property
    def peak_memory_bytes(self) -> int | None:
        if self.ended:
            return self.ended.peak_memory_bytes
        return self._totals[-1].peak_memory_bytes

    def phases_s(self) -> dict[str, float]:
        seconds: dict[str, float] = defaultdict(float)
        for span in self.spans:
            seconds[span.name] += span.duration_s
        return {name: round(total, 6) for name, total in seconds.items()}

    def main_spans(self) -> list[Span]:
        """The phase that a sweep measured, or else the longest one past preparation that counts items."""
        if self.steady:
            return [span for span in self.spans if span.name == self.steady.phase]
        work = [span for span in self.spans if span.name not in PREPARATION]
        seconds = self.phases_s()
        main = max(work, key=lambda span: (span.items > 0, seconds[span.name]), default=None)
        return [span for span in work if main and span.name == main.name]

    def main_phase(self) -> str | None:
        return next((span.name for span in self.main_spans()), None)

    def items(self) -> int | None:
        return sum(span.items for span in self.main_spans()) or None

    def item_unit(self) -> str | None:
        return next((span.unit for span in self.main_spans() if span.items), None)

    def working_s(self, *, since_s: float = 0) -> float:
        """The time outside the phases of preparation."""
        spans = (span for span in self.spans if span.name not in PREPARATION)
        return sum(max(0, span.end_s - max(span.start_s, since_s)) for span in spans)

    def items_per_s(self) -> float | None:
        if self.steady:
            return self.steady.items_per_s
        items, seconds = self.items(), sum(span.duration_s for span in self.main_spans())
        return items / seconds if items and seconds > 0 else None

    def samples_within(self, start_s: float, end_s: float) -> list[Sample]:
        """The samples whose whole interval lies between two times."""
        return self.samples[slice(*self._indices_within(start_s, end_s))]

    def main_samples(self) -> list[Sample]:
        """The samples of the main phase, or of the part of it that a sweep measured."""
        return [sample for first, stop in self._main_indices() for sample in self.samples[first:stop]]

    def busy_cores(self) -> float | None:
        """The cores that the job kept busy in its main phase, on average, if that was long enough to tell."""
        if self.ended and self.cpu_s is not None and self.wall_s and len(self.spans) == 1 and not self.steady:
            return self.cpu_s / self.wall_s
        ends = [(self._totals[first], self._totals[stop]) for first, stop in self._main_indices()]
        seconds = sum(after.sampled_s - before.sampled_s for before, after in ends)
        core_s = sum(after.busy_core_s - before.busy_core_s for before, after in ends)
        return core_s / seconds if seconds else None

    def other_cores(self) -> float | None:
        """The cores that other programs kept busy during the main phase, on average."""
        main = self.main_samples()
        samples = [s for s in map(whole, main[:: len(main) // _MAX_LOADS + 1]) if s.core_load and s.job_load]
        core_s = sum((sum(s.core_load or ()) - sum(s.job_load or ())) / 100 * s.interval_s for s in samples)
        return core_s / sum(s.interval_s for s in samples) if samples else None

    def _indices_within(self, start_s: float, end_s: float) -> tuple[int, int]:
        first = bisect.bisect_left(self.samples, start_s, key=lambda s: s.t - s.interval_s)
        return first, max(first, bisect.bisect_right(self.samples, end_s, key=_time))

    def _main_indices(self) -> list[tuple[int, int]]:
        first_s, last_s = (self.steady.start_s, self.steady.end_s) if self.steady else (0, math.inf)
        spans = self.main_spans()
        return [self._indices_within(max(span.start_s, first_s), min(span.end_s, last_s)) for span in spans]

    def _reach(self, t: float, items: int) -> None:
        if self.spans:
            span = self.spans[-1]
            span.end_s, span.items = max(t, span.start_s), max(0, items - span.items_before)


def log_lines(event: Logged) -> list[str]:
    return [f"[{event.dropped:,} lines left out]", *event.lines] if event.dropped else event.lines
