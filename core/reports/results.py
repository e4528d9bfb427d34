"""The result of a run or a sweep: what `--json` prints, and what the Python functions return."""

import os
from typing import Any

from msgspec import Struct, structs

from .. import units
from ..runs.events import Audit, Finding, Status
from ..runs.recording import Recording
from ..runs.trial import Trial
from ..tuning.curve import Curve, curve_of, noise_finding
from .history import find_run

SCHEMA_VERSION = 1


class Measurements(Struct, frozen=True, kw_only=True):
    """One execution of a job. `items`, `items_per_s` and `busy_cores` are of its main phase."""

    status: Status
    workers: int | None = None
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
    error: str | None = None
    error_cause: str | None = None


class RunResult(Measurements, frozen=True, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    id: str | None = None
    run_file: str | None = None
    spec: dict[str, Any] | None = None
    usable_cores: int | None = None
    findings: list[Finding] = []
    notes: list[str] = []


class SweepResult(RunResult, frozen=True, kw_only=True):
    """Of the fields of a run, it fills those that add up over trials."""

    recommended_workers: int | None = None
    fastest_workers: int | None = None
    curve: Curve | None = None
    trials: list[Measurements] = []


def read_run(path: str | os.PathLike[str]) -> RunResult:
    """The result of a run, or of a sweep, as far as it has got. Takes a run file's path or a run's id."""
    recording = Recording(find_run(path))
    recording.refresh()
    return result_of(recording)


def trial_result(recording: Recording, trial: Trial | None) -> RunResult:
    """One trial as a run of its own. For a plain run, that is the run's result."""
    trials = [trial] if trial else []
    own = structs.asdict(_measurements(trial, recording)) if trial else {}
    shared = _shared_fields(recording, trials)
    fields = shared | own if recording.header.sweep else own | shared
    return RunResult(**fields, findings=_findings(trials))


def result_of(recording: Recording) -> RunResult:
    header, trials = recording.header, recording.trials
    if header.sweep is None:
        return trial_result(recording, trials[0] if trials else None)
    curve = curve_of(trials)
    recommended, fastest = curve.recommended(), curve.fastest()
    noise = noise_finding(curve, trials, header.machine.usable_cores)
    measured = [_measurements(trial, recording) for trial in trials]
    return SweepResult(
        **_shared_fields(recording, trials),
        wall_s=recording.elapsed_s,
        cpu_s=sum(trial.cpu_s or 0 for trial in measured) or None,
        peak_memory_bytes=max((trial.peak_memory_bytes or 0 for trial in measured), default=0) or None,
        memory_basis=next((trial.memory_basis for trial in measured), None),
        item_unit=next((trial.item_unit for trial in measured if trial.item_unit), None),
        findings=_findings(trials) + ([noise] if noise else []),
        recommended_workers=recommended and recommended.workers,
        fastest_workers=fastest and fastest.workers,
        curve=curve,
        trials=measured,
    )


def _shared_fields(recording: Recording, trials: list[Trial]) -> dict[str, Any]:
    notes = [note.message for source in (*trials, recording) for note in source.notes]
    if recording.damaged_lines:
        notes.append(
            f"The run file has {units.plural(recording.damaged_lines, 'damaged line')}, left out here."
        )
    return {
        "status": recording.status,
        "error": recording.failure and recording.failure.message,
        "error_cause": recording.failure and recording.failure.cause,
        "id": recording.header.id,
        "run_file": str(recording.path),
        "spec": recording.header.spec,
        "usable_cores": recording.header.machine.usable_cores,
        "notes": list(dict.fromkeys(notes)),
    }


def _measurements(trial: Trial, recording: Recording) -> Measurements:
    failure = trial.ended and trial.ended.failure
    return Measurements(
        status=trial.ended.status if trial.ended else recording.status,
        workers=trial.workers,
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
        error=failure and failure.message,
        error_cause=failure and failure.cause,
    )


def _findings(trials: list[Trial]) -> list[Finding]:
    """Wrong data first. Of trials that found the same cause, the one with the most workers speaks for all."""
    findings: list[Finding] = []
    for trial in sorted(trials, key=lambda trial: -trial.workers):
        own = list(trial.findings)
        if trial.audit and not trial.audit.is_exact and all(found.cause != "wrong-data" for found in own):
            own.append(_audit_finding(trial.audit, trial.workers))
        known = {found.cause for found in findings}
        findings += [found for found in own if found.cause not in known]
    return sorted(findings, key=lambda found: found.cause != "wrong-data")


def _audit_finding(audit: Audit, workers: int) -> Finding:
    return Finding(
        cause="wrong-data",
        message=(
            f"With {units.plural(workers, 'worker')}, {audit.missed:,} of {audit.expected:,} {audit.unit} "
            f"were missed and {audit.repeated:,} repeated."
        ),
        evidence={**structs.asdict(audit), "workers": workers},
        advice="Do not rely on this run's output.",
    )
