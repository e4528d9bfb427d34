"""`fullbore run KIND` and `fullbore tune KIND`, whose arguments and flags come from each kind's spec."""

import functools
import inspect
import os
import re
import shutil
from typing import TYPE_CHECKING, Any

import click

from ..errors import FullboreError
from .outcome import conclude, host_option, json_option

if TYPE_CHECKING:
    from ..jobs.options import Option


class KindGroup(click.Group):
    def __init__(self, name: str, *, help: str, tuning: bool) -> None:
        early_json = click.Option(["--json", "as_json"], is_flag=True, hidden=True)
        early_host = click.Option(["--host"], metavar="NAME", help="Run on another machine, through ssh.")
        super().__init__(
            name,
            help=f"{help}\n\nFor a program of your own, use `fullbore {name} -- python job.py`. "
            f"`fullbore {name} command --help` lists its options.",
            subcommand_metavar="(KIND ... | -- PROGRAM ARG...)",
            params=[early_json, early_host],
        )
        self._tuning = tuning

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no kind before `--`, the job is a command."""
        first = 0
        while args[first : first + 1] and re.fullmatch("--json|--host(=.*)?", args[first]):
            first += 2 if args[first] == "--host" else 1
        word, following = [*args[first:], "", ""][:2]
        # `--` may also stand before a kind, unless a program has that name.
        is_kind = word == "--" and following in self.list_commands(ctx) and not shutil.which(following)
        if "--" in args and word.startswith("-") and not is_kind:
            args = ["command", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        from ..jobs.catalogue import kind_names

        return kind_names()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        from ..jobs.catalogue import spec_type
        from ..jobs.options import options_of
        from ..jobs.sweep_options import SweepOptions

        if cmd_name not in self.list_commands(ctx) and (shutil.which(cmd_name) or os.path.isfile(cmd_name)):
            raise FullboreError(
                f"Put -- before a program of your own: fullbore {self.name} -- {cmd_name} ..."
            )
        cls = spec_type(cmd_name)
        options = options_of(cls)
        if self._tuning:
            options = [*(option for option in options if option.name != "workers"), *options_of(SweepOptions)]
        parameters = [_parameter(option) for option in options]
        help_text = inspect.cleandoc(cls.__doc__ or "")
        command = click.Command(cmd_name, params=parameters, help=help_text, callback=self._launch)
        return json_option(host_option(command))

    def _launch(self, *, as_json: bool, host: str | None, **values: Any) -> int:
        from ..control import start, start_sweep
        from ..jobs.catalogue import spec_from
        from ..jobs.sweep_options import SweepOptions, sweep_options_from
        from .follow import follow
        from .redirections import lost_output_warning, unread_input_warning

        context = click.get_current_context()
        early = context.parent.params if context.parent else {}
        as_json, host = as_json or early.get("as_json", False), early.get("host") if host is None else host
        given = {name: value for name, value in values.items() if value not in (None, ())}
        about_sweep = {name: given.pop(name, None) for name in SweepOptions.__struct_fields__ if self._tuning}
        spec = spec_from({**given, "kind": context.command.name}, elsewhere=host is not None)
        is_command = spec.kind == "command"
        notices = [
            spec.tuning_notice if self._tuning else None,
            unread_input_warning() if is_command and "stdin" not in given else None,
        ]
        launch = functools.partial(start, spec, host=host)
        if self._tuning:
            launch = functools.partial(start_sweep, spec, sweep_options_from(about_sweep), host=host)
        result = follow(launch, notice="\n".join(filter(None, notices)))
        if is_command and not (as_json or "stdout" in given) and (warning := lost_output_warning(result)):
            click.echo(warning, err=True)
        return conclude(result, as_json=as_json)


def _parameter(option: "Option") -> click.Parameter:
    """Values stay text here. The spec converts and checks them, in the same words as for the window."""
    hints = option.hints
    if hints.positional:
        name = hints.metavar or option.name.upper() + ("..." if option.many else "")
        metavar = name if option.required else f"[{name}]"
        return click.Argument([option.name], nargs=-1 if option.many else 1, required=False, metavar=metavar)
    default = hints.unset if option.default in (None, ()) else option.default
    help_text = hints.help + ("" if default == "" or default is False else f"  [default: {default}]")
    if option.scalar is bool:
        return click.Option(
            [f"{option.flag}/{option.negated_flag}", option.name], default=None, help=help_text
        )
    by_type = "PATH" if hints.path else {int: "N", float: "NUMBER"}.get(option.scalar, "TEXT")
    metavar = hints.metavar or "|".join(option.choices) or by_type
    return click.Option([option.flag, option.name], multiple=option.many, metavar=metavar, help=help_text)
