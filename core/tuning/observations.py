"""What the tuner keeps of a trial. Plans and recommendations are made from these alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import units
from ..runs.causes import Cause
from ..runs.trial import Trial

TOLERANCE = 0.05  # the recommendation is the fewest workers within this share of the best speed
WHOLE_RUNS = "runs"  # the unit for a job that counts no items, whose trials are timed whole

_UNCOUNTED_TAIL_S = 0.5  # allowed for a process to exit
_UNCOUNTED_TAIL_SHARE = 0.2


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


def candidate_of(trial: Trial) -> Candidate:
    return Candidate(trial.workers or 0, trial.started.value)


def outlasts_its_count(trial: Trial) -> bool:
    """Whether much of a trial's work came after its counting had ended."""
    if trial.stopped_early or not (steady := trial.steady):
        return False
    allowed_s = _UNCOUNTED_TAIL_S + _UNCOUNTED_TAIL_SHARE * (steady.end_s - steady.start_s)
    return trial.working_s(since_s=steady.end_s) > allowed_s


def describe_candidate(candidate: Candidate, setting: str | None) -> str:
    second = f" and {setting.replace('_', ' ')} {candidate.value}" if setting else ""
    return units.plural(candidate.workers, "worker") + second


def observe(trials: Sequence[Trial]) -> tuple[str, list[Observation]]:
    """The unit of the speeds, and an observation for each trial that finished or failed."""
    finished = [trial for trial in trials if trial.status == "finished"]
    measured = _measured_by_rate(finished)
    phase = measured and measured.main_phase()
    observations = []
    for trial in trials:
        wrong = (trial.audit and not trial.audit.is_exact) or any(
            f.cause == Cause.WRONG_DATA for f in trial.findings
        )
        if trial.status in ("finished", "failed") or wrong:
            speed = None
            if trial.status == "finished" and not measured:
                speed = 1 / max(trial.working_s() or trial.wall_s, 1e-6)
            elif trial.status == "finished" and trial.main_phase() == phase:
                speed = trial.items_per_s()
            observations.append(
                Observation(
                    candidate_of(trial),
                    speed,
                    sound=speed is not None and not wrong,
                    busy_cores=trial.busy_cores(),
                    peak_memory_bytes=trial.peak_memory_bytes,
                    wall_s=trial.wall_s,
                )
            )
    return (measured and measured.item_unit()) or WHOLE_RUNS, observations


def _measured_by_rate(finished: Sequence[Trial]) -> Trial | None:
    """A trial whose phase and unit all rates are compared in. None if the trials are to be timed whole."""
    # One that was stopped early has a rate but no time, which settles the measure for all.
    if early := next((trial for trial in finished if trial.stopped_early), None):
        return early
    if len({trial.main_phase() for trial in finished}) != 1 or not all(t.items_per_s() for t in finished):
        return None
    return None if any(map(outlasts_its_count, finished)) else finished[0]
