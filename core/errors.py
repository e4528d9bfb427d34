"""The one error that is about a user's input, and how a message names an option.

The same option is `text_column=` in Python, `--text-column` on the command line and “Text column” in the
window. So a message marks it with `mention`, and stays marked in pipes, caches and run files. The process
that shows the message calls `spell`, which touches nothing but the marks.
"""

import contextlib
import json
import re
from collections.abc import Callable, Iterator

OptionValue = str | int | float | bool | None
Spelling = Callable[[str, OptionValue], str]

# Unicode sets these two code points aside for a program's own marks, so no user's text has them.
_MENTION = re.compile(r'\ufdd0(\w+)=("[ -~]*"|[-+\w.]+)\ufdd1')


class FullboreError(Exception):
    """Something the user gave cannot be used. The message is one sentence that says what, and what to do.

    `field` names the option at fault, if there is one, so that a form can mark it. `marked` is the message
    before its options are spelled, for passing on to another process or into another message.
    """

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(spell(message, as_argument))
        self.marked = message
        self.field = field

    def __str__(self) -> str:
        return spell(self.marked)


def mention(option: str, value: OptionValue = None) -> str:
    """An option by its Python name, perhaps with a value, for an error, a note or a finding."""
    return f"\ufdd0{option}={json.dumps(value)}\ufdd1"


def spell(message: str, spelling: Spelling | None = None) -> str:
    """The message with each mention written out, by default as this process's user would type it."""
    return _MENTION.sub(lambda found: (spelling or _spelling)(found[1], json.loads(found[2])), message)


def as_argument(option: str, value: OptionValue) -> str:
    if option == "text_columns":  # the one option that the library has under another name
        return "types=" if value is None else f"types={{{value!r}: 'string'}}"
    return f"{option}=" if value is None else f"{option}={value!r}"


_spelling: Spelling = as_argument


@contextlib.contextmanager
def options_spelled(spelling: Spelling) -> Iterator[None]:
    """Set the spelling for all threads. The command line and the window each do so while they run."""
    global _spelling
    before, _spelling = _spelling, spelling
    try:
        yield
    finally:
        _spelling = before
