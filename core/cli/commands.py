"""The commands that take no job spec."""

import sys

import click

from .. import units
from .outcome import conclude, host_option, json_option, print_json, print_result


@click.command("open")
@click.argument("names", nargs=-1, metavar="RUN...")
def open_runs(names: tuple[str, ...]) -> int:
    """Open the window on saved or running runs."""
    from importlib.metadata import entry_points

    from ..results.history import find_run

    # Through an entry point, so that the core never imports Qt.
    open_window = entry_points(group="fullbore.window")["open"].load()
    return open_window([find_run(name) for name in names])


@click.command()
@click.argument("run")
@json_option
def show(run: str, as_json: bool) -> None:
    """Show the result of a run, or how far it has got."""
    from ..results.result import read_run

    print_result(read_run(run), as_json=as_json)


@click.command()
@click.argument("run")
@json_option
def stop(run: str, as_json: bool) -> None:
    """Stop a run, with every process that it started."""
    from ..control import RunHandle

    print_result(RunHandle(run).stop(), as_json=as_json)


@click.command()
@click.argument("pid", type=int)
@click.option(
    "--duration", "duration_s", type=float, metavar="SECONDS", help="Stop watching after this long."
)
@json_option
def watch(pid: int, duration_s: float | None, as_json: bool) -> int:
    """Monitor and diagnose a process that is already running.

    Ctrl+C ends the watch, and leaves the process alone.
    """
    from ..control import start_watch
    from .follow import follow

    return conclude(follow(lambda: start_watch(pid, duration_s=duration_s)), as_json=as_json)


@click.command()
@click.argument("run")
@click.option(
    "--budget", "budget_s", type=float, metavar="SECONDS", help="[default: the sweep's budget again]"
)
@json_option
def resume(run: str, budget_s: float | None, as_json: bool) -> int:
    """Go on with a sweep or a training run that was stopped, or pick up a run on another machine."""
    from .. import control
    from ..results.history import find_run
    from ..results.repeat import repeat_command
    from ..results.wording import printable
    from ..runs.recording import Recording
    from .follow import follow

    recording = Recording(find_run(run))
    if command := repeat_command(recording.header):
        click.echo(f"Resuming: {printable(command)}", err=True)
        if not control.is_own(recording) and sys.stdin.isatty():
            click.confirm("That run is not from your history. Run it?", abort=True, err=True)
    return conclude(follow(lambda: control.resume(run, budget_s=budget_s)), as_json=as_json)


@click.command()
@json_option
def runs(as_json: bool) -> None:
    """List the history, newest first."""
    from ..results.history import RUN_HEADINGS, list_runs, run_row
    from .summary import print_table

    entries = list_runs(warn=lambda message: click.echo(message, err=True))
    if as_json:
        print_json({"runs": entries})
    elif not entries:
        click.echo("No runs yet. Start one with `fullbore run`.")
    else:
        print_table([run_row(entry) for entry in entries], headings=RUN_HEADINGS)


@click.command()
@host_option
@json_option
def machine(host: str | None, as_json: bool) -> None:
    """Show the usable cores, the memory and their limits."""
    from ..control import machine_of
    from ..results.wording import machine_rows
    from .summary import print_table

    here = machine_of(host)
    if as_json:
        print_json(here)
        return
    print_table(machine_rows(here))


@click.command()
@click.option("--clear", is_flag=True, help="Remove everything that is not in use.")
def cache(clear: bool) -> None:
    """Show or clear the cache of staged data."""
    from ..storage.cache import Cache

    store = Cache()
    if clear:
        before_bytes = sum(store.sizes_bytes().values())
        store.clear()
        click.echo(f"Freed {units.size(max(0, before_bytes - sum(store.sizes_bytes().values())))}.")
    used_bytes = sum(store.sizes_bytes().values())
    click.echo(
        f"The cache holds {units.size(used_bytes)} of at most {units.size(store.cap_bytes)}, in {store.root}"
    )


@click.command("far-end", hidden=True)
def far_end() -> None:
    """Serve one order from a Fullbore on another machine."""
    from .far_end import serve

    serve()


ALL = (open_runs, show, stop, watch, resume, runs, machine, cache, far_end)
