"""The entry point: the tree of commands, and errors turned into one sentence and an exit status."""

import io
import itertools
import sys
from collections.abc import Sequence

import click

from ..errors import FullboreError, OptionValue, options_spelled
from . import commands
from .job_commands import KindGroup
from .outcome import BAD_INPUT, CANCELLED, refuse


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fullbore")
@click.pass_context
def fullbore(context: click.Context) -> None:
    """Run a CPU job, see what every core is doing, and find the right number of workers.

    With no command, open the window. RUN is an id, a part of one, `last`, or a run file's path.
    """
    if context.invoked_subcommand is None:
        context.invoke(commands.open_runs, names=())


fullbore.add_command(KindGroup("run", help="Run a job and watch it.", tuning=False))
fullbore.add_command(KindGroup("tune", help="Find the number of workers for a job.", tuning=True))
for _command in commands.ALL:
    fullbore.add_command(_command)


def _as_flag(option: str, value: OptionValue) -> str:
    from ..jobs.mentions import as_flag  # only once a message needs it, as it loads every kind of job

    return as_flag(option, value)


@options_spelled(_as_flag)
def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a summary must print in an ASCII locale too
    words = list(sys.argv[1:] if arguments is None else arguments)
    own_words = list(itertools.takewhile(lambda word: word != "--", words))
    try:
        return fullbore.main(words, prog_name="fullbore", standalone_mode=False) or 0
    except click.Abort:
        return CANCELLED
    except (FullboreError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        refuse(message, command=own_words[0] if own_words else "", as_json="--json" in own_words)
        return BAD_INPUT
