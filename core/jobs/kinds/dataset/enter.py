"""The script that the `dataset` job starts. It loads its neighbours by their path, under a private name.

Spawned DataLoader workers import this file again, which gives them the same modules.
"""

import importlib
import sys
import types
from pathlib import Path

PACKAGE = "_fullbore_probe.jobs.kinds.dataset"


def mount() -> None:
    """Make this folder and its parents importable without their `__init__`, which need other packages."""
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    for depth, folder in enumerate((here, *here.parents[:3])):
        name = PACKAGE.rsplit(".", depth)[0]
        package = sys.modules[name] = types.ModuleType(name)
        package.__path__ = [str(folder)]


if __name__ in ("__main__", "__mp_main__"):
    mount()
if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036 - this is the user's Python
        sys.exit("The dataset job needs Python 3.10 or later.")
    sys.exit(importlib.import_module(f"{PACKAGE}.program").main(sys.argv[1]))
