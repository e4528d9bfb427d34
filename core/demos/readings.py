"""What a step has measured, while it runs and afterwards: the figures on its card and in its column."""

from dataclasses import dataclass
from typing import NamedTuple

from .. import units
from ..results.live import Figure
from ..runs.recording import Recording
from ..runs.trial import Trial
from .catalogue import Demo

_LEAST_S = 1.0  # of work, for the rate of a step that was stopped to count


class Moment(NamedTuple):
    """One sample. Time, work and memory count from the start of the step's work."""

    t: float
    items: int
    busy_cores: float
    memory_bytes: int | None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """`value` is the demo's measure: seconds if it `is_timed`, and otherwise items a second."""

    value: float | None = None
    unit: str = "items"
    usable_cores: int = 1
    busy_cores: float | None = None
    other_cores: float = 0.0  # taken from the job by other programs
    wrong_share: float | None = None  # None until the job has been audited
    memory_bytes: int | None = None
    phase: str = "starting"
    course: tuple[Moment, ...] = ()
    output: tuple[str, ...] = ()  # what a script printed, once it has finished


def reading_of(demo: Demo, recording: Recording, *, is_steady: bool) -> Reading:
    """A job that has no steady rate, and did not finish, has measured nothing."""
    machine = recording.header.machine
    if not recording.trials:
        return Reading(usable_cores=machine.usable_cores)
    trial = recording.trials[-1]
    spans = [span for span in trial.spans if span.name == demo.phase]
    items, seconds = sum(span.items for span in spans), sum(span.duration_s for span in spans)
    is_whole = recording.status in ("running", "finished")
    if demo.measure == "first-search":
        # Until the job gives its own figure, the phase that ends with the first search stands in for it.
        opening_s = trial.phases_s().get("opening") if is_whole or spans else None
        value = trial.details.get("first_search_s", opening_s)
    elif demo.measure == "wall-time":
        value = trial.wall_s if is_whole else None
    else:
        is_usable = is_whole or (is_steady and seconds >= _LEAST_S)
        value = items / seconds if items and seconds and is_usable else None
    if recording.status in ("failed", "interrupted"):
        value = None
    busy = trial.busy_cores()
    spare = len(machine.allowed_cores) - min(demo.worker_count(), machine.usable_cores)
    audit = trial.audit
    return Reading(
        value=value,
        unit=spans[0].unit if spans else "items",
        usable_cores=machine.usable_cores,
        busy_cores=None if busy is None else min(busy, machine.usable_cores),
        other_cores=max(0.0, (trial.other_cores() or 0) - spare),
        wrong_share=max(audit.missed, audit.repeated) / audit.expected if audit and audit.expected else None,
        memory_bytes=trial.details.get("one_more_process_bytes"),
        phase=trial.spans[-1].name if trial.spans else "starting",
        course=_course(demo, trial),
        output=tuple(trial.log) if demo.script and recording.status == "finished" else (),
    )


def _course(demo: Demo, trial: Trial) -> tuple[Moment, ...]:
    spans = [span for span in trial.spans if span.name in (demo.phase, "opening")]
    if not spans:
        return ()
    start_s, end_s, done = spans[0].start_s, spans[-1].end_s, spans[0].items_before
    known = (each.memory_bytes for each in reversed(trial.samples) if each.t <= start_s and each.memory_bytes)
    held_bytes = next(known, 0)
    course = [Moment(0, 0, 0, 0)]
    for sample in trial.samples:
        if start_s < sample.t <= end_s:
            added_bytes = sample.memory_bytes and max(0, sample.memory_bytes - held_bytes)
            course.append(Moment(sample.t - start_s, sample.items - done, sample.busy_cores, added_bytes))
    if end_s - start_s > course[-1].t:  # the work ended between two samples
        course.append(course[-1]._replace(t=end_s - start_s, items=sum(span.items for span in spans)))
    return tuple(course)


def speedup(demo: Demo, usual: Reading, other: Reading) -> float | None:
    if not (usual.value and other.value):
        return None
    return usual.value / other.value if demo.is_timed else other.value / usual.value


def figures(demo: Demo, reading: Reading) -> tuple[Figure, Figure]:
    """The demo's measure, and the one other figure that explains it."""
    if demo.measure == "first-search":
        return (
            Figure(units.duration(reading.value), "to the first search"),
            Figure(units.size(reading.memory_bytes), "for each process"),
        )
    speed = Figure(units.count(reading.value), f"{reading.unit} a second")
    if demo.measure == "wall-time":
        speed = Figure(units.duration(reading.value), "in all")
    if demo.measure == "wrong-reads":
        return speed, Figure(percentage(reading.wrong_share), "wrong reads")
    busy, usable = reading.busy_cores, reading.usable_cores
    cores = units.UNAVAILABLE if busy is None else f"{busy:.{int(busy < 10)}f} of {usable}"
    return speed, Figure(cores, "cores busy")


def percentage(share: float | None) -> str:
    if share is None:
        return units.UNAVAILABLE
    return f"{units.figure(100 * share)}%" if share else "0%"


def factor(ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):,.0f}" if ratio >= 100 else units.figure(ratio)
