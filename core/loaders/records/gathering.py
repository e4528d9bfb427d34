"""Reading many scattered pieces of a file without the GIL. Importing this loads numba."""

import os
from typing import Any, BinaryIO

import numpy as np
from numba import types

from ...parallel import compiled

_pread = types.ExternalFunction("pread", types.intp(types.intc, types.intp, types.intp, types.int64))


def gather(file: BinaryIO, starts: np.ndarray, edges: np.ndarray) -> memoryview | None:
    """The pieces end to end, where piece `i` lies between `edges[i]` and the next. None if the file ends."""
    content = np.empty(edges[-1], np.uint8)
    done = _read_natively(file.fileno(), starts, edges, content) if hasattr(os, "pread") else 0
    for piece in range(done, len(starts)):
        file.seek(starts[piece])
        if file.readinto(content[edges[piece] : edges[piece + 1]]) != edges[piece + 1] - edges[piece]:  # pyright: ignore
            return None
    return content.data.toreadonly()


@compiled(_nrt=False)
def _read_natively(descriptor: int, starts: Any, edges: Any, content: Any) -> int:
    """Returns the number of pieces before the first that did not come whole."""
    for piece in range(len(starts)):
        length = edges[piece + 1] - edges[piece]
        if _pread(descriptor, np.intp(content.ctypes.data) + edges[piece], length, starts[piece]) != length:
            return piece
    return len(starts)
