"""The commands that take no job spec."""

import contextlib
import sys
from pathlib import Path

import click

from .. import units
from ..errors import FullboreError
from .outcome import conclude, host_option, json_option, print_json, print_result

_FIGURES_BUDGET_S = 0.5  # of each listing, for runs that were not listed before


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
@click.option("--stacks/--no-stacks", default=True, help="Record where in its code a Python program is.")
@json_option
def watch(pid: int, duration_s: float | None, stacks: bool, as_json: bool) -> int:
    """Monitor and diagnose a process that is already running.

    Ctrl+C ends the watch, and leaves the process alone.
    """
    from ..control import start_watch
    from .follow import follow

    return conclude(follow(lambda: start_watch(pid, duration_s=duration_s, stacks=stacks)), as_json=as_json)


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
    from ..results.history import RUN_HEADINGS, History, run_row
    from .summary import print_rows

    entries = (history := History()).entries()
    if history.problem:
        click.echo(history.problem, err=True)
    if any(entry.lacks_figures for entry in entries):
        from ..results.analysis import add_figures

        with contextlib.suppress(FullboreError):  # a history that cannot be written to is still listed
            if left := add_figures(_FIGURES_BUDGET_S, history):
                click.echo(f"The figures of {left:,} older runs are yet to be worked out.", err=True)
        entries = history.entries()
    if as_json:
        print_json({"runs": entries})
    elif not entries:
        click.echo("No runs yet. Start one with `fullbore run`.")
    else:
        print_rows(RUN_HEADINGS, [run_row(entry) for entry in entries])


@click.command()
@host_option
@json_option
def machine(host: str | None, as_json: bool) -> None:
    """Show the usable cores, the memory and their limits."""
    from ..control import machine_of
    from ..results.wording import machine_rows
    from .summary import print_table

    if as_json:
        print_json(machine_of(host))
    else:
        print_table(machine_rows(machine_of(host)))


@click.command()
@click.option("--clear", is_flag=True, help="Remove everything that is not in use.")
def cache(clear: bool) -> None:
    """Show or clear the cache of staged data."""
    from ..storage.cache import Cache

    store = Cache()
    if clear:
        from ..control.machines import clear_cache

        click.echo(clear_cache())
    used_bytes = sum(store.sizes_bytes().values())
    click.echo(
        f"The cache holds {units.size(used_bytes)} of at most {units.size(store.cap_bytes)}, in {store.root}"
    )


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="RUN...")
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    help="FILE.html for a report, FILE.csv for the samples, or FILE.speedscope.json for the stacks.",
)
@click.option("--baseline", metavar="RUN", help="The run to compare the others with.  [default: the first]")
def report(names: tuple[str, ...], output: str | None, baseline: str | None) -> None:
    """Write a report of a run or a sweep, or compare several.

    The report is one HTML file that needs no network. Several runs are also compared in the terminal.
    """
    from ..export.saving import check_output, write_report, write_stacks, write_table
    from ..results.comparison import compare, distinct_runs
    from ..results.history import find_run
    from ..results.result import read_recording
    from ..results.run_summary import summarize
    from .summary import print_comparison

    run_files = distinct_runs(names)
    index = 0
    if baseline is not None:
        chosen = find_run(baseline)
        run_files = run_files if any(map(chosen.samefile, run_files)) else [chosen, *run_files]
        index = next(index for index, path in enumerate(run_files) if path.samefile(chosen))
    path = None if output is None else Path(output).expanduser()
    if path is not None:
        check_output(path, run_files, (".html", ".htm", ".csv", ".speedscope.json"))
    elif len(run_files) == 1:
        raise FullboreError(
            "Give --output FILE.html or FILE.csv, or name more runs to compare.", field="output"
        )

    if path is not None and path.suffix.lower() == ".csv":
        write_table(run_files, path)
    elif path is not None and path.suffix.lower() == ".json":
        write_stacks(run_files, path)
    else:
        summaries = [summarize(read_recording(run_file)) for run_file in run_files]
        comparison = compare(summaries, index) if len(summaries) > 1 else None
        if path is not None:
            write_report(comparison or summaries[0], path)
        if comparison:
            print_comparison(comparison)
    if path is not None:
        click.echo(f"Wrote {click.format_filename(path)}", err=True)


@click.command("demo")
@click.argument("name", required=False)
@click.option("--prepare", is_flag=True, help="Only compile and write the data. With no NAME, for all.")
def demo(name: str | None, prepare: bool) -> int:
    """Show a problem the usual way and the fixed way, in under a minute.

    With no NAME, list the demos. Enter skips a step, and Ctrl+C ends the demo.
    """
    from ..demos.catalogue import all_demos, demo_named
    from .demo import list_demos, play, prepare_all

    if prepare:
        return prepare_all(all_demos() if name is None else [demo_named(name)])
    return list_demos() if name is None else play(demo_named(name))


@click.command("desktop-entry")
@click.option("--remove", is_flag=True, help="Take it out again.")
def desktop_entry(remove: bool) -> None:
    """Add Fullbore to the desktop's list of applications."""
    from ..control.desktop_entry import install_desktop_entry, remove_desktop_entry

    if remove:
        click.echo("Removed the desktop entry." if remove_desktop_entry() else "There is no desktop entry.")
    else:
        click.echo(f"Wrote {install_desktop_entry()}")


@click.command("far-end", hidden=True)
def far_end() -> None:
    """Serve one order from a Fullbore on another machine."""
    from .far_end import serve

    serve()


ALL = (open_runs, show, stop, watch, resume, runs, machine, cache, report, demo, desktop_entry, far_end)
