"""The places in a program that its charges add up to, and their names."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from .charges import PLUMBING, Charge, charge
from .events import Frame, Place
from .stacks import Stack, own_frame
from .trial import Trial

_MOST_PLACES = 20
_LEAST_CORE_S = 0.05  # less is within the error of the samples
_LEAST_SHARE = 0.005  # of the cores' time
_WRAPPERS = re.compile(r"[_<].*|.*wrap.*|inner.*|decorate.*|new_\w+|f|fun|func")
_SCHEDULERS = {"importlib", "dask", "asyncio", "IPython"}
_CELL = re.compile(r"ipykernel_\d+[/\\]\d+\.py$|^<ipython-input")
_OPERATORS = {"__getattr__", "__getitem__", "__setitem__"}

Measure = Literal["idle_core_s", "cpu_s"]


def rank_places(charges: Iterable[Charge], by: Measure = "idle_core_s") -> list[Place]:
    """The costliest first. A line that makes several calls is one place, `inside` the costliest of them."""
    return [place for place, _ in costed_places(charges, by)]


def costed_places(charges: Iterable[Charge], by: Measure) -> list[tuple[Place, float]]:
    totals: dict[tuple[str, bool, Stack, Stack], list[float]] = defaultdict(lambda: [0.0, 0.0])
    examples = {}
    for each in charges:
        key = (each.process, each.is_python, each.frames, each.caller)
        total, examples[key] = totals[key], each
        total[0] += getattr(each, by)
        total[1] += each.idle_core_s
    costs: dict[object, dict[Place, float]] = defaultdict(lambda: defaultdict(float))
    idle_core_s: dict[object, float] = defaultdict(float)
    for key, (cost, idle) in totals.items():
        if cost > 0 and (place := place_of(examples[key])):
            group = _group_of(examples[key], place)
            costs[group][place] += cost
            idle_core_s[group] += idle
    ranked = sorted(costs, key=lambda group: -sum(costs[group].values()))
    named = {group: max(places, key=places.__getitem__) for group, places in costs.items()}
    return [(replace(named[g], idle_core_s=round(idle_core_s[g], 3)), sum(costs[g].values())) for g in ranked]


def trial_places(trial: Trial, usable_cores: int) -> list[Place]:
    """The places that matter in the whole of a trial."""
    if not trial.stacks.processes:  # an older run, which names nothing
        return []
    cores = offered_cores(trial, usable_cores)
    least_core_s = max(_LEAST_CORE_S, _LEAST_SHARE * cores * trial.wall_s)
    return [place for place in rank_places(charge(trial, cores)) if place.idle_core_s >= least_core_s][
        :_MOST_PLACES
    ]


def offered_cores(trial: Trial, usable_cores: int) -> int:
    """The cores that the trial was meant to keep busy. One worker is judged by what more could have done."""
    return min(usable_cores, trial.workers) if trial.workers and trial.workers > 1 else usable_cores


def place_of(each: Charge) -> Place | None:
    """None for a Python thread whose stack is not known."""
    if each.is_python and not each.frames:
        return None
    own = own_frame(each.path)
    inside = _library_call(each.path) if each.is_python else own and each.process
    if own is None:
        return Place(process=each.process, inside=inside)
    return Place(process=each.process, file=own.file, line=own.line, function=own.function, inside=inside)


def _group_of(each: Charge, place: Place) -> object:
    """What the charges of one place have in common."""
    if place.file is None:
        return place
    return place.file, place.line, None if each.is_python else place.process


def describe(place: Place) -> str:
    """Such as `score() at job.py:41 (inside pandas.apply)`, or `gzip`."""
    if place.file is None:
        return f"{place.inside} in {place.process}" if place.inside else place.process
    name = re.split(r"[/\\]", place.file)[-1]
    function = f"{place.function}() at " if place.function and not place.function.startswith("<") else ""
    text = function + (f"line {place.line} of a cell" if _CELL.search(place.file) else f"{name}:{place.line}")
    if place.inside is None:
        return text
    return f"{text} ({place.inside})" if " " in place.inside else f"{text} (inside {place.inside})"


def call_name(frame: Frame) -> str:
    """Of a library's frame."""
    if frame.function == "<module>":
        return f"import {frame.library}"
    return frame.function if frame.library == "python" else f"{frame.library}.{frame.function}"


def _library_call(frames: Stack) -> str | None:
    """The call that the user's innermost frame made, or else the one that called it back."""
    own = [index for index, frame in enumerate(frames) if frame.library is None]
    if not own:  # a program that is all library is told by where it is, and not by how it began
        return call_name(_most_telling(frames[::-1]) or frames[-1])
    called = frames[own[-1] + 1 :]
    if called and called[0].library == "importlib":
        return next((call_name(frame) for frame in called if frame.function == "<module>"), "an import")
    # `row.price` in a function that `apply` calls back says less than `apply` does.
    calling = _calling_back(frames[: own[-1]])
    is_minor = (
        not called
        or called[0].function in _OPERATORS
        or (calling and calling[0].library == called[0].library)
    )
    frame = _most_telling(calling if calling and is_minor else called)
    return call_name(frame or called[0]) if frame or called else None


def _calling_back(frames: Stack) -> Stack:
    """The frames of the last library on a stack, unless that only hands work over."""
    outer = list(itertools.dropwhile(lambda frame: frame.library is None, reversed(frames)))
    if not outer or outer[0].library in {*PLUMBING, *_SCHEDULERS}:
        return ()
    return tuple(itertools.takewhile(lambda frame: frame.library == outer[0].library, outer))[::-1]


def _most_telling(frames: Stack) -> Frame | None:
    """The first with a public name, and if possible not one of those that only hand work over."""
    public = [frame for frame in frames if not _WRAPPERS.fullmatch(frame.function)]
    return next(
        (f for f in public if f.library not in {*PLUMBING, "selectors", "python"}), next(iter(public), None)
    )
