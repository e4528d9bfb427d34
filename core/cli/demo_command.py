"""The `demo` command."""

import click


@click.command("demo")
@click.argument("name", required=False)
@click.option("--prepare", is_flag=True, help="Only compile and write the data. With no NAME, for all.")
def demo(name: str | None, prepare: bool) -> int:
    """Show a problem the usual way and the fixed way, in under a minute.

    With no NAME, list the demos. Enter skips a step, and Ctrl+C ends the demo.
    """
    from ..demos.catalogue import all_demos, demo_named
    from . import demo_show

    if prepare:
        return demo_show.prepare(all_demos() if name is None else [demo_named(name)])
    return demo_show.list_demos() if name is None else demo_show.play(demo_named(name))
