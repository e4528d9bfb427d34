"""The figures with which a run or a sweep enters a comparison."""

from dataclasses import dataclass
from typing import Literal

from .. import units
from ..diagnosis.scaling import typical_trial
from ..runs.events import Header
from ..runs.recording import Recording
from ..runs.trial import Trial
from ..tuning.observations import WHOLE_RUNS
from .history import busy_of
from .result import RunResult, SweepResult, has_wrong_data, quality_of, result_of

Measure = Literal["first_search", "time", "throughput", "cpu_time", "busy_cores", "memory"]
MEASURES: dict[Measure, str] = {
    "first_search": "First search",  # of a job that loads a model
    "time": "Time",
    "throughput": "Throughput",
    "cpu_time": "CPU time",
    "busy_cores": "Cores busy",
    "memory": "Peak memory",
}


@dataclass(frozen=True, eq=False)
class RunSummary:
    """A sweep stands at its recommended count, with the trial of middle speed there."""

    recording: Recording
    result: RunResult
    trial: Trial | None
    figures: dict[Measure, float | None]
    unit: str | None  # of the throughput
    is_sound: bool  # it neither failed, nor worked on wrong data
    is_whole: bool  # it ran from the job's start to its end

    @property
    def header(self) -> Header:
        return self.recording.header

    @property
    def phase(self) -> str | None:
        return self.trial and self.trial.main_phase()

    @property
    def items(self) -> int | None:
        return self.trial and self.trial.items()

    @property
    def memory_basis(self) -> str | None:
        return self.trial and self.trial.started.memory_basis

    @property
    def quality(self) -> dict[str, float]:
        return quality_of(self.result)

    def describe(self, measure: Measure) -> str:
        value = self.figures[measure]
        if measure == "throughput":
            return units.rate(value, self.unit or "items")
        if measure == "busy_cores":
            return busy_of(value, self.header.machine.usable_cores)
        return units.size(value) if measure == "memory" else units.duration(value)


def summarize(recording: Recording, result: RunResult | None = None) -> RunSummary:
    """`result` saves working it out again."""
    result = result or result_of(recording)
    if isinstance(result, SweepResult):
        return _of_sweep(recording, result)
    figures: dict[Measure, float | None] = {
        "first_search": _first_search_s(recording.trials[0] if recording.trials else None),
        "time": result.wall_s,
        "throughput": result.items_per_s,
        "cpu_time": result.cpu_s,
        "busy_cores": result.busy_cores,
        "memory": result.peak_memory_bytes,
    }
    return RunSummary(
        recording,
        result,
        recording.trials[0] if recording.trials else None,
        figures,
        result.item_unit,
        is_sound=result.status != "failed" and not has_wrong_data(result),
        is_whole=result.status == "finished" and not recording.header.is_watch,
    )


def _first_search_s(trial: Trial | None) -> float | None:
    seconds = trial and trial.details.get("first_search_s")
    return seconds if isinstance(seconds, float) and seconds > 0 else None


def _of_sweep(recording: Recording, result: SweepResult) -> RunSummary:
    curve = result.curve
    pick = curve and curve.recommended()
    if curve is None or pick is None:
        return RunSummary(recording, result, None, dict.fromkeys(MEASURES), None, False, False)
    trial = typical_trial(recording.trials, pick)
    is_whole, has_rate = not trial.stopped_early, curve.unit != WHOLE_RUNS
    figures: dict[Measure, float | None] = {
        "first_search": _first_search_s(trial),
        "time": trial.wall_s if is_whole else None,
        "throughput": pick.speed if has_rate else None,
        "cpu_time": trial.cpu_s if is_whole else None,
        "busy_cores": pick.busy_cores,
        "memory": pick.peak_memory_bytes,
    }
    unit = curve.unit if has_rate else None
    return RunSummary(recording, result, trial, figures, unit, is_sound=True, is_whole=is_whole)
