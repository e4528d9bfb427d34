"""The command that opens a line of source in the user's editor.

The file's name comes from a run file, which may be anyone's. So it only ever goes to an editor, as one
absolute path, and never to the desktop's "open", which runs a script or a program.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import FullboreError
from ..results.profile import is_local_file

# How each is told the line. Those on the desktop are also looked for, in this order, when none is chosen.
_DESKTOP_EDITORS = {
    **dict.fromkeys(("code", "codium", "cursor"), ("--goto", "{file}:{line}")),
    **dict.fromkeys(("subl", "zed"), ("{file}:{line}",)),
    **dict.fromkeys(("pycharm", "kate", "kwrite", "geany", "mousepad"), ("--line", "{line}", "{file}")),
    **dict.fromkeys(("gnome-text-editor", "gedit", "xed", "pluma", "gvim", "emacs"), ("+{line}", "{file}")),
}
_TERMINAL_EDITORS = dict.fromkeys(("vi", "vim", "nvim", "nano", "micro", "hx"), ("+{line}", "{file}"))
_TERMINALS = (("x-terminal-emulator", "-e"), ("gnome-terminal", "--"), ("konsole", "-e"), ("xterm", "-e"))
_SYSTEM_EDITORS = {"darwin": ["open", "-t"], "win32": ["notepad"]}


def editor_command(file: str, line: int) -> list[str]:
    """By VISUAL or EDITOR, or else the first known editor that is installed."""
    if not is_local_file(file):
        raise FullboreError(f"{file} is not on this machine.")
    for name, *options in _editors():
        program = shutil.which(name)
        # Windows runs a batch file through its shell, which would act on these characters in the path.
        if program is None or (
            program.lower().endswith((".cmd", ".bat")) and re.search(r'[&|<>^%!()"]', file)
        ):
            continue
        known = Path(program).stem.lower()
        words = (_DESKTOP_EDITORS | _TERMINAL_EDITORS).get(known, ("{file}",))
        command = [program, *options, *(word.format(file=file, line=max(1, line)) for word in words)]
        if known not in _TERMINAL_EDITORS:
            return command
        if terminal := next((terminal for terminal in _TERMINALS if shutil.which(terminal[0])), None):
            return [*terminal, *command]
    raise FullboreError("No editor was found: set VISUAL to yours, and start Fullbore again.")


def _editors() -> Iterator[list[str]]:
    for variable in ("VISUAL", "EDITOR"):
        chosen = os.environ.get(variable, "")
        try:
            words = [chosen] if os.path.isfile(chosen) else shlex.split(chosen, posix=sys.platform != "win32")
        except ValueError:
            continue
        if words:
            yield [word.strip('"') for word in words]
    yield from ([name] for name in _DESKTOP_EDITORS)
    if sys.platform in _SYSTEM_EDITORS:
        yield _SYSTEM_EDITORS[sys.platform]
