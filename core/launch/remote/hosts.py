"""Names of other machines: what a user may type, and what their OpenSSH config already has."""

import contextlib
import glob
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import FullboreError

# Nothing that ssh would take for an option, or that a ProxyCommand's shell would act on.
_NAME = r"\w[\w.%+@-]*"
_HOST = re.compile(rf"(ssh://{_NAME}(?::\d+)?)|((?:{_NAME}@)?\[[\w:.%]+]|{_NAME})(?::([^\0]*))?")
_MAX_INCLUDE_DEPTH = 16  # as in OpenSSH


class Host(NamedTuple):
    destination: str
    folder: str  # in which jobs run there; empty for the home folder


def parse_host(text: object) -> Host:
    """`[USER@]NAME[:FOLDER]`, as scp has it, or an `ssh://` address with a port."""
    match = _HOST.fullmatch(text) if isinstance(text, str) else None
    if not match:
        raise FullboreError(
            f"A host is a name that ssh knows, as NAME, USER@NAME or NAME:FOLDER, not {text!r:.60}.",
            field="host",
        )
    return Host(re.sub(r"[][]", "", match[1] or match[2]), match[3] or "")


def configured_hosts(config: Path | None = None) -> list[str]:
    """The hosts that the user's OpenSSH config names outright, in its order."""
    names = _names(config or Path(os.path.expanduser("~/.ssh/config")), depth=0)
    return list(dict.fromkeys(name for name in names if re.fullmatch(_NAME, name)))


def _names(config: Path, *, depth: int, base: Path | None = None) -> Iterator[str]:
    base, lines = base or config.parent, []
    with contextlib.suppress(OSError):
        lines = config.read_text(errors="replace").splitlines()
    for line in lines:
        if not (match := re.match(r"\s*(host|include)[\s=]+(.*)", line, re.IGNORECASE)):
            continue
        try:
            words = shlex.split(match[2].replace("\\", "/"), comments=True)
        except ValueError:
            continue
        if match[1].lower() == "host":
            yield from words
        elif depth < _MAX_INCLUDE_DEPTH:
            for word in words:
                pattern = os.path.join(glob.escape(str(base)), os.path.expanduser(word))
                for included in map(Path, sorted(glob.glob(pattern))):
                    yield from _names(included, depth=depth + 1, base=base) if included != config else ()
