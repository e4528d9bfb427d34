"""Results in words: the verdict sentence, and the rows of a summary."""

import re
from typing import Any

from .. import units
from ..machine.description import Machine
from ..runs.causes import NO_FAULT, Cause
from ..runs.events import Audit, Finding
from ..tuning.curve import Curve
from ..tuning.observations import WHOLE_RUNS, Candidate, describe_candidate
from .result import RunResult, SweepResult, has_wrong_data, quality_of

SIMULATED = "Simulated: these figures were made up, not measured."
PATCH_GENSIM = {"patch_gensim": True}  # a finding's action

_SHARE_SCORES = ("Text trained on", "Self-retrieval")
_MEMORY_BASES = {"pss": "shared pages counted once", "rss": "shared pages counted for each process"}
_SPLIT_PARTS = ("working", "serial", "waiting", "wasted")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def verdict(result: RunResult) -> str:
    """One sentence on how a run or a sweep came out, or on how a sweep stands so far."""
    if result.error:
        return result.error
    if isinstance(result, SweepResult):
        return _sweep_verdict(result)
    took = units.duration(result.wall_s or 0)
    if result.spec and result.spec.get("kind") == "watch" and result.status != "running":
        busy = units.cores(result.busy_cores, result.usable_cores or 1)
        return (
            f"Watched {result.spec.get('program')} ({result.spec.get('pid')}) for {took}, with {busy} busy."
        )
    if result.status != "finished":
        return f"Stopped after {took}." if result.status == "cancelled" else f"Running for {took} so far."
    if has_wrong_data(result):
        return f"Finished in {took}, but with wrong data."
    parts = [f"Finished in {took}"]
    if result.items_per_s and result.item_unit:
        parts.append(f"at {units.rate(result.items_per_s, result.item_unit)}")
    if result.busy_cores is not None and result.usable_cores:
        parts.append(f"with {units.cores(result.busy_cores, result.usable_cores)} busy")
    return ", ".join(parts) + "."


def summary_rows(result: RunResult) -> list[tuple[str, str]]:
    rows = [
        ("Workers", units.count(result.workers)),
        ("Time", units.duration(result.wall_s)),
        ("CPU time", units.duration(result.cpu_s)),
        ("Peak memory", _peak_memory(result)),
    ]
    if len(result.phases) > 1:
        rows.append(("Phases", ", ".join(f"{name} {units.duration(s)}" for name, s in result.phases.items())))
    if audit := result.audit:
        rows.append(("Audit", describe_audit(audit)))
    curves = {name: values for name, values in result.metrics.items() if values}
    quality = quality_of(result)
    told = {*curves, *(["quality"] if quality else [])}
    rows += [describe_fact(name, value) for name, value in result.details.items() if name not in told]
    rows += [(describe_fact(name, None)[0], _course(values)) for name, values in curves.items()]
    if quality:
        rows.append(
            ("Quality", ", ".join(f"{name} {describe_score(name, score)}" for name, score in quality.items()))
        )
    return rows


def describe_audit(audit: Audit) -> str:
    return f"{audit.expected:,} {audit.unit} expected, {audit.missed:,} missed, {audit.repeated:,} repeated"


def machine_name(machine: Machine, host: str | None) -> str:
    """A host may name a folder there too, which is left out."""
    return host.partition(":")[0] if host else machine.hostname


def describe_machine(machine: Machine, host: str | None) -> str:
    return f"{machine_name(machine, host)} ({units.plural(machine.usable_cores, 'usable core')})"


def machine_rows(machine: Machine) -> list[tuple[str, str]]:
    granted = machine.allocated_cores
    slower = machine.slower_cores_name and f", then {machine.slower_cores_name}"
    return [
        ("Usable cores", str(machine.usable_cores)),
        ("Cores", f"{machine.logical_cores} logical, {units.count(machine.physical_cores)} physical"),
        ("Full-speed cores", f"{machine.full_speed_cores}{slower}"),
        ("Affinity", units.plural(len(machine.allowed_cores), "core")),
        ("CPU quota", "none" if machine.quota_cores is None else f"{machine.quota_cores:g} cores"),
        *([("Batch allocation", units.plural(granted, "core"))] if granted else []),
        ("Usable memory", f"{units.size(machine.memory_limit_bytes)} of {units.size(machine.memory_bytes)}"),
        ("Processor", machine.processor or units.UNAVAILABLE),
        ("System", f"{machine.system}, Python {machine.python}"),
    ]


def printable(text: str) -> str:
    """`text` without colour codes, and with a mark for each character that would steer a display."""
    return _UNPRINTABLE.sub("\ufffd", _TERMINAL_CODES.sub("", text))


def describe_number(value: float) -> str:
    """A number with no unit and of any size, such as a loss."""
    return units.count(value) if 999.5 <= abs(value) < 1e15 else f"{value:.3g}"


def describe_score(name: str, score: float) -> str:
    """One of `details.quality`. A test's score is a plain number."""
    if name == "Stable loss":
        return "yes" if score else "no"
    return f"{score:.0%}" if name in _SHARE_SCORES else f"{score:.3f}"


def describe_fact(name: str, value: Any) -> tuple[str, str]:
    """A label and a text for a named value, in the unit that the name ends in."""
    formats = {
        "_bytes_per_s": lambda v: units.rate(v, "bytes"),
        "_per_s": lambda v: f"{units.count(v)}/s",
        "_s": units.duration,
        "_bytes": units.size,
        "_share": "{:.0%}".format,
    }
    suffix = next((suffix for suffix in formats if name.endswith(suffix)), "")

    def show(item: Any) -> str:
        if item is None:
            return units.UNAVAILABLE
        if isinstance(item, bool):
            return "yes" if item else "no"
        if isinstance(item, list):
            return ", ".join(map(show, item))
        if isinstance(item, dict):
            return ", ".join(f"{key} {show(each)}" for key, each in item.items())
        if isinstance(item, int | float):
            plain = "{:,}".format if isinstance(item, int) else describe_number
            return formats.get(suffix, plain)(item)
        return str(item)

    return name.removesuffix(suffix).replace("_", " ").capitalize().replace("Cpu", "CPU"), show(value)


def describe_finding(finding: Finding, *, brief: bool = False) -> str:
    """`brief` leaves out the message, for a finding that leads."""
    return " ".join(filter(None, ("" if brief else finding.message, finding.cost, finding.advice)))


def cause_role(cause: str) -> str:
    """The colour of a cause's name, as a role of `resources/themes.toml`."""
    roles: dict[str, str] = {Cause.WRONG_DATA: "failure", Cause.UNKNOWN: "muted"}
    return roles.get(cause, "cpu" if cause in NO_FAULT else "waste_text")


def describe_ceiling(result: RunResult) -> str | None:
    if result.ceiling_cores is None:
        return None
    most = f"{result.ceiling_cores:.{1 if result.ceiling_cores < 9.95 else 0}f}"
    return f"Forecast, not measured: as it is written, this job could keep at most {most} cores busy."


def describe_action(changes: dict[str, Any]) -> str:
    if changes == PATCH_GENSIM:
        return "Speed up gensim"
    settings = (
        units.plural(value, "worker")
        if name == "workers"
        else " ".join(value)
        if isinstance(value, list)
        else f"{name.replace('_', ' ')} {value}"
        for name, value in changes.items()
    )
    return f"Run with {', '.join(settings)}"


def _course(values: list[float]) -> str:
    first, last = describe_number(values[0]), describe_number(values[-1])
    return last if first == last else f"{last}, {'down' if values[-1] < values[0] else 'up'} from {first}"


def _peak_memory(result: RunResult) -> str:
    basis = result.peak_memory_bytes and _MEMORY_BASES.get(result.memory_basis or "")
    return units.size(result.peak_memory_bytes) + (f" ({basis})" if basis else "")


def _sweep_verdict(result: SweepResult) -> str:
    curve = result.curve
    pick = curve and curve.recommended()
    if curve is None or pick is None:
        if result.status == "cancelled":
            return "Stopped before there was a count to recommend."
        return "There is no count to recommend yet."
    speed = curve.describe(pick.speed)
    if len(curve.points) == 1:
        return f"Only one count was measured, {curve.name(pick)}: {speed}."
    if result.count_ignored and result.status == "finished":
        return f"The program ignores the worker count: {speed} at every count."
    opening = {"finished": "Use", "running": "Best so far is"}.get(
        result.status, "Stopped early. Best so far is"
    )
    fewest = next(point for point in curve.points if point.value == pick.value)
    gain = "" if fewest is pick else f", {pick.speed / fewest.speed:.1f}x the speed of {fewest.workers}"
    if result.output_check == "differs" and has_wrong_data(result):
        return f"{opening} {curve.name(pick)}, since other counts change the output: {speed}{gain}."
    return f"{opening} {curve.name(pick)}: {speed}{gain}."


def sweep_rows(result: SweepResult) -> list[tuple[str, str]]:
    """What stands beside the recommendation: how sure it is, the alternatives, and a projection."""
    curve, rows = result.curve, []
    if curve is None or (pick := curve.recommended()) is None:
        return []
    if result.output_check == "same":  # any other verdict is a note or a finding
        rows.append(("Output", result.output_note or ""))
    if result.measured_phase not in (None, "running") and any(
        len(trial.phases) > 2 for trial in result.trials
    ):
        rows.append(("Phase measured", str(result.measured_phase)))
    if pick.interval:
        low, high = sorted(pick.interval, reverse=curve.unit == WHOLE_RUNS)
        rows.append(("95% interval", f"{curve.describe(low)} to {curve.describe(high)}"))
    if result.workers_interval and len(set(result.workers_interval)) > 1:
        rows.append(("Within the noise", "{} to {} workers".format(*result.workers_interval)))
    for name, point in (("Fastest", curve.fastest()), ("Least CPU for each item", curve.economical())):
        if point:
            rows.append((name, curve.name(point)))
    if (projection := result.projection) and projection.speed:
        rows.append(
            (
                "Projected, not measured",
                f"{curve.describe(projection.speed)} on {projection.workers} full-speed cores",
            )
        )
    return rows


def curve_table(result: SweepResult) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Headings, and a row for each candidate that was measured. The last column marks the one to use."""
    curve, rows = result.curve or Curve(points=[]), []
    pick = curve.recommended()
    splits = {(split.workers, split.value): split for split in result.time_splits}
    for point in curve.points:
        split = splits.get(point.candidate)
        shares = [f"{getattr(split, name):.0%}" if split else "" for name in _SPLIT_PARTS]
        mark = "use this" if point is pick else "" if point.sound else "failed or wrong"
        name = " ".join(filter(None, (str(point.workers), point.value)))
        rows.append((name, curve.describe(point.speed), units.size(point.peak_memory_bytes), *shares, mark))
    return ("Workers", "Speed", "Memory", *map(str.capitalize, _SPLIT_PARTS), ""), rows


def trial_failures(result: SweepResult) -> list[str]:
    """A sentence for each trial that failed in a sweep that went on."""
    setting = result.curve and result.curve.setting
    failed = (trial for trial in result.trials if trial.error and trial.error != result.error)
    return [
        f"With {describe_candidate(Candidate(t.workers or 0, t.value), setting)}: {t.error}" for t in failed
    ]
