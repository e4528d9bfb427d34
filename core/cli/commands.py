"""The commands that take no job spec."""

import click

from .. import units
from .outcome import conclude, json_option, print_json, print_result


@click.command("open")
@click.argument("names", nargs=-1, metavar="RUN...")
def open_runs(names: tuple[str, ...]) -> int:
    """Open a window on each saved or running run."""
    from importlib.metadata import entry_points

    from ..reports.history import find_run

    # Through an entry point, so that the core never imports Qt.
    open_window = entry_points(group="fullbore.window")["open"].load()
    return open_window([find_run(name) for name in names])


@click.command()
@click.argument("run")
@json_option
def show(run: str, as_json: bool) -> None:
    """Show the result of a run, or how far it has got."""
    from ..reports.results import read_run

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
    """Go on with a sweep that was stopped."""
    from ..control import resume_sweep
    from ..jobs.catalogue import spec_from
    from ..jobs.command_line import command_line
    from ..reports.history import find_run
    from ..runs.file import RunReader
    from .follow import follow

    header = RunReader(find_run(run)).header
    if header.sweep:
        click.echo(f"Resuming the sweep of: {command_line(spec_from(header.spec))}", err=True)
    return conclude(follow(lambda: resume_sweep(run, budget_s=budget_s)), as_json=as_json)


@click.command()
@json_option
def runs(as_json: bool) -> None:
    """List the history, newest first."""
    from ..reports.history import list_runs
    from .summary import print_table

    entries = list_runs()
    if as_json:
        print_json({"runs": entries})
    elif not entries:
        click.echo("No runs yet. Start one with `fullbore run`.")
    else:
        rows = [
            (e.id, f"{'tune' if e.is_sweep else 'run'} {e.kind}", e.status, units.duration(e.wall_s))
            for e in entries
        ]
        print_table(rows, headings=("Id", "Job", "Status", "Time"))


@click.command()
@json_option
def machine(as_json: bool) -> None:
    """Show the usable cores, the memory and their limits."""
    from ..machine.description import this_machine
    from .summary import print_table

    here = this_machine()
    if as_json:
        print_json(here)
        return
    print_table(
        [
            ("Usable cores", str(here.usable_cores)),
            ("Cores", f"{here.logical_cores} logical, {units.count(here.physical_cores)} physical"),
            (
                "Full-speed cores",
                f"{here.full_speed_cores}" + (here.slower_cores_name and f", then {here.slower_cores_name}"),
            ),
            ("Affinity", units.plural(len(here.allowed_cores), "core")),
            ("CPU quota", "none" if here.quota_cores is None else f"{here.quota_cores:g} cores"),
            ("Usable memory", f"{units.size(here.memory_limit_bytes)} of {units.size(here.memory_bytes)}"),
            ("Processor", here.processor or units.UNAVAILABLE),
            ("System", f"{here.system}, Python {here.python}"),
        ]
    )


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


ALL = (open_runs, show, stop, watch, resume, runs, machine, cache)
