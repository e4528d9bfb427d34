"""`fullbore report`: runs as a page, as a table of samples, or compared in the terminal."""

from pathlib import Path

import click

from ..errors import FullboreError


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="RUN...")
@click.option("--output", "-o", metavar="FILE", help="FILE.html for a report, or FILE.csv for the samples.")
@click.option("--baseline", metavar="RUN", help="The run to compare the others with.  [default: the first]")
def report(names: tuple[str, ...], output: str | None, baseline: str | None) -> None:
    """Write a report of a run or a sweep, or compare several.

    The report is one HTML file that needs no network. Several runs are also compared in the terminal.
    """
    from ..export.saving import check_output, write_report, write_table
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
        check_output(path, run_files, (".html", ".htm", ".csv"))
    elif len(run_files) == 1:
        raise FullboreError(
            "Give --output FILE.html or FILE.csv, or name more runs to compare.", field="output"
        )

    if path is not None and path.suffix.lower() == ".csv":
        write_table(run_files, path)
    else:
        summaries = [summarize(read_recording(run_file)) for run_file in run_files]
        comparison = compare(summaries, index) if len(summaries) > 1 else None
        if path is not None:
            write_report(comparison or summaries[0], path)
        if comparison:
            print_comparison(comparison)
    if path is not None:
        click.echo(f"Wrote {click.format_filename(path)}", err=True)
