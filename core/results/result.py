"""The result of a run or a sweep: what `--json` prints, and what the Python functions return."""

import contextlib
import os
from typing import Any

from msgspec import Struct, structs

from .. import units
from ..diagnosis.activity import Activity
from ..diagnosis.causes.wrong_data import output_finding
from ..diagnosis.ceiling import Forecast
from ..diagnosis.scaling import typical_trial
from ..diagnosis.sweep_findings import TimeSplit, diagnose_sweep, time_splits
from ..diagnosis.trial_findings import diagnose_trial
from ..errors import FullboreError, spell
from ..jobs.catalogue import spec_from
from ..machine.description import Machine
from ..runs.causes import Cause
from ..runs.events import Audit, Finding, Header, Place, Status
from ..runs.places import trial_places
from ..runs.recording import Recording
from ..runs.stacks import LESS_EXACT
from ..runs.trial import Trial
from ..tuning.curve import Curve, Point
from ..tuning.observations import WHOLE_RUNS
from ..tuning.outputs.verdict import FirstDifference, OutputCheck
from ..tuning.projection import Projection, project
from ..tuning.sweep_state import SweepState
from .history import find_run

SCHEMA_VERSION = 1


class Measurements(Struct, frozen=True, kw_only=True):
    """One execution of a job. `items`, `items_per_s` and `busy_cores` are of its main phase."""

    status: Status
    workers: int | None = None
    value: str | None = None  # of a sweep's second setting
    wall_s: float | None = None
    cpu_s: float | None = None
    busy_cores: float | None = None
    peak_memory_bytes: int | None = None
    memory_basis: str | None = None
    items: int | None = None
    item_unit: str | None = None
    items_per_s: float | None = None
    phases: dict[str, float] = {}
    audit: Audit | None = None
    details: dict[str, Any] = {}
    metrics: dict[str, list[float]] = {}  # the job's own curves, such as its loss
    error: str | None = None
    error_cause: str | None = None


class RunResult(Measurements, frozen=True, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    id: str | None = None
    run_file: str | None = None
    spec: dict[str, Any] | None = None
    usable_cores: int | None = None
    machine: Machine | None = None
    host: str | None = None  # None for a run that was started on its own machine
    simulated: bool = False
    findings: list[Finding] = []
    places: list[Place] = []  # those that leave the most cores idle, once the job has ended
    source: dict[str, dict[int, str]] = {}  # the lines around those places, by file and number
    ceiling_cores: float | None = None  # a forecast: the most that the job as written could keep busy
    notes: list[str] = []


class SweepResult(RunResult, frozen=True, kw_only=True):
    """Of the fields of a run, it fills those that add up over trials."""

    complete: bool = False  # if not, `resume` has trials left to run
    measured_phase: str | None = None  # None if the trials were timed whole
    recommended_workers: int | None = None
    recommended_value: str | None = None  # of the second setting
    recommended_changes: dict[str, Any] | None = None  # to the spec
    without_fullbore: str | None = None  # how to run a command with the recommended count from a shell
    count_ignored: bool = False  # the program ran alike at every count
    output_check: OutputCheck = "unchecked"
    output_note: str | None = None  # that verdict in a sentence, for a command
    first_difference: FirstDifference | None = None
    # The counts between which noise leaves the answer open. Both are the recommended one if it is clear.
    workers_interval: tuple[int, int] | None = None
    fastest_workers: int | None = None
    economical_workers: int | None = None
    curve: Curve | None = None
    time_splits: list[TimeSplit] = []
    projection: Projection | None = None
    trials: list[Measurements] = []


def read_run(path: str | os.PathLike[str]) -> RunResult:
    """The result of a run, or of a sweep, as far as it has got. Takes a run file's path or a run's id."""
    return result_of(read_recording(path))


def read_recording(path: str | os.PathLike[str]) -> Recording:
    recording = Recording(find_run(path))
    recording.refresh()
    return recording


def quality_of(result: Measurements) -> dict[str, float]:
    """The scores of a model that was evaluated, by the name of each test. Higher is better."""
    scores = result.details.get("quality")
    if not isinstance(scores, dict):
        return {}
    return {name: score for name, score in scores.items() if isinstance(score, int | float)}


def has_wrong_data(result: RunResult) -> bool:
    failed_audit = result.audit is not None and not result.audit.is_exact
    return failed_audit or any(finding.cause == Cause.WRONG_DATA for finding in result.findings)


def measured_result(recording: Recording, trial: Trial | None) -> RunResult:
    """One trial as a run of its own, without its diagnosis. It is quick enough for every frame."""
    own = structs.asdict(_measurements(trial)) if trial else {}
    shared = _shared_fields(recording, [trial] if trial else [])
    return RunResult(**(shared | own if recording.header.sweep else own | shared))


def trial_result(recording: Recording, trial: Trial | None) -> RunResult:
    findings = _spelled(diagnose_trial(trial, recording.header)) if trial else []
    return structs.replace(measured_result(recording, trial), findings=findings, **_places(recording, trial))


def result_of(recording: Recording) -> RunResult:
    header, trials = recording.header, recording.trials
    if header.sweep is None:
        return trial_result(recording, trials[0] if trials else None)
    state = SweepState(trials, header.sweep, header.machine)
    curve, output = state.curve, state.output
    pick, fastest, economical = curve.recommended(), curve.fastest(), curve.economical()
    measured = [_measurements(trial) for trial in trials]
    shared = _shared_fields(recording, trials)
    findings = [] if state.failure else diagnose_sweep(trials, curve, header)
    if output.wrong and output.first_difference:
        findings.insert(0, output_finding(output.first_difference, curve))
    changes = pick and _changes(header.spec, curve.setting, pick)
    return SweepResult(
        **shared | {"notes": [*map(spell, state.notes(is_over=recording.is_over)), *shared["notes"]]},
        wall_s=recording.elapsed_s,
        cpu_s=sum(trial.cpu_s or 0 for trial in measured) or None,
        peak_memory_bytes=max((trial.peak_memory_bytes or 0 for trial in measured), default=0) or None,
        memory_basis=next((trial.memory_basis for trial in measured), None),
        item_unit=next((trial.item_unit for trial in measured if trial.item_unit), None),
        findings=_spelled(findings),
        **_places(recording, widest_trial(recording)),
        measured_phase=typical_trial(trials, pick).main_phase()
        if pick and curve.unit != WHOLE_RUNS
        else None,
        complete=state.next_trial() is None,
        recommended_workers=pick and pick.workers,
        recommended_value=pick and pick.value,
        recommended_changes=changes,
        without_fullbore=_without_fullbore(header, changes) if changes and not state.count_ignored else None,
        count_ignored=state.count_ignored,
        output_check=output.check,
        output_note=output.note and spell(output.note),
        first_difference=output.first_difference,
        workers_interval=curve.workers_interval(),
        fastest_workers=fastest and fastest.workers,
        economical_workers=economical and economical.workers,
        curve=curve,
        time_splits=time_splits(trials, curve, header.machine),
        projection=project(curve, header.machine),
        trials=measured,
    )


def widest_trial(recording: Recording) -> Trial | None:
    """The trial whose places stand for a run: the one that should have kept the most cores busy."""
    cores = recording.header.machine.usable_cores

    def fitness(trial: Trial) -> tuple[bool, bool, int, int]:
        workers = trial.workers or cores
        return trial.status == "finished", workers <= cores, workers, len(trial.stacks.snapshots)

    return max(recording.trials, key=fitness, default=None)


def _places(recording: Recording, trial: Trial | None) -> dict[str, Any]:
    if trial is None or trial.status == "running" or (recording.header.sweep and not recording.is_over):
        return {}
    return {
        "places": trial_places(trial, recording.header.machine.usable_cores),
        "source": trial.stacks.source,
        "ceiling_cores": Forecast(Activity(trial, recording.header.machine)).ceiling_cores(),
    }


def _spelled(findings: list[Finding]) -> list[Finding]:
    return [structs.replace(f, message=spell(f.message), advice=spell(f.advice)) for f in findings]


def _without_fullbore(header: Header, changes: dict[str, Any]) -> str | None:
    with contextlib.suppress(FullboreError):  # a kind of job from a later version
        spec = spec_from(header.spec | changes, elsewhere=True)
        return spec.without_fullbore(changes["workers"], header.machine)


def _changes(spec: dict[str, Any], setting: str | None, pick: Point) -> dict[str, Any]:
    changes: dict[str, Any] = {"workers": pick.workers}
    if setting and pick.value is not None:
        with contextlib.suppress(FullboreError):  # a kind of job from a later version
            changes |= spec_from(spec).changes_for(setting, pick.value)
    return changes


def _shared_fields(recording: Recording, trials: list[Trial]) -> dict[str, Any]:
    notes = [spell(note.message) for source in (*trials, recording) for note in source.notes]
    if any(trial.stacks.is_from_inside for trial in trials):
        notes.append(LESS_EXACT)
    if recording.damaged_lines:
        notes.append(
            f"The run file has {units.plural(recording.damaged_lines, 'damaged line')}, left out here."
        )
    return {
        "status": recording.status,
        "error": recording.failure and spell(recording.failure.message),
        "error_cause": recording.failure and recording.failure.cause,
        "id": recording.header.id,
        "run_file": str(recording.path),
        "spec": recording.header.spec,
        "usable_cores": recording.header.machine.usable_cores,
        "machine": recording.header.machine,
        "host": recording.header.host,
        "simulated": recording.header.simulated,
        "notes": list(dict.fromkeys(notes)),
    }


def _measurements(trial: Trial) -> Measurements:
    failure = trial.ended and trial.ended.failure
    return Measurements(
        status=trial.status,
        workers=trial.workers,
        value=trial.started.value,
        wall_s=round(trial.wall_s, 6),
        cpu_s=trial.cpu_s,
        busy_cores=trial.busy_cores(),
        peak_memory_bytes=trial.peak_memory_bytes,
        memory_basis=trial.started.memory_basis,
        items=trial.items(),
        item_unit=trial.item_unit(),
        items_per_s=trial.items_per_s(),
        phases=trial.phases_s(),
        audit=trial.audit,
        details=trial.details,
        metrics={name: [point.value for point in points] for name, points in trial.metrics.items()},
        error=failure and spell(failure.message),
        error_cause=failure and failure.cause,
    )
