"""Charts as plain data. `gui/plots` and `core/export/svg.py` draw these, and know nothing of runs.

A `role` names a colour in `resources/themes.toml`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from .. import units
from .layout import Tick, clock, time_ticks, value_ticks, worker_ticks

Points = tuple[np.ndarray, np.ndarray]

MARKER_LINES = {"speck": 0.3, "dot": 0.6, "cross": 0.7, "ring": 1.4}  # across, in lines of text


@dataclass(frozen=True)
class Line:
    """NaN in `y` is a gap. A line with a `name` or a `key` is labelled beside its last point."""

    x: np.ndarray
    y: np.ndarray
    role: str
    name: str = ""
    key: str = ""  # a run's letter in a comparison
    stroke: Literal["solid", "thick", "thin", "dashed", "dotted", ""] = "solid"
    marker: Literal["speck", "dot", "cross", "ring", ""] = ""
    closer: Callable[[float, float], Points] | None = None  # finer points for a stretch of a long run


class Bar(NamedTuple):
    x: float
    width: float
    bottom: float
    top: float
    role: str


class Lanes(NamedTuple):
    """Rows over time, each divided among some layers: `shares[column, row, layer]`."""

    shares: np.ndarray
    roles: Sequence[str]  # of the layers, from below
    names: Sequence[str]  # of the rows, from above
    start: float
    end: float
    is_heatmap: bool = False  # the layers' colours are mixed, however tall the rows are


class Note(NamedTuple):
    """Words to the right of a chart."""

    y: float
    text: str
    role: str
    size: float = 0.875  # at most, as a multiple of the body's


class Band(NamedTuple):
    """A named stretch of the horizontal axis, such as a phase."""

    start: float
    end: float
    name: str
    is_shaded: bool


@dataclass(eq=False)
class Chart:
    title: str
    describe: Callable[[float], str] = units.count  # a value on the vertical axis
    legend: list[tuple[str, str]] = field(default_factory=list)  # words, with the role of a swatch or ""
    notice: str = ""  # shown if there is nothing to draw
    lines: list[Line] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    lanes: Lanes | None = None
    notes: list[Note] = field(default_factory=list)
    ceiling: float = 0  # the top of the axis, if that does not depend on the data
    reach: float = 0  # a value that the axis must take in
    from_zero: bool = True
    height: float = 2.4  # the least that can be read, in lines of text. Spare room is shared in proportion.
    rank: int = 0  # where not all charts have room, those of the highest rank give way

    @property
    def is_empty(self) -> bool:
        return not (self.lines or self.bars or self.lanes)

    def scale(self, room: float) -> tuple[float, float, list[Tick]]:
        """The bottom and the top of the vertical axis, and its ticks, given `room` for so many lines."""
        if self.lanes:
            rows, every = len(self.lanes.names), 1
            while rows > every and rows / every * (0.8 if every == 1 else 1.1) > room:
                every *= 2
            return rows, 0, [(row + 0.5, name) for row, name in enumerate(self.lanes.names)][::every]
        if top := self.ceiling:
            values = [0, top / 2, top] if top % 2 == 0 else [0, top]
        else:  # between round numbers, which change rarely as the data grows
            known = np.concatenate([[bar.top for bar in self.bars], *(line.y for line in self.lines)])
            highest = np.nanmax(known, initial=self.reach if self.from_zero else -np.inf)
            lowest = np.nanmin(known, initial=0 if self.from_zero else np.inf)
            values = value_ticks(float(lowest), float(highest), 5 if room > 10 else 4)
        gaps = len(values) - 1
        every = next(n for n in range(1, gaps + 1) if gaps % n == 0 and gaps // n <= max(1, room / 1.5))
        ticks = [(value, self.describe(value) if value else "0") for value in values[::every]]
        return values[0], values[-1] + 0.04 * (values[-1] - values[0]), [] if self.is_empty else ticks


class Value(NamedTuple):
    chart: Chart
    text: str
    role: str = "text"
    y: float | None = None  # where its dot goes


class Readout(NamedTuple):
    """What the crosshair says."""

    x: float
    heading: str
    values: list[Value]


Pointer = tuple[Chart, float] | None  # the chart under the mouse, and the value there


def read_lines(stack: "Stack", x: float, pointer: Pointer) -> Readout:
    """The value of each labelled line."""
    values = []
    for chart in stack.charts:
        for line in sorted((each for each in chart.lines if each.key or each.name), key=lambda one: one.key):
            y = float(np.interp(x, line.x, line.y, left=np.nan, right=np.nan)) if len(line.x) else np.nan
            if np.isfinite(y) and (stack.axis == "time" or x in line.x):
                nearest = chart.describe(line.y[np.argmin(abs(line.x - x))])
                values.append(Value(chart, f"{line.key or line.name} {nearest}", line.role, y))
    heading = clock(x, decimals=1) if stack.axis == "time" else units.plural(int(x), "worker")
    return Readout(x, heading, values)


@dataclass(frozen=True)
class Stack:
    """Charts that share their horizontal axis."""

    axis: Literal["time", "workers"]
    charts: list[Chart]
    extent: tuple[float, float] = (0.0, 1.0)
    counts: Sequence[int] = ()  # of workers, to name on the axis
    bands: Sequence[Band] = ()
    read: Callable[["Stack", float, Pointer], Readout | None] = read_lines

    def ticks(self, start: float, end: float, room: float) -> list[Tick]:
        """For a stretch of the axis that is `room` lines of text long."""
        if self.axis == "time":
            return time_ticks(start, end, max(2, min(10, int(room / 4))))
        return worker_ticks(self.counts, room / 1.8)

    def within(self, start: float, end: float) -> "Stack":
        """With the points that a stretch calls for."""

        def closer(line: Line) -> Line:
            x, y = line.closer(start, end) if line.closer else (line.x, line.y)
            return replace(line, x=x, y=y)

        return replace(self, charts=[replace(each, lines=[*map(closer, each.lines)]) for each in self.charts])


def rate_chart(title: str, unit: str) -> Chart:
    describe = units.size if unit == "bytes" else units.count
    return Chart(title, describe, [(f"{unit} a second", "")], "No counts.")


def worker_extent(counts: Sequence[int]) -> tuple[float, float]:
    first, last = (counts[0], counts[-1]) if counts else (1, 1)
    margin = max(0.4, 0.04 * (last - first))
    return first - margin, last + margin
