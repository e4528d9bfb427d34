"""The findings of a sweep: why more workers than the recommended ones would not help."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from ..machine.description import Machine
from ..runs.events import Finding, Header
from ..runs.trial import Trial
from ..tuning.curve import TOLERANCE, Curve, Point
from ..tuning.observations import WHOLE_RUNS
from .explanations import explain
from .idle_time import idle_symptoms
from .moments import Symptom, duration_s, mean, moments_of
from .trial_findings import expected_cores, merged, reported_by, symptoms_of

_EFFICIENT = 0.75  # of the cores busy
_GOOD_GAIN = 0.6
_STILL_WORTH_TELLING = 0.2  # of the cores' time, in a job that scales
# The CPU time for each item, against the fewest workers'. Lower clocks under full load, and hyperthreads
# that a virtual machine hides, cost healthy jobs nearly this much.
_DEARER = 1.5
_OTHER_LOAD = 0.15  # of the cores, which bends the curve by well over the tolerance
_TINY_RUN_S = 1.0


class TimeSplit(Struct, frozen=True, kw_only=True):
    """Where the time of the cores that a candidate could use went. The shares add up to 1."""

    workers: int
    value: str | None
    working: float
    serial: float  # idle beside one working thread
    waiting: float  # idle for any other reason
    wasted: float  # busy beyond what the same items cost the fewest workers


def diagnose_sweep(trials: Sequence[Trial], curve: Curve, header: Header) -> list[Finding]:
    machine = header.machine
    reported = _reported(trials, _value(curve))
    seen: list[tuple[Symptom, Trial]] = []
    for trial in trials:
        if trial.status == "failed" and not seen:
            symptoms = symptoms_of(trial, moments_of(trial), machine)
            seen += [(symptom, trial) for symptom in symptoms if symptom.cause == "memory"]
    points = [point for point in curve.sound_points() if point.value == _value(curve)]
    if points:
        trial, symptoms = _limit(trials, points, curve, machine)
        others = [cores for t in trials if (cores := t.other_cores()) is not None]
        spare_cores = len(machine.allowed_cores) - expected_cores(trial, machine)
        if others and statistics.median(others) - spare_cores > _OTHER_LOAD * machine.usable_cores:
            moments, evidence = (
                moments_of(trial),
                {"other_cores": statistics.median(others)},
            )
            load = Symptom(
                "noise", statistics.median(others) / machine.usable_cores, moments, "load", evidence
            )
            if mean(moments, lambda moment: moment.queued_cores) > _OTHER_LOAD:  # or it was not in the way
                symptoms.insert(0, load)
        seen += [(symptom, trial) for symptom in (*symptoms, *_spread(curve))]
    diagnosed: dict[str, Finding] = {}
    for symptom, trial in seen:
        spec = header.spec | ({curve.setting: trial.started.value} if curve.setting else {})
        finding = explain(symptom, machine, spec, workers=trial.workers, trial=trial.started.trial)
        diagnosed.setdefault(symptom.cause, finding)
    return merged(reported, list(diagnosed.values())) if reported else list(diagnosed.values())


def time_splits(trials: Sequence[Trial], curve: Curve, machine: Machine) -> list[TimeSplit]:
    splits = []
    for point in curve.points:
        trial = typical_trial(trials, point)
        cores = expected_cores(trial, machine)
        if point.busy_cores is None:
            continue
        moments = moments_of(trial)
        busy = min(1.0, (mean(moments, lambda m: m.busy_cores) if moments else point.busy_cores) / cores)
        serial = min(1 - busy, sum(s.weight for s in idle_symptoms(moments, cores) if s.cause == "serial"))
        fewest = next(other for other in curve.points if other.value == point.value)
        working = busy / max(1.0, _cpu_ratio(point, fewest) or 1)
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


def typical_trial(trials: Sequence[Trial], point: Point) -> Trial:
    """The point's finished trial of middle speed."""
    own = [t for t in trials if t.status == "finished" and (t.workers, t.started.value) == point.candidate]
    return sorted(own, key=lambda trial: trial.items_per_s() or -trial.working_s())[len(own) // 2]


def _reported(trials: Sequence[Trial], value: str | None) -> list[Finding]:
    """The job's own word from its trial with the most workers, and any trial's word on wrong data."""
    by_size = sorted(trials, key=lambda trial: (trial.started.value != value, -(trial.workers or 0)))
    words = [found for trial in by_size if (found := reported_by(trial))]
    wrong = next((own for found in words if (own := [f for f in found if f.cause == "wrong-data"])), [])
    return wrong + [found for found in next(iter(words), []) if found.cause != "wrong-data"]


def _value(curve: Curve) -> str | None:
    pick = curve.recommended()
    return pick and pick.value


def _cpu_ratio(point: Point, fewest: Point) -> float | None:
    return (
        point.cpu_s_per_item / fewest.cpu_s_per_item
        if point.cpu_s_per_item and fewest.cpu_s_per_item
        else None
    )


def _limit(
    trials: Sequence[Trial], points: list[Point], curve: Curve, machine: Machine
) -> tuple[Trial, list[Symptom]]:
    """What holds the job back at the most workers that have full-speed cores, and the trial that shows it."""
    fewest = next((point for point in points if point.workers >= 1), points[0])
    more = [point for point in points if point.workers > fewest.workers]
    within = [point for point in more if point.workers <= machine.full_speed_cores]
    focus = within[-1] if within else more[0] if more else fewest
    trial = typical_trial(trials, focus)
    moments = moments_of(trial)
    symptoms = symptoms_of(trial, moments, machine)
    symptoms += _serial_before_the_count(trial, machine)
    if focus is fewest:
        return trial, symptoms

    speed_up = focus.speed / fewest.speed
    ideal = max(1.0, min(focus.workers, machine.usable_cores) / max(1, fewest.workers))
    cpu_ratio = _cpu_ratio(focus, fewest)
    evidence = {
        "workers": focus.workers,
        "fewest_workers": fewest.workers,
        "speed_up": speed_up,
        "ideal_speed_up": ideal,
    }
    if focus.busy_cores is not None and not moments:
        evidence["busy_cores"] = focus.busy_cores
    if cpu_ratio is not None:
        evidence["cpu_per_item_ratio"] = cpu_ratio
    # The share of the possible gain that was had. Past the cores, none is possible.
    gain = (speed_up - 1) / (ideal - 1) if ideal > 1 else 0
    is_busy = (focus.busy_cores or 0) >= _EFFICIENT * expected_cores(trial, machine)
    if speed_up > 1 + TOLERANCE and (
        gain >= _GOOD_GAIN or (not symptoms and is_busy and (cpu_ratio or 1) < _DEARER and ideal > 1)
    ):
        faults = [
            s
            for s in symptoms
            if s.weight >= _STILL_WORTH_TELLING and s.cause not in ("oversubscribed", "noise")
        ]
        has_slower = any(machine.full_speed_cores < p.workers <= machine.usable_cores for p in points)
        form = "idle" if not is_busy else "slower-cores" if has_slower else "sweep"
        return trial, faults or [Symptom("scales", 0, moments, form, evidence)]
    if ideal == 1 and is_busy and not symptoms:
        return trial, [Symptom("scales", 0, moments, "", evidence)]

    lost = 1 - speed_up / ideal
    is_tiny = curve.unit == WHOLE_RUNS and 1 / focus.speed < _TINY_RUN_S
    if is_tiny and all(symptom.cause == "serial" for symptom in symptoms):
        return trial, [Symptom("overhead", lost, moments, "small", evidence)]
    symptoms = [replace(symptom, evidence=symptom.evidence | evidence) for symptom in symptoms]
    if cpu_ratio is not None and cpu_ratio >= _DEARER:
        wasted = min(1.0, (focus.busy_cores or 0) / expected_cores(trial, machine)) * (1 - 1 / cpu_ratio)
        on_slower_cores = machine.full_speed_cores < focus.workers <= machine.usable_cores
        # The GIL, a crowd of threads and hand-offs make items dearer too, and are the better explanation.
        if all(
            symptom.cause not in ("gil", "oversubscribed", "overhead", "throttled", "noise")
            for symptom in symptoms
        ):
            symptoms.append(
                Symptom("contention", wasted, moments, "slower-cores" if on_slower_cores else "", evidence)
            )
    return trial, sorted(symptoms, key=lambda s: -s.weight) or [
        Symptom("unknown", lost, moments, "", evidence)
    ]


def _serial_before_the_count(trial: Trial, machine: Machine) -> list[Symptom]:
    """A one-core stretch that a short trial's rate leaves out, weighed against the job's forecast length."""
    span, rate = (trial.main_spans() or [None])[-1], trial.items_per_s()
    if not (trial.stopped_early and span and span.total and rate):
        return []
    before = [moment for moment in moments_of(trial, whole=True) if moment.sample.t <= span.start_s]
    share = duration_s(before) / (duration_s(before) + span.total / rate)
    symptoms = idle_symptoms(before, expected_cores(trial, machine))
    serial = (replace(s, weight=s.weight * share) for s in symptoms if s.cause == "serial")
    return [symptom for symptom in serial if symptom.weight >= _STILL_WORTH_TELLING]


def _spread(curve: Curve) -> list[Symptom]:
    for fewer, more in curve.close_calls():
        if min(len(fewer.speeds), len(more.speeds)) > 1 and curve.doubt(fewer, more) > TOLERANCE:
            evidence = {"noise_share": curve.noise_share, "rival_workers": [fewer.workers, more.workers]}
            return [Symptom("noise", 0, [], "spread", evidence)]
    return []
