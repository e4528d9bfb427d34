"""A symptom as a finding: a sentence, the measurements behind it, its cost, and what to change."""

import string
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from .. import units
from ..machine.description import Machine
from ..runs.causes import NO_FAULT, Cause
from ..runs.charges import Charge
from ..runs.events import Finding, Place
from ..runs.places import costed_places, describe
from .idioms import cure_for
from .intervals import duration_s, mean
from .rule import SHARE_OF_TIME, SHARE_OF_WAITING, Symptom

_SHORTFALL = "The speed-up is {speed_up:times} of a possible {ideal_speed_up:times}."
_MOST_PLACES = 5
_MINOR_PLACE = 0.05  # of the costliest one's cost


class _Formatter(string.Formatter):
    """Python's formats, and those below, as in `{busy_cores:of_cores}`."""

    def __init__(self, machine: Machine, cores: int) -> None:
        self._formats: dict[str, Callable[[Any], str]] = {
            "of_cores": lambda busy: units.cores(busy, machine.usable_cores),
            "of_all_cores": lambda busy: units.cores(busy, len(machine.allowed_cores)),
            "cores": lambda count: units.plural(count, "core"),
            "workers": lambda count: units.plural(count, "worker"),
            "duration": units.duration,
            "size": units.size,
            "listed": lambda names: f": {', '.join(names)}" if names else "",
            "bytes_per_s": lambda rate: units.rate(rate, "bytes"),
            "times": lambda factor: f"{factor:.{1 if factor < 9.95 else 0}f}x",
            "idle": lambda idle: f"{round(idle, 0 if cores > 4 else 1):g} of {cores} cores",
        }

    def format_field(self, value: Any, format_spec: str) -> str:
        show = self._formats.get(format_spec)
        return show(value) if show else format(value, format_spec)


def finding_of(symptom: Symptom, spec: Mapping[str, Any]) -> Finding:
    rule, verdict, intervals = symptom.rule, symptom.verdict, symptom.intervals
    evidence = _measurements(symptom) | symptom.evidence
    charges, action, machine = rule.guilty(symptom), rule.action(symptom, spec), rule.activity.machine
    where = [] if rule.cause == Cause.SCALES else _places(symptom, charges)
    gain = None if rule.cause in NO_FAULT else rule.gain(symptom)
    # A built-in job's own setting is a quicker cure than a change to the code.
    idiom = None if action and rule.cures else cure_for(rule.cause, charges, evidence, rule.activity)
    facts = {
        "at": f", in {describe(where[0])}" if where else "",
        "busy_cores": None,
        "machine": machine,
        "share": min(1.0, max(0.0, symptom.weight)),
        "idle_cores": _idle_cores(symptom),
        "gain": gain,
    } | evidence
    falls_short = evidence.get("ideal_speed_up", 0) > max(1, evidence.get("speed_up", 0))
    cost = _SHORTFALL if falls_short and verdict.cost in (SHARE_OF_TIME, SHARE_OF_WAITING) else verdict.cost
    fill = _Formatter(machine, rule.activity.cores).format
    return Finding(
        cause=rule.cause.value,
        message=fill(
            verdict.message + (" Fixing it could gain up to {gain:times}." if gain else ""), **facts
        ),
        evidence={name: round(v, 3) if isinstance(v, float) else v for name, v in evidence.items()},
        advice=idiom.advice if idiom else verdict.advice,
        snippet=idiom.snippet if idiom else None,
        action=action or (idiom and idiom.action_for(spec)),
        cost=cost and fill(cost, **facts),
        where=where,
        gain=gain,
        start_s=round(intervals[0].sample.t - intervals[0].sample.interval_s, 3) if intervals else None,
        end_s=round(intervals[-1].sample.t, 3) if intervals else None,
        trial=rule.activity.trial.started.trial,
    )


def _idle_cores(symptom: Symptom) -> float:
    """Those that are this cause's, while it is seen."""
    activity = symptom.rule.activity
    return symptom.weight * activity.cores * activity.duration_s / (duration_s(symptom.intervals) or 1)


def _places(symptom: Symptom, charges: list[Charge]) -> list[Place]:
    costed = costed_places(charges, "idle_core_s") if symptom.left_cores_idle else []
    costed = costed or costed_places(charges, "cpu_s")
    if not costed:
        return []
    # The lines of one function are one fault, however the time is spread over them.
    totals: dict[object, float] = defaultdict(float)
    for place, cost in costed:
        totals[_function_of(place)] += cost
    costed.sort(key=lambda pair: -totals[_function_of(pair[0])])
    stands_for = symptom.intervals[0].weight_s / symptom.intervals[0].sample.interval_s
    return [
        replace(place, idle_core_s=round(place.idle_core_s * stands_for, 3))
        for place, cost in costed[:_MOST_PLACES]
        if cost >= _MINOR_PLACE * costed[0][1]
    ]


def _function_of(place: Place) -> object:
    return place if place.function in (None, "<module>", "main") else (place.file, place.function)


def _measurements(symptom: Symptom) -> dict[str, Any]:
    if not symptom.intervals:
        return {}
    return {
        "busy_cores": mean(symptom.intervals, lambda each: each.busy_cores),
        **symptom.rule.measure(symptom),
        "seen_for_s": duration_s(symptom.intervals),
    }
