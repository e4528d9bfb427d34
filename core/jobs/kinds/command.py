"""The `command` job: any program."""

import os
import shutil
from pathlib import Path
from typing import Annotated

from ...errors import FullboreError
from ..options import option
from ..spec import JobSpec


class CommandJob(JobSpec, frozen=True, kw_only=True, tag="command"):
    """Run any program, given after `--`.

    In its arguments, {workers} becomes the worker count and {scratch} an empty folder that is removed
    afterwards. Other braces pass through. No shell is involved.
    """

    title = "My command"

    command: Annotated[
        tuple[str, ...],
        option(
            "The program and its arguments. {workers} becomes the worker count.",
            positional=True,
            metavar="-- PROGRAM ARG...",
        ),
    ]

    def check(self) -> None:
        program = self.command[0]
        if shutil.which(program) is None:
            problem = "is not an executable file" if os.path.exists(program) else "was not found"
            raise FullboreError(f"The program {program!r} {problem}.", field="command")

    def check_tunable(self) -> None:
        if not any("{workers}" in argument for argument in self.command):
            raise FullboreError(
                "Nothing in the command carries the worker count: put {workers} where it takes one.",
                field="command",
            )

    def program(self, *, workers: int, scratch: Path) -> list[str]:
        return [a.replace("{workers}", str(workers)).replace("{scratch}", str(scratch)) for a in self.command]
