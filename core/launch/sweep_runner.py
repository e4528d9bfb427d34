"""Running a sweep's trials, as the plan names them, within the budget."""

import math
import time
from collections.abc import Callable
from typing import Protocol

from .. import units
from ..runs.causes import Cause
from ..runs.events import Failure, Noted, RunEnded, Sweep, TrialEnded, TrialStarted
from ..runs.file import RunWriter
from ..runs.recording import Recording
from ..runs.trial import Trial
from ..tuning.observations import Candidate, candidate_of
from ..tuning.outputs.verdict import output_of
from ..tuning.sweep_state import SweepState

_ALL_WRONG = Failure(
    cause=Cause.WRONG_DATA, message="No count can be recommended: each one delivered wrong data."
)


class RunTrial(Protocol):
    def __call__(
        self, started: TrialStarted, should_stop: Callable[[], bool], /, *, whole: bool
    ) -> TrialEnded: ...


def run_sweep(
    sweep: Sweep,
    recording: Recording,
    writer: RunWriter,
    run_trial: RunTrial,
    *,
    budget_s: float | None,
    is_stopped: Callable[[], bool],
) -> RunEnded:
    """`recording` reads the run's own file, so a resumed sweep goes on exactly as an unbroken one would."""
    deadline = time.perf_counter() + (budget_s or math.inf)
    out_of_time = False
    recording.refresh()
    lost_baselines = _baselines_of(recording.trials)

    def is_over() -> bool:
        return is_stopped() or time.perf_counter() >= deadline

    while True:
        recording.refresh()
        if failure := _missing_phase(sweep, recording.trials):
            return RunEnded(status="failed", failure=failure)
        state = SweepState(recording.trials, sweep, recording.header.machine)
        if state.failure:
            return RunEnded(status="failed", failure=state.failure)
        plan, observations, started = state.plan, state.observations, state.next_trial()
        if started is None:
            break
        if baseline := lost_baselines.pop(started.value, None):
            started.workers, started.extended = baseline.workers, False
        candidate = Candidate(started.workers or 0, started.value)
        if is_stopped():
            return RunEnded(status="cancelled")
        # A trial that the budget would cut short is worth nothing.
        needed_s = min((seen.wall_s for seen in observations if seen.candidate == candidate), default=0)
        if out_of_time := time.perf_counter() + needed_s >= deadline:
            break
        failure = run_trial(started, is_over, whole=state.runs_whole).failure
        if failure and failure.cause == "bad-input" and failure.field not in ("workers", sweep.setting or ""):
            return RunEnded(status="failed", failure=failure)  # no other candidate would do better

    for skipped, needed_bytes in plan.too_large().items():
        message = (
            f"{units.plural(skipped.workers, 'worker')} would need about {units.size(needed_bytes)} of the "
            f"{units.size(sweep.available_bytes)} available, so that count was skipped."
        )
        writer.write(Noted(message=message, warning=True))
    finished = units.plural(sum(seen.speed is not None for seen in observations), "finished trial")
    spent = f"The budget of {units.duration(budget_s)} ran out after {finished}: resume with a larger one."
    if not plan.curve.sound_points():
        failures = (trial.ended.failure for trial in recording.trials if trial.ended)
        otherwise = Failure(cause="budget", message=spent) if out_of_time else _ALL_WRONG
        return RunEnded(status="failed", failure=next(filter(None, failures), otherwise))
    if out_of_time:
        writer.write(Noted(message=spent, warning=True))
    return RunEnded(status="finished")


def _baselines_of(trials: list[Trial]) -> dict[str | None, Candidate]:
    """A resumed sweep has lost what its trials were compared with, so those counts run again first."""
    return {
        trial.started.value: candidate_of(trial)
        for trial in trials
        if (output := output_of(trial)) and output.baseline == trial.started.trial and not output.problem
    }


def _missing_phase(sweep: Sweep, trials: list[Trial]) -> Failure | None:
    for trial in trials:
        if sweep.phase and trial.status == "finished" and sweep.phase not in (seen := trial.phases_s()):
            message = f"The job has no phase {sweep.phase!r}, only {', '.join(seen)}."
            return Failure(cause="bad-input", message=message, field="phase")
    return None
