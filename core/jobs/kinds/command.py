"""The `command` job: any program."""

import os
import re
import shutil
from pathlib import Path
from typing import Annotated, Any

from ...errors import FullboreError, mention
from ..options import option
from ..spec import JobSpec

_OWN_NAMES = ("workers", "scratch")


class CommandJob(JobSpec, frozen=True, kw_only=True, tag="command"):
    """Run any program, and see what its cores are doing.

    Give it after `--`. In its arguments, {workers} becomes the worker count, and {scratch} an empty folder
    that is removed afterwards. Other braces pass through. No shell is involved.
    """

    title = "My command"
    tuning_notice = (
        "Tuning runs the command many times, and may interrupt it. Send its output to {scratch}, "
        "or skip it when progress.is_trial() is true."
    )

    command: Annotated[
        tuple[str, ...],
        option(
            "The program and its arguments. {workers} becomes the worker count.",
            positional=True,
            metavar="-- PROGRAM ARG...",
            unset="python train.py -j {workers}",
        ),
    ]
    workers_env: Annotated[
        tuple[str, ...],
        option(
            "An environment variable to set to the worker count, such as OMP_NUM_THREADS.", metavar="NAME"
        ),
    ] = ()
    progress_pattern: Annotated[
        str | None,
        option(
            "A regular expression for the lines that show progress. A group in it holds the count so far.",
            unset="tqdm's and gensim's",
            metavar="REGEX",
        ),
    ] = None
    placeholders: Annotated[
        tuple[str, ...],
        option("The value for a {name} of your own in the command.", flag="--set", metavar="NAME=VALUE"),
    ] = ()

    def __post_init__(self) -> None:
        for name in self.workers_env:
            if not re.fullmatch(r"\w+", name):
                raise FullboreError(
                    f"{name!r} is not the name of an environment variable.", field="workers_env"
                )
        for text in self.placeholders:
            name, equals, _ = text.partition("=")
            if not equals or name in _OWN_NAMES or not self._mentions(name):
                message = f"{text!r} must be NAME=VALUE, for a {{NAME}} of your own in the command."
                raise FullboreError(message, field="placeholders")
        try:
            re.compile(self.progress_pattern or "")
        except re.error as error:
            raise FullboreError(
                f"The progress pattern is not valid: {error}.", field="progress_pattern"
            ) from error

    def check(self) -> None:
        program = self.program(workers=1, scratch=Path())[0]
        if shutil.which(program) is None:
            problem = "is not an executable file" if os.path.exists(program) else "was not found"
            raise FullboreError(f"The program {program!r} {problem}.", field="command")

    def check_tunable(self) -> None:
        if not (self._mentions("workers") or self.workers_env):
            raise FullboreError(
                "Nothing carries the worker count: put {workers} in the command, "
                f"or name a variable with {mention('workers_env')}.",
                field="command",
            )

    def setting_named(self, name: str) -> str:
        return name if self._mentions(name) and name not in _OWN_NAMES else super().setting_named(name)

    def changes_for(self, setting: str, value: str) -> dict[str, Any]:
        if not self._mentions(setting):
            return super().changes_for(setting, value)
        others = [text for text in self.placeholders if not text.startswith(f"{setting}=")]
        return {"placeholders": [*others, f"{setting}={value}"]}

    def environment(self, workers: int) -> dict[str, str]:
        return super().environment(workers) | dict.fromkeys(self.workers_env, str(workers))

    def printed_progress_pattern(self) -> str | None:
        return self.progress_pattern

    def program(self, *, workers: int, scratch: Path) -> list[str]:
        values = dict(text.split("=", 1) for text in self.placeholders)
        values |= {"workers": str(workers), "scratch": str(scratch)}
        return [re.sub(r"\{([^{}]+)}", lambda m: values.get(m[1], m[0]), word) for word in self.command]

    def _mentions(self, name: str) -> bool:
        return any(f"{{{name}}}" in word for word in self.command)
