"""What a demo shows beside its figures: its charts, and its lines of code."""

import difflib
import math
import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from .. import units
from ..charts.model import Chart, Lanes, Line, Note, Stack
from .catalogue import Demo
from .runner import StepRun

_LEAST_AXIS_S = 8
_AXIS_STEP_S = 2
_LANE_COLUMNS = 400


class CodeLine(NamedTuple):
    mark: Literal[" ", "-", "+", ">"]  # the last is on the line that a finding names
    text: str


def role_of(demo: Demo, step: StepRun) -> str:
    """The colour of a step: the usual way, the fix, or one between them."""
    index = demo.steps.index(step.definition)
    return "before" if index == 0 else "after" if index == len(demo.steps) - 1 else "rival"


def demo_charts(demo: Demo, steps: Sequence[StepRun]) -> Stack:
    """The steps ran one after another. Here they all start at 0, which is when their work began."""
    end_s = max((step.reading.course[-1].t for step in steps if step.reading.course), default=0)
    if not all(step.is_over for step in steps):  # it grows in jumps, so that nothing creeps under the eye
        end_s = max(_LEAST_AXIS_S, _AXIS_STEP_S * math.ceil(end_s / _AXIS_STEP_S))
    end_s = end_s or _LEAST_AXIS_S
    unit = demo.unit or next((step.reading.unit for step in steps if step.reading.course), "")
    waiting = "Each way is drawn here as it runs."
    charts = {
        "race": Chart("Work done", units.count, [(unit, "")], waiting, _lines(demo, steps, "items")),
        "memory": Chart(
            "Memory",
            units.size,
            [(f"added by the model, in all {demo.worker_count()} processes", "")],
            waiting,
            _lines(demo, steps, "memory_bytes"),
        ),
        "cores": _cores(demo, steps, end_s),
    }
    shown = [charts[name] for name in demo.charts]
    for rank, chart in enumerate(shown):
        chart.rank, chart.height = rank, 3.2 if rank else 4.5
    return Stack("time", shown, (0.0, end_s))


def summary_bars(demo: Demo, steps: Sequence[StepRun]) -> tuple[str, list[tuple[str, float, str]]]:
    """The memory or else the race, as bars for a terminal: a title, and each step's name, value and words."""
    name = "memory" if "memory" in demo.charts else "race"
    chart = demo_charts(demo, steps).charts[demo.charts.index(name)]
    if name == "memory":
        title, values = f"Memory {chart.legend[0][0]}", [float(line.y.max()) for line in chart.lines]
    else:
        at_s = min((float(line.x[-1]) for line in chart.lines), default=0)
        title = f"Work done in the first {units.duration(at_s)}, in {chart.legend[0][0]}"
        values = [float(round(np.interp(at_s, line.x, line.y))) for line in chart.lines]
    return title, [(line.key, y, chart.describe(y)) for line, y in zip(chart.lines, values, strict=True)]


def changed_lines(before: StepRun, after: StepRun) -> list[CodeLine]:
    old, new = (step.definition.code.splitlines() for step in (before, after))
    lines = []
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        lines += [CodeLine(" " if tag == "equal" else "-", text) for text in old[old_start:old_end]]
        lines += [CodeLine("+", text) for text in new[new_start:new_end] if tag != "equal"]
    return lines


def named_lines(demo: Demo, step: StepRun) -> list[CodeLine]:
    """The line of the demo's script that the step's finding names, between its neighbours."""
    place = next(iter(step.finding.where), None) if step.finding else None
    if not (place and place.line and os.path.basename(place.file or "") == demo.script):
        return []
    numbered = list(enumerate(demo.script_for(step.definition).splitlines(), 1))
    around = numbered[max(0, place.line - 2) : place.line + 1]
    return [CodeLine(">" if number == place.line else " ", f"{number:>2}  {text}") for number, text in around]


def wrong_read(steps: Sequence[StepRun]) -> tuple[str, str] | None:
    """The record that a step asked for, and what it was given in its place."""
    for step in steps:
        if read := step.result and step.result.details.get("wrong_read"):
            return read["asked"], read["got"]
    return None


def _lines(demo: Demo, steps: Sequence[StepRun], measure: str) -> list[Line]:
    lines = []
    for step in steps:
        points = [(at.t, value) for at in step.reading.course if (value := getattr(at, measure)) is not None]
        if len(points) > 1:
            x, y = np.array(points, float).T
            lines.append(Line(x, y, role_of(demo, step), key=step.definition.title, stroke="thick"))
    return lines


def _cores(demo: Demo, steps: Sequence[StepRun], end_s: float) -> Chart:
    """A strip for each step, which is full while all the cores that it has workers for are busy."""
    times = (np.arange(_LANE_COLUMNS) + 0.5) * end_s / _LANE_COLUMNS
    shares = np.zeros((_LANE_COLUMNS, len(steps), 2), np.float32)
    for row, step in enumerate(steps):
        if course := step.reading.course:
            ends, busy = np.array([(at.t, at.busy_cores) for at in course]).T
            within = times <= ends[-1]
            cores = min(demo.worker_count(), step.reading.usable_cores)
            share = np.minimum(1, busy[np.searchsorted(ends, times[within])] / cores)
            shares[within, row] = np.stack([share, 1 - share], axis=1)
    lanes = Lanes(shares, ("cpu", "idle"), [""] * len(steps), 0, end_s)
    notes = [
        Note(row + 0.5, step.definition.title, role_of(demo, step), size=1) for row, step in enumerate(steps)
    ]
    legend = [("busy", "cpu"), ("idle", "idle")]
    return Chart("Cores", legend=legend, lanes=lanes, notes=notes)
