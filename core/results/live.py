"""A running trial at this moment: the headline numbers of the terminal and the window."""

import bisect
import math
import platform
from dataclasses import dataclass
from typing import NamedTuple

from .. import units
from ..diagnosis.scaling import typical_trial
from ..diagnosis.trial_findings import diagnose_trial
from ..progress.reporting import PREPARATION
from ..runs.events import Finding, Header
from ..runs.recording import Recording
from ..runs.trial import Span, Trial
from ..tuning.observations import Candidate, describe_candidate
from .history import busy_of
from .result import RunResult, SweepResult
from .wording import machine_name, verdict

# Long enough to steady the figures, and short enough to follow a change.
_RECENT_S = 1.5
_FORECAST_S = 30.0
_DIAGNOSIS_S = 3.0
_DIAGNOSIS_SLOWING = 0.1  # the share of the time so far that is added to that


@dataclass(frozen=True)
class Now:
    phase: str = "starting"
    unit: str = "items"
    done_share: float | None = None
    items_per_s: float | None = None
    left_s: float | None = None  # in this phase
    busy_cores: float | None = None
    counting_workers: int = 0
    memory_bytes: int | None = None


class Figure(NamedTuple):
    value: str
    caption: str


class LiveDiagnosis:
    """Diagnoses a running trial now and then, which is cheaper, and leaves time to read the answer."""

    def __init__(self) -> None:
        self._round: object = None
        self._findings: list[Finding] = []

    def findings(self, recording: Recording, trial: Trial | None) -> list[Finding]:
        if trial is None:
            return []
        if (this_round := (trial.started, diagnosis_round(trial))) != self._round:
            self._round = this_round
            self._findings = diagnose_trial(trial, recording.header) if is_worth_diagnosing(trial) else []
        return self._findings


def diagnosis_round(trial: Trial) -> int | None:
    """A number that changes when a trial is due to be diagnosed again, which is less often as it goes on."""
    if trial.status != "running":
        return None
    return int(math.log1p(trial.wall_s / _DIAGNOSIS_S * _DIAGNOSIS_SLOWING) / _DIAGNOSIS_SLOWING)


def is_worth_diagnosing(trial: Trial) -> bool:
    has_worked = sum(span.duration_s for span in trial.main_spans()) >= _DIAGNOSIS_S / 2
    return has_worked or trial.status != "running"


def provenance(header: Header) -> list[str]:
    """Labels for a run that was not measured on this machine. None for one that was."""
    if header.simulated:
        return ["Simulated"]
    if header.host or header.machine.hostname != platform.node():
        return [f"Ran on {machine_name(header.machine, header.host)}"]
    return []


def now_of(trial: Trial | None) -> Now:
    if trial is None or not trial.spans:
        return Now()
    span = trial.spans[-1]
    recent = trial.samples[-4:]
    elapsed_s = recent[-1].t - recent[0].t if recent else 0
    # A phase that is taken up again, as after a checkpoint, gives the items that are left as its total.
    done = sum(each.items for each in _earlier_stretches(trial))
    pace = _rate(trial, span, _FORECAST_S)
    return Now(
        phase=span.name,
        unit=span.unit,
        done_share=min(1.0, (done + span.items) / (done + span.total)) if span.total else None,
        items_per_s=_rate(trial, span, _RECENT_S),
        left_s=max(0, span.total - span.items) / pace if span.total and pace else None,
        busy_cores=(recent[-1].cpu_s - recent[0].cpu_s) / elapsed_s if elapsed_s else None,
        counting_workers=len(worker_rates(trial, len(trial.samples) - 1)),
        memory_bytes=recent[-1].memory_bytes if recent else None,
    )


def worker_rates(trial: Trial, index: int) -> dict[int, float]:
    """Items a second by thread id, in the moments up to one sample, for the workers that counted any."""
    if index < 1:
        return {}
    now = trial.samples[index]
    first = bisect.bisect_right(trial.samples, now.t - _RECENT_S, key=lambda sample: sample.t) - 1
    began_s = max((span.start_s for span in trial.spans if span.start_s < now.t), default=0)
    first = max(first, bisect.bisect_left(trial.samples, began_s, key=lambda sample: sample.t))
    then = trial.samples[min(first, index - 1)]
    before = [worker.items for worker in then.workers]
    rates: dict[int, float] = {}
    for slot, worker in enumerate(now.workers if now.t > then.t else ()):
        if (items := worker.items - (before[slot] if slot < len(before) else 0)) > 0:
            rates[worker.tid] = rates.get(worker.tid, 0) + items / (now.t - then.t)
    return rates


def sweep_position(recording: Recording, trial: Trial | None) -> str:
    """Where a trial stands in its sweep, such as "Trial 4 of about 9, with 2 workers"."""
    if trial is None:
        return "Starting the first trial"
    total = len(recording.trials) if recording.is_over else f"about {_expected_trials(recording)}"
    return f"Trial {(trial.started.trial or 0) + 1} of {total}, with {trial_name(recording, trial)}"


def trial_name(recording: Recording, trial: Trial) -> str:
    sweep = recording.header.sweep
    return describe_candidate(Candidate(trial.workers or 0, trial.started.value), sweep and sweep.setting)


def trial_of_point(recording: Recording, result: SweepResult, workers: int, speed: float) -> Trial:
    """The trial that stands for the point of the curve at which this speed was measured."""
    points = result.curve.points if result.curve else []
    return typical_trial(
        recording.trials, next(p for p in points if p.workers == workers and speed in p.speeds)
    )


def sweep_done_share(recording: Recording) -> float:
    return sum(trial.status != "running" for trial in recording.trials) / _expected_trials(recording)


def _expected_trials(recording: Recording) -> int:
    trials = recording.trials
    abandoned = sum(trial.status in ("cancelled", "interrupted") for trial in trials)
    return max(1, len(trials), abandoned + (trials[-1].started.expected_trials or 0) if trials else 0)


def trial_verdict(recording: Recording, trial: Trial | None, result: RunResult) -> str:
    """One sentence on a trial, whose `result` is given: what it is doing, or how it came out."""
    if result.status != "running":
        sentence = verdict(result)
    else:
        now, usable = now_of(trial), recording.header.machine.usable_cores
        doing = now.phase[:1].upper() + now.phase[1:]
        sentence = (
            f"{doing}…" if now.busy_cores is None else f"{doing}: {units.cores(now.busy_cores, usable)} busy."
        )
    return f"{sweep_position(recording, trial)}. {sentence}" if recording.header.sweep and trial else sentence


def headline_figures(recording: Recording, trial: Trial | None, result: RunResult) -> list[Figure]:
    """Throughput, cores, memory and time: of this moment while a trial runs, and of all of it afterwards."""
    usable = recording.header.machine.usable_cores
    now = now_of(trial)
    if result.status == "running":
        speed, unit, busy = now.items_per_s, now.unit, now.busy_cores
        memory = Figure(units.size(now.memory_bytes), "memory")
        time = Figure(units.duration(result.wall_s), "so far")
        if now.left_s is not None and not recording.header.sweep:
            time = Figure(
                units.duration(round(now.left_s)), f"left of {now.phase}, {now.done_share:.0%} done"
            )
    else:
        speed, unit, busy = result.items_per_s, result.item_unit or "items", result.busy_cores
        memory = Figure(units.size(result.peak_memory_bytes), "memory at its peak")
        time = Figure(units.duration(result.wall_s), "in all")
    name, caption = (units.size, "a second") if unit == "bytes" else (units.count, f"{unit} a second")
    if result.status == "running" and speed and now.counting_workers > 1:
        caption += f", {name(speed / now.counting_workers)} a worker"
    elif result.status == "running" and speed is None and now.phase in PREPARATION:
        caption = "no work counted yet"
    return [
        Figure(name(speed), caption),
        Figure(busy_of(busy, usable), "cores busy"),
        memory,
        time,
    ]


def forecast_figure(result: RunResult) -> Figure:
    most = result.ceiling_cores
    value = units.UNAVAILABLE if most is None else f"≤ {most:.{int(most < 9.95)}f} cores"
    return Figure(value, "forecast for any machine")


def _earlier_stretches(trial: Trial) -> list[Span]:
    """The stretches of the present phase that it goes on from: each left what the next set out to do."""
    stretches, later = [], trial.spans[-1]
    for span in reversed(trial.spans[:-1]):
        if span.name == later.name:
            if not (span.total and later.total and later.total < span.total and span.items < span.total):
                break
            stretches.append(later := span)
    return stretches


def _rate(trial: Trial, span: Span, window_s: float) -> float | None:
    if not span.items:
        return None
    since_s, items_then = span.start_s, span.items_before
    for sample in reversed(trial.samples):
        if sample.t <= span.start_s:
            break
        if sample.t <= span.end_s - window_s:
            since_s, items_then = sample.t, sample.items
            break
    elapsed_s = span.end_s - since_s
    return (span.items_before + span.items - items_then) / elapsed_s if elapsed_s > 0 else None
