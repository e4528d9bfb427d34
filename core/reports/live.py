"""A running trial at this moment: the headline numbers of the terminal and the window."""

from dataclasses import dataclass

from .. import units
from ..runs.recording import Recording
from ..runs.trial import Span, Trial

# Long enough to steady the figures, and short enough to follow a change.
_RECENT_S = 1.5
_FORECAST_S = 30.0


@dataclass(frozen=True)
class Now:
    phase: str = "starting"
    unit: str = "items"
    done_share: float | None = None
    items_per_s: float | None = None
    left_s: float | None = None  # in this phase
    busy_cores: float | None = None
    memory_bytes: int | None = None


def now_of(trial: Trial | None) -> Now:
    if trial is None or not trial.spans:
        return Now()
    span = trial.spans[-1]
    recent = trial.samples[-4:]
    elapsed_s = recent[-1].t - recent[0].t if recent else 0
    pace = _rate(trial, span, _FORECAST_S)
    return Now(
        phase=span.name,
        unit=span.unit,
        done_share=min(1.0, span.items / span.total) if span.total else None,
        items_per_s=_rate(trial, span, _RECENT_S),
        left_s=max(0, span.total - span.items) / pace if span.total and pace else None,
        busy_cores=(recent[-1].cpu_s - recent[0].cpu_s) / elapsed_s if elapsed_s else None,
        memory_bytes=recent[-1].memory_bytes if recent else None,
    )


def sweep_position(recording: Recording) -> str:
    """Which trial a sweep is at, such as "Trial 4 of 9, with 2 workers"."""
    sweep = recording.header.sweep
    if sweep is None or not recording.trials:
        return "Starting the first trial"
    workers = units.plural(recording.trials[-1].workers, "worker")
    return f"Trial {len(recording.trials)} of {len(sweep.workers) * sweep.repeats}, with {workers}"


def live_verdict(now: Now, usable_cores: int) -> str:
    doing = now.phase[:1].upper() + now.phase[1:]
    if now.busy_cores is None:
        return f"{doing}…"
    return f"{doing}: {units.cores(min(now.busy_cores, usable_cores), usable_cores)} busy."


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
