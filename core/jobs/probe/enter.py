"""The script that the `dataset` job starts. It loads its neighbours by their path, under a private name.

Spawned DataLoader workers import this file again, which gives them the same modules.
"""

import importlib
import os
import sys
import types

PACKAGE = "_fullbore_probe"


def mount() -> None:
    """Make `core` and `core/jobs` importable without running their `__init__`, which need other packages."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    jobs = os.path.dirname(here)
    for name, folder in ((PACKAGE, os.path.dirname(jobs)), (f"{PACKAGE}.jobs", jobs)):
        package = sys.modules[name] = types.ModuleType(name)
        package.__path__ = [folder]


if __name__ in ("__main__", "__mp_main__"):
    mount()
if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036 - this is the user's Python
        sys.exit("The dataset job needs Python 3.10 or later.")
    sys.exit(importlib.import_module(f"{PACKAGE}.jobs.probe.program").main(sys.argv[1]))
