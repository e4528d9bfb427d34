"""Loops over flat arrays: gensim's lists of lists in that form, and compiling a loop once it is needed."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np


def flattened(lists: Any, dtype: type = np.uint32) -> tuple[np.ndarray, np.ndarray]:
    """Offsets and values, such that list i is `values[offsets[i] : offsets[i + 1]]`."""
    offsets = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return offsets, np.concatenate([(), *lists], dtype=dtype, casting="unsafe")


@functools.cache
def compiled_on_use(function: Callable[..., Any]) -> Callable[..., Any]:
    from ..parallel import compiled  # numba is slow to import

    return compiled(function)
