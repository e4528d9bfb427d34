"""The shell command that runs a spec, and the splitting of a command that a user typed into a form."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

from ..errors import FullboreError
from .options import options_of
from .spec import JobSpec

_PLAIN_WORD = re.compile(r"(?:[\w=./-]|\{\w+})+", re.ASCII)


def command_line(spec: JobSpec) -> str:
    """The `fullbore run` command for `spec`, with only the options that differ from their defaults."""
    arguments: list[str] = []
    flags: list[str] = []
    after_dashes = False
    for option in options_of(type(spec)):
        value = getattr(spec, option.name)
        if value is None or (value == option.default and not option.required):
            continue
        words = [str(item) for item in (value if option.many else [value])]
        if option.hints.positional:
            arguments += words
            after_dashes |= option.is_program or any(word.startswith("-") for word in words)
        elif option.scalar is bool:
            flags.append(option.flag if value else option.negated_flag)
        else:
            flags += [part for word in words for part in (option.flag, word)]
    rest = [*flags, "--", *arguments] if after_dashes else [*arguments, *flags]
    return join_words(["fullbore", "run", spec.kind, *rest])


def join_words(words: Sequence[str]) -> str:
    if sys.platform == "win32":
        return subprocess.list2cmdline(words)
    # A shell leaves {workers} alone, so it needs no quotes.
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else shlex.quote(word) for word in words)


def split_words(text: str, *, field: str) -> list[str]:
    """Split as a shell would, expanding nothing. On Windows a backslash is part of a path."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise FullboreError(f"{error} in {text!r:.60}.", field=field) from error
