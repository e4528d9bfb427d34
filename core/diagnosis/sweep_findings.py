"""The findings of a sweep: why more workers than the recommended ones would not help."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from ..machine.description import Machine
from ..runs.causes import Cause
from ..runs.events import Finding, Header
from ..runs.trial import Trial
from ..tuning.curve import Curve
from .activity import Activity
from .causes import rules_for
from .causes.noise import Noise
from .causes.scales import Scales
from .causes.unknown import Unknown
from .intervals import intervals_of
from .rule import Symptom
from .scaling import Scaling, cpu_ratio, typical_trial
from .sentences import finding_of
from .trial_findings import distinct, idle_symptoms, merged, reported_by, symptoms_of

_STILL_WORTH_TELLING = 0.2  # of the cores' time, in a job that scales


class TimeSplit(Struct, frozen=True, kw_only=True):
    """Where the time of the cores that a candidate could use went. The shares add up to 1."""

    workers: int
    value: str | None
    working: float
    serial: float  # idle beside one working thread
    waiting: float  # idle for any other reason
    wasted: float  # busy beyond what the same items cost the fewest workers


def diagnose_sweep(trials: Sequence[Trial], curve: Curve, header: Header) -> list[Finding]:
    pick = curve.recommended()
    value = pick and pick.value
    failed = (Activity(trial, header.machine) for trial in trials if trial.status == "failed")
    symptoms = next(filter(None, map(symptoms_of, failed)), [])
    if points := [point for point in curve.sound_points() if point.value == value]:
        scaling = Scaling(trials, curve, points, header.machine)
        noise = Noise(scaling.activity)
        symptoms += [*noise.other_load(scaling), *_limits(scaling), *noise.spread(scaling)]
    diagnosed = []
    for symptom in distinct(symptoms):
        setting = {curve.setting: symptom.rule.activity.trial.started.value} if curve.setting else {}
        diagnosed.append(finding_of(symptom, header.spec | setting))
    reported = _reported(trials, value)
    return merged(reported, diagnosed) if reported else diagnosed


def time_splits(trials: Sequence[Trial], curve: Curve, machine: Machine) -> list[TimeSplit]:
    splits = []
    for point in curve.points:
        if point.busy_cores is None:
            continue
        activity = Activity(typical_trial(trials, point), machine)
        busy = min(1.0, (activity.busy_cores if activity.intervals else point.busy_cores) / activity.cores)
        serial = min(1 - busy, sum(symptom.weight for symptom in _serial(activity)))
        fewest = next(other for other in curve.points if other.value == point.value)
        working = busy / max(1.0, cpu_ratio(point, fewest) or 1)
        shares = {
            "working": working,
            "serial": serial,
            "waiting": 1 - busy - serial,
            "wasted": busy - working,
        }
        splits.append(
            TimeSplit(workers=point.workers, value=point.value, **{k: round(v, 4) for k, v in shares.items()})
        )
    return splits


def _reported(trials: Sequence[Trial], value: str | None) -> list[Finding]:
    """The job's own word from its trial with the most workers, and any trial's word on wrong data."""
    by_size = sorted(trials, key=lambda trial: (trial.started.value != value, -(trial.workers or 0)))
    words = [found for trial in by_size if (found := reported_by(trial))]
    wrong = next((own for found in words if (own := [f for f in found if f.cause == Cause.WRONG_DATA])), [])
    return wrong + [found for found in next(iter(words), []) if found.cause != Cause.WRONG_DATA]


def _limits(scaling: Scaling) -> list[Symptom]:
    """What holds the job back at the most workers that have full-speed cores."""
    activity = scaling.activity
    symptoms = symptoms_of(activity) + _serial_before_the_count(activity)
    if scaling.pays:
        symptoms = [s for s in symptoms if s.weight >= _STILL_WORTH_TELLING and s.rule.matters_if_it_scales]
    for rule in rules_for(activity):
        symptoms = [*symptoms, *rule.in_sweep(scaling, symptoms)]
    if not scaling.has_two_counts:
        return symptoms
    if not symptoms:
        symptoms = [Scales(activity).of_sweep(scaling) or Unknown(activity).of_sweep(scaling)]
    elif scaling.pays:
        return symptoms
    symptoms = [replace(symptom, evidence=symptom.evidence | scaling.evidence()) for symptom in symptoms]
    return sorted(symptoms, key=lambda symptom: -symptom.weight)


def _serial(activity: Activity) -> list[Symptom]:
    return [s for s in idle_symptoms(activity, rules_for(activity)) if s.cause == Cause.SERIAL]


def _serial_before_the_count(activity: Activity) -> list[Symptom]:
    """A one-core stretch that a short trial's rate leaves out, weighed against the job's forecast length."""
    trial = activity.trial
    span, rate = (trial.main_spans() or [None])[-1], trial.items_per_s()
    if not (trial.stopped_early and span and span.total and rate):
        return []
    before = [
        each for each in intervals_of(trial, activity.cores, whole=True) if each.sample.t <= span.start_s
    ]
    earlier = Activity(trial, activity.machine, before)
    share = earlier.duration_s / (earlier.duration_s + span.total / rate)
    serial = (replace(s, weight=s.weight * share, saved_share=s.weight * share) for s in _serial(earlier))
    return [symptom for symptom in serial if symptom.weight >= _STILL_WORTH_TELLING]
