"""Symptoms in words: a sentence, the measurements behind it, its cost, and what to change."""

from collections.abc import Mapping
from typing import Any

from .. import units
from ..machine.description import Machine
from ..runs.events import Finding
from .moments import Symptom, demand, mean

# By cause and form: what is happening, and what to change. Braces name evidence.
_WORDS: dict[tuple[str, str], tuple[str, str]] = {
    ("gil", ""): (
        "The threads are likely taking turns at Python's GIL, so only {busy} are busy.",
        "Use processes, or move the work into code that releases the GIL.",
    ),
    ("imbalance", "finished"): (
        "Some workers ran out of work while others went on, which left {busy} busy.",
        "Hand the work out in smaller pieces as workers come free, the longest first.",
    ),
    ("imbalance", "main"): (
        "The work is likely split unevenly: the main thread went on alone after the others had stopped.",
        "Hand the work out in smaller pieces. If that stretch is a step of its own, run it in parallel too.",
    ),
    ("imbalance", "too-few"): (
        "Some workers likely got no work at all, which left {busy} busy.",
        "Split the work into many more pieces than there are workers.",
    ),
    ("serial", ""): (
        "For {span} only one thread was working, and more workers cannot shorten that.",
        "Run that stretch in parallel, cache its result, or overlap it with the rest.",
    ),
    ("serial", "alternating"): (
        "The workers likely stand still between rounds, while the main thread works alone.",
        "Move that step into the workers, or overlap it with the next round.",
    ),
    ("starved", ""): (
        "One thread is saturated, and the others likely wait for what it produces.",
        "Move reading and preparing into the workers, or make the producer faster.",
    ),
    ("oversubscribed", ""): (
        "{runnable} threads are competing for {cores}.",
        "Use fewer workers, or give BLAS and OpenMP one thread in each.",
    ),
    ("oversubscribed", "confined"): (
        "Threads queue for a core while others stand idle, so they are likely pinned to too few.",
        "Remove the CPU affinity that the job or a library sets.",
    ),
    ("throttled", ""): (
        "A CPU quota of {quota} keeps pausing the job.",
        "Raise the container's CPU limit, or use no more workers than it allows.",
    ),
    ("disk", ""): (
        "The job is waiting for the disk, which moves {disk}.",
        "Read and write less or in larger pieces, sync less often, or use a faster disk.",
    ),
    ("waiting", "sleep"): (
        "The job spends much of its time asleep, with {busy} busy.",
        "Remove the sleeps, or use more workers than cores so that their waits overlap.",
    ),
    ("waiting", "input"): (
        "The job is mostly waiting for the network or another program, with {busy} busy.",
        "Use more workers than cores so that their waits overlap, or send larger requests.",
    ),
    ("waiting", "turns"): (
        "The workers are likely waiting for each other at a lock, with {busy} busy.",
        "Do less while holding the lock, or give each worker its own data.",
    ),
    ("waiting", ""): (
        "The job is mostly waiting, with {busy} busy.",
        "Find what it waits for. If the waits are independent, more workers than cores will overlap them.",
    ),
    ("memory", "paging"): (
        "The job does not fit in memory, and waits for its pages to come back from disk.",
        "Use fewer workers or smaller batches, or share the data between the workers.",
    ),
    ("memory", "killed"): (
        "The job grew past its memory limit of {limit}, and was killed.",
        "Use fewer workers or smaller batches, share the data between them, or raise the limit.",
    ),
    ("memory", "near"): (
        "The job reached {peak} of its memory limit of {limit}.",
        "Use fewer workers or smaller batches, share the data between them, or raise the limit.",
    ),
    ("memory", "growth"): (
        "Memory grows steadily, and will likely reach its limit of {limit} in {reached_in}.",
        "Look for something that keeps every result, such as a list or a cache with no bound.",
    ),
    ("memory", "shm"): (
        "The job likely ran out of room in /dev/shm, through which workers pass their data.",
        "Enlarge it (with Docker, --shm-size), or use smaller batches or fewer workers.",
    ),
    ("contention", ""): (
        "The cores are busy, but each item takes {cpu_ratio} the CPU time that it does with {fewest}.",
        "The workers likely compete for memory or cache: work on smaller blocks, and share no written data.",
    ),
    ("contention", "slower-cores"): (
        "Past {full_speed} the workers run on {slower}, so each item takes {cpu_ratio} the CPU time.",
        "That is the machine and not the job: expect little from those cores.",
    ),
    ("overhead", "hand-offs"): (
        "The pieces of work are likely too small: processes hand over {switches} times a second.",
        "Send the workers larger chunks or batches.",
    ),
    ("overhead", "churn"): (
        "Threads or processes start and end so quickly that starting them likely costs more than they do.",
        "Keep one pool for the whole job, and give it larger pieces.",
    ),
    ("overhead", "small"): (
        "The work is likely too small to share out: more workers cost more than they save.",
        "Run it with fewer workers, or give each call more work.",
    ),
    ("noise", "load"): (
        "Other programs kept {other} busy, which the job had to wait for.",
        "Measure again while the machine is otherwise idle.",
    ),
    ("noise", "spread"): (
        "Repeats differ by {noise}, too much to tell {rivals} apart.",
        "Tune again while the machine is otherwise idle, or with --whole if the job's rate varies.",
    ),
    ("scales", ""): (
        "The job keeps {busy} busy.",
        "More workers need more cores. Tune it to see whether busy cores are also useful ones.",
    ),
    ("scales", "spare"): (
        "The job keeps {busy} busy, which is all that it was given.",
        "Tune it to see whether the spare cores would help.",
    ),
    ("scales", "sweep"): (
        "The job scales: {most} give {speed_up} the speed of {fewest}.",
        "To go faster it needs more cores, or faster code.",
    ),
    ("scales", "idle"): (
        "The job scales: {most} give {speed_up} the speed of {fewest}, with cores to spare.",
        "More workers may help further.",
    ),
    ("scales", "slower-cores"): (
        "The job scales up to the {full_speed}, and the cores past those are {slower}, which add less.",
        "That is the machine and not the job: to go faster it needs more physical cores.",
    ),
    ("unknown", ""): (
        "The job leaves speed unused, with {busy} busy, and the measurements do not say why.",
        "Tune it, or look at it with a profiler.",
    ),
    ("unknown", "no-threads"): (
        "Only {busy} are busy, and this system does not report the threads that would say why.",
        "Tune it, or run it on Linux.",
    ),
    ("unknown", "short"): ("The run was too short to diagnose.", "Give it at least a few seconds of work."),
}

# Settings of the built-in jobs that have a cause as their known fault, and the setting that cures it.
_CURES: dict[str, list[tuple[str, tuple[str, ...], str]]] = {
    "gil": [("engine", ("iterable",), "auto"), ("reader", ("rows",), "batches")],
    "starved": [("engine", ("iterable",), "auto")],
    "imbalance": [("schedule", ("prange", "split", "guided"), "dynamic")],
}


def explain(
    symptom: Symptom, machine: Machine, spec: Mapping[str, Any], *, workers: int | None, trial: int | None
) -> Finding:
    evidence = _measurements(symptom, machine) | symptom.evidence
    message, advice = _WORDS[symptom.cause, symptom.form]
    moments = symptom.moments
    return Finding(
        cause=symptom.cause,
        message=message.format_map(_Phrases(evidence, machine)),
        evidence={
            name: round(value, 3) if isinstance(value, float) else value for name, value in evidence.items()
        },
        advice=advice,
        action=_action(symptom, machine, spec, workers),
        cost=_cost(symptom, evidence),
        start_s=round(moments[0].sample.t - moments[0].sample.interval_s, 3) if moments else None,
        end_s=round(moments[-1].sample.t, 3) if moments else None,
        trial=trial,
    )


def _measurements(symptom: Symptom, machine: Machine) -> dict[str, Any]:
    moments = symptom.moments
    if not moments:
        return {}
    measured: dict[str, Any] = {"busy_cores": mean(moments, lambda m: m.busy_cores)}
    match symptom.cause, symptom.form:
        case ("gil", _) | ("overhead", "hand-offs"):
            measured["switches_per_s"] = mean(moments, lambda m: m.switches_per_s)
        case "oversubscribed", _:
            measured["runnable_threads"] = mean(moments, lambda m: m.busy_cores + m.queued_cores)
        case "throttled", _:
            measured["quota_cores"] = moments[-1].sample.quota_cores
            measured["throttled_s"] = sum(m.throttled_share * m.weight_s for m in moments)
        case "disk", _:
            measured["disk_bytes_per_s"] = mean(moments, lambda m: m.disk_bytes_per_s)
        case "memory", "paging":
            measured["major_faults_per_s"] = mean(moments, lambda m: m.major_faults_per_s)
        case "noise", "load":
            measured["other_cores"] = mean(moments, lambda m: m.other_cores)
        case "starved", _:
            measured["producer_share"] = mean(moments, lambda m: max(map(demand, m.threads)))
    return measured | {"seen_for_s": sum(moment.weight_s for moment in moments)}


def _cost(symptom: Symptom, evidence: Mapping[str, Any]) -> str | None:
    share = f"{min(1.0, max(0.0, symptom.weight)):.0%}"
    match symptom.cause, symptom.form:
        case ("scales", _) | ("unknown", "short"):
            return None
        case "memory", "killed" | "shm" | "near" | "growth":
            return "It can end the job."
        case "noise", "spread":
            return "The recommendation may be a count too high or too low."
        case _ if evidence.get("ideal_speed_up", 0) > max(1, evidence.get("speed_up", 0)):
            return "The speed-up is {speed_up:.1f}x of a possible {ideal_speed_up:.1f}x.".format_map(evidence)
        case ("oversubscribed", "") | ("throttled", _):
            return f"Threads spend {share} of their time waiting for a core."
        case "overhead", "hand-offs":
            return f"It goes on for {units.duration(evidence['seen_for_s'])}."
        case _:
            return f"It costs {share} of the cores' time."


def _action(
    symptom: Symptom, machine: Machine, spec: Mapping[str, Any], workers: int | None
) -> dict[str, Any] | None:
    for name, faulty, cure in _CURES.get(symptom.cause, []):
        if spec.get(name) in faulty:
            return {name: cure}
    if workers is not None and symptom.cause in ("oversubscribed", "throttled") and not symptom.form:
        if workers > machine.usable_cores:
            return {"workers": machine.usable_cores}
        if symptom.cause == "oversubscribed" and spec.get("blas_threads") != 1:
            return {"blas_threads": 1}
    return None


class _Phrases(dict[str, str]):
    """The evidence as the sentences name it. Each is worked out only if a sentence asks for it."""

    def __init__(self, evidence: Mapping[str, Any], machine: Machine) -> None:
        self._evidence, self._machine = evidence, machine

    def __missing__(self, name: str) -> str:
        e, machine = self._evidence, self._machine
        return {
            "busy": lambda: units.cores(e.get("busy_cores"), machine.usable_cores),
            "other": lambda: units.cores(e["other_cores"], len(machine.allowed_cores)),
            "cores": lambda: units.plural(machine.usable_cores, "core"),
            "full_speed": lambda: units.plural(machine.full_speed_cores, "full-speed core"),
            "slower": lambda: machine.slower_cores_name,
            "span": lambda: units.duration(e["seen_for_s"]),
            "runnable": lambda: f"About {e['runnable_threads']:.0f}",
            "quota": lambda: f"{e['quota_cores'] or 0:g} cores",
            "disk": lambda: units.rate(e["disk_bytes_per_s"], "bytes"),
            "switches": lambda: f"{e['switches_per_s']:,.0f}",
            "limit": lambda: units.size(e["limit_bytes"]),
            "peak": lambda: units.size(e["peak_memory_bytes"]),
            "reached_in": lambda: units.duration(round(e["limit_reached_in_s"])),
            "cpu_ratio": lambda: f"{e['cpu_per_item_ratio']:.1f}x",
            "speed_up": lambda: f"{e['speed_up']:.1f}x",
            "fewest": lambda: units.plural(e["fewest_workers"], "worker"),
            "most": lambda: units.plural(e["workers"], "worker"),
            "noise": lambda: f"{e['noise_share']:.0%}",
            "rivals": lambda: "{} and {} workers".format(*e["rival_workers"]),
        }[name]()
