"""Core lanes, the core heatmap and worker lanes, each as one indexed image, which is cheap to redraw."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

_GAP_SHARE = 0.1
_OTHER_LOAD = 101  # the heatmap's index after the percentages
_NOTHING = 255


def colour_table(*colours: str) -> np.ndarray:
    """The table for `stacked_lanes`: a colour for each layer, then nothing."""
    return _padded([_rgba(colour) for colour in colours])


def stacked_lanes(shares: np.ndarray, height_px: int) -> np.ndarray:
    """Lanes from top to bottom, in each of which the layers of `shares[column, lane]` stack up from below."""
    columns, lanes, layers = shares.shape
    lane_px = max(1, height_px // lanes)
    gap_px = min(6, max(1, round(lane_px * _GAP_SHARE))) if lane_px >= 5 else 0
    filled_px = lane_px - gap_px
    tops = np.cumsum(shares, axis=2).transpose(2, 1, 0).astype(np.float32, order="C")
    heights = ((np.arange(filled_px, 0, -1) - 0.5) / filled_px).astype(np.float32)
    image = np.full((lanes, lane_px, columns), layers, np.uint8)
    filled = image[:, gap_px // 2 : gap_px // 2 + filled_px]
    for top in tops:
        filled -= heights[None, :, None] < top[:, None, :]
    return image.reshape(lanes * lane_px, columns)


def blended_lanes(shares: np.ndarray, height_px: int, table: np.ndarray, backdrop: str) -> np.ndarray:
    """For lanes too thin to stack layers in: each pixel mixes the layers' colours."""
    behind = np.array(_rgba(backdrop), np.float32)
    mixed = fit_rows(shares, height_px) @ (table[: shares.shape[2]] - behind) + behind
    return mixed.clip(0, 255).astype(np.uint8).transpose(1, 0, 2).copy()


def fit_rows(shares: np.ndarray, height_px: int) -> np.ndarray:
    """Rows of `shares[column, row]` averaged down to the pixels that there are, so that none is left out."""
    rows = shares.shape[1]
    if rows <= height_px:
        return shares
    edges = np.arange(height_px + 1) * rows // height_px
    weights = (edges[:-1, None] <= np.arange(rows)) & (np.arange(rows) < edges[1:, None])
    return (weights / np.diff(edges)[:, None]).astype(np.float32) @ shares


def heat_table(other_colour: str) -> np.ndarray:
    viridis: Any = pg.colormap.get("viridis")
    return _padded([*viridis.getLookupTable(nPts=_OTHER_LOAD, alpha=True), _rgba(other_colour)])


def heatmap(loads: np.ndarray, sampled: np.ndarray) -> np.ndarray:
    """A row a core, by the job's load. Where other programs had more of a busy core, it is theirs."""
    own, other = loads[..., 0].T, loads[..., 1].T
    image = np.rint(own.clip(0, 1) * 100).astype(np.uint8, order="C")
    image[(other > own) & (other > 0.25)] = _OTHER_LOAD
    image[:, ~sampled] = _NOTHING
    return image


def _rgba(name: str) -> tuple[int, ...]:
    colour = QColor(name)
    return colour.red(), colour.green(), colour.blue(), 255


def _padded(colours: list[Any]) -> np.ndarray:
    table = np.zeros((256, 4), np.uint8)
    table[: len(colours)] = colours
    return table
