"""The Pythons on this machine that a user's script might run in."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ..jobs.scripts import environment_python

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?w?(\.exe)?", re.IGNORECASE)


def find_interpreters(near: Sequence[str] = ()) -> dict[str, str]:
    """Each path, with where it is from. The likeliest is first: that of a script among the words `near`."""
    found: list[tuple[str | None, str]] = []
    for folder in (*(Path(word).parent for word in near if word.endswith(".py")), Path.cwd()):
        found.append((environment_python(folder.absolute()), "The project's"))
    environments = [(os.environ.get(name), "The active one") for name in ("VIRTUAL_ENV", "CONDA_PREFIX")]
    with contextlib.suppress(OSError, RuntimeError):
        listed = (Path.home() / ".conda" / "environments.txt").read_text(errors="replace").splitlines()
        environments += [(folder, f"conda {Path(folder).name}") for folder in listed]
    for folder, origin in environments:
        places = [os.path.join(folder, inner) for inner in ("bin", "Scripts", "")] if folder else []
        found.append((shutil.which("python", path=os.pathsep.join(places)), origin))
    found += [(shutil.which(name), "On the PATH") for name in ("python3", "python")]
    interpreters: dict[str, str] = {}
    for path, origin in (*found, (sys.executable, "Fullbore's own")):
        if path:
            interpreters.setdefault(path, origin)
    return interpreters


def with_interpreter(command: Sequence[str], python: str) -> list[str]:
    """The command run by `python`, in place of the Python that it starts with, if any."""
    has_one = bool(command) and _PYTHON.fullmatch(os.path.basename(command[0])) is not None
    return [python, *command[has_one:]]
