"""One thread budget: while a loop's kernel may call BLAS, BLAS keeps to the thread that calls it."""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

_changing = threading.Lock()
_loops = 0
_limits: Any = None


@contextlib.contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is the whole process's, so of loops that overlap, the first sets it and the last lifts it."""
    global _loops, _limits
    import scipy.linalg.cython_blas  # noqa: F401 - numba's BLAS, which has to be loaded to be limited

    with _changing:
        if _loops == 0:
            _limits = _libraries(len(sys.modules)).limit(limits=1, user_api="blas")
        _loops += 1
    try:
        yield
    finally:
        with _changing:
            _loops -= 1
            if _loops == 0:
                _limits.restore_original_limits()


@functools.lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> Any:
    """Looking for libraries takes milliseconds, so it is repeated only after an import."""
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()


def _forget_loops() -> None:
    """The parent's loops do not run in a forked child."""
    global _changing, _loops
    if _loops:
        _limits.restore_original_limits()
    _changing, _loops = threading.Lock(), 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_loops)
