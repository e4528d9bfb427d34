"""A symptom as a finding: a sentence, the measurements behind it, its cost, and what to change."""

import string
from collections.abc import Callable, Mapping
from typing import Any

from .. import units
from ..machine.description import Machine
from ..runs.events import Finding
from .intervals import duration_s, mean
from .rule import SHARE_OF_TIME, SHARE_OF_WAITING, Symptom

_SHORTFALL = "The speed-up is {speed_up:times} of a possible {ideal_speed_up:times}."


class _Formatter(string.Formatter):
    """Python's formats, and those below, as in `{busy_cores:of_cores}`."""

    def __init__(self, machine: Machine) -> None:
        self._formats: dict[str, Callable[[Any], str]] = {
            "of_cores": lambda busy: units.cores(busy, machine.usable_cores),
            "of_all_cores": lambda busy: units.cores(busy, len(machine.allowed_cores)),
            "cores": lambda count: units.plural(count, "core"),
            "workers": lambda count: units.plural(count, "worker"),
            "duration": units.duration,
            "size": units.size,
            "bytes_per_s": lambda rate: units.rate(rate, "bytes"),
            "times": lambda factor: f"{factor:.1f}x",
        }

    def format_field(self, value: Any, format_spec: str) -> str:
        show = self._formats.get(format_spec)
        return show(value) if show else format(value, format_spec)


def finding_of(symptom: Symptom, spec: Mapping[str, Any]) -> Finding:
    rule, verdict, intervals = symptom.rule, symptom.verdict, symptom.intervals
    evidence = _measurements(symptom) | symptom.evidence
    machine = rule.activity.machine
    facts = {"busy_cores": None, "machine": machine, "share": min(1.0, max(0.0, symptom.weight))} | evidence
    falls_short = evidence.get("ideal_speed_up", 0) > max(1, evidence.get("speed_up", 0))
    cost = _SHORTFALL if falls_short and verdict.cost in (SHARE_OF_TIME, SHARE_OF_WAITING) else verdict.cost
    fill = _Formatter(machine).format
    return Finding(
        cause=rule.cause.value,
        message=fill(verdict.message, **facts),
        evidence={name: round(v, 3) if isinstance(v, float) else v for name, v in evidence.items()},
        advice=verdict.advice,
        action=rule.action(symptom, spec),
        cost=cost and fill(cost, **facts),
        start_s=round(intervals[0].sample.t - intervals[0].sample.interval_s, 3) if intervals else None,
        end_s=round(intervals[-1].sample.t, 3) if intervals else None,
        trial=rule.activity.trial.started.trial,
    )


def _measurements(symptom: Symptom) -> dict[str, Any]:
    if not symptom.intervals:
        return {}
    return {
        "busy_cores": mean(symptom.intervals, lambda each: each.busy_cores),
        **symptom.rule.measure(symptom),
        "seen_for_s": duration_s(symptom.intervals),
    }
