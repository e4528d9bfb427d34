"""Where a trial spent its time, ready to be shown: places, lines of source, and a tree of calls."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from .. import units
from ..monitor.stacks.source import quoted_line, source_lines
from ..runs import places
from ..runs.charges import PLUMBING, Charge, charge
from ..runs.events import Frame, Place
from ..runs.places import Measure
from ..runs.stacks import Stack
from ..runs.trial import Trial
from .result import RunResult, SweepResult
from .run_names import one_line

Source = Mapping[str, Mapping[int, str]]  # by file and line

_LEAST_SHOWN_SHARE = 0.03  # of the cores' time
_EXCERPT_LINES = 3
_HIDDEN_LIBRARIES = {"importlib", "runpy", "threading"}


@dataclass
class Call:
    """A box of a flame chart. The outermost are processes."""

    name: str
    frame: Frame | None = None
    own: Frame | None = None  # the user's innermost frame so far
    seconds: float = 0
    children: dict[object, "Call"] = field(default_factory=dict)


class Profile:
    """A trial, or a stretch of it on its own clock, by idle core-seconds or by CPU time."""

    def __init__(
        self,
        trial: Trial,
        usable_cores: int,
        stretch: tuple[float, float] | None = None,
        by: Measure = "idle_core_s",
    ) -> None:
        self.by, self.stretch = by, stretch
        self.cores = places.offered_cores(trial, usable_cores)
        start_s, end_s = stretch or (0, trial.wall_s)
        self.core_s = self.cores * (end_s - start_s)
        charges = charge(trial, self.cores, [(trial.started.t + start_s, trial.started.t + end_s)])
        self.total_s = sum(getattr(each, by) for each in charges)
        self.places = places.costed_places(charges, by)
        self.lines: dict[str, dict[int, float]] = defaultdict(partial(defaultdict, float))
        for place, seconds in self.places:
            if place.file is not None and place.line is not None:
                self.lines[place.file][place.line] += seconds
        self.calls = _call_tree(charges, by)

    def describe(self, seconds: float) -> str:
        return f"{units.figure(seconds)} {'core-s' if self.by == 'idle_core_s' else 's'}"

    def headline(self) -> str:
        when = (
            f"From {units.duration(self.stretch[0])} to {units.duration(self.stretch[1])}, "
            if self.stretch
            else ""
        )
        if not self.places:
            return f"No stacks were caught{' in this stretch' if self.stretch else ''}."
        place, seconds = self.places[0]
        if self.by == "cpu_s":
            return f"{when}{place_name(place)} takes {seconds / self.total_s:.0%} of the CPU time."
        if seconds < _LEAST_SHOWN_SHARE * self.core_s:
            words = f"{when}no place leaves the cores idle for long."
            return words[0].upper() + words[1:]
        return f"{when}{place_name(place)} leaves {seconds / self.core_s:.0%} of the cores' time idle."


def place_name(place: Place) -> str:
    return one_line(places.describe(place))


def place_detail(place: Place) -> str:
    """The process, unless the place's name says it."""
    return (
        ""
        if place.file is None or place.process in (file_name(place.file), place.inside)
        else one_line(place.process)
    )


def file_name(file: str) -> str:
    return re.split(r"[/\\]", file)[-1]


def place_title(place: Place) -> str:
    return ", in ".join(filter(None, [place_name(place), place_detail(place)]))


def place_cost(place: Place) -> str:
    return f"{units.figure(place.idle_core_s)} core-s"


def top_places(result: RunResult) -> list[Place]:
    """Those that cost enough of the cores' time to be worth a reader's attention."""
    trials = result.trials if isinstance(result, SweepResult) else [result]
    wall_s = min((trial.wall_s for trial in trials if trial.wall_s and trial.status != "failed"), default=0)
    cores = min(result.usable_cores or 1, max((trial.workers or math.inf for trial in trials), default=1))
    return [place for place in result.places if place.idle_core_s >= _LEAST_SHOWN_SHARE * cores * wall_s]


def excerpt(source: Source, place: Place, around: int = _EXCERPT_LINES) -> list[tuple[int, str]]:
    """The recorded lines about a place, with their numbers, and without their common indentation."""
    lines, line = source.get(place.file or "", {}), place.line or 0
    if line not in lines:
        return []
    found = [(number, lines[number]) for number in range(line - around, line + around + 1) if number in lines]
    while not found[0][1] and found[0][0] != line:
        del found[0]
    while not found[-1][1] and found[-1][0] != line:
        del found[-1]
    indent = min((len(text) - len(text.lstrip()) for _, text in found if text), default=0)
    return [(number, text[indent:]) for number, text in found]


def whole_file(source: Source, file: str) -> dict[int, str] | None:
    """The file as it is on this machine, if it still has every line that the run kept of it."""
    kept = source.get(file, {})
    if not (kept and is_local_file(file)):
        return None
    lines = dict(enumerate(map(quoted_line, source_lines(file)), 1))
    return lines if kept.items() <= lines.items() else None


def is_local_file(file: str) -> bool:
    """A run file may be anyone's, and even to look at a network path would contact its host."""
    return os.path.isabs(file) and not re.match(r"[/\\]{2}|[/\\]\?\?", file) and os.path.isfile(file)


def _call_tree(charges: Sequence[Charge], by: Measure) -> Call:
    seconds: dict[tuple[str, Stack, Stack], float] = defaultdict(float)
    examples = {}
    for each in charges:
        key = each.process, each.frames, each.caller
        seconds[key] += getattr(each, by)
        examples[key] = each
    root = Call("all")
    for key, cost_s in seconds.items():
        if cost_s <= 0:
            continue
        call = root
        root.seconds += cost_s
        for name, frame in _steps(examples[key]):
            own = frame if frame and frame.library is None else call.own
            step = (frame.file, frame.line) if frame is own and frame else name
            if frame and name == call.name:  # a function that hands on to its namesake
                continue
            call = call.children.setdefault(step, Call(one_line(name), frame, own))
            call.seconds += cost_s
    return root


def _steps(each: Charge) -> Iterator[tuple[str, Frame | None]]:
    """The user's frames, libraries' public functions, and the innermost frame of all."""
    if each.is_python or not each.caller:
        yield each.process, None
    elif script := next((frame for frame in each.caller if frame.library is None), None):
        yield file_name(script.file), None
    frames = [frame for frame in each.path if frame.library not in _HIDDEN_LIBRARIES]
    if frames and frames[0].library in PLUMBING:  # how a worker came to run the user's code
        frames = frames[next((index for index, frame in enumerate(frames) if frame.library is None), 0) :]
    for index, frame in enumerate(frames):
        if frame.library is None:
            yield (
                places.describe(Place(process="", file=frame.file, line=frame.line, function=frame.function)),
                frame,
            )
        elif index == len(frames) - 1 or not frame.function.startswith("_"):
            yield places.call_name(frame), frame
    if each.caller and not each.is_python:
        yield each.process, None
    elif each.is_python and not each.frames:
        yield "no stack caught", None
