"""The `command` job: any program."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Annotated, Any

from ....errors import FullboreError, mention
from ....machine.description import Machine
from ....storage.atomic import check_writable
from ...command_line import join_words
from ...options import option
from ...shell import fill, fill_script, fill_words, first_operator, in_shell, script_of
from ...spec import JobSpec, Setup, check_readable
from .cores import core_variables, without_flag

_OWN_NAMES = ("workers", "scratch")
_OWN_STREAM = re.compile(r"-|/dev/(std\w+|tty|fd/\d+)|/proc/self/.*")


class CommandJob(JobSpec, frozen=True, kw_only=True, tag="command"):
    """Run any program, and see what its cores are doing.

    Give it after `--`. In its arguments, {workers} becomes the worker count, and {scratch} an empty folder
    that is removed afterwards. Other braces pass through. If nothing carries the count, the program is given
    that many cores, and sees that many.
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
            unset="python job.py",
        ),
    ]
    workers_env: Annotated[
        tuple[str, ...],
        option(
            "An environment variable to set to the worker count, such as OMP_NUM_THREADS.",
            metavar="NAME",
            label="Variable for the worker count",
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
        option(
            "The value for a {name} of your own in the command.",
            flag="--set",
            metavar="NAME=VALUE",
            unset="NAME=VALUE",
        ),
    ] = ()
    shell: Annotated[
        bool,
        option(
            "Run the command in a shell, for pipes, redirections and globs.",
            label="Run in a shell",
            main=True,
        ),
    ] = False
    env: Annotated[
        tuple[str, ...],
        option(
            "An environment variable to set.", metavar="NAME=VALUE", label="Environment", unset="NAME=VALUE"
        ),
    ] = ()
    stdin: Annotated[
        str | None,
        option(
            "A file to give as standard input.",
            path="input",
            unset="empty",
            metavar="FILE",
            label="Standard input",
        ),
    ] = None
    stdout: Annotated[
        str | None,
        option(
            "A file for standard output.",
            path="output",
            unset="the log",
            metavar="FILE",
            label="Standard output",
        ),
    ] = None
    prepare: Annotated[
        str | None,
        option(
            "A shell command to run before each trial. It is not timed.",
            metavar="COMMAND",
            label="Before each trial",
            unset="a command, such as make clean",
        ),
    ] = None
    check_output: Annotated[
        tuple[str, ...],
        option(
            "A file or folder that the program writes, to compare between trials, which then run whole.",
            label="Output files to compare",
            path="input",
        ),
    ] = ()
    patch_gensim: Annotated[
        bool,
        option(
            "Have the program's gensim train and load through Fullbore, also in its child processes.",
            label="Speed up gensim",
            main=True,
        ),
    ] = False

    def __post_init__(self) -> None:
        for name in self.workers_env:
            if not re.fullmatch(r"\w+", name):
                raise FullboreError(
                    f"{name!r} is not the name of an environment variable.", field="workers_env"
                )
        for text in self.env:
            if not re.match(r"\w+=", text):
                raise FullboreError(f"{text!r:.60} must be NAME=VALUE.", field="env")
        for field in ("stdin", "stdout"):
            if _OWN_STREAM.fullmatch(path := getattr(self, field) or ""):
                raise FullboreError(
                    f"A job runs apart from this terminal, so it cannot use {path}: name a file.", field=field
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
        stdin, stdout = (path if path and "{" not in path else None for path in (self.stdin, self.stdout))
        if stdin and stdout and os.path.realpath(stdin) == os.path.realpath(stdout) != os.devnull:
            raise FullboreError(f"Writing to {stdout} would empty it before it is read.", field="stdout")
        if not self.shell and re.match(r"\w+=", self.command[0]) and not os.path.exists(self.command[0]):
            raise FullboreError(
                f"{self.command[0]} sets a variable, and is not a program: give it with {mention('env')}, "
                f"or use {mention('shell', True)}.",
                field="command",
            )
        if self.prepare:
            return  # which may make the program, its input and its folders
        if stdin and stdin != os.devnull:
            check_readable(stdin, field="stdin")
        if stdout and stdout != os.devnull:
            check_writable(Path(stdout), field="stdout")
        program = self.program(workers=1, scratch=Path())[0]
        if shutil.which(program, path=self.environment(1).get("PATH")) is None:
            problem = "is not an executable file" if os.path.exists(program) else "was not found"
            if re.search(r"\s", program) and not os.path.exists(program):
                problem += f": for a whole command line, use {mention('shell', True)}"
            raise FullboreError(f"The program {program!r} {problem}.", field="command")

    def setting_named(self, name: str) -> str:
        return name if self._mentions(name) and name not in _OWN_NAMES else super().setting_named(name)

    def changes_for(self, setting: str, value: str) -> dict[str, Any]:
        if not self._mentions(setting):
            return super().changes_for(setting, value)
        others = [text for text in self.placeholders if not text.startswith(f"{setting}=")]
        return {"placeholders": [*others, f"{setting}={value}"]}

    def environment(self, workers: int) -> dict[str, str]:
        given = (text.partition("=") for text in self.env)
        own = {name: fill(value, self._values(workers)) for name, _, value in given}
        return super().environment(workers) | own | dict.fromkeys(self.workers_env, str(workers))

    def setup(self, *, workers: int, scratch: Path, is_trial: bool) -> Setup:
        values = self._values(workers, scratch)
        variables = {name: fill(value, values) for name, value in self.environment(workers).items()}
        limits_cores = not self._carries_count() and (is_trial or self.workers is not None)
        if limits_cores:
            variables |= core_variables(workers, variables)
        warning = None
        if not self.shell and (operator := first_operator(self.command)):
            warning = (
                f"{operator} was passed to the program as an argument. If it was meant for a shell, "
                f"use {mention('shell', True)}."
            )
        return Setup(
            environment=variables,
            cores=workers if limits_cores else None,
            prepare=in_shell(fill_script(self.prepare, values)) if self.prepare else None,
            stdin=self.stdin and fill(self.stdin, values),
            stdout=self.stdout and fill(self.stdout, values),
            outputs={path: fill(path, values) for path in ("{scratch}", *self.check_output)},
            runs_whole=bool(self.check_output),
            patches_gensim=self.patch_gensim,
            warning=warning,
        )

    def without_fullbore(self, workers: int, machine: Machine) -> str:
        values = self._values(workers)
        if self.shell:
            command = fill_script(script_of(self.command), values)
        else:
            command = join_words([fill(word, values) for word in self.command])
        variables = [f"{name}={join_words([value])}" for name, value in self.environment(workers).items()]
        streams = [(sign, path) for sign, path in (("<", self.stdin), (">", self.stdout)) if path]
        if self.shell and (variables or streams or not self._carries_count()):
            command = f"{os.path.basename(in_shell('')[0])} -c {shlex.quote(command)}"
        redirections = [f"{sign} {join_words([fill(path, values)])}" for sign, path in streams]
        if self._carries_count():
            return " ".join((*variables, command, *redirections))
        words = (*(["env"] if variables else []), *variables, command, *redirections)
        return without_flag(workers, machine, " ".join(words))

    def printed_progress_pattern(self) -> str | None:
        return self.progress_pattern

    def program(self, *, workers: int, scratch: Path) -> list[str]:
        values = self._values(workers, scratch)
        if self.shell:
            return in_shell(fill_script(script_of(self.command), values))
        return fill_words(self.command, values)

    def _values(self, workers: int, scratch: Path | None = None) -> dict[str, str]:
        values = dict(text.split("=", 1) for text in self.placeholders) | {"workers": str(workers)}
        return values if scratch is None else values | {"scratch": str(scratch)}

    def _carries_count(self) -> bool:
        """An output that is named after the count does not pass it on."""
        return bool(self.workers_env) or any("{workers}" in text for text in (*self.command, *self.env))

    def _mentions(self, name: str) -> bool:
        texts = (*self.command, *self.env, *self.check_output, self.prepare, self.stdin, self.stdout)
        return any(f"{{{name}}}" in text for text in texts if text)
