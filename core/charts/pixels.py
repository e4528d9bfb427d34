"""Lanes as one picture, which is cheap to draw however many cores or threads there are."""

from collections.abc import Sequence

import numpy as np

from .model import Lanes

Colour = Sequence[int]  # red, green, blue and alpha, from 0 to 255

_GAP_SHARE = 0.1
_MIN_STACKED_PX = 4


def lane_pixels(lanes: Lanes, height_px: int, colours: Sequence[Colour], backdrop: Colour) -> np.ndarray:
    """RGBA, with a pixel across for each column. `colours` are those of the layers."""
    if lanes.is_heatmap or height_px < _MIN_STACKED_PX * len(lanes.names):
        return _mixed(_fit_rows(lanes.shares, height_px), colours, backdrop)
    table = np.array([*colours, (0, 0, 0, 0)], np.uint8).view(np.uint32)[:, 0]
    return table.take(_stacked(lanes.shares, height_px))[..., None].view(np.uint8)


def _mixed(shares: np.ndarray, colours: Sequence[Colour], backdrop: Colour) -> np.ndarray:
    columns, rows, _ = shares.shape
    behind = np.array(backdrop, np.float32)
    # In place, and along whole columns: numpy is several times slower over an axis of four channels.
    mixed = (shares @ (np.array(colours, np.float32) - behind)).reshape(columns, -1)
    mixed += np.tile(behind + 0.5, rows)
    pixels = mixed.clip(0, 255, out=mixed).astype(np.uint8).view(np.uint32)
    return pixels.T.copy()[..., None].view(np.uint8)


def _stacked(shares: np.ndarray, height_px: int) -> np.ndarray:
    """The layer of each pixel, where a lane's layers stack up from below. One past the last is nothing."""
    columns, lanes, layers = shares.shape
    lane_px = height_px // lanes
    gap_px = min(6, max(1, round(lane_px * _GAP_SHARE))) if lane_px >= 5 else 0
    filled_px = lane_px - gap_px
    tops = np.cumsum(shares, axis=2).transpose(2, 1, 0).astype(np.float32, order="C")
    heights = ((np.arange(filled_px, 0, -1) - 0.5) / filled_px).astype(np.float32)
    image = np.full((lanes, lane_px, columns), layers, np.uint8)
    filled = image[:, gap_px // 2 : gap_px // 2 + filled_px]
    for top in tops:
        filled -= heights[None, :, None] < top[:, None, :]
    return image.reshape(lanes * lane_px, columns)


def _fit_rows(shares: np.ndarray, height_px: int) -> np.ndarray:
    """Rows averaged down to the pixels that there are, so that none is left out."""
    rows = shares.shape[1]
    if rows <= height_px:
        return shares
    edges = np.arange(height_px + 1) * rows // height_px
    weights = (edges[:-1, None] <= np.arange(rows)) & (np.arange(rows) < edges[1:, None])
    return (weights / np.diff(edges)[:, None]).astype(np.float32) @ shares
