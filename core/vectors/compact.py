"""A table's compact copy, with a byte for each number, and the exact search that scans it.

A search spends its time reading memory, and the copy is a quarter of the size. It gives each row an upper
bound on its cosine, and only the rows whose bound reaches the best cosines are read in full.

Trained vectors lean one way, so a unit vector `u` is split into its `offset` along the table's `axis` and a
remainder `r`. Only the remainder is rounded, to `r' = scale * codes`. With a query split in the same way,

    u . q  =  offset_u * offset_q  +  r'_u . r'_q  +  (r_u - r'_u) . r'_q  +  r_u . (r_q - r'_q)

The second term is an exact sum of integers, and the Cauchy-Schwarz inequality bounds the last two.
"""

import functools
import threading
from typing import NamedTuple

import numpy as np

from ..limits import check_workers

FEWEST_NUMBERS = 1 << 22  # a smaller table is read in full in about a millisecond
WIDTHS = range(32, 4097)  # narrower rows save little, and the loop for wider ones is slow to compile
_NORMS = 1e-12, 1e12  # beyond these, squares in float32 lose digits or overflow
_LARGEST_CODE = 127
_AXIS_SAMPLE_ROWS = 4096
_BYTES_PER_THREAD = 8 << 20  # about a millisecond of scanning, which repays starting a thread
_BYTES_PER_CLAIM = 1 << 20
_GROUPS = 2048
# Making the native loop takes longer than reading this much, so the first searches read every row.
_BYTES_BEFORE_COMPILING = 1 << 29
_MOST_RESCORED = 1 / 8  # of the rows. Gathering more is slower than reading them all in order


class Compact(NamedTuple):
    """`terms` has each vector's offset, scale, `|r - r'|` and `|r|`. Zeros pad `codes` to `code_width`."""

    axis: np.ndarray
    codes: np.ndarray
    terms: np.ndarray

    def part(self, rows: slice) -> "Compact":
        return Compact(self.axis, self.codes[rows], self.terms[rows])


def code_width(width: int) -> int:
    return width + -width % 16


def is_worth_compacting(vectors: np.ndarray, norms: np.ndarray) -> bool:
    """Whether the table is large enough, and has only rows for which the bound holds."""
    if vectors.size < FEWEST_NUMBERS or vectors.shape[1] not in WIDTHS:
        return False
    unusual = np.flatnonzero(~((norms > _NORMS[0]) & (norms < _NORMS[1])))
    return not any(vectors[row].any() for row in unusual)


def axis_of(vectors: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """The mean direction of a sample of the rows. Any unit vector would give right answers."""
    sample = slice(None, None, max(1, len(vectors) // _AXIS_SAMPLE_ROWS))
    total = (vectors[sample] / _or_one(norms[sample])[:, None]).sum(axis=0, dtype=np.float64)
    return (total / _or_one(np.linalg.norm(total))).astype(np.float32)


def compact(vectors: np.ndarray, norms: np.ndarray, axis: np.ndarray) -> Compact:
    rest = vectors / _or_one(norms)[:, None]
    offsets = np.einsum("ij,j->i", rest, axis)
    work = offsets[:, None] * axis
    rest -= work
    # The floor keeps a remainder of almost nothing from being divided by zero.
    scales = np.maximum(np.abs(rest, out=work).max(axis=1), _NORMS[0]) / np.float32(_LARGEST_CODE)
    codes = np.zeros((len(vectors), code_width(len(axis))), np.int8)
    codes[:, : len(axis)] = np.rint(np.divide(rest, scales[:, None], out=work), out=work)
    work *= scales[:, None]
    work -= rest
    return Compact(axis, codes, np.stack([offsets, scales, norms_of(work), norms_of(rest)], axis=1))


def upper_bounds(table: Compact, direction: np.ndarray, threads: int) -> np.ndarray:
    """For each row, a number that its cosine with a unit vector, as computed in float32, does not exceed."""
    from .scan_kernel import scan_for

    query = compact(direction[None], np.ones(1, np.float32), table.axis)
    codes, (offset, scale, error, length) = query.codes.astype(np.int16), query.terms[0]
    factors = np.array([offset, scale, length + error, error], np.float32)
    # A float32 sum of n products of unit vectors is off by at most n / 2**24, in any order. The cosine, the
    # offsets and the lengths hold fewer than 16 such errors, and fewer than 64 single roundings.
    slack = (16 * len(direction) + 64) / 2**24
    rows, width = table.codes.shape
    scan, bounds, step = scan_for(width), np.empty(rows, np.float32), _BYTES_PER_CLAIM // width
    starts = iter(range(0, rows, step))

    def take_rows() -> None:
        inputs = [array.ctypes.data for array in (table.codes, table.terms, codes, factors)]
        for start in starts:
            scan(start, min(start + step, rows), *inputs, slack, bounds.ctypes.data)

    # An executor would refuse work once the main thread has ended, while a server's threads go on.
    helpers = [threading.Thread(target=take_rows) for _ in range(threads - 1)]
    for helper in helpers:
        helper.start()
    take_rows()
    for helper in helpers:
        helper.join()
    return bounds


class Shortlister:
    """Narrows the searches of one opened table down to a few rows, once there have been enough of them."""

    def __init__(self) -> None:
        self._read_bytes = 0

    @functools.cached_property
    def _cores(self) -> int:
        return check_workers(None)

    def rows(
        self,
        table: Compact,
        vectors: np.ndarray,
        norms: np.ndarray,
        direction: np.ndarray,
        count: int,
        workers: int | None,
    ) -> np.ndarray | None:
        """Rows in rising order, among which are the `count` nearest to a unit vector. None stands for all."""
        workers = self._cores if workers is None else check_workers(workers)
        most, is_early = len(vectors) * _MOST_RESCORED, self._read_bytes < _BYTES_BEFORE_COMPILING
        self._read_bytes += vectors.nbytes
        is_unit = abs(np.linalg.norm(direction) - 1) < 1e-3
        if is_early or vectors.size < FEWEST_NUMBERS or count > most or not is_unit:
            return None
        bounds = upper_bounds(table, direction, min(workers, table.codes.nbytes // _BYTES_PER_THREAD))
        # The highest bounds of interleaved groups show, far sooner than a sort, which rows are likely.
        groups = min(max(_GROUPS, 4 * count), len(bounds))
        peaks = bounds[: len(bounds) - len(bounds) % groups].reshape(-1, groups).max(axis=0)
        likely = np.flatnonzero(bounds >= np.partition(peaks, -count)[-count])
        if not count <= len(likely) <= most:
            return None
        # `count` rows reach this cosine, so no row whose bound is below it can be among the nearest.
        reached = -np.sort(-cosines(vectors, norms, direction, likely))[count - 1]
        rows = np.flatnonzero(bounds >= reached)
        return rows if count <= len(rows) <= most else None


def cosines(
    vectors: np.ndarray, norms: np.ndarray, direction: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """Those of some `rows`, or of all. As in gensim, a row of zeros gives NaN."""
    # For a few rows BLAS is avoided, as its threads would go on spinning through the next scan.
    dots = vectors @ direction if rows is None else np.einsum("ij,j->i", vectors[rows], direction)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(dots, norms if rows is None else norms[rows], out=dots)


def norms_of(vectors: np.ndarray) -> np.ndarray:
    """Unlike `numpy.linalg.norm`, this needs no temporary as large as the matrix."""
    with np.errstate(all="ignore"):
        return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _or_one(norms: np.ndarray | np.floating) -> np.ndarray:
    return np.where(norms > 0, norms, 1)
