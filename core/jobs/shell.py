"""Commands for a shell: putting values into them safely, and noticing one that was meant for a shell."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence

_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")
_PLACEHOLDER = re.compile(r"\{([^{}]+)}")
_TOKEN = re.compile(r"""\$\{\w+}|\{[\w-]+}|\$\(|.""", re.DOTALL)
_OPERATOR = re.compile(r"\d?>>?(&\d)?|&>|<|\|\|?|&&")
_AS_TYPED = re.compile(r"[\w@%+=:,./{}*?$~<>|&;\[\]-]+")


def fill(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def fill_script(script: str, values: Mapping[str, str]) -> str:
    """Each value arrives whole and unexpanded, whether its placeholder stands bare or inside quotes."""
    if sys.platform == "win32":
        return fill(script, {name: subprocess.list2cmdline([value]) for name, value in values.items()})
    opened, parts, is_escaped = [""], [], False  # the quotes and brackets that are open, the innermost last
    for token in _TOKEN.findall(script):
        quote = opened[-1].strip("(")
        if token[0] == "{" and (value := values.get(token[1:-1])) is not None:
            token = value if shlex.quote(value) == value else quote + shlex.quote(value) + quote
        elif is_escaped:
            pass
        elif token == (quote or ")") and len(opened) > 1:
            opened.pop()
        elif (token == "$(" and quote != "'") or (token in ("'", '"', "(") and not quote):
            opened.append(token[-1])
        is_escaped = token == "\\" and quote != "'" and not is_escaped
        parts.append(token)
    return "".join(parts)


def fill_words(words: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """A program's arguments. If they are `sh -c SCRIPT`, the scratch folder is quoted in the script."""
    words = list(words)
    if len(words) > 2 and os.path.basename(words[0]) in _SHELLS and re.fullmatch(r"-[a-z]*c", words[1]):
        words[2] = fill_script(words[2], {"scratch": values["scratch"]})
    return [fill(word, values) for word in words]


def script_of(words: Sequence[str]) -> str:
    """One word is a whole script. Of several, those that the user's own shell had to unquote are quoted."""
    if len(words) == 1 or sys.platform == "win32":
        return " ".join(words)
    return " ".join(word if _AS_TYPED.fullmatch(word) else _quoted(word) for word in words)


def in_shell(script: str) -> list[str]:
    """The program that runs `script`: the user's shell if it speaks sh, or else sh."""
    if sys.platform == "win32":
        return [os.environ.get("COMSPEC", "cmd"), "/c", script]
    own = os.environ.get("SHELL", "")
    return [own if os.path.basename(own) in _SHELLS and os.access(own, os.X_OK) else "/bin/sh", "-c", script]


def first_operator(words: Sequence[str]) -> str | None:
    """A word such as `>` or `|`, which only a shell gives its meaning."""
    return next((word for word in words if _OPERATOR.fullmatch(word)), None)


def _quoted(word: str) -> str:
    assignment = re.fullmatch(r"(\w+=)(.*)", word, re.DOTALL)
    return assignment[1] + shlex.quote(assignment[2]) if assignment else shlex.quote(word)
