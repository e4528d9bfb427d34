"""Copying a large matrix into its place in a file, past the page cache where the system allows.

FastText's n-grams are most of its files, and queries read only scattered rows of them. They have to reach the
disk anyway, and going straight there pushes nothing else out of memory. It also takes almost no CPU time,
where ordinary writes slow the work beside them, and a whole conversion by about a fifth.
"""

import contextlib
import errno
import mmap
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .layout import ALIGNMENT, FLOAT

PAGE_BYTES = 4096  # a direct write starts and ends at a multiple of this

_CHUNK_BYTES = 16 << 20


def lead_bytes(matrix: np.ndarray) -> int:
    """How far into a page of the file `matrix` should start, so that it can be written from where it lies."""
    lead = matrix.ctypes.data % PAGE_BYTES
    return lead if _is_ready(matrix) and lead % ALIGNMENT == 0 else 0


def copy_matrix(matrix: np.ndarray, path: Path, offset: int, report: Callable[[int], bool]) -> None:
    """Write `matrix` as float32 at `offset`, and zeros in the rest of its first and last page.

    `report` is told of the rows as they are done, and returns whether to go on.
    """
    width = matrix.shape[1]
    step = max(1, _CHUNK_BYTES // (4 * width))
    pages = np.frombuffer(mmap.mmap(-1, 4 * width * step + 2 * PAGE_BYTES), np.uint8)
    held = offset % PAGE_BYTES  # bytes of an unfinished page, at the start of `pages`
    is_in_step = _is_ready(matrix) and matrix.ctypes.data % PAGE_BYTES == held
    with path.open("r+b", buffering=0) as file:
        file.seek(offset - held)
        _set_direct(file.fileno(), True)
        for first in range(0, len(matrix), step):
            rows = matrix[first : first + step]
            data = np.ascontiguousarray(rows, FLOAT).reshape(-1).view(np.uint8)
            if is_in_step and len(data) >= 2 * PAGE_BYTES:
                # Only the unfinished pages at either end are copied. The rest goes straight from the source.
                head, tail = PAGE_BYTES - held, len(data) - (held + len(data)) % PAGE_BYTES
                pages[held:PAGE_BYTES] = data[:head]
                _write(file.fileno(), pages[:PAGE_BYTES])
                _write(file.fileno(), data[head:tail])
                data, held = data[tail:], 0
            filled = held + len(data)
            pages[held:filled] = data
            held = filled % PAGE_BYTES
            _write(file.fileno(), pages[: filled - held])
            pages[:held] = pages[filled - held : filled]
            if not report(len(rows)):
                return
        pages[held:PAGE_BYTES] = 0
        _write(file.fileno(), pages[: PAGE_BYTES if held else 0])


def _is_ready(matrix: np.ndarray) -> bool:
    return matrix.dtype == FLOAT and matrix.flags.c_contiguous


def _write(descriptor: int, data: np.ndarray) -> None:
    while len(data):
        try:
            data = data[os.write(descriptor, data.data) :]
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            _set_direct(descriptor, False)  # this file system wants another alignment
            data = data[os.write(descriptor, data.data) :]


def _set_direct(descriptor: int, is_direct: bool) -> None:
    if flag := getattr(os, "O_DIRECT", 0):
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETFL, flag if is_direct else 0)
