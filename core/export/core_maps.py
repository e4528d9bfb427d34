"""A trial's cores and threads as figures for the report: lanes for a few, and a heatmap for many."""

import base64
import struct
import zlib
from collections.abc import Sequence

import numpy as np

from ..charts.layout import Box, Tick
from ..charts.timeline import Timeline
from .svg import Figure, Frame, tag

_MAX_LANES = 8
_LANE_COLUMNS = 400
_LANE_GAP = 3
_STATES = (("running", "cpu"), ("waiting for a core", "waste"), ("blocked", "other"), ("done", "idle"))
# Viridis, by Nathaniel Smith and Stéfan van der Walt (CC0), at every eighth of its range.
_VIRIDIS = bytes.fromhex("440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725")
_LEVELS = 21  # steps of 5% compress far better than steps of 1%, and look the same
_OTHER_PROGRAMS = bytes.fromhex("8a94a2")


def core_figure(frame: Frame, timeline: Timeline) -> Figure:
    loads, names = timeline.core_loads(), timeline.row_names
    if not loads.any():
        return Figure("Cores", "No reading of each core." if loads.size else "Too short to sample.", "")
    told_apart = any(sample.job_load for sample in timeline.trial.samples[:4])
    whose = "this job" if told_apart else "all programs (this system cannot tell them apart)"
    others = [("other programs", "other")] * told_apart
    if len(names) <= _MAX_LANES:
        svg = _lanes(
            frame, timeline, "Cores", names, loads, ("cpu", "other"), lane_px=min(56, 220 // len(names))
        )
        return Figure("Cores", "", svg, [(whose, "cpu"), *others])
    area = frame.area(256)
    picture = base64.b64encode(_heatmap(loads, timeline.sampled())).decode()
    image = tag(
        "image",
        href=f"data:image/png;base64,{picture}",
        x=area.left,
        y=area.top,
        width=_covered_px(frame, timeline, area),
        height=area.height,
        preserveAspectRatio="none",
    )
    svg = frame.svg("Cores", area.height, _row_names(names, area), [image])
    return Figure("Cores", "", svg, [(f"{whose}, from 0 to 100%", "heat"), *others])


def thread_figure(frame: Frame, timeline: Timeline) -> Figure:
    """Many threads are drawn as one lane, which shows the share of them in each state."""
    shares, names = timeline.lanes(), timeline.lane_names
    if not names:
        return Figure("Threads", "No thread was seen working.", "")
    caption, lane_px = "", 24
    if len(names) > _MAX_LANES + 1:
        caption, lane_px = f"the share of {len(names)} in each state", 90
        shares, names = shares.mean(axis=1, keepdims=True), ["all"]
    styles = [style for _, style in _STATES]
    return Figure(
        "Threads", caption, _lanes(frame, timeline, "Threads", names, shares, styles, lane_px), _STATES
    )


def _lanes(
    frame: Frame,
    timeline: Timeline,
    title: str,
    names: Sequence[str],
    shares: np.ndarray,
    styles: Sequence[str],
    lane_px: int,
) -> str:
    """In each lane the layers of `shares[column, lane]` stack up from below."""
    area, filled_px = frame.area(lane_px * len(names)), lane_px - _LANE_GAP
    edges = np.linspace(0, len(shares), min(len(shares), _LANE_COLUMNS) + 1).astype(int)
    means = np.add.reduceat(shares, edges[:-1]) / np.diff(edges)[:, None, None]
    tops = np.rint(np.cumsum(means, axis=2).clip(0, 1) * filled_px).astype(int)
    x = area.left + edges / len(shares) * _covered_px(frame, timeline, area)
    parts = []
    for lane in range(len(names)):
        floor = area.top + (lane + 1) * lane_px - _LANE_GAP
        parts.append(
            tag("rect", x=area.left, y=floor - filled_px, width=x[-1] - x[0], height=filled_px, class_="lane")
        )
        for layer in reversed(range(len(styles))):
            heights = tops[:, lane, layer]
            steps = "".join(
                f"H{x[i]:.1f}V{floor - heights[i]}" for i in np.flatnonzero(np.diff(heights, prepend=0))
            )
            parts.append(
                tag(
                    "path",
                    d=f"M{x[0]:.1f} {floor}{steps}H{x[-1]:.1f}V{floor}z",
                    class_=f"area {styles[layer]}",
                )
            )
    return frame.svg(title, area.height, _row_names(names, area), parts)


def _covered_px(frame: Frame, timeline: Timeline, area: Box) -> float:
    return float(frame.x([timeline.columns * timeline.column_s])[0]) - area.left


def _row_names(names: Sequence[str], area: Box) -> list[Tick]:
    row_px = area.height / len(names)
    every = 2 ** max(0, int(np.ceil(np.log2(20 / row_px))))
    return [(area.top + (row + 0.5) * row_px - 1, name) for row, name in enumerate(names)][::every]


def _heatmap(loads: np.ndarray, sampled: np.ndarray) -> bytes:
    """A PNG with a pixel for each column and row. A busy core that others had more of is theirs."""
    own, other = loads[..., 0].T, loads[..., 1].T
    levels = np.where((other > own) & (other > 0.25), _LEVELS, np.rint(own.clip(0, 1) * (_LEVELS - 1)))
    levels[:, ~sampled] = _LEVELS + 1  # a gap, which must not look like idle cores
    stops = np.frombuffer(_VIRIDIS, np.uint8).reshape(-1, 3)
    places = np.linspace(0, len(stops) - 1, _LEVELS)
    palette = np.column_stack([np.interp(places, range(len(stops)), channel) for channel in stops.T])
    chunks = {
        b"IHDR": struct.pack(">2I5B", *levels.shape[::-1], 8, 3, 0, 0, 0),  # 8 bits a pixel, from a palette
        b"PLTE": palette.astype(np.uint8).tobytes() + _OTHER_PROGRAMS * 2,
        b"tRNS": b"\xff" * (_LEVELS + 1) + b"\0",
        b"IDAT": zlib.compress(np.pad(levels.astype(np.uint8), ((0, 0), (1, 0))).tobytes()),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )
