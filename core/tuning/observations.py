"""What the tuner keeps of a trial. Plans and recommendations are made from these alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import units
from ..runs.trial import Trial

WHOLE_RUNS = "runs"  # the unit for a job that counts no items, whose trials are timed whole


class Candidate(NamedTuple):
    workers: int
    value: str | None = None  # of the second setting, if one is swept


@dataclass(frozen=True)
class Observation:
    candidate: Candidate
    speed: float | None  # None if the trial failed
    sound: bool = True  # it neither failed, nor failed its audit
    busy_cores: float | None = None
    peak_memory_bytes: int | None = None
    wall_s: float = 0.0


def describe_candidate(candidate: Candidate, setting: str | None) -> str:
    second = f" and {setting.replace('_', ' ')} {candidate.value}" if setting else ""
    return units.plural(candidate.workers, "worker") + second


def observe(trials: Sequence[Trial]) -> tuple[str, list[Observation]]:
    """The unit of the speeds, and an observation for each trial that finished or failed."""
    finished = [trial for trial in trials if trial.status == "finished"]
    # A trial that was stopped early has a rate but no time, so one such trial settles the measure for all.
    by_rate = any(trial.stopped_early for trial in finished) or all(t.items_per_s() for t in finished)
    unit = next(filter(None, (trial.item_unit() for trial in finished)), None) if by_rate else None
    observations = []
    for trial in trials:
        wrong = (trial.audit and not trial.audit.is_exact) or any(
            f.cause == "wrong-data" for f in trial.findings
        )
        if trial.status in ("finished", "failed") or wrong:
            speed = trial.items_per_s() if by_rate else 1 / max(trial.working_s(), 1e-6)
            speed = speed if trial.status == "finished" else None
            observations.append(
                Observation(
                    Candidate(trial.workers or 0, trial.started.value),
                    speed,
                    sound=speed is not None and not wrong,
                    busy_cores=trial.busy_cores(),
                    peak_memory_bytes=trial.peak_memory_bytes,
                    wall_s=trial.wall_s,
                )
            )
    return unit or WHOLE_RUNS, observations
