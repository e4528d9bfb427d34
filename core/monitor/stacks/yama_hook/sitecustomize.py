"""Lets the supervisor of this run, and no other process outside it, read this Python's stacks. See yama.py.

This runs in the job's own Python, of any version and without Fullbore, and then gives way to the
sitecustomize that it hides.
"""

import os
import sys

sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]

try:
    import ctypes
    import functools

    _PR_SET_PTRACER = 0x59616D61
    _reader = ctypes.c_ulong(int(os.environ["FULLBORE_STACK_READER"]))
    _allow = functools.partial(ctypes.CDLL(None).prctl, _PR_SET_PTRACER, _reader, 0, 0, 0)
    _allow()
    os.register_at_fork(after_in_child=_allow)
except Exception:  # noqa: BLE001 - whatever this Python lacks costs the run its stacks, and the job nothing
    pass

_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
    sys.modules["sitecustomize"] = _this
