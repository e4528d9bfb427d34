"""The findings of one trial, the most important first."""

from collections.abc import Sequence

from msgspec import structs

from .. import units
from ..machine.description import Machine
from ..runs.events import Audit, Finding, Header
from ..runs.trial import Trial
from .explanations import explain
from .idle_time import idle_symptoms
from .moments import Moment, Symptom, duration_s, mean, moments_of
from .pressure import busy_symptoms, memory_symptom

HARMLESS = ("scales", "unknown")

_WORTH_TELLING = 0.15  # of the cores' time
_BUSY_ENOUGH = 0.75  # of the cores, for a job with no cause of that weight
_MIN_S = 0.7


def diagnose_trial(trial: Trial, header: Header) -> list[Finding]:
    moments = moments_of(trial)
    symptoms = symptoms_of(trial, moments, header.machine)
    if (
        not symptoms
        and trial.status != "failed"
        and (trial.status == "finished" or duration_s(moments) >= _MIN_S)
    ):
        symptoms = [_without_cause(trial, moments, header.machine)]
    found = [
        explain(s, header.machine, header.spec, workers=trial.workers, trial=trial.started.trial)
        for s in symptoms
    ]
    return merged(reported_by(trial), found)


def expected_cores(trial: Trial, machine: Machine) -> int:
    """The cores that the trial set out to fill."""
    return machine.usable_cores if trial.workers is None else max(1, min(trial.workers, machine.usable_cores))


def symptoms_of(trial: Trial, moments: Sequence[Moment], machine: Machine) -> list[Symptom]:
    """What is wrong with a trial, the heaviest first. Of one that failed, only what could have killed it."""
    symptoms = [symptom] if (symptom := memory_symptom(trial, moments, machine)) else []
    if duration_s(moments) < _MIN_S or trial.status == "failed":
        return symptoms
    cores = expected_cores(trial, machine)
    seen = sorted([*idle_symptoms(moments, cores), *busy_symptoms(moments, machine)], key=lambda s: -s.weight)
    heavy = [symptom for symptom in seen if symptom.weight >= _WORTH_TELLING]
    if not heavy and mean(moments, lambda m: m.busy_cores) < _BUSY_ENOUGH * cores:
        heavy = [symptom for symptom in seen[:1] if symptom.weight >= _WORTH_TELLING / 2]
    for symptom in heavy:
        if all(symptom.cause != known.cause for known in symptoms):
            symptoms.append(symptom)
    return symptoms


def reported_by(trial: Trial) -> list[Finding]:
    """What the job said of itself, with a finding for an audit that it left unexplained."""
    own = list(trial.findings)
    if trial.audit and not trial.audit.is_exact and all(found.cause != "wrong-data" for found in own):
        own.append(_audit_finding(trial.audit, trial.workers or 0))
    spans = trial.main_spans() or trial.spans
    where = {"start_s": spans[0].start_s, "end_s": spans[-1].end_s} if spans else {}
    return [structs.replace(found, trial=trial.started.trial, **where) for found in own]


def merged(reported: list[Finding], diagnosed: list[Finding]) -> list[Finding]:
    """Wrong data, then faults, then a clean bill. The job's own word goes before a diagnosis."""
    known = {found.cause for found in reported}
    if "scales" in known:  # the job knows that its idle time is meant, as under a simulated training step
        known |= {"waiting", "serial", "starved", "imbalance"}
    findings = reported + [found for found in diagnosed if found.cause not in known]
    if reported:
        findings = [found for found in findings if found.cause not in HARMLESS or found in reported]
    return sorted(findings, key=lambda found: (found.cause != "wrong-data", found.cause in HARMLESS))


def _without_cause(trial: Trial, moments: Sequence[Moment], machine: Machine) -> Symptom:
    if duration_s(moments) < _MIN_S:
        return Symptom("unknown", 0, moments, "short", {"wall_s": trial.wall_s})
    main_times = {sample.t for sample in trial.main_samples()}
    moments = [moment for moment in moments if moment.sample.t in main_times] or moments
    cores = expected_cores(trial, machine)
    busy_share = mean(moments, lambda moment: moment.busy_cores) / cores
    if busy_share < _BUSY_ENOUGH:
        return Symptom("unknown", 1 - busy_share, moments)
    return Symptom(
        "scales", 0, moments, "spare" if busy_share * cores < _BUSY_ENOUGH * machine.usable_cores else ""
    )


def _audit_finding(audit: Audit, workers: int) -> Finding:
    return Finding(
        cause="wrong-data",
        message=(
            f"With {units.plural(workers, 'worker')}, {audit.missed:,} of {audit.expected:,} {audit.unit} "
            f"were missed and {audit.repeated:,} repeated."
        ),
        evidence={**structs.asdict(audit), "workers": workers},
        advice="Do not rely on this run's output.",
        cost="The result is wrong.",
    )
