"""The Pythons on this machine that a user's script might run in."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ..jobs.command_line import join_words
from ..jobs.scripts import environment_python

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?w?(\.exe)?", re.IGNORECASE)
_FIRST_WORD = re.compile(r"""\s*('[^']*'|"[^"]*"|\S+)\s*""")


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


def with_interpreter(command: str, python: str) -> str:
    """The line run by `python`, in place of any Python that it starts with. The rest stays as typed."""
    first = _FIRST_WORD.match(command)
    has_one = first and _PYTHON.fullmatch(os.path.basename(first[1].strip("'\"")))
    return f"{join_words([python])} {command[first.end() :] if first and has_one else command}".rstrip()
