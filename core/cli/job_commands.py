"""`fullbore run KIND` and `fullbore tune KIND`, whose arguments and flags come from each kind's spec."""

import inspect
from typing import TYPE_CHECKING, Any

import click

from .outcome import conclude, host_option, json_option

if TYPE_CHECKING:
    from ..jobs.options import Option


class KindGroup(click.Group):
    def __init__(self, name: str, *, help: str, tuning: bool) -> None:
        early_json = click.Option(["--json", "as_json"], is_flag=True, hidden=True)
        early_host = click.Option(["--host"], metavar="NAME", help="Run on another machine, through ssh.")
        super().__init__(name, help=help, subcommand_metavar="KIND ...", params=[early_json, early_host])
        self._tuning = tuning

    def list_commands(self, ctx: click.Context) -> list[str]:
        from ..jobs.catalogue import kind_names

        return kind_names()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        from ..jobs.catalogue import spec_type
        from ..jobs.options import options_of
        from ..jobs.sweep_options import SweepOptions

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

        context = click.get_current_context()
        early = context.parent.params if context.parent else {}
        as_json, host = as_json or early.get("as_json", False), early.get("host") if host is None else host
        given = {name: value for name, value in values.items() if value not in (None, ())}
        about_sweep = {name: given.pop(name, None) for name in SweepOptions.__struct_fields__ if self._tuning}
        spec = spec_from({**given, "kind": context.command.name}, elsewhere=host is not None)
        if self._tuning:
            options = sweep_options_from(about_sweep)
            return conclude(
                follow(lambda: start_sweep(spec, options, host=host), notice=spec.tuning_notice),
                as_json=as_json,
            )
        return conclude(follow(lambda: start(spec, host=host)), as_json=as_json)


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
